// Multiplies matrices that lie in memory, in tiles or with OpenBLAS.
#pragma once

#include "ops/matmul/product.hpp"
#include "plan/library.hpp"

namespace kiln::detail::plan {

class matrix_multiplier {
public:
    /// Compiles the library program for `type`, if it is new to `context`.
    matrix_multiplier(const char* operation, context_state& context, dtype type);

    /// Compiles the generated tiles, with which the GPU form multiplies two matrices.
    void prepare_tiles() const;

    /// `product` must not be empty.
    void run(const matrix_product& product) const { run(product, false); }
    /// Subtracts the product from what its result holds. The factors and the result may be
    /// different parts of one storage.
    void subtract(const matrix_product& product) const { run(product, true); }

private:
    void run(const matrix_product& product, bool subtracts) const;
    void run_in_tiles(const matrix_product& product, bool subtracts) const;

    const char* operation_;
    dtype type_;
    library_program program_;
};

} // namespace kiln::detail::plan
