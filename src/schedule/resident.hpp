// Writes the table of steps with which a resident kernel runs a list of statements.
#pragma once

#include <span>
#include <vector>

#include "schedule/partitions.hpp"
#include "schedule/run.hpp"
#include "schedule/slabs.hpp"
#include "schedule/table.hpp"

namespace kiln::detail::schedule {

class step_writer {
public:
    /// Chooses the program's kinds. Their order does not depend on which statement has which.
    void choose_kinds(const run& source);

    [[nodiscard]] std::span<const ir::step_kind* const> kinds() const noexcept { return kinds_; }

    /// Writes `copies` copies of `source` to `result`. Its buffer `n` is the kernel's `n + 1`.
    void write(const run& source, int copies, const ir::target& device, table& result);

    std::int64_t scratch_bytes = 0;
    std::int64_t work_items = 0; ///< The most that a step can use.
    bool is_grid = false;        ///< Its groups share each wide step, and wait for each other.

private:
    /// One step of one statement.
    struct listed_step {
        const step_plan* plan;
        const step* own;
        std::size_t statement;
        int partition = 0;
    };

    void list_steps(const ir::target& device);
    void write_in_order(int copies, const ir::target& device);
    void write_partitions(const partitions& parts, int copies);
    void write_chains(const ir::target& device);
    std::size_t find_chain(std::size_t first, const ir::target& device);
    void write_slabs(std::size_t first, std::size_t statements, bool are_gaps);
    std::int32_t add_directory(int groups);
    void list_group(std::int32_t directory, int group, std::array<std::int32_t, 3> entry);
    std::uint32_t* write_row(const listed_step& next);
    void describe(const listed_step& next, const std::uint32_t* row);

    const statement_list* all_ = nullptr;
    table* table_ = nullptr;
    std::vector<listed_step> steps_;
    bool is_wide_ = false;
    double cost_ = 0;
    int copy_ = 0; ///< The one that is being written.
    /// A launch numbers its statements' index checks from 0. A statement's number is `first_check_`
    /// plus its entry in `checks_before_`, modulo 2^32.
    std::uint32_t first_check_ = 0;
    std::uint32_t checks_in_copy_ = 0;
    std::vector<std::uint32_t> checks_before_;
    slab_chain chain_;
    std::vector<slab_access> accesses_;
    std::vector<const ir::step_kind*> kinds_;
};

} // namespace kiln::detail::schedule
