// Cutting a statement that one kernel cannot run into several.
#pragma once

#include <deque>
#include <vector>

#include "ir/statement.hpp"
#include "ir/target.hpp"

namespace kiln::detail::plan {

/// The pieces of a statement, and the temporaries through which they pass values on.
class split_statement {
public:
    struct temporary {
        layout where;
        dtype type;
        std::size_t last_piece; ///< The last one that reads it.
    };

    /// The temporaries are numbered from `first_number` on.
    explicit split_statement(int first_number) noexcept : first_number_{first_number} {}

    /// Adds a temporary, and returns the source that stands for it.
    int add_temporary(const shape& extents, dtype type);
    [[nodiscard]] const temporary& temporary_at(int source) const {
        return temporaries[~source - first_number_];
    }
    /// Appends to `piece` a load or a store of a temporary, by default through its own layout.
    int add_access(ir::statement& piece, int source, op role, int stored = 0,
                   const layout* where = nullptr) const;
    void add_piece(ir::statement piece);

    std::vector<ir::statement> pieces;
    std::deque<temporary> temporaries; ///< Pieces point at their layouts.

private:
    int first_number_;
};

/// Whether one kernel can have so many operands, scalars and instructions. `wide_scalars` says how
/// many of the scalars have 16 bytes.
bool within_limits(std::size_t operands, std::size_t scalars, std::size_t wide_scalars,
                   std::size_t instructions, const ir::target& device);

/// Whether the destinations have one shape, and the arguments and the length fit one kernel.
bool fits_one_kernel(const ir::statement& whole, const ir::target& device);

/// Pieces that each fit one kernel. A piece may write a destination before a later one reads its
/// operands, so no operand of `whole` may overlap a destination when they run. A scatter cannot
/// be split.
split_statement split(const ir::statement& whole, const ir::target& device, int first_number = 0);

/// Pieces that each leave a reduction's result in a temporary, and a last piece with no
/// reductions. Only that one writes a destination. A piece with no reduction may need splitting.
split_statement hoist_reductions(const ir::statement& whole, const ir::target& device,
                                 int first_number);

} // namespace kiln::detail::plan
