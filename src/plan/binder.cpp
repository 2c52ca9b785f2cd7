#include "plan/binder.hpp"

#include <algorithm>

namespace kiln::detail::plan {

namespace {

using runtime::argument;
using parameter_role = codegen::parameter::role;

constexpr int scratch_source = ~0;
constexpr int table_source = ~1;

bool is_read_only(op code) noexcept {
    return code == op::load || code == op::result || code == op::position;
}

/// The bytes that a launch must move.
std::uint64_t traffic_of(const launch_values& values) {
    const iteration& loops = values.loops;
    const std::span operands = values.operands;
    const auto are_alike = [&](std::size_t first, std::size_t second) {
        return is_same_memory(operands[first], operands[second]) &&
               operands[first].role == operands[second].role;
    };
    const auto reached = [&](std::size_t slot) -> std::int64_t {
        const walk& own = loops.walks[slot];
        for (std::size_t earlier = 0; earlier < slot; ++earlier) {
            const walk& other = loops.walks[earlier];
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
        return count * size_of(operands[slot].type);
    };
    std::int64_t bytes = 0;
    for (std::size_t slot = 0; slot < values.work.operands.size(); ++slot) {
        const ir::strided_operand& own = values.work.operands[slot];
        std::int64_t together = 0;
        bool is_first = has_memory(own);
        for (std::size_t other = 0; is_first && other < operands.size(); ++other) {
            if (are_alike(other, slot)) {
                is_first = other >= slot;
                together += reached(other);
            }
        }
        // Views of one storage, as in a stencil, cannot move more than all of it.
        const auto most = own.memory ? static_cast<std::int64_t>(own.memory->size) : together;
        bytes += is_first ? std::min(together, most) : 0;
    }
    const std::int64_t points = loops.extents[0] * loops.extents[1] * plane_count(loops);
    for (const ir::buffer_operand& buffer : values.work.buffers) {
        bytes +=
            std::min(points, buffer.reach.last - buffer.reach.first + 1) * size_of(buffer.type);
    }
    return static_cast<std::uint64_t>(bytes);
}

/// An argument that follows from the geometry of an elementwise launch.
argument elementwise_value(const codegen::parameter& parameter, const launch_values& values) {
    using int3 = std::array<std::int32_t, 4>;
    const iteration& loops = values.loops;
    const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
    const auto along = [&](int axis) {
        return narrow_stride(loops, loops.walks[parameter.slot], axis);
    };
    switch (parameter.what) {
    case parameter_role::count:
        return argument::value(narrow(loops.extents[0]));
    case parameter_role::extent:
        return argument::value(
            int3{narrow(loops.extents[0]), narrow(loops.extents[1]), narrow(plane_count(loops))});
    case parameter_role::step:
        return argument::value(values.elementwise->step);
    case parameter_role::lead:
        return argument::value(values.elementwise->lead);
    case parameter_role::table_axes:
        return argument::value(narrow(std::max(loops.ndim - 3, 0)));
    case parameter_role::slot_bytes:
        return argument::value(values.elementwise->slot_bytes);
    default:
        return argument::value(int3{along(0), along(1), along(std::max(loops.ndim - 1, 2))});
    }
}

/// An argument that follows from the geometry of a launch that reduces.
argument reducing_value(const codegen::parameter& parameter, const launch_values& values) {
    const reduction_geometry& planned = *values.reducing;
    if (parameter.what == parameter_role::stride ||
        parameter.what == parameter_role::outer_stride) {
        const auto [x, y] =
            parameter.what == parameter_role::stride ? planned.inner : planned.outer;
        const per_axis& strides = values.loops.walks[parameter.slot].strides;
        return argument::value(std::array{x < 0 ? 0 : strides[x], y < 0 ? 0 : strides[y]});
    }
    const std::int64_t value = parameter.what == parameter_role::setting
                                   ? planned.settings.*ir::setting_table[parameter.slot].value
                                   : values.turn_strides[parameter.slot];
    return parameter.type == "int" ? argument::value(static_cast<std::int32_t>(value))
                                   : argument::value(value);
}

} // namespace

std::uint64_t destinations_read(const ir::statement& work) noexcept {
    const int scattered = work.code.scattered_buffer();
    const auto is_read = [&](const storage* target) {
        bool is_found = false;
        for (const ir::strided_operand& one : work.operands) {
            is_found = is_found || (one.memory == target && one.role == op::load);
        }
        for (int slot = 0; slot < std::ssize(work.buffers); ++slot) {
            is_found = is_found || (work.buffers[slot].memory == target && slot != scattered);
        }
        return is_found;
    };
    std::uint64_t found =
        scattered >= 0 && is_read(work.buffers[scattered].memory) ? 1ULL << 63 : 0;
    int number = 0;
    for (auto one = work.operands.rbegin(); one != work.operands.rend() && one->role == op::store;
         ++one) {
        found |= is_read(one->memory) ? 1ULL << std::min(number, 63) : 0;
        ++number;
    }
    return found;
}

void binder::start(const ir::statement& original, statement_plan& result, bool counts_traffic) {
    plan_ = &result;
    result.clear();
    counts_traffic_ = counts_traffic;
    reads_destination_ = destinations_read(original) != 0;
    offsets_.clear();
    for (const ir::strided_operand& one : original.operands) {
        offsets_.push_back(one.where->offset);
    }
    temporary_count = launch_temporaries;
}

void binder::reserve(int source, std::int64_t bytes, std::span<const std::byte> contents) {
    plan_->steps.emplace_back(
        reserve_step{~source, bytes, {plan_->tables.size(), contents.size()}});
    plan_->tables.insert(plan_->tables.end(), contents.begin(), contents.end());
}

void binder::snapshot(const ir::statement& work, bool is_one_kernel) {
    const ir::strided_operand& last = work.operands.back();
    if (!reads_destination_ || (last.role == op::store && last.source < 0)) {
        return;
    }
    const std::size_t first = plan_->slots.size();
    for (int slot = 0; slot < std::ssize(work.buffers); ++slot) {
        if (work.buffers[slot].source >= 0 && slot != work.code.scattered_buffer()) {
            plan_->slots.push_back(~work.buffers[slot].source);
        }
    }
    for (const ir::strided_operand& one : work.operands) {
        if (one.role == op::load && one.source >= 0) {
            plan_->slots.push_back(one.source);
        }
    }
    plan_->steps.emplace_back(snapshot_step{{first, plan_->slots.size() - first}, is_one_kernel});
}

void binder::launch(const planned_program& program, ir::entry kind, const launch_values& values) {
    const codegen::entry_point& entry = program.text->entries[program.text->find(kind)];
    const auto [range, scratch_bytes] =
        values.elementwise != nullptr
            ? std::pair{runtime::work_range{values.elementwise->dimensions,
                                            values.elementwise->global, values.elementwise->local},
                        values.elementwise->scratch_bytes}
            : std::pair{runtime::work_range{2, values.reducing->global, values.reducing->local},
                        values.reducing->scratch_bytes};
    if (!values.table.empty()) {
        reserve(table_source, std::ssize(values.table), values.table);
    }
    if (scratch_bytes > 0) {
        reserve(scratch_source, scratch_bytes);
    }
    launch_step next{&entry,
                     program.kernel(kind),
                     range,
                     {plan_->arguments.size(), entry.parameters.size()},
                     {plan_->patches.size()},
                     counts_traffic_ ? traffic_of(values) : 0,
                     -1};
    for (position_ = 0; position_ < std::ssize(entry.parameters); ++position_) {
        const codegen::parameter& parameter = entry.parameters[position_];
        next.faults_at = parameter.what == parameter_role::faults ? position_ : next.faults_at;
        const bool is_unused = (parameter.what == parameter_role::scratch && scratch_bytes == 0) ||
                               (parameter.what == parameter_role::table && values.table.empty());
        plan_->arguments.push_back(is_unused ? argument::input(nullptr) : bind(parameter, values));
    }
    next.patches.count = plan_->patches.size() - next.patches.first;
    plan_->steps.emplace_back(next);
}

void binder::call(call_step next, const std::array<const ir::strided_operand*, 3>& operands) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const int source = next.sources[i] = operands[i]->source;
        next.shifts[i] = operands[i]->where->offset - (source >= 0 ? offsets_[source] : 0);
    }
    plan_->steps.emplace_back(std::move(next));
}

argument binder::bind(const codegen::parameter& parameter, const launch_values& values) {
    using enum ir::storage_use;
    const ir::statement& work = values.work;
    switch (parameter.what) {
    case parameter_role::memory: {
        const ir::strided_operand& operand = values.operands[parameter.slot];
        return patched(patch::kind::memory, operand.source,
                       is_read_only(operand.role) ? read : update);
    }
    case parameter_role::offset:
        return offset_of(values.operands[parameter.slot].source,
                         values.loops.walks[parameter.slot].offset);
    case parameter_role::buffer:
        return patched(patch::kind::buffer, work.buffers[parameter.slot].source,
                       parameter.slot == work.code.scattered_buffer() ? write_part : read);
    case parameter_role::buffer_offset:
        return work.buffers[parameter.slot].source >= 0
                   ? patched(patch::kind::buffer_offset, work.buffers[parameter.slot].source)
                   : argument::value(work.buffers[parameter.slot].reach.first);
    case parameter_role::scalar:
        return patched(patch::kind::scalar, work.scalars[parameter.slot].source);
    case parameter_role::table:
        return patched(patch::kind::temporary, table_source, read);
    case parameter_role::scratch:
        return patched(patch::kind::temporary, scratch_source, write_all);
    case parameter_role::partials:
        return patched(patch::kind::temporary, values.partials, update);
    case parameter_role::faults:
    case parameter_role::check:
        return argument::input(nullptr); // The scheduler fills these in.
    default:
        return values.elementwise != nullptr ? elementwise_value(parameter, values)
                                             : reducing_value(parameter, values);
    }
}

/// Notes that the runner must fill in this argument from `source`, and returns a null one for now.
argument binder::patched(patch::kind what, int source, ir::storage_use use) {
    if (source != no_source) {
        plan_->patches.push_back({source < 0 ? patch::kind::temporary : what, use, position_,
                                  source < 0 ? ~source : source, 0});
    }
    return argument::input(nullptr);
}

argument binder::offset_of(int source, std::int64_t planned) {
    if (source >= 0 && source != no_source) {
        plan_->patches.push_back(
            {patch::kind::offset, {}, position_, source, planned - offsets_[source]});
    }
    return argument::value(planned);
}

} // namespace kiln::detail::plan
