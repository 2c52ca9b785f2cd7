#include "codegen/values.hpp"

#include <algorithm>

#include "codegen/functions.hpp"
#include "ir/function.hpp"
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

bool checks_indices(const ir::formula& code) {
    return std::ranges::count(code.instructions, op::checked_index, &ir::instruction::code) != 0;
}

/// What a statement gathers it does not write, since it reads a copy where the two overlap.
std::string pointer_type(const ir::formula& code, const ir::instruction& buffer) {
    return buffer.slot == code.scattered_buffer()
               ? concat("global ", type_name(buffer.type), '*')
               : concat("global const ", type_name(buffer.type), "* restrict");
}

/// The placeholders of gather.cl.
void define_lanes(speller& spell) {
    std::vector<bindings> lanes;
    std::vector<int> numbers;
    for (int lane = 0; lane < spell.width(); ++lane) {
        const std::string part = spell.width() > 1 ? concat(".s", "0123456789abcdef"[lane]) : "";
        lanes.push_back({dtype::int64, {{"lane", part}}});
        numbers.push_back(lane);
    }
    spell.define_list("each_lane", std::move(lanes));
    spell.define("lane_numbers", join(numbers, ", "));
    spell.define("address", type_name(dtype::int64, spell.width()));
}

std::string value_text(const ir::formula& code, const ir::instruction& operation,
                       const value_names& names, speller& spell) {
    if (operation.code == op::call) {
        std::vector<std::string> arguments;
        for (const int input : ir::values_read(code.instructions, operation)) {
            arguments.push_back(names[input]);
        }
        return write_call(operation, std::move(arguments), spell);
    }
    bindings inputs;
    for (const int input : operation.used_inputs()) {
        inputs.words.emplace(concat(inputs.words.size()), names[input]);
        inputs.type = code.instructions[input].type; // The last input has the type computed in.
    }
    if (operation.code == op::astype) {
        return spell.expand(conversion(inputs.type, operation.type, spell.width()), inputs);
    }
    if (operation.code == op::gather) {
        inputs.type = operation.type;
        return spell.expand(spell.width() > 1 ? "@gather($0, $1)" : "$0[$1]", inputs);
    }
    if (operation.code == op::scatter) {
        return spell.expand(spell.width() > 1 ? "@scatter($0, $1, $2)" : "if ($1 >= 0) $0[$1] = $2",
                            inputs);
    }
    return spell.expand(spelling_of(operation.code, inputs.type), inputs);
}

} // namespace

const char* spelling_of(op code, dtype type) {
    const op_info& info = info_of(code);
    if (type == dtype::boolean) {
        return info.for_bools;
    }
    return is_floating(type) ? info.for_floats : info.for_integers;
}

compute_function write_compute(const ir::formula& code, const value_names& names, speller& spell,
                               std::string_view function) {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    std::string body;
    define_lanes(spell);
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
        case op::buffer:
            parameters.push_back(concat(pointer_type(code, operation), ' ', name));
            arguments.push_back(concat(name, " + ", name, "_offset"));
            break;
        case op::arguments:
            break;
        case op::scatter:
            body += concat("    ", value_text(code, operation, names, spell), ";\n");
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
    if (checks_indices(code)) {
        parameters.emplace_back("global long* faults");
        arguments.emplace_back("faults");
    }
    if (spell.width() > 1 && ir::has_side_effects(code)) {
        parameters.emplace_back("int live_lanes");
        arguments.emplace_back("live_lanes");
    }
    const char* const separator = parameters.size() > 5 ? ",\n    " : ", ";
    return {concat("inline void ", function, '(', join(parameters, separator), ")\n{\n", body, '}'),
            concat(function, '(', join(arguments, ", "), ')')};
}

std::vector<parameter> buffer_parameters(const ir::formula& code, const value_names& names) {
    using role = parameter::role;
    std::vector<parameter> list;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const ir::instruction& one = code.instructions[i]; one.code == op::buffer) {
            list.push_back({role::buffer, one.slot, pointer_type(code, one), names[i]});
            list.push_back({role::buffer_offset, one.slot, "long", names[i] + "_offset"});
        }
    }
    if (checks_indices(code)) {
        list.push_back({role::faults, 0, "global long*", "faults"});
    }
    return list;
}

} // namespace kiln::detail::codegen
