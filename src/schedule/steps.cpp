#include "schedule/steps.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "plan/reduction_axes.hpp"
#include "schedule/cost.hpp"
#include "support/arithmetic.hpp"
#include "support/recycler.hpp"

namespace kiln::detail::schedule {

namespace {

using std::int64_t;
using limits = ir::resident_limits;

/// More than these take longer than a launch.
constexpr int64_t most_steps_in_pass = 32;
constexpr int weight_of_move = 10;
constexpr int in_scratch = -1;
constexpr int no_axis = -1;
constexpr layout nowhere{};

/// An operand of a step, before its axes are merged.
struct located {
    int source; ///< The statement's operand, or `in_scratch`.
    layout where;
    dtype type;
    op role;
};

/// Which of the merged axes a step has as x, y and z.
using step_axes = std::array<int, 3>;

/// The first elements of `whole`, in a shape that broadcasts to it.
layout corner_of(const layout& whole, const shape& extents) {
    layout corner{extents, {}, whole.offset};
    std::copy_n(whole.strides.begin() + ndim_of(whole.shape) - ndim_of(extents), ndim_of(extents),
                corner.strides.begin());
    return corner;
}

/// Keeps its working memory from one statement to the next.
class step_planner {
public:
    step_plan run(const recipe& formula, std::span<const ir::strided_operand> operands,
                  const ir::target& device, bool is_staged, arena& memory) {
        recipe_ = &formula;
        operands_ = operands;
        device_ = &device;
        is_staged_ = is_staged;
        result_ = {.steps = {}, .words = {}};
        steps_.clear();
        words_.clear();
        totals_.resize(operands.size());
        unshared_cost_ = 0;
        for (const pass& inner : std::span{formula.passes}.first(formula.passes.size() - 1)) {
            add_reduction(inner, !is_staged && &inner + 1 == &formula.passes.back());
        }
        if (!result_.reduces_in_place) {
            add_stores(formula.passes.back(), is_staged);
        }
        // Slabs beat a launch at any size, and a grid saves the host's share of one. Other steps
        // leave a CPU's other cores idle, but launching them would also cut the run in two.
        const double budget = launch_cost(device) * static_cast<double>(formula.passes.size());
        if (device.cpu_form ? unshared_cost_ - unshared_cost_ / device.compute_units >
                                  budget + launch_cost(device)
                            : result_.cost > (result_.is_wide ? 1.5 : 1) * budget) {
            result_.obstacle = too_large;
        }
        result_.steps = memory.list(steps_, std::identity{});
        result_.words = memory.list(words_, std::identity{});
        return result_;
    }

    step_planner* next_spare = nullptr;

private:
    /// A new part of scratch memory, whose first `count` elements `where` reaches.
    located reserve(layout where, int64_t count, dtype type) {
        where.offset = result_.scratch_bytes / size_of(type);
        result_.scratch_bytes += round_up(count * size_of(type), 64);
        return {in_scratch, where, type, op::store};
    }

    /// Starts `places_` with what a pass reads, and leaves its stores for the caller to fill in.
    void list_places(const pass& part) {
        places_.resize(part.kind->operands.size());
        for (located* place = places_.data(); const ir::instruction& one : part.kind->operands) {
            const int slot = part.operands[one.slot];
            const ir::strided_operand& operand = operands_[slot];
            place->source = is_reduction(operand.role) ? in_scratch : slot;
            place->type = one.type;
            place->role = one.code;
            ir::copy_layout(is_reduction(operand.role) ? nowhere : *operand.where, place->where);
            if (operand.role == op::result) {
                place->where.offset = totals_[recipe_->producers[slot]];
            }
            ++place;
        }
    }

    void merge_axes(const shape& extents) {
        merged_.clear();
        for (const located& one : places_) {
            merged_.push_back({nullptr, &one.where, one.type, one.role});
        }
        leader_ = plan::leader_of(merged_, merged_.size() - 1);
        plan::merge_axes(loops_, extents, merged_, leader_);
    }

    [[nodiscard]] int64_t extent(int axis) const { return axis < 0 ? 1 : loops_.extents[axis]; }
    [[nodiscard]] int64_t stride(std::size_t place, int axis) const {
        return axis < 0 ? 0 : loops_.walks[place].strides[axis];
    }

    /// `chosen`, with the innermost of the other axes from its place `count` on.
    [[nodiscard]] step_axes completed(step_axes chosen, std::size_t count) const {
        for (int axis = 0; count < chosen.size(); ++axis) {
            if (axis >= loops_.ndim || std::count(chosen.data(), &chosen[count], axis) == 0) {
                chosen[count++] = axis < loops_.ndim ? axis : no_axis;
            }
        }
        return chosen;
    }

    /// With `down`, what stands still along y is read only once.
    [[nodiscard]] step_work work_of(const step_axes& along, int weight, bool down = false) const {
        step_work work{{extent(along[0]), extent(along[1]), extent(along[2])}, weight, 0};
        const bool is_short = device_->cpu_form && work.extents[0] < usual_vector(*device_);
        for (std::size_t place = 0; place < places_.size(); ++place) {
            const int64_t step = stride(place, along[0]);
            const bool is_apart = step != 0 && (step != 1 || is_short);
            const bool is_array = places_[place].role != op::position;
            work.scattered +=
                is_array && is_apart && (!down || stride(place, along[1]) != 0) ? 1 : 0;
        }
        return work;
    }

    std::int32_t narrow(int64_t value) {
        if (std::abs(value) > largest_index) {
            result_.obstacle = "its elements lie too far apart";
        }
        return static_cast<std::int32_t>(value);
    }

    /// A step has three axes, so this adds one for each place along any others.
    void add_steps(const ir::step_kind& kind, const pass* values, const step_axes& along,
                   const step_work& work, std::uint32_t flags, const ir::step_split& split = {}) {
        int64_t copies = 1;
        for (int axis = 0; axis < loops_.ndim; ++axis) {
            copies *= std::ranges::count(along, axis) == 0 ? extent(axis) : 1;
        }
        // A statement is staged only after it has joined a run, and so can no longer be refused.
        if (copies > most_steps_in_pass && !is_staged_) {
            result_.obstacle = "it has too many axes that do not merge";
            return;
        }
        const bool is_wide = (flags & ir::step_head::is_wide) != 0;
        const double alone = cost_of(work, *device_);
        const double cost = is_wide ? shared_cost(alone, *device_) : alone;
        result_.is_wide = result_.is_wide || is_wide;
        for (int64_t copy = 0; copy < copies; ++copy) {
            result_.cost += cost;
            unshared_cost_ += is_wide ? 0 : cost;
            steps_.push_back({&kind, values, words_.size(), alone});
            words_.resize(words_.size() + kind.words);
            std::uint32_t* const row = &words_[steps_.back().first_word];
            row[0] = flags;
            std::ranges::transform(work.extents, row + 1,
                                   [this](int64_t one) { return narrow(one); });
            for (std::size_t place = 0; place < places_.size(); ++place) {
                write_walk(row + ir::step_kind::walk_of(place), place, along, copy);
                row[kind.first_buffer + place] = places_[place].source + 1;
            }
            if (kind.reduces()) {
                std::memcpy(row + ir::step_kind::walk_of(places_.size()), &split, sizeof split);
            }
        }
    }

    void write_walk(std::uint32_t* walk, std::size_t place, const step_axes& along, int64_t copy) {
        int64_t offset = loops_.walks[place].offset;
        int64_t reach = 0;
        for (int axis = 0; axis < loops_.ndim; ++axis) {
            reach += (extent(axis) - 1) * std::abs(stride(place, axis));
            if (std::ranges::count(along, axis) == 0) {
                offset += copy % extent(axis) * stride(place, axis);
                copy /= extent(axis);
            }
        }
        narrow(reach);
        walk[0] = narrow(offset);
        std::ranges::transform(along, walk + 1,
                               [&](int axis) { return narrow(stride(place, axis)); });
    }

    void add_map(const ir::step_kind& kind, const pass* values, const shape& extents, int weight) {
        if (element_count(extents) == 0) {
            return;
        }
        merge_axes(extents);
        step_axes along = completed({}, 0);
        // The CPU form's vectors lie along x, and a short axis would leave them half empty.
        const step_axes turned = completed({1}, 1);
        if (device_->cpu_form && loops_.ndim > 1 &&
            cost_of(work_of(turned, weight), *device_) <
                cost_of(work_of(along, weight), *device_)) {
            along = turned;
        }
        const step_work work = work_of(along, weight);
        const bool may_share =
            !device_->cpu_form || (work.scattered == 0 && can_cut_into_slabs(*recipe_, kind));
        const bool is_wide = may_share && is_worth_sharing(cost_of(work, *device_), *device_);
        note_work_items(divide_up(work.extents[0], limits::unroll) * work.extents[1] *
                        work.extents[2]);
        add_steps(kind, values, along, work, is_wide ? ir::step_head::is_wide : 0);
    }

    void note_work_items(int64_t count) {
        result_.work_items = std::max(result_.work_items, count);
    }

    /// Gives each line enough work-items to fill the device, while each has a few elements.
    [[nodiscard]] ir::step_split split_for_gpu(const step_axes& along, bool is_wide) const {
        const int64_t length = extent(along[0]);
        const int64_t items = int64_t{limits::group} * (is_wide ? device_->compute_units : 1);
        const int64_t spare = items / (extent(along[1]) * extent(along[2]));
        // Neighbours should read neighbouring elements, along whichever axis those lie.
        const bool is_dense = std::abs(stride(leader_, along[0])) == 1;
        const int64_t most = is_dense || extent(along[1]) < 8 ? 32 : 4;
        const int64_t team = power_below(
            std::min({std::max(spare, is_dense ? length / 16 : 0),
                      divide_up(length, limits::unroll), most, int64_t{device_->warp}}));
        const int64_t parts =
            length <= 16 * team
                ? 1
                : std::clamp<int64_t>(spare / team, 1, length / (limits::unroll * team));
        const int64_t each = round_up(divide_up(length, parts), team);
        return {static_cast<std::int32_t>(each), static_cast<std::int32_t>(divide_up(length, each)),
                static_cast<std::int32_t>(team)};
    }

    /// How one step walks a reduction.
    struct reducing_step {
        step_axes along;
        step_work work;
        ir::step_split split;
        bool is_wide = false;
    };

    /// Chooses the cheapest way to reduce the merged axis `main`.
    reducing_step walk_for(int main, int weight, bool is_paired) {
        const step_axes along = completed({main}, 1);
        reducing_step best{along, work_of(along, weight), {}};
        if (!device_->cpu_form) {
            step_work& work = best.work;
            work.scattered = stride(leader_, along[1]) == 1 ? 0 : work.scattered;
            best.is_wide = is_worth_sharing(cost_of(work, *device_), *device_);
            best.split = split_for_gpu(along, best.is_wide);
            note_work_items(work.extents[1] * work.extents[2] * best.split.parts * best.split.team);
            return best;
        }
        for (const int across : {along[1], along[2]}) {
            const step_axes turned = completed({across, main}, 2);
            const step_work other = work_of(turned, weight, true);
            if (across != no_axis && cost_of(other, *device_) < cost_of(best.work, *device_)) {
                best.along = turned;
                best.work = other;
                best.split.down = 1;
            }
        }
        // A matrix that the first cache cannot hold is read along its rows, eight at a time. With
        // more, rows that lie a power of two apart would push each other out of it.
        const int64_t bytes =
            extent(main) * std::abs(stride(leader_, main)) * size_of(places_[leader_].type);
        if (best.split.down != 0 && !is_paired && bytes > 32768) {
            best.split.each = 8;
            best.split.team = limits::largest_team;
        }
        return best;
    }

    /// Turns the store at `place` to partial results, which start at `offset`. The walk after
    /// those of `places_` numbers the `outputs`, and `main` is cut into `parts`.
    void walk_partials(std::size_t place, int64_t offset, int main, int64_t outputs, int parts) {
        plan::walk& walk = loops_.walks[place] = loops_.walks[places_.size()];
        walk.offset += offset;
        int64_t apart = outputs * parts;
        for (int axis = 0; axis < loops_.ndim; ++axis) {
            if (walk.strides[axis] == 0) {
                walk.strides[axis] =
                    axis == main ? outputs : std::exchange(apart, apart * extent(axis));
            }
        }
    }

    /// Reduces `places_` over `extents` along one axis, into its stores. If that leaves partial
    /// results, they go to scratch memory instead, and a further step combines them.
    void reduce(const pass& inner, const ir::step_kind& kind, shape extents, ir::axis_set kept) {
        const std::size_t last = places_.size() - 1;
        const bool is_empty = element_count(extents) == 0;
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            extents[axis] = std::max<int64_t>(extents[axis], 1);
        }
        const layout order = ir::numbering(extents, kept);
        places_.push_back({in_scratch, order, dtype::int64, op::position});
        merge_axes(extents);
        places_.pop_back();
        plan::free_axes axes{loops_};
        const int main = axes.take_main();

        const bool is_paired = inner.combining->operands.size() > 2;
        const int weight = (&kind == inner.kind ? inner.weight : weight_of_move) +
                           (is_paired && device_->cpu_form ? 150 : 0);
        auto [along, work, split, is_wide] = walk_for(main, weight, is_paired);
        work.extents[split.down] = is_empty ? 0 : work.extents[split.down];

        int64_t partials = split.parts;
        plan::for_each_member(axes.of_kind(false), [&](int axis) { partials *= extent(axis); });
        const std::uint32_t flags = is_wide ? ir::step_head::is_wide : 0;
        if (partials == 1) {
            add_steps(kind, &inner, along, work, flags | ir::step_head::is_last, split);
            return;
        }

        const int64_t outputs = ir::distinct_elements(order);
        const layout listed = plan::place_among_parts(order, kept, partials);
        extents = listed.shape;
        std::vector<located> next;
        std::vector<located> results;
        for (std::size_t place = 0; place <= last; ++place) {
            if (places_[place].role != op::store) {
                continue;
            }
            results.push_back(places_[place]);
            results.back().where.shape = extents;
            next.push_back(reserve(listed, partials * outputs, places_[place].type));
            next.back().role = op::load;
            places_[place].source = in_scratch;
            walk_partials(place, next.back().where.offset, main, outputs, split.parts);
        }
        add_steps(kind, &inner, along, work, flags, split);
        places_ = std::move(next);
        places_.insert(places_.end(), results.begin(), results.end());
        reduce(inner, *inner.combining, extents, kept);
    }

    /// Where the statement's one destination has each result of a reduction, if it gets just those.
    [[nodiscard]] std::optional<located> destination_for(int slot) const {
        const pass& last = recipe_->passes.back();
        if (last.kind->code.instructions.size() != 2 ||
            recipe_->producers[last.operands[0]] != slot) {
            return std::nullopt;
        }
        const ir::strided_operand& store = operands_.back();
        const std::optional<layout> direct = plan::direct_layout(
            *operands_[slot].where, *operands_[last.operands[0]].where, *store.where);
        return direct ? std::optional{located{last.operands[1], *direct, store.type, op::store}}
                      : std::nullopt;
    }

    void add_reduction(const pass& inner, bool may_store) {
        const int slot = inner.operands.back();
        const layout& results = *operands_[slot].where;
        const int64_t outputs = ir::distinct_elements(results);
        if (outputs == 0) {
            return;
        }
        list_places(inner);
        for (located& one : places_) {
            one = one.role == op::store ? reserve(results, outputs, one.type) : one;
        }
        // The result of a numbered reduction is its second value, and that of any other its first.
        located& result = ir::is_numbered(inner.kind->reduction)
                              ? places_.back()
                              : *std::ranges::find(places_, op::store, &located::role);
        totals_[slot] = result.where.offset;
        if (const std::optional<located> direct =
                may_store ? destination_for(slot) : std::nullopt) {
            result = *direct;
            result_.reduces_in_place = true;
        }
        reduce(inner, *inner.kind, results.shape, ir::kept_axes(results));
    }

    void add_stores(const pass& last, bool is_staged) {
        list_places(last);
        const std::size_t count = recipe_->moves.size();
        const shape* extents = &operands_.back().where->shape;
        for (const ir::strided_operand& store : operands_.last(count)) {
            // A smaller destination is computed many times over, and so is staged.
            is_staged = is_staged || store.where->shape != *extents;
            extents =
                ir::broadcasts_to(store.where->shape, *extents) ? extents : &store.where->shape;
        }
        const std::span stores = std::span{places_}.last(count);
        if (std::ranges::any_of(stores, [&](const located& one) {
                return !ir::broadcasts_to(one.where.shape, *extents) ||
                       (element_count(*extents) == 0 && element_count(one.where.shape) > 0);
            })) {
            result_.obstacle = "its destinations have different shapes";
            return;
        }
        moves_.clear();
        for (located& store : is_staged ? stores : std::span<located>{}) {
            const located staged =
                reserve(ir::contiguous_layout(*extents), element_count(*extents), store.type);
            moves_.push_back({located{in_scratch, corner_of(staged.where, store.where.shape),
                                      store.type, op::load},
                              std::exchange(store, staged)});
        }
        add_map(*last.kind, &last, *extents, last.weight);
        for (std::size_t i = 0; i < moves_.size(); ++i) {
            places_.assign(moves_[i].begin(), moves_[i].end());
            add_map(*recipe_->moves[i], nullptr, moves_[i][1].where.shape, weight_of_move);
        }
    }

    const recipe* recipe_ = nullptr;
    std::span<const ir::strided_operand> operands_;
    const ir::target* device_ = nullptr;
    bool is_staged_ = false;
    step_plan result_;
    std::vector<step> steps_;
    std::vector<std::uint32_t> words_;
    double unshared_cost_ = 0;
    std::vector<int64_t> totals_; ///< Where each reduction's results start, by its slot.
    std::vector<std::array<located, 2>> moves_; ///< From scratch memory to each destination.

    // Of the step in hand.
    std::vector<located> places_;
    std::vector<ir::strided_operand> merged_;
    plan::iteration loops_;
    std::size_t leader_ = 0;
};

} // namespace

step_plan plan_steps(const recipe& formula, std::span<const ir::strided_operand> operands,
                     const ir::target& device, bool is_staged, arena& memory) {
    if (std::ranges::any_of(operands, [&](const ir::strided_operand& one) {
            return element_count(one.where->shape) > most_resident_elements ||
                   ir::distinct_elements(*one.where) > most_resident_elements;
        })) {
        return {.steps = {}, .words = {}, .obstacle = too_large};
    }
    return recycler<step_planner, 1>::borrow()->run(formula, operands, device, is_staged, memory);
}

} // namespace kiln::detail::schedule
