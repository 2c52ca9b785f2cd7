// Tells the library about each program or shared library that uses kiln.
#pragma once

namespace kiln::detail {

/// The C++ ABI lists a module's static destructors under the address of this symbol.
[[gnu::visibility("hidden")]] extern char this_module __asm__("__dso_handle");

/// Lets the static objects of `module` be destroyed at exit while the OpenCL driver still works.
bool note_module(void* module);

[[gnu::visibility("hidden")]] inline const bool is_module_noted = note_module(&this_module);

} // namespace kiln::detail
