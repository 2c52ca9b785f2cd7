#include "schedule/steps.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "plan/iteration.hpp"
#include "schedule/cost.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::schedule {

namespace {

using std::int64_t;

/// As many values as NumPy's pairwise sum adds in a row.
constexpr int64_t most_blocks = 16;

/// More than these take longer than a launch.
constexpr int64_t most_steps_in_map = 32;

constexpr int weight_of_move = 10;

/// The first elements of `whole`, in a shape that broadcasts to it.
layout corner_of(const layout& whole, const shape& extents) {
    layout corner{extents, {}, whole.offset};
    std::copy_n(whole.strides.begin() + ndim_of(whole.shape) - ndim_of(extents), ndim_of(extents),
                corner.strides.begin());
    return corner;
}

class step_planner {
public:
    step_planner(const recipe& formula, std::span<const ir::strided_operand> operands,
                 step_plan& result)
        : recipe_{formula}, operands_{operands}, result_{result} {}

    const char* run() {
        for (const pass& inner : std::span{recipe_.passes}.first(recipe_.passes.size() - 1)) {
            add_reduction(inner);
        }
        add_stores(recipe_.passes.back());
        return obstacle_;
    }

private:
    /// An operand of a step, before its axes are merged.
    struct located {
        int source;
        layout where;
        dtype type;
        op role;
    };

    /// Returns the first element of a new part of scratch memory.
    int64_t reserve(int64_t count, dtype type) {
        const int64_t first = result_.scratch_bytes / size_of(type);
        // The CPU form reads a whole vector at the end.
        result_.scratch_bytes += round_up((count + 16) * size_of(type), 64);
        return first;
    }

    located in_scratch(layout where, dtype type, op role) {
        where.offset = reserve(element_count(where.shape), type);
        return {step_operand::in_scratch, where, type, role};
    }

    [[nodiscard]] std::vector<located> inputs_of(const pass& part) const {
        std::vector<located> inputs;
        for (const int slot : part.operands) {
            const ir::strided_operand& operand = operands_[slot];
            if (operand.role == op::result) {
                inputs.push_back({slot, *operand.where, operand.type, op::result});
                inputs.back().where.offset = totals_.at(recipe_.producers[slot]);
            } else if (operand.role == op::load || operand.role == op::position) {
                inputs.push_back({slot, *operand.where, operand.type, operand.role});
            }
        }
        return inputs;
    }

    /// A step has three axes, so this gives one for each place along any others.
    std::vector<step> make_map(const ir::step_kind* kind, const pass* values, const shape& extents,
                               const std::vector<located>& places, std::size_t leader) {
        std::vector<ir::strided_operand> operands;
        operands.reserve(places.size());
        for (const located& one : places) {
            operands.push_back({nullptr, &one.where, one.type, one.role});
        }
        plan::iteration loops;
        plan::merge_axes(loops, extents, operands, leader);
        // The CPU form's vectors lie along the first axis.
        if (loops.extents[0] < 8 && loops.extents[1] > loops.extents[0]) {
            loops.swap_axes(0, 1);
        }
        const auto narrow = [&](int64_t value) {
            if (std::abs(value) > largest_index) {
                obstacle_ = "its elements lie too far apart";
            }
            return static_cast<std::int32_t>(value);
        };
        const int64_t count = loops.extents[0] * loops.extents[1] * loops.extents[2];
        if (element_count(extents) / count > most_steps_in_map) {
            obstacle_ = "it has too many axes that do not merge";
            return {};
        }
        step made{
            kind, values, {narrow(loops.extents[0]), narrow(loops.extents[1]), narrow(count)}, {}};
        for (std::size_t i = 0; i < places.size(); ++i) {
            const plan::walk& walk = loops.walks[i];
            const ir::footprint reach = ir::footprint_of(places[i].where);
            narrow(reach.last - reach.first);
            made.operands.push_back({places[i].source,
                                     {narrow(walk.offset), narrow(walk.strides[0]),
                                      narrow(walk.strides[1]), narrow(walk.strides[2])}});
        }
        result_.work_items = std::max(result_.work_items,
                                      count / loops.extents[0] *
                                          divide_up(loops.extents[0], ir::resident_limits::unroll));
        std::vector<step> steps{made};
        for (int axis = 3; axis < loops.ndim; ++axis) {
            const std::size_t each = steps.size();
            for (std::size_t number = each; number < each * loops.extents[axis]; ++number) {
                step next = steps[number - each];
                for (std::size_t i = 0; i < places.size(); ++i) {
                    next.operands[i].walk[0] =
                        narrow(next.operands[i].walk[0] + loops.walks[i].strides[axis]);
                }
                steps.push_back(std::move(next));
            }
        }
        return steps;
    }

    void count(std::span<const step> steps, int weight) {
        for (const step& next : steps) {
            const step_cost own = cost_of(next, weight);
            result_.cost = {result_.cost.gpu + own.gpu, result_.cost.cpu + own.cpu};
        }
    }

    /// Lays the values out with the reduced axes outermost, and then folds blocks of them.
    void add_reduction(const pass& inner) {
        const int slot = inner.operands.back();
        layout spread = *operands_[slot].where;
        const ir::axis_set kept = ir::kept_axes(spread);
        const layout reduced = ir::numbering(spread.shape, ~kept);
        int64_t outputs = 1;
        for (int axis = 0; axis < ndim_of(spread.shape); ++axis) {
            outputs *= ir::contains(kept, axis) ? spread.shape[axis] : 1;
        }
        for (int axis = 0; axis < ndim_of(spread.shape); ++axis) {
            spread.strides[axis] += reduced.strides[axis] * outputs;
        }
        std::vector<located> places = inputs_of(inner);
        const std::size_t inputs = places.size();
        for (const ir::instruction& operation : inner.map->code.instructions) {
            if (operation.code == op::store) {
                places.push_back(in_scratch(spread, operation.type, op::store));
            }
        }
        const std::vector map =
            make_map(inner.map, &inner, spread.shape, places, places.size() - 1);
        count(map, inner.weight);
        result_.reductions.insert(result_.reductions.end(), map.begin(), map.end());

        // A fold leaves its totals in the last whole block, next to the values that are left over.
        int64_t done = 0;
        for (int64_t length = element_count(spread.shape) / outputs; length > 1;) {
            const int64_t blocks = std::min(length, most_blocks);
            const int64_t each = length / blocks;
            step fold{
                inner.fold,
                nullptr,
                {static_cast<std::int32_t>(blocks), 1, static_cast<std::int32_t>(each * outputs)},
                {}};
            for (const located& stream : std::span{places}.subspan(inputs)) {
                const auto first = static_cast<std::int32_t>(stream.where.offset + done * outputs);
                fold.operands.push_back({step_operand::in_scratch, {first, 1, 0, 0}});
            }
            count({&fold, 1}, 4 * static_cast<int>(inner.fold->code.instructions.size()));
            result_.reductions.push_back(std::move(fold));
            done += (blocks - 1) * each;
            length -= (blocks - 1) * each;
        }
        totals_[slot] = places.back().where.offset + done * outputs;
    }

    void add_stores(const pass& last) {
        std::vector<located> direct = inputs_of(last);
        std::vector<located> staged = direct;
        const std::size_t inputs = direct.size();
        const std::span stores = std::span{last.operands}.subspan(inputs);
        const auto size_at = [&](int slot) { return element_count(operands_[slot].where->shape); };
        const auto largest = std::ranges::max_element(stores, {}, size_at);
        const shape& extents = operands_[*largest].where->shape;
        for (const int slot : stores) {
            const ir::strided_operand& store = operands_[slot];
            if (!ir::broadcasts_to(store.where->shape, extents)) {
                obstacle_ = "its destinations have different shapes";
                return;
            }
            result_.is_always_staged = result_.is_always_staged || store.where->shape != extents;
            direct.push_back({slot, *store.where, store.type, op::store});
            staged.push_back(in_scratch(ir::contiguous_layout(extents), store.type, op::store));
        }
        const std::size_t leader = inputs + (largest - stores.begin());
        result_.direct = make_map(last.map, &last, extents, direct, leader);
        count(result_.direct, last.weight);
        result_.is_always_staged = result_.is_always_staged || result_.direct.size() != 1;
        result_.staged = make_map(last.map, &last, extents, staged, leader);
        for (std::size_t i = inputs; i < direct.size(); ++i) {
            const shape& own = direct[i].where.shape;
            staged[i].where = corner_of(staged[i].where, own);
            const std::vector move =
                make_map(recipe_.moves[i - inputs], nullptr, own, {staged[i], direct[i]}, 1);
            result_.staged.insert(result_.staged.end(), move.begin(), move.end());
            if (result_.is_always_staged) {
                count(move, weight_of_move);
            }
        }
    }

    const recipe& recipe_;
    std::span<const ir::strided_operand> operands_;
    step_plan& result_;
    std::map<int, int64_t> totals_; ///< Where each reduction's results start, by its slot.
    const char* obstacle_ = nullptr;
};

} // namespace

const char* plan_steps(const recipe& formula, std::span<const ir::strided_operand> operands,
                       step_plan& result) {
    for (const ir::strided_operand& operand : operands) {
        if (operand.role != op::store && !is_reduction(operand.role)) {
            continue;
        }
        const std::int64_t count = element_count(operand.where->shape);
        if (count == 0) {
            return operand.role == op::store ? "it has no elements" : "it reduces no elements";
        }
        if (count > most_resident_elements) {
            return too_large;
        }
    }
    return step_planner{formula, operands, result}.run();
}

} // namespace kiln::detail::schedule
