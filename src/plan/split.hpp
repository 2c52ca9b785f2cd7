// Cutting a statement that one kernel cannot run into several.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "ir/statement.hpp"
#include "ir/target.hpp"

namespace kiln::detail::plan {

/// A value that one piece leaves for later ones.
struct temporary {
    layout where;
    dtype type;
    std::size_t last_piece; ///< The last one that reads it.
};

struct piece {
    /// Operands with no memory, other than positions, are temporaries.
    ir::statement work;
    shape extents;
    /// For each operand: its position in `split_statement::temporaries`, or -1.
    std::vector<int> temporary_of;
    /// The buffers that are temporaries: each one's slot, and its position there.
    std::vector<std::pair<int, int>> gathered_temporaries{};
};

struct split_statement {
    std::vector<piece> pieces;
    std::deque<temporary> temporaries; ///< Pieces point at their layouts.
};

/// Whether one kernel can have so many. `wide_scalars` counts those of 16 bytes again.
bool within_limits(std::size_t operands, std::size_t scalars, std::size_t wide_scalars,
                   std::size_t instructions, const ir::target& device);

/// Whether the destinations have one shape, and the arguments and the length fit one kernel.
bool fits_one_kernel(const ir::statement& whole, const ir::target& device);

/// Pieces that each fit one kernel. A piece may write a destination before a later one reads its
/// operands, so no operand of `whole` may overlap a destination when they run. A scatter cannot
/// be split.
split_statement split(const ir::statement& whole, const ir::target& device);

} // namespace kiln::detail::plan
