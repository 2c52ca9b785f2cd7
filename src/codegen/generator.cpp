#include "codegen/generator.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include <kiln/error.hpp>

#include "codegen/meta_kernel.hpp"
#include "codegen/names.hpp"
#include "codegen/parameters.hpp"
#include "codegen/products.hpp"
#include "codegen/reductions.hpp"
#include "codegen/skeleton.hpp"
#include "codegen/snippets.hpp"
#include "codegen/values.hpp"
#include "ir/reduction.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

entry_point make_entry(ir::entry kind, const char* name, const ir::formula& code,
                       const value_names& names) {
    entry_point entry{kind, name, launch_parameters(kind)};
    add_value_parameters(entry.parameters, code, names, [&](int slot, const std::string& operand) {
        if (kind != ir::entry::contiguous) {
            entry.parameters.push_back({role::stride, slot, "int3", operand + "_stride"});
        }
    });
    return entry;
}

void define_operands(meta_kernel& writer, const ir::formula& code, const value_names& names) {
    const auto define = [&](const char* list, std::initializer_list<op> roles) {
        std::vector<bindings> items;
        for (std::size_t i = 0; i < names.size(); ++i) {
            const ir::instruction& operation = code.instructions[i];
            if (std::ranges::count(roles, operation.code) != 0) {
                items.push_back(
                    {operation.type, {{"name", names[i]}, {"slot", concat(operation.slot)}}});
            }
        }
        const std::size_t count = items.size();
        writer.define_list(list, std::move(items));
        return count;
    };
    define("loads", {op::load});
    define("positions", {op::position});
    define("stores", {op::store});
    define("inputs", {op::load, op::position});
    define("arrays", {op::load, op::store});
    writer.define("operand_count", concat(define("operands", {op::load, op::position, op::store})));
}

/// Defines the placeholders of `contiguous`. If it can shift loads that are not aligned, its packs
/// start where the stores are aligned.
void define_packs(meta_kernel& writer, const ir::formula& code, const value_names& names,
                  const ir::blocking& sizes) {
    std::vector<bindings> loads;
    std::string store;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (code.instructions[i].code == op::load) {
            loads.push_back({code.instructions[i].type, {{"name", names[i]}}});
        } else if (code.instructions[i].code == op::store) {
            store = names[i];
        }
    }
    writer.define("pack", concat(sizes.pack));
    writer.define("packs", concat(sizes.packs));
    writer.define_list(sizes.shifts_packs ? "aligned" : "shifted", {});
    writer.define_list(sizes.shifts_packs ? "shifted" : "aligned", std::move(loads));
    writer.define_condition("if_shifting", sizes.shifts_packs);
    const std::string end = concat("first + ", sizes.packs - 1, " * step + ", sizes.pack);
    writer.define("lead", sizes.shifts_packs ? concat(" - ", store, "_offset % ", sizes.pack) : "");
    writer.define("is_inside", sizes.shifts_packs ? concat("first >= 0 && ", end, " + 4 <= count")
                                                  : concat(end, " <= count"));
}

/// Adds the entry points to `program`, and returns their text with all that they call.
std::string write_elementwise(program_text& program, const ir::formula& code,
                              const value_names& names, const ir::target& device,
                              const extension& more) {
    if (device.cpu_form) {
        program.entries = {make_entry(ir::entry::tiled, "tiled", code, names)};
    } else {
        program.entries = {make_entry(ir::entry::contiguous, "contiguous", code, names),
                           make_entry(ir::entry::strided, "strided", code, names)};
    }

    meta_kernel writer{device.cpu_form ? program.sizes.vector : 1, device.prefetches};
    const compute_function compute = write_compute(code, names, writer);
    const std::size_t arithmetic_helpers = writer.helpers().size();

    writer.define("compute", compute.call);
    define_packs(writer, code, names, program.sizes);
    writer.define("unroll", concat(program.sizes.unroll));
    writer.define("short_row", concat(program.sizes.short_row));
    define_operands(writer, code, names);
    if (device.cpu_form) {
        writer.require("usually");
        writer.require("is_dense");
    } else {
        writer.require("unrolled_loop");
    }
    std::vector<std::string> kernels;
    for (const entry_point& entry : program.entries) {
        define_entry(writer, entry);
        kernels.push_back(writer.expand(snippet(entry.name, dtype::boolean)));
    }
    if (more) {
        kernels.push_back(more(program, writer));
    }

    // The arithmetic comes first, because that is what a reader looks for.
    const std::string_view helpers = writer.helpers();
    return concat(helpers.substr(0, arithmetic_helpers), compute.definition, "\n\n",
                  helpers.substr(arithmetic_helpers), join(kernels, "\n\n"), '\n');
}

/// A line of comment for each array and scalar that a statement gives its kernels.
std::string argument_table(const ir::formula& code, const value_names& names) {
    const std::map<op, const char*> meanings{{op::load, "array, read"},
                                             {op::store, "array, written"},
                                             {op::scalar, "scalar"},
                                             {op::buffer, "array, indexed"},
                                             {op::position, "range"}};
    std::string table;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const ir::instruction& one = code.instructions[i];
        if (const auto found = meanings.find(one.code); found != meanings.end()) {
            table += concat("//   ", padded(names[i], 12), padded(concat(one.type), 12),
                            found->second, '\n');
        }
    }
    return table;
}

program_text write_program(const ir::formula& code, const value_names& names,
                           const ir::target& device, const extension& more) {
    program_text program{"", describe(code, names), ir::blocking_for(code, device), {}};
    for (const std::string& line : assignments(code, names)) {
        program.source += concat("// ", line, '\n');
    }
    program.source += argument_table(code, names);
    program.source += pragmas(code, program.description, device);
    if (ir::holds(code, op::matmul)) {
        program.source += write_product(program, code, names, device);
    } else if (ir::has_reductions(code)) {
        program.sizes.reduction = ir::reduction_blocking_for(code, device);
        program.source += write_reductions(program, code, names, device);
    } else {
        program.source += write_elementwise(program, code, names, device, more);
    }
    return program;
}

} // namespace

std::size_t program_text::find(ir::entry kind) const noexcept {
    return static_cast<std::size_t>(std::ranges::find(entries, kind, &entry_point::kind) -
                                    entries.begin());
}

std::vector<parameter> launch_parameters(ir::entry kind) {
    if (kind == ir::entry::contiguous) {
        return {{role::count, 0, "int", "count"}};
    }
    std::vector<parameter> list{{role::extent, 0, "int3", "extent"},
                                {role::step, 0, "int2", "step"},
                                {role::table, 0, "global const int*", "table"},
                                {role::table_axes, 0, "int", "table_axes"}};
    if (kind == ir::entry::tiled) {
        list.push_back({role::slot_bytes, 0, "int", "slot_bytes"});
        list.push_back({role::scratch, 0, "global uchar*", "scratch"});
    } else {
        list.push_back({role::lead, 0, "int", "lead"});
    }
    return list;
}

std::string pragmas(const ir::formula& code, const std::string& description,
                    const ir::target& device) {
    const bool uses_double =
        std::ranges::any_of(code.instructions, needs_double, &ir::instruction::type);
    if (uses_double && !device.has_double) {
        fail<device_error>("this device has no float64, which is needed for ", description,
                           "; convert to float first, as in astype<float>(a) / b");
    }
    return concat(uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                  device.fast_math ? "" : "#pragma OPENCL FP_CONTRACT OFF\n", '\n');
}

program_text generate(const ir::formula& code, const ir::target& device, const extension& more) {
    program_text program = write_program(code, automatic_names(code), device, more);
    if (!code.tags.empty()) {
        program = write_program(code, tagged_names(code, program.source), device, more);
    }
    return program;
}

program_text generate(const ir::formula& code, const ir::target& device) {
    return generate(code, device, {});
}

} // namespace kiln::detail::codegen
