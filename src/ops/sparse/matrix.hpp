// What a sparse matrix holds. Making one checks every index, so no kernel has to.
#pragma once

#include <cstdint>

#include <kiln/sparse.hpp>

#include "plan/library.hpp"

namespace kiln::detail {

/// Equal pieces of the merge path that sparse.cl describes.
struct path_tiles {
    std::int32_t length = 0;
    std::int64_t count = 0;
    storage_ptr first_rows; ///< One for each tile, and one more.
};

/// A product takes one of two ways, which product.cpp describes.
struct csr_matrix : csr_arrays {
    dtype type = dtype::boolean;
    context_state* context = nullptr; ///< The arrays keep it alive.

    /// The table of padded.cl. It has no memory if rows are too long or too uneven for one.
    view_data padded;
    /// For a product of its own type.
    path_tiles tiles;
    /// 16 bytes of zeros, which serve as an element of any type, and as a table with no entries.
    storage_ptr zeros;

    [[nodiscard]] std::int64_t rows() const { return extents[0]; }
    [[nodiscard]] std::int64_t columns() const { return extents[1]; }
    [[nodiscard]] std::int64_t entries() const { return data.layout.shape[0]; }
};

/// The program `name` of sparse.cl. Signed integers wrap, and so share that of unsigned ones.
inline plan::library_program sparse_program(context_state& context, std::string_view name,
                                            dtype type) {
    return {context, {name, {is_integer(type) ? integer_type(size_of(type), false) : type}}};
}

/// The tiles that suit the work-groups of `program`.
path_tiles tiles_for(const char* operation, const csr_matrix& matrix,
                     const plan::library_program& program);

} // namespace kiln::detail
