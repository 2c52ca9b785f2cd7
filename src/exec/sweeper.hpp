// Runs a statement with reductions: gives the scheduler its memory, and enqueues its launches.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "exec/context_state.hpp"
#include "exec/snapshots.hpp"
#include "plan/passes.hpp"

namespace kiln::detail::exec {

/// The value of a parameter that holds a launch's setting, or an operand's offset or strides.
std::optional<std::array<std::int64_t, 2>> sweep_value(const codegen::parameter& parameter,
                                                       const plan::sweep_launch& next);

/// Keeps its working memory from one statement to the next.
class sweeper final : private plan::sweep_backend {
public:
    void run(context_state& context, ir::statement& work, snapshots& copies);

private:
    storage* reserve(int purpose, std::int64_t bytes) override;
    void protect(ir::statement& work, bool one_kernel) override;
    void launch(const plan::sweep_launch& next) override;
    void multiply(const plan::matrix_product& product) override;

    context_state* context_ = nullptr;
    const cache::compiled* program_ = nullptr;
    const ir::statement* work_ = nullptr;
    snapshots* copies_ = nullptr;

    plan::pass_scheduler scheduler_;
    std::array<storage_ptr, purposes> temporaries_;
    std::vector<std::int64_t> table_;
    std::vector<runtime::argument> arguments_;
};

} // namespace kiln::detail::exec
