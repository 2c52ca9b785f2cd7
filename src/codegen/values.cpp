#include "codegen/values.hpp"

#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

/// In terms of the source type.
std::string conversion(dtype from, dtype to, int width) {
    const std::string target = type_name(to, width);
    if (to == dtype::boolean) {
        return "$truth($0 != ($T)(0))";
    }
    if (is_floating(from) && !is_floating(to)) {
        // Drivers disagree on NaN and on values out of range.
        return concat("convert_", target, "_sat(isnan($0) ? ($T)(0) : $0)");
    }
    return width > 1 ? concat("convert_", target, "($0)") : concat('(', target, ")$0");
}

std::string value_text(const ir::formula& code, const ir::instruction& operation,
                       const value_names& names, speller& spell) {
    bindings inputs;
    for (const int input : operation.used_inputs()) {
        inputs.words.emplace(concat(inputs.words.size()), names[input]);
        inputs.type = code.instructions[input].type; // The last input has the type computed in.
    }
    if (operation.code == op::astype) {
        return spell.expand(conversion(inputs.type, operation.type, spell.width()), inputs);
    }
    const op_info& info = info_of(operation.code);
    if (inputs.type == dtype::boolean) {
        return spell.expand(info.for_bools, inputs);
    }
    return spell.expand(is_floating(inputs.type) ? info.for_floats : info.for_integers, inputs);
}

} // namespace

compute_function write_compute(const ir::formula& code, const value_names& names, speller& spell) {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    std::string body;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& operation = code.instructions[i];
        const std::string& name = names[i];
        const std::string type = type_name(operation.type, spell.width());
        switch (operation.code) {
        case op::load:
        case op::position:
            parameters.push_back(concat(type, ' ', name));
            arguments.push_back(name + "_value");
            break;
        case op::scalar:
            parameters.push_back(concat(type, ' ', name));
            arguments.push_back(spell.width() > 1 ? concat('(', type, ")(", name, ')') : name);
            break;
        case op::store:
            parameters.push_back(concat(type, "* ", name));
            arguments.push_back(concat('&', name, "_value"));
            body += concat("    *", name, " = ", names[operation.inputs[0]], ";\n");
            break;
        default:
            body += concat("    const ", type, ' ', name, " = ",
                           value_text(code, operation, names, spell), ";\n");
        }
    }
    const char* const separator = parameters.size() > 5 ? ",\n    " : ", ";
    return {concat("inline void compute(", join(parameters, separator), ")\n{\n", body, '}'),
            concat("compute(", join(arguments, ", "), ')')};
}

} // namespace kiln::detail::codegen
