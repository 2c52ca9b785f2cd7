#include "differential/any_value.hpp"

#include <array>
#include <map>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace kiln_test {

namespace {

namespace detail = kiln::detail;
using detail::structure;
using input_list = std::array<const structure*, detail::max_arity>;

/// As with a type, there is one object for each structure, and it outlives every statement.
const structure& structure_for(op code, dtype computed, dtype result, const input_list& inputs = {},
                               std::size_t count = 0) {
    static std::map<std::tuple<op, dtype, dtype, input_list>, structure> known;
    return known
        .try_emplace({code, computed, result, inputs},
                     detail::make_structure(code, computed, result, inputs, count))
        .first->second;
}

const structure& leaf(dtype type) { return structure_for(op::load, type, type); }

const structure& form_of(const any_value& x) {
    return x.expression ? *x.expression->terms.form : leaf(x.type.type);
}

const structure& applied_form(op code, std::span<const any_value> inputs) {
    std::vector<detail::operand_type> types;
    for (const any_value& one : inputs) {
        types.push_back(one.type);
    }
    const detail::typing typed = detail::resolve(code, types);
    if (!typed.valid) {
        throw std::runtime_error{std::string{info_of(code).name} + " refuses these types"};
    }
    input_list forms{};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const dtype type = code == op::where && i == 0 ? dtype::boolean : typed.computed;
        forms[i] =
            inputs[i].type.weak ? &structure_for(op::scalar, type, type) : &form_of(inputs[i]);
    }
    return structure_for(code, typed.computed, typed.result, forms, inputs.size());
}

template <class... Contents>
any_value tree_of(const structure& form, Contents&&... contents) {
    return {.type = {form.result},
            .kind = any_value::form::tree,
            .expression = std::make_shared<any_tree>(form, std::forward<Contents>(contents)...)};
}

any_value combined(const structure& whole, std::initializer_list<detail::operand_ref> inputs) {
    return tree_of(whole.size <= detail::longest_tree ? whole : leaf(whole.result), whole, inputs);
}

} // namespace

detail::operand_ref any_value::ref() {
    if (state) {
        return {kind, type.type, !is_named && kind != form::array, *state};
    }
    if (expression) {
        return {type.type, !is_named, expression->terms};
    }
    if (!chosen && !param && !is_complex(type.type)) {
        return number;
    }
    lent = chosen ? detail::values_of(*chosen, !is_named)
                  : operand{.type = type, .expression = param.get(), .value = number};
    return std::move(lent);
}

kiln::shape any_value::shape() const {
    if (chosen) {
        return detail::shape_of(*detail::values_of(*chosen, false).expression);
    }
    return state ? detail::shape_of(*state) : detail::shape_of(expression->terms);
}

any_value stored(dtype type, any_value::form kind, detail::view_ref state) {
    return {.type = {type},
            .kind = kind,
            .state = std::make_shared<detail::view_ref>(std::move(state))};
}

any_value lazy(dtype type, detail::node_ptr graph) { return tree_of(leaf(type), std::move(graph)); }

any_value as_expression(any_value& x) { return tree_of(form_of(x), x.ref()); }

any_value applied(op code, std::span<any_value> inputs) {
    const structure& whole = applied_form(code, inputs);
    switch (inputs.size()) {
    case 1:
        return combined(whole, {inputs[0].ref()});
    case 2:
        return combined(whole, {inputs[0].ref(), inputs[1].ref()});
    default:
        return combined(whole, {inputs[0].ref(), inputs[1].ref(), inputs[2].ref()});
    }
}

any_value converted_to(dtype type, any_value& x) {
    return type == x.type.type
               ? as_expression(x)
               : combined(structure_for(op::astype, type, type, {&form_of(x)}, 1), {x.ref()});
}

any_value part_of(any_value& x, const detail::axis_map& map) {
    return x.is_viewable()
               ? stored(x.type.type, any_value::form::view, detail::viewed(x.ref(), map))
               : lazy(x.type.type, detail::sliced(x.resolved(), map));
}

void update(op code, any_value& target, any_value& source) {
    if (target.chosen) {
        detail::update(code, *target.chosen, source.resolved());
    } else {
        const structure& whole = applied_form(code, std::array{any_value{target.type}, source});
        detail::update(whole, target.ref(), source.ref());
    }
}

} // namespace kiln_test
