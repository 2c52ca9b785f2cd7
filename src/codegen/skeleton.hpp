// The parts of an elementwise program that the programs of batches share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/meta_kernel.hpp"
#include "codegen/names.hpp"

namespace kiln::detail::codegen {

/// The parameters that describe a launch of `kind`, before those of any operand.
std::vector<parameter> launch_parameters(ir::entry kind);

/// The pragmas that `code` needs. Throws `device_error` if it needs a type that the device lacks.
std::string pragmas(const ir::formula& code, const std::string& description,
                    const ir::target& device);

/// Adds an entry point to an elementwise program, and returns its text.
using extension = std::function<std::string(program_text&, meta_kernel&)>;

program_text generate(const ir::formula& code, const ir::target& device, const extension& more);

} // namespace kiln::detail::codegen
