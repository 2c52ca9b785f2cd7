// Gives each parameter of a generated kernel its argument, and writes the steps of a plan.
#pragma once

#include <cstdint>
#include <span>

#include "plan/geometry.hpp"
#include "plan/reduction_geometry.hpp"
#include "plan/statement_plan.hpp"

namespace kiln::detail::plan {

/// A program as the planner sees it. `explain` plans with texts that were never compiled.
struct planned_program {
    const codegen::program_text* text;
    const cache::compiled* built;

    [[nodiscard]] runtime::kernel* kernel(ir::entry kind) const noexcept {
        return built != nullptr ? built->kernels[text->find(kind)] : nullptr;
    }
};

/// All that the arguments of one launch come from. It has one of the two geometries.
struct launch_values {
    const ir::statement& work;
    std::span<const ir::strided_operand> operands;
    const iteration& loops;
    std::span<const std::byte> table;
    const geometry* elementwise = nullptr;
    const reduction_geometry* reducing = nullptr;
    int partials = no_source;
    std::span<const std::int64_t> turn_strides{};
};

class binder {
public:
    /// The first two temporaries hold each launch's scratch memory and its table.
    static constexpr int launch_temporaries = 2;

    /// Empties `result`, and makes it the plan of `original`. The profiler needs `counts_traffic`.
    void start(const ir::statement& original, statement_plan& result, bool counts_traffic);

    /// The source for a new temporary, which has no memory until it is reserved.
    int new_temporary() noexcept { return ~temporary_count++; }
    /// Negative `bytes` release it.
    void reserve(int source, std::int64_t bytes, std::span<const std::byte> contents = {});
    /// Protects the loads and the gathers of `work` from the statement's stores.
    void snapshot(const ir::statement& work, bool is_one_kernel);
    void launch(const planned_program& program, ir::entry kind, const launch_values& values);
    void call(call_step next, const std::array<const ir::strided_operand*, 3>& operands);

    int temporary_count = 0;

private:
    runtime::argument bind(const codegen::parameter& parameter, const launch_values& values);
    runtime::argument patched(patch::kind what, int source, ir::storage_use use = {});
    runtime::argument offset_of(int source, std::int64_t planned);

    statement_plan* plan_ = nullptr;
    std::vector<std::int64_t> offsets_; ///< Those that the original operands had at the start.
    bool counts_traffic_ = false;
    bool reads_destination_ = false;
    int position_ = 0; ///< Of the parameter in hand.
};

/// A bit for each of the last 63 stores whose storage `work` also reads, and the top bit for any
/// other, or for a scatter's.
std::uint64_t destinations_read(const ir::statement& work) noexcept;

inline runtime::argument argument_for(const ir::typed_value& value) noexcept {
    auto result =
        runtime::argument::value(value.bytes, static_cast<std::size_t>(size_of(value.type)));
    result.live = value.live;
    return result;
}

} // namespace kiln::detail::plan
