#include "codegen/names.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <kiln/detail/identifier.hpp>

#include "ir/function.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail::codegen {

namespace {

using name_set = std::set<std::string, std::less<>>;

const char* prefix_of(op code) {
    switch (code) {
    case op::load:
        return "x";
    case op::scalar:
        return "s";
    case op::position:
        return "i";
    case op::buffer:
        return "b";
    case op::store:
        return "out";
    case op::result:
        return "y";
    case op::arguments:
        return "list";
    default:
        return is_reduction(code) ? "r" : "t";
    }
}

/// Keywords, and the names of types and macros that a compiler may define.
bool is_reserved(std::string_view name) {
    static constexpr std::string_view words =
        " alignas alignof asm auto bool break case char complex const constant constexpr continue"
        " default defined do double else enum extern false float for generic global goto half if"
        " imaginary inline int kernel linux local long nullptr pipe private quad read_only"
        " read_write register restrict return short signed sizeof static static_assert struct"
        " switch thread_local true typedef typeof uchar uint ulong uniform union unix unsigned"
        " ushort vec_step void volatile while write_only ";
    const std::string_view stem = name.substr(0, name.find_first_of("0123456789"));
    const bool is_macro_like =
        name.size() > 2 && std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    return words.find(concat(' ', stem, ' ')) != std::string_view::npos || is_macro_like ||
           name.starts_with('_') || name.starts_with("cl_") || name.starts_with("CL") ||
           name.starts_with("as_") || name.starts_with("convert_") || name.ends_with("_t");
}

/// The identifiers of a program, outside its comments.
name_set identifiers_in(std::string_view source) {
    name_set found;
    for (std::string_view line : split(source, '\n')) {
        line = line.substr(0, line.find("//"));
        while (!line.empty()) {
            const auto length = static_cast<std::size_t>(
                std::ranges::find_if_not(line, is_identifier_character) - line.begin());
            found.emplace(line.substr(0, length));
            line.remove_prefix(std::max<std::size_t>(length, 1));
        }
    }
    return found;
}

/// One operation as a user would write it, given the text of its inputs.
std::string as_written(const ir::instruction& operation, const std::vector<std::string>& inputs) {
    if (operation.code == op::store || operation.code == op::result) {
        return inputs[0];
    }
    if (operation.code == op::gather) {
        return concat(inputs[0], '[', inputs[1], ']');
    }
    if (operation.code == op::arguments) {
        return join(inputs, ", ");
    }
    if (operation.code == op::call) {
        return concat(ir::function_of(operation).name, '(', inputs[0], ')');
    }
    const op_info& info = info_of(operation.code);
    const std::string_view symbol = info.symbol;
    if (symbol.empty()) {
        return concat(operation.code == op::astype ? name_of(operation.type) : info.name, '(',
                      join(inputs, ", "), ')');
    }
    return info.arity == 1 ? concat(symbol, inputs[0]) : join(inputs, concat(' ', symbol, ' '));
}

} // namespace

value_names automatic_names(const ir::formula& code) {
    std::map<std::string_view, int> counts;
    value_names names;
    for (const ir::instruction& operation : code.instructions) {
        const char* const prefix = prefix_of(operation.code);
        names.push_back(concat(prefix, counts[prefix]++));
    }
    return names;
}

value_names tagged_names(const ir::formula& code, std::string_view untagged_source) {
    name_set taken = identifiers_in(without_user_lines(untagged_source));
    value_names names = automatic_names(code);
    for (std::size_t i = 0; i < names.size(); ++i) {
        std::string name{code.tag_of(code.instructions[i])};
        if (name.empty() || name == names[i]) {
            continue;
        }
        // The program derives more names from each one, such as x0_offset.
        std::vector<std::string> suffixes{""};
        const std::string stem = names[i] + '_';
        for (auto other = taken.lower_bound(stem); other != taken.end() && other->starts_with(stem);
             ++other) {
            suffixes.push_back(other->substr(names[i].size()));
        }
        const auto clashes = [&](const std::string& suffix) {
            return taken.contains(name + suffix) || is_reserved(name + suffix);
        };
        const std::string tag = name;
        for (int attempt = 1; std::ranges::any_of(suffixes, clashes); ++attempt) {
            name = concat("tag_", tag, attempt > 1 ? concat('_', attempt) : "");
        }
        for (const std::string& suffix : suffixes) {
            taken.insert(name + suffix);
        }
        names[i] = name;
    }
    return names;
}

std::vector<std::string> assignments(const ir::formula& code, const value_names& names) {
    std::vector<int> uses(names.size());
    for (const ir::instruction& operation : code.instructions) {
        for (const int input : operation.used_inputs()) {
            ++uses[input];
        }
    }
    constexpr std::size_t longest_inline = 64;
    std::vector<std::string> lines;
    std::vector<std::string> texts = names;
    std::vector<bool> needs_brackets(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& operation = code.instructions[i];
        const std::string_view symbol = info_of(operation.code).symbol;
        std::vector<std::string> inputs;
        for (const int input : operation.used_inputs()) {
            const bool bracketed = !symbol.empty() && needs_brackets[input];
            inputs.push_back(bracketed ? '(' + texts[input] + ')' : texts[input]);
        }
        if (inputs.empty()) {
            continue;
        }
        if (operation.code == op::result && operation.tag == 0) {
            texts[i] = inputs[0];
            continue;
        }
        inputs.resize(is_reduction(operation.code) ? 1 : inputs.size());
        if (operation.code == op::scatter) {
            lines.push_back(concat(inputs[0], '[', inputs[1], "] = ", inputs[2]));
            continue;
        }
        const std::string text = as_written(operation, inputs);
        if (operation.code == op::arguments ||
            (uses[i] == 1 && operation.tag == 0 && !is_reduction(operation.code) &&
             text.size() <= longest_inline)) {
            texts[i] = text;
            needs_brackets[i] = !symbol.empty();
        } else {
            lines.push_back(concat(names[i], " = ", text));
        }
    }
    return lines;
}

std::string describe(const ir::formula& code, const value_names& names) {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& operation = code.instructions[i];
        if (operation.code == op::store || operation.used_inputs().empty()) {
            types.push_back(concat(names[i], ": ", operation.type));
        }
    }
    return concat(join(assignments(code, names), "; "), " [", join(types, ", "), ']');
}

} // namespace kiln::detail::codegen
