// Statements: checks the destinations, flattens the values and hands them to the runner.
#include "front/assign.hpp"

#include <kiln/error.hpp>

#include "exec/runner.hpp"
#include "front/apply.hpp"
#include "front/current.hpp"
#include "front/flatten.hpp"
#include "front/overwrites.hpp"
#include "front/replacement.hpp"
#include "ir/shape.hpp"
#include "plan/overlap.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

struct output {
    node* value;
    const view_data* target;
    int position = 0;
};

struct workspace {
    flattener flat;
    exec::runner runner;
    std::vector<node_ptr> values;
    std::vector<view_data> replacements;
    std::vector<output> outputs;
    workspace* next_spare = nullptr;

    void run(context_state& context, std::span<output> all) {
        flat.clear();
        for (output& one : all) {
            one.position = flat.add(*one.value);
        }
        for (const output& one : all) {
            flat.statement().add_operand(
                {one.target->memory.get(), &one.target->layout, one.value->type, op::store},
                one.position);
        }
        if (watches_overwrites()) {
            for (const output& one : all) {
                warn_if_overwritten(*one.value, flat.statement());
            }
            for (const output& one : all) {
                note_write(*one.target, one.value->type);
            }
        }
        runner.run(context, flat.statement());
    }

    /// `target op= value` in the target's own type. So small a statement needs no graph, and in a
    /// batch the graph would cost more than all the rest.
    void update(op code, const view_data& target, const ir::typed_value& value) {
        flat.clear();
        ir::statement& work = flat.statement();
        storage* const memory = target.memory.get();
        const int old = work.add_operand({memory, &target.layout, value.type, op::load, false,
                                          static_cast<std::uint32_t>(target.token)});
        const int result = work.add({code, value.type, 0, 0, {old, work.add_scalar(value)}});
        work.add_operand({memory, &target.layout, value.type, op::store}, result);
        runner.run(*owner_of(memory), work);
    }
};

bool is_plain_scalar(const operand& value) noexcept {
    return value.type.weak && value.expression == nullptr && value.tag == nullptr;
}

using spare_workspaces = recycler<workspace, 4>;

void run_one(context_state& context, node& value, const view_data& target) {
    output only{&value, &target};
    spare_workspaces::borrow()->run(context, {&only, 1});
}

void check_disjoint(std::span<const destination> targets) {
    for (std::size_t second = 1; second < targets.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
            const view_data& one = *targets[first].data;
            const view_data& other = *targets[second].data;
            if (&one == &other || (one.memory.get() == other.memory.get() &&
                                   plan::may_overlap(one.layout, targets[first].type, other.layout,
                                                     targets[second].type))) {
                fail<value_error>("assign: destinations ", first, " and ", second, " overlap");
            }
        }
    }
}

} // namespace

void check_writable(const char* operation, const view_data& target) {
    if (target.is_copy) {
        fail<value_error>(operation, ": this view of shape ", target.layout.shape,
                          " is a copy that reshape had to make, so the write would be lost; assign "
                          "to the original instead");
    }
}

void check_fits(const char* operation, const shape& value, const shape& target, const char* kind) {
    if (value == target) {
        return;
    }
    shape trimmed;
    for (int axis = 0; axis < ndim_of(value); ++axis) {
        if (!trimmed.empty() || value[axis] != 1) {
            trimmed.push_back(value[axis]);
        }
    }
    if (!ir::broadcasts_to(trimmed, target)) {
        fail<shape_error>(operation, ": a value of shape ", value, " does not broadcast to ", kind,
                          " of shape ", target);
    }
}

void assign(std::span<const destination> targets, std::span<const operand> values) {
    if (targets.empty()) {
        return;
    }
    const auto space = spare_workspaces::borrow();
    const on_exit let_go{[&] {
        space->values.clear();
        space->replacements.clear();
        space->outputs.clear();
    }};
    check_disjoint(targets);
    context_state* found = nullptr;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        const view_data& target = *targets[i].data;
        const node& value =
            *space->values.emplace_back(convert("assign", values[i], targets[i].type));
        found =
            common_context("assign", common_context("assign", found, owner_of(target.memory.get())),
                           value.context);
        if (targets[i].resizable == nullptr) {
            check_writable("assign", target);
            check_fits("assign", shape_of(value), target.layout.shape, "a view");
        }
    }

    // An array takes its new storage only once nothing more can fail.
    context_state& context = context_or_current(found);
    space->replacements.reserve(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
        node& value = *space->values[i];
        const view_data* target = targets[i].data;
        if (targets[i].resizable != nullptr && !values[i].type.weak &&
            shape_of(value) != target->layout.shape) {
            check_replaceable(*target, shape_of(value));
            target = &space->replacements.emplace_back(
                allocate_array("assign", context, value.type, shape_of(value)));
        }
        space->outputs.push_back({&value, target});
    }
    space->run(context, space->outputs);
    auto replacement = space->replacements.begin();
    for (std::size_t i = 0; i < targets.size(); ++i) {
        if (space->outputs[i].target != targets[i].data) {
            *targets[i].resizable = std::move(*replacement++);
        }
    }
}

void update(op code, const operand& target, const operand& value, typing typed) {
    const char* const name = info_of(code).name;
    check_writable(name, *target.data);
    if (is_plain_scalar(value) && typed.computed == target.type.type && target.data->memory &&
        !watches_overwrites()) {
        spare_workspaces::borrow()->update(
            code, *target.data, {ir::encode(name, value.value, typed.computed), typed.computed});
        return;
    }
    node_ptr result = detail::apply(code, std::array{target, value}, typed);
    if (shape_of(*result) != shape_of(target)) {
        fail<shape_error>(name, ": a value of shape ", shape_of(value),
                          " does not broadcast to the destination's shape ", shape_of(target));
    }
    if (result->type != target.type.type) {
        result = convert(name, operand_of(result), target.type.type);
    }
    run_one(context_or_current(result->context), *result, *target.data);
}

view_data evaluate_in(const char* operation, context_state& context, node& root) {
    view_data result = allocate_array(operation, context, root.type, shape_of(root));
    run_one(context, root, result);
    return result;
}

void prepare_to_read(const operand& empty) {
    if (empty.expression != nullptr && empty.expression->code != op::load) {
        evaluate(empty, empty.type.type);
    }
}

view_data evaluate(const operand& value, dtype type) {
    if (value.data != nullptr && !value.data->memory && value.data->layout.shape == shape{0}) {
        return {}; // Copying a default array must not start a context.
    }
    const node_ptr root = convert("eval", value, type);
    return evaluate_in("eval", context_or_current(root->context), *root);
}

} // namespace kiln::detail
