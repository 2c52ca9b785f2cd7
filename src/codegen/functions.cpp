#include "codegen/functions.hpp"

#include <set>

#include "codegen/lanes.hpp"
#include "codegen/widen.hpp"
#include "ir/function.hpp"
#include "support/c_text.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail::codegen {

namespace {

/// The lines of `source` that are preprocessor directives.
std::string directives_of(std::string_view source) {
    std::string text;
    const std::vector<c_token> tokens = tokens_of(source);
    for (auto first = tokens.begin(); first != tokens.end();) {
        auto last = first;
        while (last + 1 != tokens.end() && last[1].directive == first->directive) {
            ++last;
        }
        const std::string_view whole{first->text.data(), last->text.data() + last->text.size()};
        text += first->directive != 0 ? concat(whole, '\n') : "";
        first = last + 1;
    }
    return text;
}

/// Keeps the macros of one function from the next, and from the generated code.
std::string undefine_macros(const std::vector<c_token>& tokens) {
    std::set<std::string> lines;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i].text == "#" && tokens[i + 1].text == "define" &&
            tokens[i + 2].directive == tokens[i].directive) {
            lines.insert(concat("#undef ", tokens[i + 2].text, '\n'));
        }
    }
    return join(lines, "");
}

std::string user_type(dtype type) {
    return type == dtype::boolean ? "bool" : type_name(working_type(type));
}

std::string write_scalar_form(const ir::function_definition& function, const std::string& name,
                              meta_kernel& writer) {
    std::string text;
    if (!function.preamble.empty()) {
        // Functions may share a preamble, whose macros each of them needs.
        text = writer.is_first("preamble " + function.preamble)
                   ? user_lines(concat("preamble of ", function.name), function.preamble)
                   : directives_of(function.preamble);
    }
    std::vector<std::string> parameters;
    parameters.reserve(function.parameters.size());
    for (const dtype type : function.parameters) {
        parameters.push_back(concat(user_type(type), " x", parameters.size()));
    }
    const std::string own_text = concat(function.preamble, '\n', function.body);
    const std::vector<c_token> tokens = tokens_of(own_text);
    // C would only warn of a missing `return`, and the result would be undefined.
    const std::string complaint =
        mentions(tokens, "return")
            ? ""
            : concat("#error the body of ", function.name, " has no return statement\n");
    return concat(text, user_type(function.result), ' ', name, '(', join(parameters, ", "),
                  ")\n{\n", user_lines(concat("function ", function.name), function.body),
                  complaint, "}\n", undefine_macros(tokens), '\n');
}

/// The body is written for one element, so a vector goes through it a lane at a time, unless it can
/// be widened.
std::string write_vector_form(const ir::function_definition& function, const std::string& name,
                              meta_kernel& writer) {
    std::string body = widened_body(function, writer);
    if (body.empty()) {
        std::vector<std::string> arguments;
        while (arguments.size() < function.parameters.size()) {
            arguments.push_back(lane_of(arguments.size()));
        }
        body = lane_by_lane(concat(name, '(', join(arguments, ", "), ')'), function.result,
                            function.parameters, writer.width());
    } else {
        body = user_lines(concat("function ", function.name), body);
    }
    return concat("static inline ",
                  vector_head("each_" + name, function.result, function.parameters, writer.width()),
                  "{\n", body, "}\n\n");
}

} // namespace

std::string write_call(const ir::instruction& call, const std::vector<std::string>& arguments,
                       meta_kernel& writer) {
    const ir::function_definition& function = ir::function_of(call);
    // The prefix keeps a name apart from keywords, built-ins and the generated names.
    const std::string key = concat("function ", function.id);
    const std::string name = writer.unique_name(key, "user_" + function.name);
    const bool is_vector = writer.width() > 1;
    if (writer.is_first(key)) {
        writer.add_helper(write_scalar_form(function, name, writer));
        writer.add_helper(is_vector ? write_vector_form(function, name, writer) : "");
    }
    return concat(is_vector ? "each_" : "", name, '(', join(arguments, ", "), ')');
}

} // namespace kiln::detail::codegen
