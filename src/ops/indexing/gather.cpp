// Reading by index: index arrays, `take` and `roll`.
#include <algorithm>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/uncounted.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/indexing/index_plan.hpp"
#include "ops/indexing/nonzero.hpp"
#include "ops/indexing/readdress.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using ir::index_user;

node_ptr node_of(const char* operation, const operand& value) {
    return convert(operation, value, value.type.type);
}

/// `shift` as a number from 0 up to `extent`.
std::int64_t wrapped_shift(std::int64_t shift, std::int64_t extent) {
    return extent == 0 ? 0 : (shift % extent + extent) % extent;
}

/// Rolls along chosen axes. An element reads `shift` places back along each axis, and adds the
/// extent where that would be before the start. This takes a comparison and an addition, but no
/// division.
class axis_roller {
public:
    explicit axis_roller(const shape& extents) : back_{identity_map(extents)} {}

    void add(std::int64_t shift, std::int64_t given_axis) {
        const int axis = ir::checked_axis("roll", given_axis, back_.shape);
        const std::int64_t extent = back_.shape[axis];
        back_.start[axis] =
            -wrapped_shift(wrapped_shift(shift, extent) - back_.start[axis], extent);
        if (std::ranges::count(rolled_, axis) == 0) {
            rolled_.push_back(axis);
        }
    }

    /// Adds comparisons that never hold until their number is a multiple of `multiple`, so that
    /// different numbers of axes share a program.
    node_ptr roll(const operand& source, int multiple) const {
        const int ndim = ndim_of(back_.shape);
        const auto count = static_cast<int>(rolled_.size());
        const auto padded = static_cast<std::size_t>(round_up(std::max(count, 1), multiple));
        std::array<node_ptr, std::size_t{2} * max_ndim> coordinates;
        for (std::size_t i = 0; i < padded; ++i) {
            layout along{back_.shape};
            if (i < rolled_.size()) {
                along.strides[rolled_[i]] = 1;
                along.offset = back_.start[rolled_[i]];
            }
            coordinates[i] = make_position(along);
        }
        const auto address_in = [&](const layout& where) {
            const layout moved = ir::apply_map(where, back_, ndim);
            node_ptr address = make_position(moved);
            for (std::size_t i = 0; i < padded; ++i) {
                const std::int64_t lap =
                    i < rolled_.size() ? moved.shape[rolled_[i]] * moved.strides[rolled_[i]] : 0;
                address = add_if_negative("roll", address, coordinates[i], lap);
            }
            return address;
        };
        return readdress("roll", *node_of("roll", source), back_.shape, std::cref(address_in));
    }

private:
    axis_map back_;
    axes rolled_;
};

} // namespace

node_ptr gathered(const operand& source, std::span<const index_entry> index) {
    const parsed_index parsed{index_user::index, shape_of(source), index};
    if (node_ptr holder = hold_lone_mask(index)) {
        return make_uncounted(node_of("index", source), std::move(holder));
    }
    return parsed.plan().select(*node_of("index", source));
}

node_ptr counted(const node& uncounted) {
    node& holder = *uncounted.inputs[1];
    index_entry mask;
    mask.values = {.type = {dtype::boolean}, .expression = holder.inputs[0]};
    mask.is_array = true;
    graph_lock lock;
    node_ptr listed = holder.source;
    lock.unlock();
    if (!listed) {
        // A recording cannot wait for a count, but a mask from before it can be counted outside it.
        const auto bypass = bypass_for(holder.born);
        listed = make_load(dtype::int64, flat_nonzero(mask.values, "index"));
        lock.lock();
        holder.source = holder.source ? holder.source : listed;
        lock.unlock();
    }
    node& whole = *uncounted.inputs[0];
    return parsed_index{index_user::index, shape_of(whole), {&mask, 1}}.plan(listed).select(whole);
}

node_ptr take(const operand& source, const operand& indices, std::optional<std::int64_t> axis) {
    const shape& extents = shape_of(source);
    if (!axis) {
        index_plan plan{index_user::take, extents, {shape_of(indices)}};
        plan.add_indices(node_of("take", indices), ir::index_site::flattened);
        return plan.select(*node_of("take", source));
    }
    std::array<index_entry, max_ndim> index;
    const auto along = static_cast<std::size_t>(ir::checked_axis("take", *axis, extents));
    index[along].values = indices;
    index[along].is_array = true;
    return parsed_index{index_user::take, extents, std::span{index}.first(along + 1)}.plan().select(
        *node_of("take", source));
}

node_ptr take_along_axis(const operand& source, const operand& indices, std::int64_t axis) {
    const char* const name = "take_along_axis";
    const shape& extents = shape_of(source);
    const int along = ir::checked_axis(name, axis, extents);
    shape result = shape_of(indices);
    if (result.size() != extents.size()) {
        fail<shape_error>(name, ": indices of shape ", result, " must have as many axes as shape ",
                          extents);
    }
    axis_map rest = broadcast_map(extents, extents);
    rest.step[along] = 0;
    rest.shape[along] = result[along];
    try {
        ir::broadcast_with(name, rest.shape, result);
    } catch (const shape_error&) {
        fail<shape_error>(name, ": indices of shape ", result, " and shape ", extents,
                          " do not broadcast apart from axis ", along);
    }
    index_plan plan{index_user::take_along_axis, extents, rest};
    plan.add_indices(node_of(name, indices), along);
    return plan.select(*node_of(name, source));
}

node_ptr roll(const operand& source, std::int64_t shift, std::optional<std::int64_t> axis) {
    const shape& extents = shape_of(source);
    if (axis) {
        axis_roller roller{extents};
        roller.add(shift, *axis);
        return roller.roll(source, 1);
    }
    const std::int64_t count = element_count(extents);
    layout numbering = ir::contiguous_layout(extents);
    numbering.offset = -wrapped_shift(shift, count);
    const node_ptr number = make_position(numbering);
    index_plan plan{index_user::index, extents, {extents}};
    plan.add_flat_numbers(add_if_negative("roll", number, number, count), 0, ndim_of(extents));
    return plan.gather(*node_of("roll", source));
}

node_ptr roll(const operand& source, const shifts& by, const axes& along) {
    if (by.size() != along.size() && by.size() != 1 && along.size() != 1) {
        fail<value_error>("roll: ", by.size(), " shifts do not pair up with axes ", along);
    }
    axis_roller roller{shape_of(source)};
    for (std::size_t i = 0; i < (by.size() == 1 ? along.size() : by.size()); ++i) {
        roller.add(by[by.size() == 1 ? 0 : i], along[along.size() == 1 ? 0 : i]);
    }
    // One program then serves every list of up to three axes.
    return roller.roll(source, 3);
}

} // namespace kiln::detail
