#include "inspect/explain_graph.hpp"

#include <algorithm>

#include "array/graph.hpp"
#include "codegen/names.hpp"
#include "device/timeline.hpp"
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

std::string explain(const pending_list& recorded) {
    constexpr std::size_t most_parts = 100;
    const std::span parts = recorded.entries();
    std::string text =
        concat(counted(parts.size(), "part"), " on ", recorded.context()->device().info.name, '\n');
    for (std::size_t number = 0; number < parts.size(); ++number) {
        if (number == most_parts) {
            return concat(text, "and ", parts.size() - number, " more\n");
        }
        const pending_list::entry& part = *parts[number];
        text += concat("part ", number + 1, ", ");
        if (part.command) {
            text += concat("replayed as it is: ", name_of(*recorded.context(), part.command->get()),
                           '\n');
            continue;
        }
        text += describe(part.statements, part.why_apart);
    }
    return text;
}

} // namespace

std::string describe(const run& source, const char* why_apart) {
    return concat(explain(source),
                  why_apart != nullptr ? concat("  starts a new part: ", why_apart, '\n') : "",
                  list_statements(source));
}

std::string name_of(context_state& context, const runtime::command& next) {
    if (const auto* const launch = std::get_if<runtime::launch_command>(&next)) {
        return concat("a kernel that is no statement, of ",
                      context.timeline().name_of(launch->entry->owner()));
    }
    return std::holds_alternative<runtime::foreign_command>(next) ? "a call of another library"
                                                                  : "a copy, a fill or an upload";
}

} // namespace kiln::detail::schedule

std::string kiln::explain(const graph& recorded) {
    return recorded.state_ ? detail::schedule::explain(recorded.state_->recorded())
                           : "an empty graph\n";
}
