#include "ops/indexing/accumulate.hpp"

#include <algorithm>
#include <array>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "plan/library.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail {

namespace {

using std::int64_t;

/// Which program runs depends on the type and the device, and never on a size.
struct method {
    dtype element;
    dtype total;
    bool uses_atomics;

    [[nodiscard]] codegen::library_key key() const {
        return {uses_atomics ? "accumulate_in_groups" : "accumulate_privately", {element, total}};
    }
};

method method_for(dtype type, const ir::target& device) {
    if (!is_floating(type)) {
        // Sums wrap, so the sign makes no difference.
        return {integer_type(size_of(type), false), integer_type(std::max(size_of(type), 4), false),
                !device.cpu_form};
    }
    const bool is_double = type == dtype::float64;
    const bool uses_atomics = !device.cpu_form && (!is_double || device.has_wide_atomics);
    const bool can_widen = device.has_double && (!uses_atomics || device.has_wide_atomics);
    return {type, can_widen ? dtype::float64 : working_type(type), uses_atomics};
}

/// A complex target is a real one of twice the length, with each part at every other address.
void accumulate_parts(context_state& context, const ir::buffer_operand& target,
                      const view_data& addresses, const view_data& values) {
    const ir::buffer_operand reals{
        target.memory, {2 * target.reach.first, 2 * target.reach.last + 1}, real_type(target.type)};
    const node_ptr doubled =
        combine(op::multiply, combine(op::maximum, make_load(dtype::int64, addresses), -1), 2);
    for (const op part : {op::real, op::imag}) {
        accumulate(
            context, reals,
            evaluate_in("add_at", context, *combine(op::add, doubled, part == op::imag ? 1 : 0)),
            evaluate_in("add_at", context, *combine(part, make_load(target.type, values))));
    }
}

} // namespace

void accumulate(context_state& context, const ir::buffer_operand& target,
                const view_data& addresses, const view_data& values) {
    if (is_complex(target.type)) {
        accumulate_parts(context, target, addresses, values);
        return;
    }
    const method chosen = method_for(target.type, context.device().target);
    const plan::library_program program{context, chosen.key()};
    const int64_t count = element_count(addresses.layout.shape);
    const int64_t bins = target.reach.last - target.reach.first + 1;
    if (count == 0 || bins == 0) {
        return;
    }
    const runtime::argument destination = runtime::argument::buffer(target.memory);
    const auto launch = [&](const char* kernel, int64_t groups, const auto&... more) {
        const int64_t step = element_count(values.layout.shape) == 1 ? 0 : 1;
        program.launch(kernel, groups, plan::input(addresses.memory), count,
                       plan::input(values.memory), values.layout.offset, step, more...);
    };

    // Tables cost time and memory for every bin, so they need about as many addresses as bins.
    const bool is_sparse = bins > std::max<int64_t>(count, 4096);
    // A work-group takes at least this many elements, to outweigh the cost of its start and table.
    // With no table, each group's sum is rounded into the target, so there must be few of them.
    const int64_t least_share = !chosen.uses_atomics         ? 16384
                                : is_sparse || count <= 4096 ? 4096
                                                             : 1024;
    const int64_t groups = std::min(divide_up(count, least_share), program.groups_to_fill_device());

    // A single group with a local slot for each bin finishes the sums by itself.
    const bool needs_no_table = is_sparse || (groups == 1 && bins <= program.sizes().slots);
    // An atomic on a narrow integer accesses its whole 32-bit word, which must lie in the buffer.
    if (needs_no_table && chosen.uses_atomics && target.memory->capacity % 4 == 0) {
        launch("add_in_groups", groups, bins, storage_ptr{}, int64_t{0}, int64_t{0}, destination,
               target.reach.first);
        return;
    }
    if (is_sparse) {
        launch("add_serially", 1, destination, target.reach.first);
        return;
    }

    const int64_t most_tables = chosen.uses_atomics ? std::min<int64_t>(groups, 32) : groups;
    const int64_t tables = std::clamp<int64_t>(count / (4 * bins), 1, most_tables);
    const int64_t pitch = round_up(bins, 32); // Tables share no cache line.
    const auto bytes = static_cast<std::uint64_t>(tables * pitch * size_of(chosen.total));
    const storage_ptr totals = context.allocate("add_at", bytes);
    context.stream().fill(*totals, std::array<std::byte, 16>{}, bytes);
    if (chosen.uses_atomics) {
        launch("add_in_groups", groups, bins, totals, tables, pitch, destination,
               target.reach.first);
    } else {
        launch("add_privately", divide_up(tables, program.sizes().group), totals, tables, pitch);
    }
    program.launch_each("add_tables", bins, bins, totals, tables, pitch, destination,
                        target.reach.first);
}

} // namespace kiln::detail
