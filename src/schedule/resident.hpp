// Writes the table of steps with which resident work-groups run a list of small statements.
#pragma once

#include <span>
#include <vector>

#include "schedule/partitions.hpp"
#include "schedule/run.hpp"
#include "schedule/table.hpp"

namespace kiln::detail::schedule {

class step_writer {
public:
    /// Chooses the program's kinds. They do not depend on the order of the statements.
    void choose_kinds(const run& source);

    [[nodiscard]] std::span<const recipe* const> recipes() const noexcept { return recipes_; }
    [[nodiscard]] std::span<const ir::step_kind* const> kinds() const noexcept { return kinds_; }

    /// Writes `copies` copies of `source` to `result`. Its buffer `n` is the kernel's `n + 1`.
    void write(const run& source, int copies, const ir::target& device, table& result);

    int groups = 1; ///< One for each partition.
    std::int64_t scratch_bytes = 0;
    std::int64_t work_items = 0; ///< The most that a step can use.

private:
    /// Returns the rows of one copy of each partition.
    std::array<int, ir::resident_limits::buffers> measure(const statement_list& all,
                                                          const partitions& parts);
    void write_row(std::size_t first, const step& next, const statement_list& all,
                   const statement_list::statement& owner, table& result);

    std::uint32_t checks_ = 0; ///< The statements so far in this launch that check indices.
    std::vector<const recipe*> recipes_;
    std::vector<const ir::step_kind*> kinds_;
    std::vector<std::span<const step>> last_steps_; ///< For each statement, after its reductions.
};

} // namespace kiln::detail::schedule
