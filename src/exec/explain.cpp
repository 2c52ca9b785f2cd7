#include "exec/explain.hpp"

#include <algorithm>
#include <cstring>

#include "exec/launch.hpp"
#include "plan/split.hpp"
#include "support/text.hpp"

namespace kiln::detail::exec {

namespace {

using role = codegen::parameter::role;

plan::split_statement pieces_of(const ir::statement& work, const ir::target& device) {
    if (!plan::fits_one_kernel(work, device)) {
        return plan::split(work, device);
    }
    plan::split_statement whole;
    whole.pieces.push_back(
        {work, work.operands.back().where->shape, std::vector<int>(work.operands.size(), -1)});
    return whole;
}

std::string value_text(const codegen::parameter& parameter, const launch_values& values,
                       const plan::piece& part) {
    switch (parameter.what) {
    case role::memory: {
        const ir::strided_operand& operand = values.work.operands[parameter.slot];
        const int temporary = part.temporary_of[parameter.slot];
        return concat(operand.type, ' ', operand.where->shape,
                      temporary < 0 ? "" : concat(", temporary ", temporary));
    }
    case role::scalar: {
        const ir::typed_value& value = values.work.scalars[parameter.slot];
        return ir::to_text(ir::decode(value.bytes, value.type));
    }
    case role::offset:
        return concat(values.loops.walks[parameter.slot].offset);
    case role::buffer: {
        const ir::buffer_operand& buffer = values.work.buffers[parameter.slot];
        return concat(buffer.type, ", ", buffer.reach.last - buffer.reach.first + 1, " elements");
    }
    case role::buffer_offset:
        return concat(values.work.buffers[parameter.slot].reach.first);
    case role::faults:
        return "the first index out of range";
    case role::table:
        return values.loops.ndim > 3 ? "extents and strides" : "null";
    case role::scratch:
        return concat(values.geometry.scratch_bytes, " bytes");
    default:
        break;
    }
    const runtime::argument argument = argument_for(parameter, values);
    std::array<std::int32_t, 4> lanes{};
    std::memcpy(lanes.data(), argument.bytes.data(), sizeof lanes);
    const std::size_t count = std::min<std::size_t>(argument.size / sizeof(std::int32_t), 3);
    return count == 1 ? concat(lanes[0])
                      : concat('(', join(std::span{lanes.data(), count}, ", "), ')');
}

std::string padded(std::string text, std::size_t width) {
    text.resize(std::max(text.size() + 1, width), ' ');
    return text;
}

std::string explain_piece(const plan::piece& part, const ir::target& device) {
    const codegen::program_text text = codegen::generate(part.work.code, device);
    std::string report = text.description + '\n';
    if (element_count(part.extents) == 0) {
        return report + "  no elements, so no launch\n";
    }
    plan::iteration loops;
    plan::merge_axes(loops, part.extents, part.work.operands, part.work.operands.size() - 1);
    const ir::entry kind = plan::arrange(loops, part.work.operands, text.sizes, device);
    const codegen::entry_point& entry = text.entries[text.find(kind)];
    plan::for_each_narrow_piece(loops, [&] {
        const plan::geometry geometry = plan::spread(kind, loops, part.work.operands, text.sizes,
                                                     device, device.max_group_size);
        report += concat("  launch `", entry.name, "` on ",
                         join(std::span{geometry.global.data(), geometry.dimensions}, " x "),
                         " work-items, in groups of ",
                         join(std::span{geometry.local.data(), geometry.dimensions}, " x "), '\n');
        for (const codegen::parameter& parameter : entry.parameters) {
            report += concat(
                "    ", padded(parameter.name, 14), padded(parameter.type, 22),
                value_text(parameter, {part.work, loops, geometry, nullptr, nullptr}, part), '\n');
        }
    });
    return report;
}

} // namespace

std::string source_of(const ir::statement& work, const ir::target& device) {
    std::vector<std::string> sources;
    for (const plan::piece& part : pieces_of(work, device).pieces) {
        std::string source = codegen::generate(part.work.code, device).source;
        if (std::ranges::count(sources, source) == 0) {
            sources.push_back(std::move(source));
        }
    }
    return join(sources, "\n");
}

std::string explain(const ir::statement& work, const runtime::device& device) {
    const plan::split_statement parts = pieces_of(work, device.target);
    std::string report = concat("device: ", device.info.name, "\nkernels: ", parts.pieces.size(),
                                "\ntemporaries: ", parts.temporaries.size(), '\n');
    for (std::size_t i = 0; i < parts.pieces.size(); ++i) {
        report += concat("kernel ", i + 1, ": ", explain_piece(parts.pieces[i], device.target));
    }
    return report;
}

} // namespace kiln::detail::exec
