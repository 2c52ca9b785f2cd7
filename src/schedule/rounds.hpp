// Sorts fused statements into rounds, and decides when each variable is read and written.
#pragma once

#include <array>

#include "schedule/run.hpp"
#include "schedule/table.hpp"

namespace kiln::detail::schedule {

/// Variables behave like the lines of a write-back cache. Two may come to lie at one place, and
/// then the one that was written is saved before the other is loaded.
class round_writer {
public:
    /// Writes `copies` copies of `source` to `result`, with at most `most_rounds` in a launch.
    void write(const run& source, int copies, std::int64_t most_rounds, table& result);

    /// Whether that was one round that stores just what the period's ordinary kernels store.
    [[nodiscard]] bool is_single_round() const noexcept;

private:
    void add(const statement_list::statement& next, int member);
    [[nodiscard]] bool fits_this_round(const pattern& form, const int* roles,
                                       const place* places) const noexcept;
    void start_round();
    void save(ir::bit_set variables) noexcept;
    /// Those among `candidates` that lie where `variable` would at `offset`.
    [[nodiscard]] ir::bit_set sharing(ir::bit_set candidates, int variable,
                                      std::int64_t offset) const noexcept;

    const run* run_ = nullptr;
    table* table_ = nullptr;
    ir::round_row layout_;
    std::int64_t most_rounds_ = 0;

    std::array<std::int64_t, ir::period::most_variables> offsets_{};
    std::array<ir::bit_set, ir::period::most_variables> siblings_{}; ///< In the same buffer.
    ir::bit_set dead_ = 0;
    ir::bit_set valid_ = 0; ///< They hold the value at their place.
    ir::bit_set dirty_ = 0; ///< Memory does not.

    // Of the round that is being written.
    std::size_t row_ = 0;
    int last_member_ = 0;
    ir::bit_set used_ = 0;
    ir::bit_set written_ = 0;
    std::int64_t rounds_in_launch_ = 0;
};

} // namespace kiln::detail::schedule
