// The program of a fused batch, whose statements each touch only their own element.
#include <algorithm>

#include "codegen/batches.hpp"
#include "codegen/parameters.hpp"
#include "codegen/skeleton.hpp"
#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

std::string bit(std::size_t number) { return concat(ir::bit_set{1} << number, 'u'); }

entry_point make_entry(const ir::period& repeated, const ir::target& device) {
    entry_point entry{ir::entry::rolled, "rolled", launch_parameters(ir::entry::strided)};
    std::vector<parameter>& list = entry.parameters;
    if (device.cpu_form) {
        std::erase_if(list, [](const parameter& one) { return one.what == role::lead; });
    }
    for (int slot = 0; slot < std::ssize(repeated.variables); ++slot) {
        const ir::period::variable& one = repeated.variables[slot];
        const std::string name = concat('v', slot);
        if (!one.is_position) {
            const char* const space = one.is_written ? "global " : "global const ";
            list.push_back({role::memory, slot, concat(space, type_name(one.type), '*'), name});
        }
        list.push_back({role::offset, slot, "long", name + "_offset"});
        list.push_back({role::stride, slot, "int3", name + "_stride"});
    }
    list.push_back({role::buffer, 0, "global const uint* restrict", "rows"});
    list.push_back({role::scalar, first_round, "int", "first_round"});
    list.push_back({role::scalar, rounds, "int", "rounds"});
    list.push_back({role::scalar, last_saves, "uint", "last_saves"});
    return entry;
}

void define_variables(meta_kernel& writer, const ir::period& repeated) {
    const auto define = [&](const char* list, const auto& is_wanted) {
        std::vector<bindings> items;
        for (std::size_t slot = 0; slot < repeated.variables.size(); ++slot) {
            if (is_wanted(repeated.variables[slot])) {
                items.push_back(
                    {repeated.variables[slot].type,
                     {{"name", concat('v', slot)},
                      {"slot", concat(slot)},
                      {"bit", bit(slot)},
                      {"moved", concat("(int)row[", ir::round_row::offsets + slot, ']')}}});
            }
        }
        writer.define_list(list, std::move(items));
    };
    using variable = const ir::period::variable&;
    define("operands", [](variable) { return true; });
    define("arrays", [](variable one) { return !one.is_position; });
    define("positions", [](variable one) { return one.is_position; });
    define("written", [](variable one) { return one.is_written; });
    // The launch has one operand more, which only steers its planning.
    writer.define("operand_count", concat(repeated.variables.size() + 1));
}

/// Returns a function for each member, and defines how the kernel calls them.
std::string write_members(meta_kernel& writer, const ir::period& repeated) {
    ir::round_row row;
    row.lay_out(repeated);
    std::string functions;
    std::vector<bindings> scalars;
    std::vector<bindings> calls;
    for (const ir::period::member& member : repeated.members) {
        const ir::formula& code = *member.code;
        const value_names names = automatic_names(code);
        const std::string function = concat("statement", calls.size());
        for (const std::string& line : assignments(code, names)) {
            functions += concat("// ", line, '\n');
        }
        functions += write_compute(code, names, writer, function).definition + "\n\n";
        std::vector<std::string> arguments;
        for (const ir::instruction& operation : code.instructions) {
            if (operation.code == op::scalar) {
                const std::size_t number = scalars.size();
                scalars.push_back({operation.type,
                                   {{"name", arguments.emplace_back(concat("scalar", number))},
                                    {"word", concat(row.scalars[number])}}});
            } else if (operation.has_layout()) {
                arguments.push_back(concat(operation.code == op::store ? "&v" : "v",
                                           repeated.roles[member.first_role + operation.slot],
                                           "_turns[turn]"));
            }
        }
        calls.push_back({dtype::boolean,
                         {{"bit", bit(calls.size())},
                          {"call", concat(function, '(', join(arguments, ", "), ')')}}});
    }
    writer.define_list("scalars", std::move(scalars));
    writer.define_list("members", std::move(calls));
    writer.define("row_words", concat(row.words));
    constexpr int staged_words = 1024; // Few enough to leave room for many work-groups.
    writer.define("staged_rows", concat(std::max(staged_words / row.words, 1)));
    return functions;
}

} // namespace

program_text generate(const ir::period& repeated, const ir::formula& joined,
                      const ir::target& device) {
    program_text whole = generate(joined, device, [&](program_text& program, meta_kernel& writer) {
        const entry_point& entry = program.entries.emplace_back(make_entry(repeated, device));
        const std::string functions = write_members(writer, repeated);
        define_variables(writer, repeated);
        define_entry(writer, entry);
        if (device.cpu_form) {
            writer.define("unroll", concat(ir::vectors_in_flight(repeated)));
        }
        writer.require("for_turns");
        return functions + writer.expand(snippet(device.cpu_form ? "rolled_cpu" : "rolled_gpu",
                                                 dtype::boolean));
    });
    whole.description.insert(0, "fused batch: ");
    return whole;
}

} // namespace kiln::detail::codegen
