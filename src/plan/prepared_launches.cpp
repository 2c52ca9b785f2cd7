#include "plan/prepared_launches.hpp"

#include <algorithm>
#include <new>

#include "cache/tally.hpp"
#include "plan/launch.hpp"
#include "device/timeline.hpp"

namespace kiln::detail::plan {

cache::compiled_ptr prepared_launches::program_in(context_state& context) {
    cache::compiled_ptr program = &context == context_ ? program_.lock() : nullptr;
    if (program) {
        context.programs().reuse(*program);
    }
    return program;
}

void prepared_launches::start(const context_state& context,
                              const cache::compiled_ptr& program) noexcept {
    context_ = &context;
    program_ = program;
    alignment_mask_ = plan::offset_period(context.device().target) - 1;
    added_ = 0;
}

bool prepared_launches::suits(const launch& known, const ir::statement& work) const noexcept {
    const std::int64_t* next = known.layouts.data();
    for (const ir::strided_operand& operand : work.operands) {
        const layout& where = *operand.where;
        if (*next++ != ndim_of(where.shape) || *next++ != (where.offset & alignment_mask_)) {
            return false;
        }
        for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
            if (*next++ != where.shape.begin()[axis] || *next++ != where.strides[axis]) {
                return false;
            }
        }
    }
    return true;
}

bool prepared_launches::try_launch(context_state& context, const ir::statement& work) {
    const std::span ready = std::span{launches_}.first(std::min(added_, launches_.size()));
    const auto found =
        std::ranges::find_if(ready, [&](const launch& one) { return suits(one, work); });
    // A profiler wants the bytes that a launch moves, which planning counts.
    if (found == ready.end() || context.timeline().is_on()) {
        return false;
    }
    const storage_ptr scratch = allocate_scratch(context, found->scratch_bytes);
    for (const patch& one : found->patches) {
        // In place: copying what was just written field by field stalls the processor.
        ::new (&found->arguments[one.position]) runtime::argument{
            one.what == role::memory ? argument_for(work.operands[one.slot])
            : one.what == role::offset
                ? runtime::argument::value(work.operands[one.slot].where->offset + one.shift)
            : one.what == role::scratch ? runtime::argument::buffer(scratch.get())
                                        : argument_for(work.scalars[one.slot])};
    }
    context.stream().launch(*found->kernel, found->arguments, found->range, 0);
    cache::count_launch();
    return true;
}

void prepared_launches::add(const ir::statement& work, const runtime::launch_command& planned,
                            std::span<const codegen::parameter> parameters,
                            std::int64_t scratch_bytes) {
    launch& kept = launches_[added_ % launches_.size()];
    // It suits nothing until it is whole.
    kept.layouts.assign(1, -1);
    kept.kernel = planned.entry;
    kept.arguments.assign(planned.arguments.begin(), planned.arguments.end());
    kept.range = planned.range;
    kept.scratch_bytes = scratch_bytes;
    kept.patches.clear();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const role what = parameters[i].what;
        const int slot = parameters[i].slot;
        if (what == role::offset) {
            const auto offset = static_cast<std::int64_t>(planned.arguments[i].bytes[0]);
            kept.patches.push_back({i, what, slot, offset - work.operands[slot].where->offset});
        } else if (what == role::memory || what == role::scratch || what == role::scalar) {
            kept.patches.push_back({i, what, slot, 0});
        }
    }
    kept.layouts.reserve(work.operands.size() * 2 * (max_ndim + 1));
    kept.layouts.clear();
    for (const ir::strided_operand& operand : work.operands) {
        const layout& where = *operand.where;
        kept.layouts.push_back(ndim_of(where.shape));
        kept.layouts.push_back(where.offset & alignment_mask_);
        for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
            kept.layouts.push_back(where.shape.begin()[axis]);
            kept.layouts.push_back(where.strides[axis]);
        }
    }
    ++added_;
}

} // namespace kiln::detail::plan
