// The program of tiles for a product of matrices, which cl/product.cl describes.
#pragma once

#include "codegen/generator.hpp"
#include "codegen/names.hpp"

namespace kiln::detail::codegen {

/// Adds the entry points to `program`, and returns their text with all that they call.
std::string write_product(program_text& program, const ir::formula& code, const value_names& names,
                          const ir::target& device);

} // namespace kiln::detail::codegen
