#include "array/shifted_reads.hpp"

#include <algorithm>

#include <kiln/detail/moves.hpp>

#include "array/current.hpp"
#include "array/preserve.hpp"
#include "device/deferral.hpp"
#include "ir/layout.hpp"
#include "plan/overlap.hpp"
#include "schedule/cost.hpp"

namespace kiln::detail {

namespace {

/// Whether `one` reads the storage of `target` through another view.
bool may_be_shifted(const ir::strided_operand& one, const view_data& target) noexcept {
    return one.memory == target.memory.get() && one.role == op::load && one.where != &target.layout;
}

/// About how many elements of the storage of `target` are read at other places than their own.
std::int64_t shifted_elements(const ir::statement& work, const view_data& target) {
    std::int64_t elements = 0;
    for (const ir::strided_operand& one : work.operands) {
        if (may_be_shifted(one, target) && element_count(one.where->shape) > 0 &&
            !ir::same_elements(*one.where, target.layout, target.layout.shape)) {
            const ir::footprint reach = ir::footprint_of(*one.where);
            elements += std::min(element_count(one.where->shape), reach.last - reach.first + 1);
        }
    }
    for (const ir::buffer_operand& one : work.buffers) {
        elements += one.memory == target.memory.get() ? one.reach.last - one.reach.first + 1 : 0;
    }
    return elements;
}

/// Whether an array is so large that one pass saves more than the copies of a border cost. In a
/// batch they would end a resident run, and a recording cannot move a part of an array back.
bool is_worth_a_border(const storage& memory, std::int64_t size) {
    constexpr std::int64_t least_on_a_cpu = 1 << 17;
    return size > least_on_a_cpu && !is_recording &&
           (size > schedule::most_resident_elements ||
            (runtime::active_deferral == nullptr && owner_of(&memory)->device().target.cpu_form));
}

} // namespace

void move_if_shifted(array_move& move, ir::statement& work, view_state& target, dtype type,
                     bool is_only_output) {
    const view_data& data = target.data;
    storage* const old = data.memory.get();
    const auto reads_other_view = [&](const auto& one) { return may_be_shifted(one, data); };
    if ((work.buffers.empty() && std::ranges::none_of(work.operands, reads_other_view)) ||
        !can_move(old)) {
        return;
    }
    const std::int64_t size = static_cast<std::int64_t>(old->size) / size_of(type);
    const bool is_whole = can_move(data, type);
    if (!is_whole && !(is_only_output && is_worth_a_border(*old, size))) {
        return;
    }
    // A resident kernel would stage the whole result, however few elements are at risk. A recording
    // would have to move the array back, with another program.
    const bool is_staged = is_whole && size <= schedule::most_resident_elements &&
                           runtime::is_batching() && !is_recording;
    const std::int64_t elements = shifted_elements(work, data);
    if (elements == 0 || !(is_staged || is_most_of(*old, elements, type))) {
        return;
    }
    work.may_fuse = work.may_fuse && !is_staged;
    const auto border = is_whole ? std::vector<plan::runs>{} : plan::border_runs(data.layout, size);
    context_state& context = *owner_of(old);
    if (!border || !move.start(target, type, context.allocate("assign", old->size))) {
        return;
    }
    const auto bytes = [&](std::int64_t count) {
        return static_cast<std::uint64_t>(count * size_of(type));
    };
    for (const plan::runs& part : *border) {
        context.stream().copy(*old, *move.memory(),
                              {bytes(part.first), bytes(part.first), bytes(part.length),
                               static_cast<std::uint64_t>(part.count), bytes(part.pitch)});
    }
}

} // namespace kiln::detail
