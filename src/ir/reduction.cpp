#include "ir/reduction.hpp"

#include <algorithm>

#include "ir/function.hpp"

namespace kiln::detail::ir {

layout numbering(const shape& extents, axis_set counted) {
    layout result{extents};
    std::int64_t stride = 1;
    for (int axis = ndim_of(extents) - 1; axis >= 0; --axis) {
        if (contains(counted, axis)) {
            result.strides[axis] = stride;
            stride *= std::max<std::int64_t>(extents[axis], 1);
        }
    }
    return result;
}

axis_set kept_axes(const layout& where) noexcept {
    axis_set kept = 0;
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        kept |= where.strides[axis] != 0 && where.shape.begin()[axis] != 1 ? 1U << axis : 0U;
    }
    return kept;
}

bool has_reductions(const formula& code) noexcept {
    return std::ranges::any_of(code.instructions,
                               [](const instruction& one) { return is_reduction(one.code); });
}

void sink_list::find(const formula& code) {
    sinks_.clear();
    cones_.clear();
    producers_.clear();
    int passes = 0;
    for (const instruction& operation : code.instructions) {
        const auto position = static_cast<int>(cones_.size());
        cone own{0, 0};
        for (const int input : operation.used_inputs()) {
            own = {own.reads | cones_[input].reads,
                   std::max(own.first_pass, cones_[input].first_pass)};
        }
        if (operation.code == op::store || is_reduction(operation.code)) {
            const bool is_store = operation.code == op::store;
            const sink added{position, operation.slot, is_store ? passes : own.first_pass,
                             own.reads, is_store};
            sinks_.insert(std::ranges::upper_bound(sinks_, added.pass, {}, &sink::pass), added);
            passes = is_store ? passes : std::max(passes, added.pass + 1);
        } else if (operation.has_layout()) {
            own = {operand_set{1} << operation.slot,
                   operation.code == op::result ? own.first_pass + 1 : 0};
        }
        cones_.push_back(own);
    }
    for (const instruction& operation : code.instructions) {
        if (operation.code == op::result) {
            producers_.push_back(static_cast<int>(
                std::ranges::find(sinks_, operation.inputs[0], &sink::instruction) -
                sinks_.begin()));
        } else if (operation.has_layout()) {
            producers_.push_back(-1);
        }
    }
}

sink_set sink_list::in_pass(int pass) const noexcept {
    sink_set members = 0;
    for (int number = 0; number < size(); ++number) {
        members |= sinks_[number].pass == pass ? 1U << number : 0U;
    }
    return members;
}

operand_set sink_list::reads_of(sink_set chosen) const noexcept {
    operand_set reads = 0;
    for (int number = 0; number < size(); ++number) {
        reads |= contains(chosen, number) ? sinks_[number].reads : 0;
    }
    return reads;
}

operand_set sink_list::slots_of(sink_set chosen) const noexcept {
    operand_set slots = 0;
    for (int number = 0; number < size(); ++number) {
        slots |= contains(chosen, number) ? operand_set{1} << sinks_[number].slot : 0;
    }
    return slots;
}

operand_set sink_list::results_of(sink_set chosen) const noexcept {
    operand_set results = 0;
    for (int slot = 0; slot < std::ssize(producers_); ++slot) {
        const bool is_chosen = producers_[slot] >= 0 && contains(chosen, producers_[slot]);
        results |= is_chosen ? operand_set{1} << slot : 0;
    }
    return results;
}

int state_bytes_of(const formula& code) noexcept {
    const auto is_wide = [](const instruction& one) {
        return is_scaled(one) && one.type == dtype::complex128;
    };
    return std::ranges::any_of(code.instructions, is_wide) ? 32 : 16;
}

bool reduction_arguments_fit(const formula& code, entry kind, const target& device) {
    // An operand is a pointer, an offset and two long2. `place` is one more. `nest` adds a long.
    const int turn_strides = kind == entry::nest ? 1 : 0;
    int bytes = 256 + 24 * turn_strides;
    int arguments = 30 + 3 * turn_strides;
    for (const instruction& operation : code.instructions) {
        if (operation.has_layout()) {
            bytes += 48 + 16 * turn_strides; // With its padding.
            arguments += 4 + turn_strides;
        } else if (operation.code == op::buffer) {
            bytes += 16;
            arguments += 2;
        } else if (operation.code == op::scalar) {
            bytes += operation.type == dtype::complex128 ? 24 : 8; // With its padding.
            arguments += 1;
        }
    }
    return bytes <= device.max_argument_bytes && arguments <= device.max_arguments;
}

reduction_blocking reduction_blocking_for(const formula& code, const target& device) {
    sink_list sinks;
    sinks.find(code);
    const auto bytes_in = [&](operand_set chosen) {
        int bytes = 0;
        for (const instruction& operation : code.instructions) {
            bytes += operation.code != op::position && operation.has_layout() &&
                             contains(chosen, operation.slot)
                         ? size_of(operation.type)
                         : 0;
        }
        return bytes;
    };
    int most_bytes = 0;
    operand_set read_before = 0;
    bool rereads = false;
    for (int pass = 0; sinks.in_pass(pass) != 0; ++pass) {
        const operand_set reads = sinks.reads_of(sinks.in_pass(pass));
        most_bytes = std::max(most_bytes, bytes_in(reads));
        rereads = rereads || (reads & read_before) != 0;
        read_before |= reads;
    }
    // Each turn is a copy of the body to compile, and takes registers for each of its loads.
    const bool is_long = length_of(code) > 64;
    reduction_blocking result;
    result.state_bytes = state_bytes_of(code);
    result.unroll = is_long || most_bytes > 32 ? 4 : most_bytes > 4 ? 8 : 16;
    result.held_unroll = !rereads || is_long ? 0 : most_bytes > 24 ? 8 : 16;
    result.nests = !device.cpu_form && sinks.last_pass() >= 2 && !is_long &&
                   (sinks.reads_of(sinks.stores()) &
                    sinks.results_of(sinks.in_pass(sinks.last_pass() - 2))) == 0 &&
                   reduction_arguments_fit(code, entry::nest, device);
    // Left alone, NVIDIA's compiler takes 80 registers or more, which leaves room for too few
    // work-groups.
    result.register_limit = is_long || most_bytes > 16 ? 0 : 64;
    return result;
}

} // namespace kiln::detail::ir
