// The OpenCL C templates in cl/. A line `//@ name` or `//@ name kind` starts a snippet, where the
// kind is one of `unsigned`, `signed`, `integer`, `half`, `floating` (float and double) and
// `complex`.
#pragma once

#include <string_view>

#include <kiln/detail/dtype.hpp>

namespace kiln::detail::codegen {

/// The text of snippet `name`, in its version for `type`.
std::string_view snippet(std::string_view name, dtype type);

/// Whether `snippet` would find one.
bool has_snippet(std::string_view name, dtype type);

} // namespace kiln::detail::codegen
