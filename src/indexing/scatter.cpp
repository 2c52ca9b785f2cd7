// Writing by index: selections and `add_at`.
#include <atomic>
#include <mutex>
#include <optional>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>

#include "exec/runner.hpp"
#include "front/apply.hpp"
#include "front/assign.hpp"
#include "front/current.hpp"
#include "front/flatten.hpp"
#include "front/overwrites.hpp"
#include "front/staging.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/index_plan.hpp"
#include "indexing/readdress.hpp"
#include "plan/split.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

class selector {
public:
    void open(const operand& source, std::span<const index_entry> entries) {
        array = convert("index", source, source.type.type);
        if (!index.emplace(exec::index_user::index, shape_of(source), entries).has_mask()) {
            plan(); // Mistakes are thrown where they were written.
        }
    }

    void close() noexcept {
        array = {};
        index.reset();
        plan_.reset();
        values_ = {};
    }

    const index_plan& plan() {
        const std::lock_guard lock{mutex_};
        if (!plan_) {
            plan_ = index->plan();
        }
        return *plan_;
    }

    node& values() {
        const index_plan& chosen = plan();
        const std::lock_guard lock{mutex_};
        if (!values_) {
            values_ = chosen.gather(*array);
        }
        return *values_;
    }

    /// Whether `value` can go through `where` on the whole array, which needs no count.
    bool can_blend(const operand& value) {
        const std::lock_guard lock{mutex_};
        return !plan_ && index->is_one_mask() && shape_of(value).empty();
    }

    std::atomic<int> references{0};
    node_ptr array; ///< A load.
    std::optional<parsed_index> index;
    selector* next_spare = nullptr;

private:
    std::mutex mutex_;
    std::optional<index_plan> plan_;
    node_ptr values_;
};

namespace {

using spare_selectors = recycler<selector, 8>;

struct scatter_workspace {
    flattener flat;
    exec::runner runner;
    scatter_workspace* next_spare = nullptr;
};

/// Where a plan's elements lie in an array: at `origin + displacement` in `buffer`.
struct placement {
    placement(const index_plan& plan, dtype type, const view_data& target)
        // With no token, it stays apart from the same array as a source.
        : buffer{make_buffer(type, {target.memory, target.layout})},
          origin{plan.origin(layout_in(*buffer, target))},
          displacement{plan.displacement(layout_in(*buffer, target), buffer->context)} {}

    [[nodiscard]] node_ptr addresses() const { return combine(op::add, displacement, origin); }

    node_ptr buffer;
    node_ptr origin;
    node_ptr displacement;
};

node_ptr evaluated(const char* operation, context_state& context, const node_ptr& value) {
    return make_load(value->type, evaluate_in(operation, context, *value));
}

/// False, with nothing done, if the statement is too large for one kernel.
bool try_scatter(context_state& context, const placement& where, const node_ptr& values) {
    const node_ptr root = make_operation("assign", op::scatter, values->type, where.buffer,
                                         where.addresses(), values);
    const auto space = recycler<scatter_workspace, 2>::borrow();
    space->flat.clear();
    // With the values first, the origin becomes the last operand, which gives the shape.
    space->flat.add(*values);
    space->flat.add(*root);
    if (!plan::fits_one_kernel(space->flat.statement(), context.device().target)) {
        return false;
    }
    warn_if_overwritten(*values, space->flat.statement());
    space->runner.run(context, space->flat.statement());
    return true;
}

context_state& shared_context(const char* operation, const placement& where,
                              context_state* of_values) {
    return context_or_current(common_context(
        operation, common_context(operation, where.buffer->context, where.displacement->context),
        of_values));
}

void scatter(const char* operation, placement where, const node_ptr& values) {
    context_state& context = shared_context(operation, where, values->context);
    if (!try_scatter(context, where, values)) {
        where.displacement = evaluated(operation, context, where.displacement);
        try_scatter(context, where, evaluated(operation, context, values));
    }
}

/// Writes `where(mask, new_values(old), old)` over the view that the mask covers.
template <class NewValues>
void blend(const char* operation, const selector& chosen, const NewValues& new_values) {
    const dtype type = chosen.array->type;
    const view_data covered = mapped(chosen.array->data, chosen.index->basic_map());
    const operand old = operand_of(covered, type);
    const node_ptr blended =
        make_operation(operation, op::where, type, chosen.index->mask_over_view(),
                       convert(operation, new_values(old), type), convert(operation, old, type));
    assign(std::array{destination{type, &covered, nullptr}}, std::array{operand_of(blended)});
}

/// `values` as contiguous elements that the target does not share: one, or one for each address.
view_data staged_values(context_state& context, const operand& values, const node& target,
                        const shape& extents) {
    const std::int64_t count = element_count(shape_of(values));
    const bool is_shared =
        values.data != nullptr && values.data->memory.get() == target.data.memory.get();
    if (!is_shared && (count == 1 || count == element_count(extents))) {
        return contiguous("add_at", context, values, target.type);
    }
    view_data copy = allocate_array("add_at", context, target.type, extents);
    assign(std::array{destination{target.type, &copy, nullptr}}, {&values, 1});
    return copy;
}

} // namespace

void retain(selector* chosen) noexcept {
    chosen->references.fetch_add(1, std::memory_order_relaxed);
}

void release(selector* chosen) noexcept {
    if (chosen->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
        chosen->close();
        spare_selectors::give_back(chosen);
    }
}

handle<selector> selected(const operand& source, std::span<const index_entry> index) {
    auto chosen = handle<selector>::share(spare_selectors::take());
    chosen->open(source, index);
    return chosen;
}

node& values_of(selector& chosen) { return chosen.values(); }

void assign(selector& chosen, const operand& value) {
    const node& target = *chosen.array;
    check_writable("assign", target.data);
    if (chosen.can_blend(value)) {
        blend("assign", chosen, [&](const operand& /*old*/) { return value; });
        return;
    }
    const index_plan& plan = chosen.plan();
    check_fits("assign", shape_of(value), plan.result(), "a selection");
    scatter("assign", {plan, target.type, target.data}, convert("assign", value, target.type));
    note_write(target.data, target.type);
}

void update(op code, selector& chosen, const operand& value) {
    const char* const name = info_of(code).name;
    const node& target = *chosen.array;
    check_writable(name, target.data);
    node_ptr result;
    const auto combined_with = [&](const operand& old) {
        result = detail::apply(code, std::array{old, value});
        return operand_of(result);
    };
    if (chosen.can_blend(value)) {
        blend(name, chosen, combined_with);
        return;
    }
    const index_plan& plan = chosen.plan();
    const node_ptr updated =
        convert(name, combined_with(operand_of(node_ptr::share(&chosen.values()))), target.type);
    if (shape_of(*updated) != plan.result()) {
        fail<shape_error>(name, ": a value of shape ", shape_of(value),
                          " does not broadcast to the destination's shape ", plan.result());
    }
    // In one kernel, the gather would need a copy of the whole array, however few the indices.
    scatter(name, {plan, target.type, target.data},
            evaluated(name, context_or_current(updated->context), updated));
    note_write(target.data, target.type);
}

void add_at(const operand& target, std::span<const index_entry> index, const operand& values) {
    const char* const name = "add_at";
    const dtype type = target.type.type;
    check_writable(name, *target.data);
    const index_plan plan = parsed_index{exec::index_user::add_at, shape_of(target), index}.plan();
    check_fits(name, shape_of(values), plan.result(), "a selection");
    placement where{plan, type, *target.data};
    if (type == dtype::boolean) {
        // A sum of bools is true if any is, so the true ones are written and the others dropped.
        where.displacement = combine(op::where, convert(name, values, type), where.displacement,
                                     index_plan::nowhere);
        scatter(name, where, make_scalar(name, scalar{true}, type));
        note_write(*target.data, type);
        return;
    }
    context_state& context = shared_context(name, where, context_of(values));
    const view_data addends = staged_values(context, values, *where.buffer, plan.result());
    accumulate(context, {target.data->memory.get(), where.buffer->reach, type},
               evaluate_in(name, context, *where.addresses()), addends);
    note_write(*target.data, type);
}

} // namespace kiln::detail
