// Orders the reductions and stores of one statement into launches of its one program.
//
// - Reductions of one pass over the same shape and axes share a launch, and so their reads.
// - Later passes join that launch if they use each result only along its own row.
// - A result that is stored as it is goes straight to its destination.
// - On a CPU, stores that follow one small reduction share its launch.
// - A product of matrices has kernels of its own, which on a GPU also run the stores.
// - A short reduction runs inside the last one, if only that reads it.
// - Any other result much larger than any operand, such as all pairwise distances, is never whole:
//   it is made a block at a time, just before the reduction that reads it.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/product.hpp"
#include "plan/reduction_axes.hpp"
#include "plan/reduction_geometry.hpp"

namespace kiln::detail::plan {

struct reduction_launch {
    const reduction_geometry& geometry;
    const iteration& loops;
    /// The statement's operands, then `place`, which numbers the outputs.
    std::span<const ir::strided_operand> operands;
    int partials;                               ///< A temporary, or 0.
    std::span<const std::int64_t> turn_strides; ///< Of the same operands, for `nest`.
};

/// Turns the planner's decisions into the steps of a plan.
class reduction_backend {
public:
    /// A purpose says what a temporary holds. The number of a sink stands for its results, and
    /// that number plus `partials_purpose` for its partial results.
    static constexpr int partials_purpose = 32;
    /// The one element that an idle sink reads in place of an operand that has no memory.
    static constexpr int stand_in_purpose = 64;
    static constexpr int purposes = 65;

    /// Reserves a temporary in place of the last one with the same purpose, and returns its source.
    virtual int reserve(int purpose, std::int64_t bytes) = 0;
    /// Redirects the loads that the stores would overwrite.
    virtual void protect(const ir::statement& work, bool is_one_kernel) = 0;
    virtual void launch(const reduction_launch& next) = 0;
    /// Asks for the program of tiles for the statement's product, and returns its constants.
    virtual ir::product_blocking prepare_tiles(const ir::product_parts& parts) = 0;
    /// Plans a call of the kernels of `matmul` in place of the reduction at `position`, if they
    /// suit it.
    virtual bool try_product(const ir::statement& work, int position) = 0;

protected:
    ~reduction_backend() = default;
};

/// Whether one program can hold all of `whole`, which has reductions.
bool fits_one_reduction(const ir::statement& whole, const ir::target& device);

/// The planner keeps its working memory from one statement to the next.
class reduction_planner {
public:
    struct environment {
        const ir::target* device;
        const ir::blocking* sizes;
        int group_limit;
        reduction_backend* backend;
    };

    /// Changes the operands of `work`, which must fit one program.
    void run(ir::statement& work, const environment& setting);

private:
    /// A block of the elements that a pass runs over.
    struct window {
        shape extents;
        per_axis start{};
    };

    /// Sinks that run together.
    struct group {
        ir::sink_set members;
        window part;
        ir::axis_set kept;
        int turn_axis = -1; ///< In a nest: the axis that a work-item walks by itself, if any.

        [[nodiscard]] std::int64_t turns() const;
        [[nodiscard]] std::int64_t turn_stride(const layout& where) const;
    };

    struct partial_results {
        int source = 0;
        std::int64_t bytes_each = 0; ///< For each reduction.
    };

    struct nest {
        group inner;
        group outer;
        alignment outer_axes{};
    };

    // What to run, in reduction_planner.cpp.
    [[nodiscard]] group siblings_of(int first, ir::sink_set among) const;
    [[nodiscard]] ir::sink_set followers_of(const group& leaders) const;
    [[nodiscard]] bool can_follow(int number, const group& leaders, ir::sink_set running) const;
    [[nodiscard]] std::optional<alignment> align(int result_slot, const shape& reader) const {
        return plan::align(original(sinks_.producer_of(result_slot)), *originals_[result_slot],
                           reader);
    }
    void store_directly(int store);
    void reserve_results(int producer, const window& part);
    void run_next();
    void retire_loads();

    // Results that are made a block at a time, in blocks.cpp.
    [[nodiscard]] ir::sink_set find_blocked() const;
    [[nodiscard]] ir::operand_set blocked_reads(ir::sink_set readers) const;
    [[nodiscard]] window window_for(int result_slot, const group& reader) const;
    [[nodiscard]] std::int64_t blocked_bytes(const group& reader) const;
    [[nodiscard]] int axis_to_block(const group& reader) const;
    void make_blocks_for(const group& reader);
    void run_in_blocks(const group& reader);

    // Results that stay in registers, in nest.cpp.
    [[nodiscard]] std::optional<nest> find_nest() const;
    [[nodiscard]] layout seen_from_outside(int slot, const nest& plan) const;
    [[nodiscard]] bool is_read_alike(int slot, const nest& plan) const;
    void run_nest(const nest& plan);

    // Products of matrices in the GPU form, in tiles.cpp.
    /// Plans the statement's one reduction as tiles. If it does not suit them, this plans nothing
    /// and returns false.
    bool try_tiles(bool with_stores);
    [[nodiscard]] std::optional<alignment> align_stores() const;
    void lay_out_tiles(const std::array<ir::operand_set, 2>& factors,
                       const std::optional<alignment>& stores);

    // Single launches, in reduction_launch.cpp.
    /// Lays out the operands and the loops of a launch. When combining, `parts` is how many partial
    /// results each output has. Otherwise it is the most parts that the work may be cut into.
    reduction_geometry prepare(const group& work, reduction_mode mode, std::int64_t parts);
    void launch(reduction_geometry& planned, const partial_results& partials,
                std::int64_t first_partial);
    [[nodiscard]] partial_results reserve_partials(const group& work, std::int64_t parts) const;
    void combine(const group& work, const partial_results& partials, std::int64_t parts);
    void launch_and_combine(reduction_geometry& planned, const group& work);
    void run_whole(const group& work);
    /// Plans the statement's one `reduction` and its stores as a single task of the CPU form. If
    /// they do not fit one, this plans nothing and returns false.
    bool try_single_task(const group& reduction);

    [[nodiscard]] const layout& original(int sink) const { return *originals_[sinks_[sink].slot]; }
    [[nodiscard]] bool is_store(ir::sink_set members) const {
        return (members & sinks_.stores()) != 0;
    }

    ir::statement* work_ = nullptr;
    environment setting_{};
    ir::sink_list sinks_;
    ir::sink_set pending_ = 0;
    ir::sink_set blocked_ = 0; ///< The reductions whose results are never whole.
    std::optional<nest> nest_;
    std::vector<std::int64_t> turn_strides_;
    std::vector<const layout*> originals_;
    std::vector<layout> moved_; ///< Layouts that lead to a destination or into a block.
    /// The statement's operands, while others are tried in their place.
    std::vector<ir::strided_operand> saved_operands_;
    std::vector<layout> launch_layouts_;
    std::vector<ir::strided_operand> launch_operands_;
    iteration loops_;
};

/// How many results a reduction over `extents` has, if it keeps the axes `kept`.
std::int64_t output_count(const shape& extents, ir::axis_set kept);

} // namespace kiln::detail::plan
