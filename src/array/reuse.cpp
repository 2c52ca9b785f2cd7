#include "array/reuse.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <kiln/detail/moves.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph_lock.hpp"
#include "array/ownership.hpp"
#include "ir/reduction.hpp"
#include "support/recycler.hpp"

namespace kiln::detail {

namespace {

/// From this weight on, computing a named expression at each use is more than a constant factor.
constexpr int long_expression = 256;

/// The unevaluated reductions and gathers, from the newest on, so an outer one precedes its inner.
constinit node* condensed = nullptr;

using walkers = recycler<graph_walker, 2>;

int weight_of(const node& value) noexcept { return value.weight.load(std::memory_order_relaxed); }

/// A param may change before the next use, but not in the course of a recording.
bool has_fixed_value(const node& value) noexcept {
    return !value.holds_param || (is_recording && !value.born.precedes_deferral());
}

void replace_by_load(node& value, const view_data& result) {
    std::array<node_ptr, max_arity> inputs;
    const graph_lock lock;
    graph_lock::wait_for_readings(value);
    if (value.reads_memory()) {
        return;
    }
    unlist(value);
    std::ranges::transform(value.used_inputs(), inputs.begin(), node_ptr::adopt);
    value.data.memory = result.memory;
    if (is_reduction(value.code)) {
        value.code = op::buffer;
        value.data.token = 0;
    } else {
        value.code = op::load;
        value.data.layout.strides = result.layout.strides;
        value.data.layout.offset = 0;
        value.data.token = result.token;
    }
    value.is_evaluated = true;
    value.weight.store(1, std::memory_order_relaxed);
    value.shifts.store(0, std::memory_order_relaxed);
}

void evaluate_in_place(node& value);

/// The roots are the statement's own references, or else the inputs of `owner`, a node that is
/// about to be evaluated. A part that only the owner refers to is computed along with it.
void evaluate_repeats(std::span<node* const> roots, const node* owner) {
    std::vector<node_ptr> due;
    {
        const graph_lock lock;
        roots = owner != nullptr ? owner->used_inputs() : roots;
        std::optional<ownership> own; // Most statements never ask.
        const auto is_own = [&](const node& one) {
            return (own ? *own : own.emplace(roots)).includes(one);
        };
        int reductions = owner != nullptr && is_reduction(owner->code) ? 1 : 0;
        node* product = nullptr;
        walkers::borrow()->search(roots, [&](node& next) {
            const bool is_long = weight_of(next) >= long_expression;
            const bool is_product =
                is_reduction(next.code) && next.product == ir::product_kind::matmul;
            const bool is_repeated = (is_reduction(next.code) || (is_long && next.is_named)) &&
                                     next.uses++ > 0 && (owner == nullptr || !is_own(next));
            if ((is_repeated || (is_product && (product != nullptr || !is_own(next)))) &&
                has_fixed_value(next)) {
                is_own(next); // References must be counted before `due` adds any.
                due.push_back(node_ptr::share(&next));
                return false;
            }
            product = is_product && has_fixed_value(next) ? &next : product;
            reductions += is_reduction(next.code) ? 1 : 0;
            return next.holds_reduction || is_long;
        });
        if (product != nullptr && reductions > 1) {
            due.push_back(node_ptr::share(product));
        }
    }
    for (const node_ptr& one : due) {
        evaluate_in_place(*one);
    }
}

void evaluate_in_place(node& value) {
    const auto bypass = bypass_for(value.born);
    node_ptr root = node_ptr::share(&value);
    {
        const graph_lock lock;
        if (value.reads_memory()) {
            return;
        }
        if (is_reduction(value.code)) {
            // In the reduction's own axes, the results can go straight to their array.
            shape kept = shape_of(value);
            for (int axis = 0; axis < ndim_of(kept); ++axis) {
                kept[axis] = ir::contains(ir::kept_axes(value.data.layout), axis) ? kept[axis] : 1;
            }
            root = make_result(root, ir::contiguous_layout(kept));
        }
    }
    evaluate_repeats({}, &value);
    context_state& context = context_or_current(value.context);
    const view_data result = allocate_array("eval", context, value.type, shape_of(*root));
    compute(context, *root, result);
    replace_by_load(value, result);
}

/// Whether `root` reads storage that `is_sought`. It looks into only a few reductions, or building
/// a deep nest would take quadratic time. Missing a reader costs memory, and never gives a wrong
/// value.
template <class Test>
bool reads_storage(node& root, const Test& is_sought) {
    int reductions_left = 16;
    bool is_found = false;
    walkers::borrow()->search(std::array{&root}, [&](const node& next) {
        is_found = is_found || (next.is_reader() && is_sought(*next.data.memory));
        return !is_found && (!is_reduction(next.code) || reductions_left-- > 0);
    });
    return is_found;
}

/// Evaluates this thread's condensed nodes that `is_due`, which gets each with its place in the
/// list and the statement's ownership. One at a time, since an inner one may die with its outer
/// one.
template <class IsDue>
void evaluate_each(std::span<node* const> own, const IsDue& is_due) {
    for (node_ptr found;; found = {}) {
        {
            const graph_lock lock;
            const ownership owned{own};
            int place = 0;
            for (node* one = condensed; one != nullptr && !found; one = one->next_listed) {
                if (one->born.is_here() && has_fixed_value(*one) && !owned.includes(*one) &&
                    is_due(*one, place++)) {
                    found = revive(*one);
                }
            }
        }
        if (!found) {
            return;
        }
        evaluate_in_place(*found);
    }
}

} // namespace

void evaluate_repeats(std::span<node* const> roots) {
    if (std::ranges::any_of(roots, [](const node* root) {
            return root->holds_reduction || weight_of(*root) >= long_expression;
        })) {
        evaluate_repeats(roots, nullptr);
    }
}

node_ptr ready_to_shift(node& source) {
    const int weight = weight_of(source);
    bool is_due = would_multiply(source.shifts.load(std::memory_order_relaxed), weight);
    if (!is_due && weight >= long_expression) {
        const graph_lock lock;
        is_due = source.uses++ > 0;
    }
    node_ptr same = node_ptr::share(&source);
    if (is_due && !has_fixed_value(source)) {
        // A reduction along no axes stays lazy, and is not copied.
        const axes none;
        return reduce(reduction::max, operand_of(same), source.type, {&none});
    }
    if (is_due) {
        evaluate_in_place(source);
    }
    return same;
}

void count_shift(node& copy, const node& source) {
    copy.shifts.store(std::max(source.shifts.load(std::memory_order_relaxed), 1),
                      std::memory_order_relaxed);
    const graph_lock lock;
    if (source.link != nullptr && !source.reads_memory() && !copy.reads_memory() &&
        copy.link == nullptr) {
        enlist(copy, condensed); // A part of a gather is one too.
    }
}

void watch_condensed(node& made) {
    constexpr int most_watched = 64;
    constexpr int between_sweeps = 8;
    constexpr int most_recent = 4;
    int count = 0;
    {
        const graph_lock lock;
        if (made.link == nullptr && !made.reads_memory()) {
            enlist(made, condensed);
        }
        for (node* one = condensed; one != nullptr; one = one->next_listed) {
            if (one->born.is_here() && ++count > most_watched) {
                unlist(*one); // A copy of what it reads can still preserve it.
                count = most_watched;
                break;
            }
        }
    }
    // A list of results, such as a history of losses, must not keep every turn's arrays alive.
    if (count % between_sweeps == 0) {
        evaluate_each({}, [](node& one, int place) {
            return place >= most_recent && reads_storage(one, [](const storage& memory) {
                       return memory.views == nullptr && memory.pins == 0;
                   });
        });
    }
}

void evaluate_condensed_readers(const storage& memory, std::span<node* const> own) {
    evaluate_each(own, [&](node& one, int /*place*/) {
        return (!is_reduction(one.code) || one.uses == 0) &&
               reads_storage(one, [&](const storage& other) { return &other == &memory; });
    });
}

void keep_result(node& root, const view_data& result) {
    if (root.holds_reduction && !root.holds_param) {
        replace_by_load(root, result);
    }
}

} // namespace kiln::detail
