// Machine code for NVIDIA's GPUs, whose OpenCL binaries are PTX that each load assembles again.
#pragma once

#include <string>
#include <string_view>

#include "device/device.hpp"

namespace kiln::detail::runtime {

/// Tells `chosen.target` what inline PTX can do there, if it is an NVIDIA GPU in the GPU form.
void find_ptx_features(device& chosen);

/// The driver compiles for the target sm_90, which lacks the quickest instructions of the tensor
/// cores. So a kernel hides each of those in a comment of PTX that starts with `//sm_90a`.
bool has_hidden_instructions(const device& target, std::string_view source);

/// `ptx` for the target sm_90a, with those instructions revealed. Throws `device_error` if they are
/// not there.
std::string with_hidden_instructions(std::string ptx);

/// Whether `binary` is PTX of a driver whose assembler has been tried.
bool can_assemble(const device& target, std::string_view binary);

/// The machine code for such PTX, once the driver has loaded it on trial; or else nothing.
std::string assembled(_cl_context* context, const device& target, const std::string& ptx,
                      const std::string& options);

/// The cubin that NVIDIA's driver makes of `ptx` for a program with these OpenCL `options`, at a
/// compute capability such as 90. Empty if there is no suitable assembler, or if it fails.
std::string assemble_ptx(const std::string& ptx, unsigned capability, std::string_view options);

} // namespace kiln::detail::runtime
