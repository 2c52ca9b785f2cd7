// Binds one statement's values to its program's parameters, and enqueues it.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/context_state.hpp"
#include "plan/prepared_launches.hpp"
#include "plan/geometry.hpp"

namespace kiln::detail::plan {

using role = codegen::parameter::role;

/// Everything that one launch's arguments come from.
struct launch_values {
    const ir::statement& work;
    const plan::iteration& loops;
    const plan::geometry& geometry;
    const storage* table;
    const storage* scratch;
    context_state* context = nullptr; ///< Null if nothing will run.
};

runtime::argument argument_for(const codegen::parameter& parameter, const launch_values& values);
runtime::argument argument_for(const ir::strided_operand& operand) noexcept;
runtime::argument argument_for(const ir::typed_value& value) noexcept;

/// The bytes that a launch over `loops` must move; 0 if no profiler can come to see it.
std::uint64_t traffic_of(context_state& context, const ir::statement& work,
                         const plan::iteration& loops);

/// Memory for one launch; null if there are no bytes.
storage_ptr upload_table(context_state& context, std::span<const std::byte> bytes);
storage_ptr allocate_scratch(context_state& context, std::int64_t bytes);

/// Keeps its working memory from one statement to the next.
class launcher {
public:
    /// No operand of `work` may overlap a destination, other than element for element. With
    /// `rounds`, it launches a fused batch's `rolled`. A launch that can be repeated goes to
    /// `kept`.
    void launch(context_state& context, const cache::compiled& program, const ir::statement& work,
                const shape& extents, std::int64_t rounds = 0, prepared_launches* kept = nullptr);

private:
    plan::iteration loops_;
    std::vector<std::int32_t> table_;
    std::vector<runtime::argument> arguments_;
};

} // namespace kiln::detail::plan
