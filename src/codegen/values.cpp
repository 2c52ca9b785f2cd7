#include "codegen/values.hpp"

#include <algorithm>

#include "codegen/functions.hpp"
#include "codegen/lanes.hpp"
#include "codegen/snippets.hpp"
#include "ir/extract.hpp"
#include "ir/function.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

/// The text that converts `value`, which must be a name or a call unless `to` is half.
std::string conversion(const std::string& value, dtype from, dtype to, meta_kernel& writer) {
    const std::string target = type_name(to, writer.width());
    const bool is_vector = writer.width() > 1;
    const auto spelled = [&](std::string_view text, dtype type) {
        return writer.expand(text, {type, {{"0", value}}});
    };
    if (from == to) {
        return value;
    }
    if (from == dtype::float16) {
        return conversion(spelled("@widen($0)", from), dtype::float32, to, writer);
    }
    if (to == dtype::boolean) {
        return spelled(!is_complex(from) ? "$truth($0 != ($T)(0))"
                       : is_vector       ? "@not_equal_vector($0, ($T)(0))"
                                         : "$0.x != 0 || $0.y != 0",
                       from);
    }
    if (is_complex(from)) {
        return is_complex(to)
                   ? concat("convert_", target, '(', value, ')')
                   : conversion(value + (is_vector ? ".even" : ".x"), real_type(from), to, writer);
    }
    if (is_complex(to)) {
        return writer.expand(is_vector ? "@from_parts($0, 0)" : "($T)($0, 0)",
                             {to, {{"0", conversion(value, from, real_type(to), writer)}}});
    }
    if (to == dtype::float16) {
        // An integer that a float must round is too large for a half anyway.
        return is_floating(from)
                   ? spelled(needs_double(from) ? "@rounded_from_double($0)" : "@rounded($0)", to)
                   : conversion(conversion(value, from, dtype::float32, writer), dtype::float32, to,
                                writer);
    }
    if (is_floating(from) && to == dtype::int64 && is_vector) {
        return spelled("@to_longs($0)", from);
    }
    if (is_floating(from) && !is_floating(to)) {
        // Drivers disagree on NaN and on values out of range.
        return spelled(concat("convert_", target, "_sat(isnan($0) ? ($T)(0) : $0)"), from);
    }
    return is_vector ? concat("convert_", target, '(', value, ')')
                     : concat('(', target, ')', value);
}

/// An operation on halves has a snippet in half.cl, or else runs in float and is rounded.
std::string text_for_halves(const ir::formula& code, const ir::instruction& operation,
                            const value_names& names, meta_kernel& writer) {
    const char* const name = info_of(operation.code).name;
    std::vector<std::string> arguments;
    bindings floats{dtype::float32, {}};
    const bool has_own = has_snippet(name, dtype::float16);
    for (const int input : operation.used_inputs()) {
        const dtype type = code.instructions[input].type;
        arguments.push_back(
            conversion(names[input], type, has_own ? type : working_type(type), writer));
        floats.words.emplace(concat(floats.words.size()), arguments.back());
    }
    if (has_own) {
        return writer.expand(concat('@', name, '(', join(arguments, ", "), ')'),
                             {dtype::float16, {}});
    }
    return conversion(writer.expand(spelling_of(operation.code, dtype::float32), floats),
                      working_type(operation.type), operation.type, writer);
}

/// An operation on vectors of complex numbers, as complex_vectors.cl describes.
std::string text_for_complex_vectors(const ir::formula& code, const ir::instruction& operation,
                                     dtype type, const value_names& names, meta_kernel& writer) {
    std::vector<std::string> arguments;
    std::vector<dtype> types;
    bindings lanes{type, {{"T", type_name(type)}}};
    for (const int input : operation.used_inputs()) {
        lanes.words.emplace(concat(types.size()), lane_of(types.size()));
        arguments.push_back(names[input]);
        types.push_back(code.instructions[input].type);
    }
    const std::string name = info_of(operation.code).name;
    const std::string list = concat('(', join(arguments, ", "), ')');
    if (has_snippet(name + "_vector", type)) {
        return writer.expand(concat('@', name, "_vector"), lanes) + list;
    }
    const std::string function = concat("each_", name, '_', type_name(type));
    if (writer.is_first(function)) {
        const std::string value = writer.expand(spelling_of(operation.code, type), lanes);
        writer.add_helper(concat("__attribute__((noinline))\n",
                                 vector_head(function, operation.type, types, writer.width()),
                                 "{\n", lane_by_lane(value, operation.type, types, writer.width()),
                                 "}\n\n"));
    }
    return function + list;
}

/// A gather's pointer is `restrict`, since the statement reads a copy wherever it would overwrite
/// what it gathers.
std::string pointer_type(const ir::formula& code, const ir::instruction& buffer) {
    return buffer.slot == code.scattered_buffer()
               ? concat("global ", type_name(buffer.type), '*')
               : concat("global const ", type_name(buffer.type), "* restrict");
}

/// The placeholders of gather.cl.
void define_lanes(meta_kernel& writer) {
    std::vector<bindings> lanes;
    std::vector<int> numbers;
    for (int lane = 0; lane < writer.width(); ++lane) {
        const std::string part = writer.width() > 1 ? concat(".s", "0123456789abcdef"[lane]) : "";
        lanes.push_back({dtype::int64, {{"lane", part}, {"lane_number", concat(lane)}}});
        numbers.push_back(lane);
    }
    writer.define_list("each_lane", std::move(lanes));
    writer.define("lane_numbers", join(numbers, ", "));
    writer.define("address", type_name(dtype::int64, writer.width()));
}

std::string value_text(const ir::formula& code, const ir::instruction& operation,
                       const value_names& names, meta_kernel& writer) {
    if (operation.code == op::call) {
        std::vector<std::string> arguments;
        for (const int input : ir::values_read(code.instructions, operation)) {
            arguments.push_back(names[input]);
        }
        return write_call(operation, arguments, writer);
    }
    bindings inputs;
    for (const int input : operation.used_inputs()) {
        inputs.words.emplace(concat(inputs.words.size()), names[input]);
        inputs.type = code.instructions[input].type; // The last input has the type computed in.
    }
    if (operation.code == op::astype) {
        return conversion(names[operation.inputs[0]], inputs.type, operation.type, writer);
    }
    if (operation.code == op::gather) {
        inputs.type = operation.type;
        return writer.expand(writer.width() > 1 ? "@gather($0, $1)" : "$0[$1]", inputs);
    }
    if (operation.code == op::scatter) {
        return writer.expand(
            writer.width() > 1 ? "@scatter($0, $1, $2)" : "if ($1 >= 0) $0[$1] = $2", inputs);
    }
    if (inputs.type == dtype::float16) {
        return text_for_halves(code, operation, names, writer);
    }
    if (is_complex(inputs.type) && writer.width() > 1) {
        return text_for_complex_vectors(code, operation, inputs.type, names, writer);
    }
    return writer.expand(spelling_of(operation.code, inputs.type), inputs);
}

} // namespace

const char* spelling_of(op code, dtype type) {
    const op_info& info = info_of(code);
    if (type == dtype::boolean) {
        return info.for_bools;
    }
    if (is_complex(type)) {
        return info.for_complex;
    }
    return is_floating(type) ? info.for_floats : info.for_integers;
}

compute_function write_compute(const ir::formula& code, const value_names& names,
                               meta_kernel& writer, std::string_view function) {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    std::string body;
    define_lanes(writer);
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& operation = code.instructions[i];
        const std::string& name = names[i];
        const std::string type = type_name(operation.type, writer.width());
        switch (operation.code) {
        case op::load:
        case op::position:
            parameters.push_back(concat(type, ' ', name));
            arguments.push_back(name + "_value");
            break;
        case op::scalar:
            parameters.push_back(concat(type, ' ', name));
            arguments.push_back(writer.expand(writer.width() > 1 ? "$spread($0)" : "$0",
                                              {operation.type, {{"0", name}}}));
            break;
        case op::buffer:
            parameters.push_back(concat(pointer_type(code, operation), ' ', name));
            arguments.push_back(concat(name, " + ", name, "_offset"));
            break;
        case op::arguments:
            break;
        case op::scatter:
            body += concat("    ", value_text(code, operation, names, writer), ";\n");
            break;
        case op::store:
            parameters.push_back(concat(type, "* ", name));
            arguments.push_back(concat('&', name, "_value"));
            body += concat("    *", name, " = ", names[operation.inputs[0]], ";\n");
            break;
        default:
            body += concat("    const ", type, ' ', name, " = ",
                           value_text(code, operation, names, writer), ";\n");
        }
    }
    if (ir::holds(code, op::checked_index)) {
        parameters.emplace_back("global long* faults, uint check");
        arguments.emplace_back("faults, check");
    }
    const char* const separator = parameters.size() > 5 ? ",\n    " : ", ";
    return {concat("static inline void ", function, '(', join(parameters, separator), ")\n{\n",
                   body, '}'),
            concat(function, '(', join(arguments, ", "), ')')};
}

compute_function write_cone(const ir::formula& code, const value_names& names,
                            std::vector<int> stores, meta_kernel& writer,
                            std::string_view function) {
    ir::formula kept;
    value_names kept_names;
    std::vector<int> moved_to(names.size());
    for (const int position : ir::cone_of(code, std::move(stores))) {
        ir::instruction& copy = kept.instructions.emplace_back(code.instructions[position]);
        std::ranges::transform(copy.inputs, copy.inputs.begin(),
                               [&](int input) { return moved_to[input]; });
        moved_to[position] = static_cast<int>(kept_names.size());
        kept_names.push_back(names[position]);
    }
    return write_compute(kept, kept_names, writer, function);
}

std::vector<parameter> buffer_parameters(const ir::formula& code, const value_names& names) {
    std::vector<parameter> list;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const ir::instruction& one = code.instructions[i]; one.code == op::buffer) {
            list.push_back({parameter::role::buffer, one.slot, pointer_type(code, one), names[i]});
            list.push_back(
                {parameter::role::buffer_offset, one.slot, "long", names[i] + "_offset"});
        }
    }
    if (ir::holds(code, op::checked_index)) {
        list.push_back({parameter::role::faults, 0, "global long*", "faults"});
        list.push_back({parameter::role::check, 0, "uint", "check"});
    }
    return list;
}

} // namespace kiln::detail::codegen
