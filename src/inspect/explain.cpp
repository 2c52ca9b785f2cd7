#include "inspect/explain.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "inspect/explain_parts.hpp"
#include "plan/launch.hpp"
#include "plan/hoist.hpp"
#include "plan/reduction_planner.hpp"
#include "plan/split.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

/// A statement as the runner would cut it up, into parts that each have one program.
class breakdown {
public:
    breakdown(const ir::statement& work, const ir::target& device) : device_{device} { add(work); }

    std::vector<const ir::statement*> parts;
    explanation between; ///< What the parts pass on to each other.

private:
    void add(const ir::statement& work) {
        const bool reduces = ir::has_reductions(work.code);
        if (reduces ? plan::fits_one_reduction(work, device_) : plan::fits_one_kernel(work, device_)) {
            parts.push_back(&work);
            return;
        }
        const plan::split_statement& cut = cuts_.emplace_back(
            reduces ? plan::hoist_reductions(work, device_) : plan::split(work, device_));
        for (const plan::temporary& value : cut.temporaries) {
            ++between.temporaries;
            between.temporary_bytes += element_count(value.where.shape) * size_of(value.type);
        }
        for (const plan::piece& part : cut.pieces) {
            add(part.work);
        }
    }

    const ir::target& device_;
    std::deque<plan::split_statement> cuts_;
};

std::string value_text(const codegen::parameter& parameter, const launch_values& values) {
    switch (parameter.what) {
    case role::offset:
        return concat(values.loops.walks[parameter.slot].offset);
    case role::table:
        return values.loops.ndim > 3 ? "extents and strides" : "null";
    case role::scratch:
        return concat(values.geometry.scratch_bytes, " bytes");
    case role::memory:
    case role::buffer:
    case role::buffer_offset:
    case role::faults:
    case role::scalar:
        return statement_value_text(parameter, values.work);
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

explanation explain_elementwise(const ir::statement& work, const codegen::program_text& text,
                                const ir::target& device) {
    const shape& extents = work.operands.back().where->shape;
    if (element_count(extents) == 0) {
        return {"  no elements, so no launch\n"};
    }
    plan::iteration loops;
    plan::merge_axes(loops, extents, work.operands, work.operands.size() - 1);
    const ir::entry kind = plan::arrange(loops, work.operands, text.sizes, device);
    const codegen::entry_point& entry = text.entries[text.find(kind)];
    std::string report;
    plan::for_each_narrow_piece(loops, [&] {
        const plan::geometry geometry =
            plan::spread(kind, loops, work.operands, text.sizes, device, device.max_group_size);
        report += launch_line(entry, std::span{geometry.global}.first(geometry.dimensions),
                              std::span{geometry.local}.first(geometry.dimensions));
        for (const codegen::parameter& parameter : entry.parameters) {
            report += argument_line(
                parameter, value_text(parameter, {work, loops, geometry, nullptr, nullptr}));
        }
    });
    return {report};
}

} // namespace

std::string launch_line(const codegen::entry_point& entry, std::span<const std::size_t> global,
                        std::span<const std::size_t> local) {
    return concat("  launch `", entry.name, "` on ", join(global, " x "),
                  " work-items, in groups of ", join(local, " x "), '\n');
}

std::string argument_line(const codegen::parameter& parameter, const std::string& value) {
    const auto padded = [](std::string text, std::size_t width) {
        text.resize(std::max(text.size() + 1, width), ' ');
        return text;
    };
    return concat("    ", padded(parameter.name, 14), padded(parameter.type, 22), value, '\n');
}

std::string statement_value_text(const codegen::parameter& parameter, const ir::statement& work) {
    switch (parameter.what) {
    case role::memory: {
        const ir::strided_operand& operand = work.operands[parameter.slot];
        return concat(operand.type, is_reduction(operand.role) ? ", reduced from " : " ",
                      operand.where->shape);
    }
    case role::buffer: {
        const ir::buffer_operand& buffer = work.buffers[parameter.slot];
        return concat(buffer.type, ", ", buffer.reach.last - buffer.reach.first + 1, " elements");
    }
    case role::buffer_offset:
        return concat(work.buffers[parameter.slot].reach.first);
    case role::faults:
        return "the first index out of range";
    default:
        break;
    }
    const ir::typed_value& value = work.scalars[parameter.slot];
    return ir::to_text(ir::decode(value.bytes, value.type));
}

std::string source_of(const ir::statement& work, const ir::target& device) {
    const breakdown cut{work, device};
    std::vector<std::string> sources;
    for (const ir::statement* part : cut.parts) {
        std::string source = codegen::generate(part->code, device).source;
        if (std::ranges::count(sources, source) == 0) {
            sources.push_back(std::move(source));
        }
    }
    return join(sources, "\n");
}

std::string explain(const ir::statement& work, const runtime::device& device) {
    const breakdown cut{work, device.target};
    explanation all = cut.between;
    for (std::size_t i = 0; i < cut.parts.size(); ++i) {
        const ir::statement& part = *cut.parts[i];
        const codegen::program_text text = codegen::generate(part.code, device.target);
        const explanation own = ir::has_reductions(part.code)
                                    ? explain_sweeps(part, text, device.target)
                                    : explain_elementwise(part, text, device.target);
        all.launches += concat("kernel ", i + 1, ": ", text.description, '\n', own.launches);
        all.temporaries += own.temporaries;
        all.temporary_bytes += own.temporary_bytes;
    }
    const std::string bytes =
        all.temporaries == 0 ? "" : concat("temporary bytes at most: ", all.temporary_bytes, '\n');
    return concat("device: ", device.info.name, "\nkernels: ", cut.parts.size(),
                  "\ntemporaries: ", all.temporaries, '\n', bytes, all.launches);
}

} // namespace kiln::detail::plan
