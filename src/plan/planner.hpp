// From a statement to its plan: splitting, overlap, axes, narrowing and geometry, in that order.
#pragma once

#include <array>
#include <vector>

#include "plan/binder.hpp"
#include "plan/reduction_planner.hpp"
#include "plan/split.hpp"

namespace kiln::detail::plan {

/// Runs a plan, or describes it.
class plan_user {
public:
    /// The program must live until the plan has been used.
    virtual planned_program program_for(const ir::formula& code) = 0;
    /// Takes the steps so far of a plan that is too long to keep. The planner then clears them.
    virtual void take_early(statement_plan& steps) = 0;

protected:
    ~plan_user() = default;
};

/// A planner keeps its working memory from one statement to the next.
class planner final : private reduction_backend {
public:
    struct request {
        const ir::target* device;
        plan_user* user;
        statement_plan* result;
        bool counts_traffic = false;
        /// For a fused batch: its program, and how many rounds `rolled` runs. With 0 rounds, an
        /// ordinary entry point runs a single one.
        const cache::compiled* fused = nullptr;
        std::int64_t rounds = 0;
    };

    /// Every program is fetched before any step that writes a destination is handed on.
    void plan(const ir::statement& work, const request& wanted);

private:
    void add(ir::statement& work);
    void add_pieces(split_statement parts, bool may_hold_reductions);
    void add_elementwise(const ir::statement& work, const planned_program& program);
    void limit_length() const;

    int reserve(int purpose, std::int64_t bytes) override;
    void protect(const ir::statement& work, bool is_one_kernel) override;
    void launch(const reduction_launch& next) override;
    ir::product_blocking prepare_tiles(const ir::product_parts& parts) override;
    bool try_product(const ir::statement& work, int position) override;

    request wanted_{};
    ir::statement copy_;
    binder binder_;
    iteration loops_;
    std::vector<std::int32_t> narrow_table_;

    reduction_planner reductions_;
    const ir::statement* reducing_ = nullptr;
    planned_program reducing_program_{};
    planned_program tiles_program_{}; ///< Of its product, once that has been asked for.
    ir::product_blocking tile_sizes_{};
    std::array<int, purposes> reserved_{}; ///< The temporary for each purpose, or 0.
    std::vector<std::int64_t> wide_table_;
};

} // namespace kiln::detail::plan
