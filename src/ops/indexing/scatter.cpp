// Writing by index: selections and `add_at`.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph_lock.hpp"
#include "array/preserve.hpp"
#include "array/staging.hpp"
#include "array/tree.hpp"
#include "array/uncounted.hpp"
#include "array/view_state.hpp"
#include "device/storage_lock.hpp"
#include "ops/indexing/accumulate.hpp"
#include "ops/indexing/index_plan.hpp"
#include "ops/indexing/readdress.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

/// The state that the copies of a selection such as `a[indices]` share: the array, the index, and
/// the plan and the values once they are needed.
class selector {
public:
    void open(operand_ref source, std::span<const index_entry> entries) {
        enliven_temporary(source);
        type = source.type;
        state_ = view_ref::share(state_of(source));
        source.is_temporary = false;
        source_ = convert("index", to_operand(source), type);
        if (!index.emplace(ir::index_user::index, shape_of(*source_), entries).has_mask()) {
            values(); // Throws for a bad index now, on the line that has it.
        }
        mask_ = hold_lone_mask(entries);
    }

    void close() noexcept {
        state_ = {};
        source_ = mask_ = {};
        index.reset();
        plan_.reset();
        values_ = {};
    }

    /// A selection that has no name is used once, so its statement need not preserve its value.
    void close_unless_copied() noexcept {
        if (references.load(std::memory_order_acquire) == 1) {
            close();
        }
    }

    /// The array to write to. If it was an expression until now, `changes` gets the substitution of
    /// the array for that expression.
    view_ref open_array(const char* operation, std::vector<substitution>& changes) {
        check_open();
        view_state* const array =
            open_for_writing(operation, {operand_ref::form::indexed, type, false, state_}, changes);
        index->substitute(changes);
        return view_ref::share(array);
    }

    const index_plan& plan() {
        const std::lock_guard lock{mutex_};
        check_open();
        if (!plan_) {
            plan_ = index->plan();
        }
        return *plan_;
    }

    const node_ptr& values() {
        const index_plan& chosen = plan();
        const std::lock_guard lock{mutex_};
        if (!values_) {
            values_ = chosen.select(*source_);
            source_ = mask_ = {};
        }
        return values_;
    }

    /// The chosen elements, without their count if that is not known yet.
    node_ptr uncounted_values() {
        std::unique_lock lock{mutex_};
        if (mask_) {
            return make_uncounted(source_, mask_);
        }
        lock.unlock();
        return values();
    }

    /// Whether `value` has an element for each chosen one, because it has the same mask.
    bool shares_mask_with(const operand& value) {
        const std::lock_guard lock{mutex_};
        return mask_ && has_same_mask(value, *mask_, shape_of(*source_));
    }

    /// Whether `value` can go through `where` on the whole array, which needs no count.
    bool can_blend(const operand& value) {
        const std::lock_guard lock{mutex_};
        return !plan_ && index->is_one_mask() && shape_of(value).empty();
    }

    std::atomic<int> references{0};
    dtype type = dtype::boolean;
    std::optional<parsed_index> index;
    selector* next_spare = nullptr;

private:
    void check_open() const {
        if (!index) {
            fail<value_error>("index: this selection has been assigned to or moved from; index the "
                              "array again");
        }
    }

    std::mutex mutex_;
    view_ref state_;
    node_ptr source_; ///< The array's value, until `values_` has its part of that.
    node_ptr mask_;   ///< Until then, the holder of the mask, if the index is only a mask.
    std::optional<index_plan> plan_;
    node_ptr values_;
};

namespace {

using spare_selectors = recycler<selector, 8>;

/// Where a plan's elements lie in an array: at `origin + displacement` in `buffer`.
struct placement {
    placement(const index_plan& plan, dtype type, const view_data& target)
        // Without a token, the target is never merged with a source that reads the same array.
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

context_state& shared_context(const char* operation, const placement& where,
                              context_state* of_values) {
    return context_or_current(common_context(
        operation, common_context(operation, where.buffer->context, where.displacement->context),
        of_values));
}

/// Whether `root` must be evaluated before a scatter of `count` elements to `target`. In one
/// kernel, a gather from the target's storage reads a copy of all that it could reach. That is the
/// way for another view of it, so that overlap compiles nothing, unless the copy would dwarf the
/// scatter or end a batch's run.
bool must_gather_first(node& root, const view_data& target, std::int64_t count) {
    const std::int64_t largest_copy = std::max(16 * count, std::int64_t{1} << 20);
    const auto is_costly = [&](const node& buffer) {
        return buffer.data.token == target.token || runtime::active_deferral != nullptr ||
               buffer.reach.last - buffer.reach.first >= largest_copy;
    };
    bool is_found = false;
    const graph_lock lock;
    recycler<graph_walker, 2>::borrow()->search(std::array{&root}, [&](const node& next) {
        is_found = is_found || (next.code == op::buffer &&
                                next.data.memory.get() == target.memory.get() && is_costly(next));
        return !is_found;
    });
    return is_found;
}

/// A statement that scatters, with the only references to its temporaries.
class scatter {
public:
    scatter(const char* operation, const placement& where, const node_ptr& values,
            std::span<const substitution> changes)
        : operation_{operation}, context_{shared_context(operation, where, values->context)},
          root_{graph_copier::substitute(*root_for(where.buffer, where.addresses(), values),
                                         changes)} {}

    void run(const view_data& target) {
        const auto input = [](const node& of, int which) {
            return node_ptr::share(of.inputs[which]);
        };
        const std::int64_t count = element_count(shape_of(*root_));
        if (must_gather_first(*root_->inputs[2], target, count)) {
            root_ = root_for(input(*root_, 0), input(*root_, 1),
                             evaluated(operation_, context_, input(*root_, 2)));
        }
        if (!must_gather_first(*root_->inputs[1], target, count) &&
            try_scatter(context_, *root_, target)) {
            return;
        }
        const node& addresses = *root_->inputs[1];
        node_ptr displacement = evaluated(operation_, context_, input(addresses, 0));
        root_ = root_for(input(*root_, 0), combine(op::add, displacement, input(addresses, 1)),
                         evaluated(operation_, context_, input(*root_, 2)));
        try_scatter(context_, *root_, target);
    }

private:
    static node_ptr root_for(node_ptr buffer, node_ptr addresses, const node_ptr& values) {
        return make_operation("assign", op::scatter, values->type, std::move(buffer),
                              std::move(addresses), values);
    }

    const char* operation_;
    context_state& context_;
    node_ptr root_;
};

/// Writes `value` to the chosen elements, or with a `code` their old values combined with it.
void write(selector& chosen, std::optional<op> code, operand_ref given) {
    operand value = take_operand(given);
    const bool shares_mask = chosen.shares_mask_with(value);
    if (shares_mask) {
        value = whole_of(value);
    }
    count_if_needed(value);
    const char* const name = code ? info_of(*code).name : "assign";
    const dtype type = chosen.type;
    std::vector<substitution> changes;
    const view_ref array = chosen.open_array(name, changes);
    const view_data& target = data_in(array.get());
    const auto new_values = [&](const operand& old) {
        return code ? convert(name, operand_of(detail::apply(*code, std::array{old, value})), type)
                    : convert(name, value, type);
    };
    const auto let_go = [&] {
        chosen.close_unless_copied();
        value = {};
        changes.clear();
    };
    if (shares_mask || chosen.can_blend(value)) {
        const view_data covered = mapped(target, chosen.index->basic_map());
        const operand old = operand_of(covered, type);
        operand blended{.type = {type}};
        blended.owner = graph_copier::substitute(
            *make_operation(name, op::where, type, chosen.index->mask_over_view(), new_values(old),
                            convert(name, old, type)),
            changes);
        blended.expression = blended.owner.get();
        let_go();
        assign(std::array{destination{type, &covered, nullptr, array.get()}}, {&blended, 1});
        return;
    }
    const index_plan& plan = chosen.plan();
    node_ptr values;
    if (code) {
        values = new_values(operand_of(plan.gather(*make_load(type, target))));
        if (shape_of(*values) != plan.result()) {
            fail<shape_error>(name, ": a value of shape ", shape_of(value),
                              " does not broadcast to the destination's shape ", plan.result());
        }
    } else {
        check_fits(name, shape_of(value), plan.result(), "a selection");
        values = new_values({});
    }
    scatter statement{name, {plan, type, target}, std::exchange(values, {}), changes};
    let_go();
    statement.run(target);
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

/// `target` with the `values` added. Each of its elements looks through all the addresses for its
/// own.
node_ptr with_sums(context_state& context, const placement& where, const view_data& target,
                   const operand& values) {
    const char* const name = "add_at";
    const dtype type = where.buffer->type;
    const node_ptr addresses = evaluated(name, context, where.addresses());
    layout own = layout_in(*where.buffer, target);
    axes summed;
    while (summed.size() < shape_of(*addresses).size()) {
        summed.push_back(own.shape.size());
        own.shape.push_back(1);
    }
    const view_data addends = staged_values(context, values, *where.buffer, shape_of(*addresses));
    const bool is_one = element_count(addends.layout.shape) == 1;
    layout spread = is_one ? layout{} : ir::contiguous_layout(shape_of(*addresses));
    spread.offset = addends.layout.offset;
    const node_ptr terms = combine(op::where, combine(op::equal, addresses, make_position(own)),
                                   make_load(type, {addends.memory, spread, new_token()}), 0);
    const node_ptr sums = reduce(reduction::sum, operand_of(terms), working_type(type), {&summed});
    const node_ptr old = make_load(type, target);
    // Adding 0 would turn -0.0 into 0.0.
    const node_ptr total = convert(name, operand_of(combine(op::add, old, sums)), type);
    return combine(op::where, combine(op::equal, sums, 0), old, total);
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

handle<selector> selected(operand_ref source, std::span<const index_entry> index) {
    auto chosen = handle<selector>::share(spare_selectors::take());
    chosen->open(source, index);
    return chosen;
}

operand values_of(selector& chosen, bool is_temporary) {
    const node_ptr& values = chosen.values();
    operand result{.type = {chosen.type}, .expression = values.get(), .owner = values};
    if (is_temporary) {
        chosen.close_unless_copied();
    }
    return result;
}

operand uncounted_values_of(selector& chosen, bool is_temporary) {
    operand result = operand_owning(chosen.uncounted_values());
    if (is_temporary) {
        chosen.close_unless_copied();
    }
    return result;
}

void assign(selector& chosen, operand_ref value) { write(chosen, std::nullopt, value); }

void update(op code, selector& chosen, operand_ref value) { write(chosen, code, value); }

void add_at(operand_ref target, std::span<index_entry> index, operand values) {
    const char* const name = "add_at";
    const dtype type = target.type;
    const view_data& data = writable_data(name, target);
    std::optional<placement> where;
    shape extents;
    {
        const index_plan plan =
            parsed_index{ir::index_user::add_at, data.layout.shape, index}.plan();
        extents = plan.result();
        check_fits(name, shape_of(values), extents, "a selection");
        where.emplace(plan, type, data);
    }
    const auto let_go = [&] {
        where.reset();
        values = {};
        std::ranges::fill(index, index_entry{});
    };
    if (type == dtype::boolean) {
        // A sum of bools is true if any is, so the true ones are written and the others dropped.
        where->displacement = combine(op::where, convert(name, values, type), where->displacement,
                                      index_plan::nowhere);
        scatter statement{name, *where, make_scalar(name, scalar{true}, type), {}};
        let_go();
        statement.run(data);
        return;
    }
    context_state& context = shared_context(name, *where, context_of(values));
    if (is_quicker_as_statement(context, element_count(data.layout.shape),
                                element_count(extents)) &&
        data.layout.shape.size() + extents.size() <= max_ndim) {
        operand sums = operand_owning(with_sums(context, *where, data, values));
        let_go();
        assign(std::array{destination{type, &data, nullptr, state_of(target)}}, {&sums, 1});
        return;
    }
    const view_data addends = staged_values(context, values, *where->buffer, extents);
    const view_data addresses = evaluate_in(name, context, *where->addresses());
    const ir::footprint reach = where->buffer->reach;
    let_go();
    const runtime::storage_lock whole{runtime::argument::buffer(data.memory.get()),
                                      runtime::argument::input(addends.memory.get())};
    preserve(data, type);
    accumulate(context, {data.memory.get(), reach, type}, addresses, addends);
}

} // namespace kiln::detail
