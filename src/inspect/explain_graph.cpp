#include "inspect/explain_graph.hpp"

#include <algorithm>

#include "codegen/names.hpp"
#include "support/text.hpp"

namespace kiln::detail::schedule {

namespace {

std::string counted(std::size_t count, const char* noun) {
    return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string list_statements(const run& source) {
    std::vector<std::pair<const pattern*, std::size_t>> seen;
    for (const statement_list::statement& next : source.all.statements) {
        const auto known = std::ranges::find_if(
            seen, [&](const auto& one) { return &one.first->formula == &next.form->formula; });
        if (known == seen.end()) {
            seen.emplace_back(next.form, 1);
        } else {
            ++known->second;
        }
    }
    std::string text;
    for (const auto& [form, count] : seen) {
        const ir::formula& code = form->formula.code;
        text += concat("  ", count, " x ", codegen::describe(code, codegen::tagged_names(code, "")),
                       ", first on shape ", form->extents, '\n');
    }
    return text;
}

std::string explain(const run& source) {
    const std::string statements = counted(source.all.statements.size(), "statement");
    if (source.method() == method::fused) {
        const auto temporaries = static_cast<std::size_t>(std::ranges::count(
            source.fused.period.variables, true, &ir::period::variable::is_temporary));
        return concat("fused: ", statements, " with ",
                      counted(source.fused.period.variables.size(), "value"), " in registers, ",
                      temporaries, " of them never stored\n");
    }
    if (source.method() == method::resident) {
        return concat(
            "resident: ", statements,
            " in one launch\n  first statement that does not fuse: ", source.why_not_fused(), '\n');
    }
    return concat("plain launches: ", statements, "\n  not fused: ", source.why_not_fused(),
                  "\n  not resident: ", source.why_not_resident(), '\n');
}

const char* name_of(const runtime::command& next) {
    return std::holds_alternative<runtime::launch_command>(next) ? "a kernel that is no statement"
           : std::holds_alternative<runtime::foreign_command>(next) ? "a call of another library"
                                                                    : "a copy, a fill or an upload";
}

} // namespace

std::string explain(const recording& recorded) {
    constexpr std::size_t most_parts = 100;
    std::string text = concat(counted(recorded.parts.size(), "part"), " on ",
                              recorded.context->device().info.name, '\n');
    std::size_t number = 0;
    for (const recording::part& part : recorded.parts) {
        if (number == most_parts) {
            return concat(text, "and ", recorded.parts.size() - number, " more\n");
        }
        text += concat("part ", ++number, ", ");
        if (const run* const source = std::get_if<run>(&part.work)) {
            text += explain(*source);
            if (part.why_apart != nullptr) {
                text += concat("  starts a new part: ", part.why_apart, '\n');
            }
            text += list_statements(*source);
        } else {
            text += concat("replayed as it is: ",
                           name_of(std::get<runtime::stored_command>(part.work).get()), '\n');
        }
    }
    return text;
}

} // namespace kiln::detail::schedule
