// The program of a resident batch, in which one launch runs dependent statements in order.
#include <algorithm>

#include "codegen/batches.hpp"
#include "codegen/parameters.hpp"
#include "codegen/reducers.hpp"
#include "codegen/skeleton.hpp"
#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "ir/index_site.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

using kind_list = std::span<const ir::step_kind* const>;
using limits = ir::resident_limits;

entry_point make_entry() {
    entry_point entry{ir::entry::resident,
                      "resident",
                      {{role::table, 0, "global const int4* restrict", "table"},
                       {role::setting, first_step, "int", "first_step"},
                       {role::setting, step_count, "int", "steps"},
                       {role::setting, is_grid, "int", "is_grid"},
                       {role::faults, 0, "global long*", "faults"},
                       {role::check, 0, "uint", "check"}}};
    for (int number = 0; number < limits::buffers; ++number) {
        entry.parameters.push_back(
            {role::scratch, number, "global uchar*", concat("buffer", number)});
    }
    return entry;
}

/// Defines where the values of a step come from in its row.
void define_values(meta_kernel& writer, const ir::step_kind& kind, const value_names& names) {
    const auto define = [&](const char* list, std::initializer_list<op> codes, const auto& word) {
        std::vector<bindings> items;
        for (std::size_t i = 0; i < names.size(); ++i) {
            const ir::instruction& operation = kind.code.instructions[i];
            if (std::ranges::count(codes, operation.code) != 0) {
                items.push_back({operation.type,
                                 {{"name", names[i]},
                                  {"slot", concat(operation.slot)},
                                  {"word", concat(word(operation.slot))}}});
            }
        }
        writer.define_list(list, std::move(items));
    };
    const auto buffer_word = [&](int slot) { return kind.first_buffer + slot; };
    define("operands", {op::load, op::position, op::store}, buffer_word);
    define("arrays", {op::load, op::store}, buffer_word);
    define("positions", {op::position}, buffer_word);
    define("gathered", {op::buffer}, [&](int slot) { return kind.first_gathered + 2 * slot; });
    define("scalars", {op::scalar}, [&](int slot) { return kind.scalars[slot]; });
    define("loads", {op::load}, buffer_word);
    define("stores", {op::store}, buffer_word);
}

void define_constants(meta_kernel& writer, const ir::target& device) {
    writer.define("space", device.cpu_form ? "global" : "local");
    writer.define("grid_counters", concat(ir::queue_buffer::grid_counters / 4));
    writer.define("unroll", concat(limits::unroll));
    writer.define("largest_team", concat(limits::largest_team));
    writer.define("warp", concat(device.warp));
    writer.define("one_kind", concat(ir::step_head::one_kind));
    writer.define("is_last", concat(ir::step_head::is_last));
    writer.define("is_wide", concat(ir::step_head::is_wide));
    writer.define("waits", concat(ir::step_head::waits));
    writer.define("one_check", concat(ir::step_head::one_check));
    writer.define_condition("if_grid", device.has_grid_barrier);
    writer.define_condition("if_warps", device.warp > 1);
    writer.require(device.cpu_form ? "usually" : "for_turns");
    if (device.has_grid_barrier) {
        writer.require("grid");
    }
}

auto first_store(const ir::step_kind& kind) {
    return std::ranges::find(kind.operands, op::store, &ir::instruction::code);
}

/// A GPU's compiler takes a quarter less time over steps that are functions of their own. A call
/// adds about 60 ns, which only short steps would notice.
bool is_long(const ir::step_kind& kind) noexcept {
    return kind.code.instructions.size() > (kind.reduces() ? 6U : 24U);
}

/// Defines how a step reduces, and returns the type of its values.
dtype define_reduction(meta_kernel& writer, const ir::step_kind& kind, const ir::target& device) {
    const auto value = first_store(kind);
    const std::string name = concat(info_of(kind.reduction).name, '_', value->type);
    if (writer.is_first("reducer " + name)) {
        writer.add_helper(write_reducer(kind.reduction, value->type, name, writer, device, true) +
                          "\n\n");
    }
    writer.define("reducer", name);
    writer.define("split", concat(1 + kind.operands.size()));
    writer.define_condition("if_plain", value + 1 == kind.operands.end(), value->type);
    writer.define_condition("if_paired", value + 1 != kind.operands.end(), value->type);
    return value->type;
}

std::string write_source(kind_list kinds, const std::vector<value_names>& names,
                         const program_text& program, const ir::target& device) {
    const char* const form = device.cpu_form ? "_cpu" : "_gpu";
    meta_kernel writer{device.cpu_form ? program.sizes.vector : 1};
    define_constants(writer, device);
    std::string steps;
    std::vector<bindings> numbers;
    for (std::size_t number = 0; number < kinds.size(); ++number) {
        const ir::step_kind& kind = *kinds[number];
        for (const std::string& line : assignments(kind.code, names[number])) {
            steps += concat("// ", line, '\n');
        }
        const compute_function compute =
            write_compute(kind.code, names[number], writer, concat("compute", number));
        define_values(writer, kind, names[number]);
        writer.define("compute", compute.call);
        writer.define("number", concat(number));
        writer.define("linkage", is_long(kind) ? "__attribute__((noinline))" : "static inline");
        const dtype type = kind.reduces() ? define_reduction(writer, kind, device) : dtype::boolean;
        const std::string skeleton = concat(kind.reduces() ? "reduce" : "map", form);
        steps += concat(compute.definition, "\n\n",
                        writer.expand(snippet(skeleton, type), {type, {}}), "\n\n");
        numbers.push_back({dtype::boolean, {{"number", concat(number)}}});
    }
    writer.define_list("kinds", std::move(numbers));

    std::vector<bindings> buffers;
    buffers.reserve(limits::buffers);
    for (int number = 0; number < limits::buffers; ++number) {
        buffers.push_back(
            {dtype::boolean, {{"number", concat(number)}, {"name", concat("buffer", number)}}});
    }
    writer.define_list("each_buffer", std::move(buffers));
    writer.define("buffer_count", concat(limits::buffers));
    writer.define("row_quads", concat(ir::row_words(kinds) / 4));
    writer.define("staged_rows", concat(limits::staged_words / ir::row_words(kinds)));
    define_entry(writer, program.entries.front());
    const std::string kernel = writer.expand(snippet(concat("resident", form), dtype::boolean));
    return concat(writer.helpers(), steps, kernel, '\n');
}

} // namespace

program_text generate(kind_list kinds, const ir::target& device) {
    ir::formula all; // Only its types matter.
    std::vector<value_names> names;
    for (const ir::step_kind* kind : kinds) {
        all.instructions.insert(all.instructions.end(), kind->code.instructions.begin(),
                                kind->code.instructions.end());
        names.push_back(automatic_names(kind->code));
    }
    program_text program;
    program.sizes = ir::blocking_for(all, device);
    for (const ir::step_kind* kind : kinds) {
        if (kind->reduces() && !ir::has_vector_form(kind->reduction, first_store(*kind)->type)) {
            program.sizes.vector = 1;
        }
    }
    // This leaves room for the largest group, which `ir::target::takes_large_groups` relies on.
    program.sizes.reduction.register_limit = 65536 / limits::group;
    program.entries = {make_entry()};

    const std::string untagged = write_source(kinds, names, program, device);
    std::vector<std::string> descriptions;
    for (std::size_t number = 0; number < kinds.size(); ++number) {
        names[number] = tagged_names(kinds[number]->code, untagged);
        const std::string formula = describe(kinds[number]->code, names[number]);
        descriptions.push_back(kinds[number]->reduces()
                                   ? concat(info_of(kinds[number]->reduction).name, " of ", formula)
                                   : formula);
    }
    program.description = "resident batch: " + join(descriptions, " | ");
    program.source =
        concat("// ", program.description, '\n', pragmas(all, program.description, device),
               write_source(kinds, names, program, device));
    return program;
}

} // namespace kiln::detail::codegen
