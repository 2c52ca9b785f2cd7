#include "plan/launch.hpp"

#include <algorithm>
#include <new>

#include "cache/tally.hpp"
#include "plan/index_faults.hpp"
#include "device/pending_work.hpp"
#include "device/timeline.hpp"

namespace kiln::detail::plan {

runtime::argument argument_for(const ir::strided_operand& operand) noexcept {
    const bool is_read =
        operand.role == op::load || operand.role == op::result || operand.role == op::position;
    return is_read ? runtime::argument::input(operand.memory)
                   : runtime::argument::buffer(operand.memory);
}

runtime::argument argument_for(const ir::typed_value& value) noexcept {
    auto result =
        runtime::argument::value(value.bytes, static_cast<std::size_t>(size_of(value.type)));
    result.live = value.live;
    return result;
}

runtime::argument argument_for(const codegen::parameter& parameter, const launch_values& values) {
    using runtime::argument;
    using int3 = std::array<std::int32_t, 4>;
    const plan::iteration& loops = values.loops;
    const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
    switch (parameter.what) {
    case role::count:
        return argument::value(narrow(loops.extents[0]));
    case role::extent:
        return argument::value(int3{narrow(loops.extents[0]), narrow(loops.extents[1]),
                                    narrow(plan::plane_count(loops))});
    case role::step:
        return argument::value(values.geometry.step);
    case role::lead:
        return argument::value(values.geometry.lead);
    case role::table:
        return argument::input(values.table);
    case role::table_axes:
        return argument::value(narrow(std::max(loops.ndim - 3, 0)));
    case role::scratch:
        return argument::buffer(values.scratch);
    case role::slot_bytes:
        return argument::value(values.geometry.slot_bytes);
    case role::memory:
        return argument_for(values.work.operands[parameter.slot]);
    case role::offset:
        return argument::value(loops.walks[parameter.slot].offset);
    case role::stride: {
        const auto along = [&](int axis) {
            return plan::narrow_stride(loops, loops.walks[parameter.slot], axis);
        };
        return argument::value(int3{along(0), along(1), along(std::max(loops.ndim - 1, 2))});
    }
    case role::buffer:
        return parameter.slot == values.work.code.scattered_buffer()
                   ? argument::buffer(values.work.buffers[parameter.slot].memory)
                   : argument::input(values.work.buffers[parameter.slot].memory);
    case role::buffer_offset:
        return argument::value(values.work.buffers[parameter.slot].reach.first);
    case role::faults:
        return argument::buffer(&index_fault_record(*values.context));
    default:
        break;
    }
    return argument_for(values.work.scalars[parameter.slot]);
}

std::uint64_t traffic_of(context_state& context, const ir::statement& work,
                         const plan::iteration& loops) {
    if (runtime::active_deferral == nullptr && !context.timeline().is_on()) {
        return 0;
    }
    std::int64_t bytes = 0;
    std::int64_t points = 1;
    for (int axis = 0; axis < loops.ndim; ++axis) {
        points *= loops.extents[axis];
    }
    const auto are_alike = [&](std::size_t first, std::size_t second) {
        return work.operands[first].memory == work.operands[second].memory &&
               work.operands[first].role == work.operands[second].role;
    };
    const auto reached = [&](std::size_t slot) -> std::int64_t {
        const plan::walk& own = loops.walks[slot];
        for (std::size_t earlier = 0; earlier < slot; ++earlier) {
            const plan::walk& other = loops.walks[earlier];
            if (are_alike(earlier, slot) && other.offset == own.offset &&
                std::equal(own.strides.begin(), own.strides.begin() + loops.ndim,
                           other.strides.begin())) {
                return 0;
            }
        }
        std::int64_t count = 1;
        for (int axis = 0; axis < loops.ndim; ++axis) {
            count *= own.strides[axis] != 0 ? loops.extents[axis] : 1;
        }
        return count * size_of(work.operands[slot].type);
    };
    const std::size_t walked = std::min(work.operands.size(), loops.walks.size());
    for (std::size_t slot = 0; slot < walked; ++slot) {
        // Views of one storage, as in a stencil, cannot move more than all of it.
        const ir::strided_operand& own = work.operands[slot];
        std::int64_t together = 0;
        bool is_first = own.memory != nullptr;
        for (std::size_t other = 0; is_first && other < walked; ++other) {
            if (are_alike(other, slot)) {
                is_first = other >= slot;
                together += reached(other);
            }
        }
        bytes += is_first ? std::min(together, static_cast<std::int64_t>(own.memory->size)) : 0;
    }
    for (const ir::buffer_operand& buffer : work.buffers) {
        bytes +=
            std::min(points, buffer.reach.last - buffer.reach.first + 1) * size_of(buffer.type);
    }
    return static_cast<std::uint64_t>(bytes);
}

storage_ptr upload_table(context_state& context, std::span<const std::byte> bytes) {
    storage_ptr table = allocate_scratch(context, std::ssize(bytes));
    if (table) {
        context.stream().write_in_pieces(*table, bytes);
    }
    return table;
}

storage_ptr allocate_scratch(context_state& context, std::int64_t bytes) {
    return bytes > 0 ? context.allocate("launch", static_cast<std::uint64_t>(bytes))
                     : storage_ptr{};
}

void launcher::launch(context_state& context, const cache::compiled& program,
                      const ir::statement& work, const shape& extents, std::int64_t rounds,
                      prepared_launches* kept) {
    if (element_count(extents) == 0) {
        return;
    }
    const ir::target& device = context.device().target;
    const codegen::program_text& text = *program.text;
    plan::merge_axes(loops_, extents, work.operands, work.operands.size() - 1);
    const ir::entry kind = rounds > 0 ? plan::arrange_rounds(loops_, device)
                                      : plan::arrange(loops_, work.operands, text.sizes, device);
    const std::size_t entry = text.find(kind);
    runtime::kernel& kernel = *program.kernels[entry];

    const bool is_one_piece = plan::axis_to_halve(loops_) < 0;
    plan::for_each_narrow_piece(loops_, [&] {
        const plan::geometry geometry = rounds > 0 && device.cpu_form
                                            ? plan::spread_rounds(loops_, rounds, device)
                                            : plan::spread(kind, loops_, work.operands, text.sizes,
                                                           device, kernel.group_limit());
        plan::write_middle_axes(loops_, table_);
        const storage_ptr table = upload_table(context, std::as_bytes(std::span{table_}));
        const storage_ptr scratch = allocate_scratch(context, geometry.scratch_bytes);
        const launch_values values{work, loops_, geometry, table.get(), scratch.get(), &context};
        const std::vector<codegen::parameter>& parameters = text.entries[entry].parameters;
        arguments_.resize(parameters.size());
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            // In place: copying what was just written field by field stalls the processor.
            ::new (&arguments_[i]) runtime::argument{argument_for(parameters[i], values)};
        }
        const runtime::work_range range{geometry.dimensions, geometry.global, geometry.local};
        if (kept != nullptr && is_one_piece && !table) {
            kept->add(work, {&kernel, arguments_, range}, parameters, geometry.scratch_bytes);
        }
        context.stream().launch(kernel, arguments_, range, traffic_of(context, work, loops_));
        cache::count_launch();
    });
}

} // namespace kiln::detail::plan
