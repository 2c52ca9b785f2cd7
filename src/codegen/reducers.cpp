#include "codegen/reducers.hpp"

#include <vector>

#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "ir/reduction.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

std::string identity_of(op code, dtype type) {
    if (code == op::sum || code == op::mean || ir::is_product(code)) {
        return !ir::is_product(code) ? "0"
               : is_complex(type)    ? concat('(', type_name(type), ")(1, 0)")
                                     : "1";
    }
    const bool wants_lowest = code == op::max || code == op::argmax;
    if (is_inexact(type)) {
        return wants_lowest ? "-INFINITY" : "INFINITY";
    }
    if (wants_lowest && !is_signed_integer(type)) {
        return "0";
    }
    if (type == dtype::boolean) {
        return "1";
    }
    std::string limit = type_name(type);
    for (char& letter : limit) {
        letter = static_cast<char>(letter - 'a' + 'A');
    }
    if (size_of(type) == 2) {
        limit.erase(limit.find('O'), 1); // SHRT and USHRT.
    }
    return limit + (wants_lowest ? "_MIN" : "_MAX");
}

/// Lines that merge the lanes of a vector in pairs, until every lane holds the total.
std::string halvings(const std::string& name, int width, int parts) {
    std::vector<std::string> lines;
    for (int distance = width / 2; distance > 0; distance /= 2) {
        std::string partners;
        for (int part = 0; part < width * parts; ++part) {
            partners += "0123456789abcdef"[part ^ (distance * parts)];
        }
        lines.push_back(
            concat("lanes = ", name, "_merge", width, "(lanes, lanes.s", partners, ");"));
    }
    return join(lines, "\n");
}

/// The placeholders of a reducer's snippets, for values of the writer's width.
bindings reducer_words(op reduction, dtype type, const std::string& name, meta_kernel& writer) {
    const bool is_vector = writer.width() > 1;
    return {
        type,
        {{"name", name},
         {"first_lane", !is_vector         ? ""
                        : is_complex(type) ? ".s01"
                                           : ".s0"},
         {"state", is_vector ? type_name(type, writer.width()) : name + "_state"},
         {"start", identity_of(reduction, type)},
         {"merge", writer.expand(spelling_of(reduction, type), {type, {{"0", "x"}, {"1", "y"}}})},
         {"size_of_value", is_complex(type) ? "fmax(fabs(value.x), fabs(value.y))" : "fabs(value)"},
         {"exponents", is_complex(type) ? "int2" : "int"},
         {"worse", reduction == op::argmax ? "<" : ">"},
         {"halvings", halvings(name, writer.width(), is_complex(type) ? 2 : 1)}}};
}

} // namespace

std::string write_reducer(op reduction, dtype type, const std::string& name, meta_kernel& writer,
                          const ir::target& device, bool is_resident) {
    const bool numbered = ir::is_numbered(reduction);
    const bool scaled = ir::is_scaled({reduction, type});
    const bool is_sum = reduction == op::sum || reduction == op::mean;
    const char* const add = is_sum && is_inexact(type) ? "compensated_add" : "plain_add";
    const std::string state = numbered ? "numbered" : scaled ? "scaled" : "plain";

    std::vector<std::string> parts;
    const auto write = [&](meta_kernel& in, std::initializer_list<std::string_view> snippets) {
        const bindings words = reducer_words(reduction, type, name, in);
        for (const std::string_view one : snippets) {
            parts.push_back(in.expand(snippet(one, type), words));
        }
    };
    meta_kernel narrow{1};
    meta_kernel& scalars = writer.width() == 1 ? writer : narrow;
    if (numbered || scaled) {
        write(scalars, {state + "_state", add});
    } else {
        write(scalars, {"plain_state", "plain_merge", add});
    }
    if (reduction == op::prod_part) {
        write(scalars, {"scaled_part"});
    }
    if (device.cpu_form && !numbered && !scaled) {
        if (writer.width() > 1) {
            write(writer, {"plain_merge", add});
        }
        write(writer, {"across_lanes"});
    }
    if (is_resident) {
        if (numbered || scaled) {
            write(scalars, {state + "_pair"});
        }
        if (device.warp > 1) {
            write(scalars, {"across_warp"});
        }
    } else if (device.cpu_form) {
        write(writer, {"fold_" + state});
    } else {
        const bool counts_repeats = is_sum || ir::is_product(reduction);
        write(scalars, {counts_repeats ? "repeats_count" : "repeats_are_harmless", "team_folds"});
        if (numbered) {
            write(scalars, {"best_turn"});
        }
    }
    return join(parts, "\n\n");
}

} // namespace kiln::detail::codegen
