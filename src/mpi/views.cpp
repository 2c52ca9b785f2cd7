// Indexing, transposing and rolling. What they do to the split axis goes down to the leaves, so
// that every other term stays row for row.
#include <array>

#include <kiln/error.hpp>

#include "ir/shape.hpp"
#include "mpi/term.hpp"
#include "mpi/values.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

/// The split `root` with `count` rows, which `picks` chooses from its own.
term_ptr with_rows(const term& root, std::span<const run> picks, std::int64_t count) {
    term_list list;
    list.add(root, true);
    std::vector<term_ptr> copies;
    for (const term* original : list.terms()) {
        auto copy = std::make_shared<term>(*original);
        copy->extents[0] = count;
        copy->is_split = count > 1;
        copy->is_reduction = false; // It computes only the rows that are picked.
        copy->runs = composed(picks, original->runs);
        if (copy->kind == term::form::leaf) {
            view_data other = whole_view(original->value.data());
            other.layout.shape[0] = count;
            copy->value = {copy->type, std::move(other)};
        }
        for (term_ptr& input : copy->inputs) {
            input = input->is_split ? copies[list.position_of(*input)] : input;
        }
        copies.push_back(std::move(copy));
    }
    return copies.back();
}

/// Whether the result's first axis is the split one. Throws if that has gone anywhere else.
bool keeps_split_axis(const char* operation, const term& value, const axis_map& map) {
    if (!value.is_split) {
        return false;
    }
    for (int axis = 1; axis < ndim_of(map.shape); ++axis) {
        if (map.step[axis] != 0 && map.source[axis] == 0 && map.shape[axis] != 1) {
            fail<value_error>(operation, ": the split axis of shape ", value.extents,
                              " must stay first, and would be axis ", axis, " of shape ", map.shape,
                              "; use kiln::mpi::gather(x) to give every rank all of it");
        }
    }
    return !map.shape.empty() && map.step[0] != 0 && map.source[0] == 0;
}

term_ptr mapped_view(const term& value, const axis_map& map, bool keeps_rows) {
    view_data data = detail::mapped(value.value.data(), map);
    auto made = std::make_shared<term>(value);
    made->extents = map.shape;
    made->is_split = keeps_rows && map.shape[0] > 1;
    if (const shard* const store = value.store.get()) {
        made->runs = {{{0, made->is_split ? map.shape[0] : 1},
                       data.layout.offset / store->pitch,
                       made->is_split ? data.layout.strides[0] / store->pitch : 1}};
    }
    made->value = {value.type, std::move(data)};
    return made;
}

term_ptr mapped(const char* operation, const term_ptr& value, axis_map map, bool as_view) {
    const bool keeps_rows = keeps_split_axis(operation, *value, map);
    if (value->kind == term::form::local && value->value.get().data == nullptr) {
        return local_term({value->type, detail::mapped(value->value.get(), map)}, value->over);
    }
    if (as_view || value->kind == term::form::local) {
        return mapped_view(*value, map, keeps_rows);
    }
    term_ptr chosen = value;
    if (value->is_split) {
        const std::int64_t count = keeps_rows ? map.shape[0] : 1;
        const run pick{{0, count},
                       std::exchange(map.start[0], 0),
                       keeps_rows ? std::exchange(map.step[0], 1) : 1};
        chosen = with_rows(*value, {&pick, 1}, count);
    }
    return built_term(operation, value->type, map.shape, {chosen},
                      [map, keeps_rows](std::span<const operand> rows) {
                          axis_map fitted = map;
                          if (keeps_rows) {
                              fitted.shape[0] = plain_shape(rows[0])[0];
                          }
                          return detail::mapped(rows[0], fitted);
                      });
}

term_ptr rolled_along(const term_ptr& value, const shifts& by, const axes& along) {
    static_cast<void>(detail::roll(stand_in(*value).get(), by, along));

    // A first axis that is not split is rolled like any other, unless there is nothing to move.
    const std::int64_t rows = value->is_split ? value->extents[0] : 1;
    std::int64_t down = 0;
    bool moves_rows = false;
    shifts other_shifts;
    axes other_axes;
    for (std::size_t i = 0; i < (by.size() == 1 ? along.size() : by.size()); ++i) {
        const std::int64_t shift = by[by.size() == 1 ? 0 : i];
        const std::int64_t axis = along[along.size() == 1 ? 0 : i];
        if (ir::checked_axis("roll", axis, value->extents) == 0 && value->extents[0] <= rows) {
            down = (down + shift % rows + rows) % rows;
            moves_rows = value->is_split;
        } else {
            other_shifts.push_back(shift);
            other_axes.push_back(axis);
        }
    }
    // Even a shift of 0 makes new leaves, so that no amount is a shape of its own.
    const std::array picks{run{{0, down}, rows - down}, run{{down, rows}, 0}};
    term_ptr moved = moves_rows ? with_rows(*value, picks, rows) : value;
    if (other_axes.empty()) {
        return moved;
    }
    return built_term(
        "roll", value->type, value->extents, {moved}, [=](std::span<const operand> some) {
            return other_axes.size() == 1 ? detail::roll(some[0], other_shifts[0], other_axes[0])
                                          : detail::roll(some[0], other_shifts, other_axes);
        });
}

} // namespace

term_ptr indexed(const term_ptr& value, std::span<const subscript> index, bool as_view) {
    return channel::guard(value->over, [&] {
        const axis_map map = index_map(value->extents, index);
        return as_view ? mapped("index", value, map, true)
                       : shifted(value, [&] { return mapped("index", value, map, false); });
    });
}

term_ptr transposed(const char* operation, const term_ptr& value, const axes* order, bool as_view) {
    return channel::guard(value->over, [&] {
        return mapped(operation, value,
                      order != nullptr ? permuted_axes_map(operation, value->extents, *order)
                                       : reversed_axes_map(value->extents),
                      as_view);
    });
}

term_ptr rolled(const term_ptr& value, const shifts& by, const axes* along) {
    return channel::guard(value->over, [&] {
        if (along != nullptr || value->extents.size() == 1) {
            return shifted(value, [&] {
                return rolled_along(value, by, along != nullptr ? *along : axes{0});
            });
        }
        if (value->is_split) {
            fail<value_error>("roll: a sharded value of shape ", value->extents,
                              " cannot be rolled flat; name the axis, as in roll(x, 1, 0)");
        }
        return built_term("roll", value->type, value->extents, {value},
                          [shift = by[0]](std::span<const operand> rows) {
                              return detail::roll(rows[0], shift, std::nullopt);
                          });
    });
}

} // namespace kiln::detail::sharding
