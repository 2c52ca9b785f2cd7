// Statements whose one reduction is a product of matrices. In the GPU form such a statement has a
// second program, of tiles. Its formula is the same, with `op::matmul` for the multiplication.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "ir/target.hpp"

namespace kiln::detail::ir {

/// The positions of a product's instructions.
struct product_parts {
    int sum;
    int multiplication;
    std::array<int, 2> factors;
};

/// Finds nothing unless `code` has exactly one reduction, whose input is a multiplication. The
/// factors may be any arithmetic on arrays and scalars, but no position, gather or user's function.
std::optional<product_parts> find_product(const formula& code);

/// The formula of the program of tiles for `code`. Its work-groups have at most `largest_group`
/// work-items, where 0 leaves the limit to the device.
formula as_tiles(formula code, const product_parts& parts, int largest_group);

/// Whether each element of a factor is used often enough for tiles to beat a fused reduction.
constexpr bool suits_tiles(std::int64_t rows, std::int64_t columns) noexcept {
    return std::min(rows, columns) >= 8 && rows * columns >= 256;
}

/// Whether `sum` justifies compiling a program for products beside its reduction program. A
/// `matmul` always does, and a floating or complex `dot` does if it is large.
bool is_worth_a_program(const strided_operand& sum) noexcept;

/// The constants that a program of tiles is generated with.
struct product_blocking {
    enum class method : std::uint8_t { scalars, doubles, halves };
    struct tile {
        int rows;
        int columns;
        int step; ///< The depth of a slab.
    };

    method multiplies;
    std::array<int, 2> factors; ///< The instructions whose values go into local memory.
    int items_across;           ///< A work-group is a square with this side.
    int pack;                   ///< The elements that a work-item loads at once.
    tile narrow;
    std::optional<tile> wide; ///< For products that are large enough to fill the device with them.
    double narrow_cost;       ///< The time for an element, relative to a wide tile.
    int register_limit;       ///< For each work-item, or 0 for none.
    /// The factors are plain arrays, and go to local memory without passing through registers.
    bool copies_slabs = false;
};

product_blocking product_blocking_for(const formula& code, const product_parts& parts,
                                      const target& device);

} // namespace kiln::detail::ir
