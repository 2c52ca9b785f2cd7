// What a statement takes to run, as plain data. A plan holds no storage and no scalar, and counts
// offsets from those of the statement, so it serves every statement with the same layouts.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "codegen/generator.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::plan {

/// Says which value of the statement an argument takes.
struct patch {
    enum class kind : std::uint8_t {
        memory,
        offset,
        buffer,
        buffer_offset,
        scalar,
        temporary,
    };

    kind what;
    ir::storage_use use; ///< Of a buffer or a temporary. An operand has its own.
    int position;        ///< Of the argument.
    int source;          ///< The slot, or the number of the temporary.
    std::int64_t shift;  ///< From an operand's offset to the kernel's.
};

/// A part of one of a plan's lists.
struct index_range {
    std::size_t first = 0;
    std::size_t count = 0;

    template <class List>
    auto of(List& all) const noexcept {
        return std::span{all}.subspan(first, count);
    }
};

/// Releases a temporary. Unless `bytes` is negative, it then allocates a new one and uploads
/// `contents` to it.
struct reserve_step {
    int temporary;
    std::int64_t bytes;
    index_range contents{};
};

/// Copies those operands that the stores would overwrite.
struct snapshot_step {
    index_range needed; ///< The slots of loads that are still to be read, and `~slot` for buffers.
    bool is_one_kernel; ///< A load of exactly a destination's elements is then safe.
};

struct launch_step {
    const codegen::entry_point* entry;
    runtime::kernel* kernel; ///< Null if nothing was compiled.
    runtime::work_range range;
    index_range arguments;
    index_range patches;
    std::uint64_t traffic;
    int faults_at; ///< As in `runtime::launch_command`.
};

struct location {
    storage* memory = nullptr; ///< Borrowed.
    std::int64_t offset = 0;
    ir::storage_use use = ir::storage_use::write_part; ///< Of a result.
};

/// A call of the kernels of `matmul` in place of a reduction. Its three locations are the two
/// factors and the result.
struct call_step {
    std::string description;
    std::function<void(context_state&, const std::array<location, 3>&)> run;
    std::array<int, 3> sources{};
    std::array<std::int64_t, 3> shifts{};
};

using plan_step = std::variant<launch_step, reserve_step, snapshot_step, call_step>;

/// The lists are flat, so that planning in place of an earlier plan allocates nothing.
struct statement_plan {
    void clear() noexcept {
        steps.clear();
        arguments.clear();
        patches.clear();
        tables.clear();
        slots.clear();
    }

    std::vector<plan_step> steps;
    std::vector<runtime::argument> arguments;
    std::vector<patch> patches;
    std::vector<std::byte> tables;
    std::vector<int> slots;
};

/// The sum at `position` as a call of the kernels of `matmul`, if it is a large product of arrays
/// in memory. ops/matmul defines this, and leaves the sources and the shifts to the planner.
std::optional<call_step> large_product_at(const ir::statement& work, int position,
                                          const ir::target& device);

} // namespace kiln::detail::plan
