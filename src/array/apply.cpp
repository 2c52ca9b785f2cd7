#include "array/apply.hpp"

namespace kiln::detail {

node_ptr convert(const char* operation, const operand& value, dtype type) {
    if (value.type.weak) {
        return value.tag != nullptr ? with_tag(make_scalar(operation, value, type), value.tag)
                                    : make_scalar(operation, value, type);
    }
    node_ptr own = value.expression != nullptr ? node_ptr::share(value.expression)
                   : value.data != nullptr     ? make_load(value.type.type, *value.data)
                                               : make_load(value.type.type, {});
    if (value.type.type == type) {
        return own;
    }
    return make_operation(operation, op::astype, type, std::move(own));
}

node_ptr tagged(const operand& value, const char* name) {
    return with_tag(convert("tag", value, value.type.type), name);
}

node_ptr apply(op code, std::span<const operand> operands) {
    std::array<operand_type, max_arity> types;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        types[i] = operands[i].type;
    }
    return detail::apply(code, operands, resolve(code, std::span{types}.first(operands.size())));
}

node_ptr apply(const structure& whole, std::span<const operand> operands) {
    return whole.code == op::astype
               ? convert("astype", operands[0], whole.result)
               : detail::apply(whole.code, operands, {true, whole.computed, whole.result});
}

node_ptr apply(op code, std::span<const operand> operands, typing typed) {
    const op_info& info = info_of(code);
    if (node_ptr special = apply_with_any_integer(code, operands, typed.computed)) {
        return special;
    }
    std::array<node_ptr, max_arity> inputs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const bool is_condition = i == 0 && info.rule == type_rule::select;
        inputs[i] = convert(info.name, operands[i], is_condition ? dtype::boolean : typed.computed);
    }
    return make_operation(info.name, code, typed.result, std::span{inputs}.first(operands.size()));
}

} // namespace kiln::detail
