// Runs a statement with reductions: gives the scheduler its memory, and enqueues its launches.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "plan/context_state.hpp"
#include "plan/snapshots.hpp"
#include "plan/reduction_planner.hpp"

namespace kiln::detail::plan {

/// The value of a parameter that holds a launch's setting, or an operand's offset or strides.
std::optional<std::array<std::int64_t, 2>> reduction_value(const codegen::parameter& parameter,
                                                       const plan::reduction_launch& next);

/// Keeps its working memory from one statement to the next.
class sweeper final : private plan::reduction_backend {
public:
    void run(context_state& context, ir::statement& work, snapshots& copies);

private:
    storage* reserve(int purpose, std::int64_t bytes) override;
    void protect(ir::statement& work, bool one_kernel) override;
    void launch(const plan::reduction_launch& next) override;
    void multiply(const plan::matrix_product& product) override;

    context_state* context_ = nullptr;
    const cache::compiled* program_ = nullptr;
    const ir::statement* work_ = nullptr;
    snapshots* copies_ = nullptr;

    plan::reduction_planner scheduler_;
    std::array<storage_ptr, purposes> temporaries_;
    std::vector<std::int64_t> table_;
    std::vector<runtime::argument> arguments_;
};

} // namespace kiln::detail::plan
