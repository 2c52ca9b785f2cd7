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

/// Everything that the arguments of one launch come from. Exactly one of `elementwise` and
/// `reducing` is set.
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

    /// Numbers a new temporary, and returns its source. It has no memory until it is reserved.
    int new_temporary() noexcept { return ~temporary_count++; }
    /// Adds a step that gives the temporary `source` so many bytes, and uploads `contents` to it.
    /// If `bytes` is negative, the step releases the temporary.
    void reserve(int source, std::int64_t bytes, std::span<const std::byte> contents = {});
    /// Adds a step that protects the loads and the gathers of `work` from the statement's stores.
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
    int position_ = 0; ///< Of the parameter that is being bound.
};

/// Says which destinations lie in storage that `work` also reads. Bit `i` stands for the `i`th
/// store from the end. Bit 63 stands for all earlier stores, and for the target of a scatter.
std::uint64_t destinations_read(const ir::statement& work) noexcept;

inline runtime::argument argument_for(const ir::typed_value& value) noexcept {
    auto result =
        runtime::argument::value(value.bytes, static_cast<std::size_t>(size_of(value.type)));
    result.live = value.live;
    return result;
}

} // namespace kiln::detail::plan
