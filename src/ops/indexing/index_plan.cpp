#include "ops/indexing/index_plan.hpp"

#include <algorithm>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/reuse.hpp"
#include "array/uncounted.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/indexing/axis_tables.hpp"
#include "ops/indexing/nonzero.hpp"
#include "ops/indexing/readdress.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using form = subscript::form;

/// The source axes that `entry` stands for, an ellipsis aside.
int axes_taken(const index_entry& entry) {
    if (entry.is_array) {
        return entry.values.type.type == dtype::boolean ? ndim_of(shape_of(entry.values)) : 1;
    }
    return entry.basic.kind == form::range || entry.basic.kind == form::position ? 1 : 0;
}

/// The map of `index` with whole axes in place of its arrays.
axis_map map_without_arrays(const shape& source, std::span<const index_entry> index) {
    std::array<subscript, 2 * max_ndim + 1> basic;
    std::size_t count = 0;
    for (const index_entry& entry : index) {
        for (int left = entry.is_array ? axes_taken(entry) : 1; left > 0; --left) {
            if (count == basic.size()) {
                fail<index_error>("index: there are too many indices for shape ", source);
            }
            basic[count++] = entry.basic;
        }
    }
    return index_map(source, std::span{basic}.first(count));
}

/// `value` with `count` more axes at its end. It copies the graph even if `count` is 0. Otherwise
/// the choice of axis would decide which operands count as the same, and so change the program.
node_ptr with_trailing_axes(const node_ptr& value, int count) {
    axis_map map = identity_map(shape_of(*value));
    for (; count > 0; --count) {
        map.shape.push_back(1);
    }
    return mapped(operand_of(value), map);
}

/// The addresses in `where` of the elements that `numbers` count to, through some of its axes.
node_ptr unravel(const char* operation, context_state& context, const layout& where, int first_axis,
                 int axis_count, const node_ptr& numbers) {
    axis_table table;
    for (int axis = first_axis + axis_count - 1; axis >= first_axis; --axis) {
        table.add(where.shape[axis], where.strides[axis]);
    }
    return table.addresses(operation, context, numbers);
}

/// As `combine`, for addresses, whose type needs no working out.
node_ptr on_addresses(op code, node_ptr first, node_ptr second) {
    return make_operation("index", code, dtype::int64, std::move(first), std::move(second));
}

node_ptr on_addresses(op code, node_ptr first, std::int64_t second) {
    return on_addresses(code, std::move(first), make_scalar("index", scalar{second}, dtype::int64));
}

} // namespace

index_plan::index_plan(ir::index_user operation, const shape& source, const axis_map& rest)
    : operation_{operation}, source_{source}, rest_{rest} {
    if (ir::checked_count(this->operation(), rest.shape) < 0) {
        fail<shape_error>(this->operation(), ": shape ", rest.shape, " has too many elements");
    }
}

void index_plan::add(term added) { terms_.at(count_++) = std::move(added); }

void index_plan::add_indices(const node_ptr& indices, int axis) {
    const bool is_flat = axis == ir::index_site::flattened;
    const std::int64_t extent = is_flat ? element_count(source_) : source_[axis];
    if (extent == 0 && element_count(result()) > 0) {
        fail<index_error>(operation(), ": every index is out of range for ",
                          is_flat ? "" : concat("axis ", axis, " of "), "shape ", source_);
    }
    const ir::index_site site{operation_, axis, indices->type == dtype::uint64};
    const node_ptr checked =
        make_operation(operation(), op::checked_index, dtype::int64,
                       convert(operation(), operand_of(indices), dtype::int64),
                       make_scalar(operation(), scalar{extent}, dtype::int64),
                       make_scalar(operation(), scalar{site.packed()}, dtype::int64));
    add({checked, on_addresses(op::maximum, checked, 0), is_flat ? 0 : axis,
         is_flat ? ndim_of(source_) : 1, is_flat});
}

void index_plan::add_flat_numbers(node_ptr numbers, int first_axis, int axis_count) {
    add({{}, std::move(numbers), first_axis, axis_count, true});
}

node_ptr index_plan::sum_of_terms(const layout& where, context_state* context) const {
    layout whole{source_};
    for (int axis = 0; axis < ndim_of(source_); ++axis) {
        whole.strides[axis] = ir::broadcast_stride(where, axis, ndim_of(source_));
    }
    node_ptr sum;
    for (const term& one : terms()) {
        context = common_context(operation(), context, one.place->context);
        const node_ptr distance =
            one.is_flat ? unravel(operation(), context_or_current(context), whole, one.first_axis,
                                  one.axis_count, one.place)
                        : on_addresses(op::multiply, one.place, whole.strides[one.first_axis]);
        sum = sum ? on_addresses(op::add, sum, distance) : distance;
    }
    return sum;
}

node_ptr index_plan::origin(const layout& where) const {
    return make_position(ir::apply_map(where, rest_, ndim_of(source_)));
}

node_ptr index_plan::displacement(const layout& where, context_state* context) const {
    node_ptr least;
    for (const term& one : terms()) {
        if (one.checked) {
            least = least ? on_addresses(op::minimum, least, one.checked) : one.checked;
        }
    }
    const node_ptr sum = sum_of_terms(where, context);
    return least ? add_if_negative(operation(), sum, least, nowhere) : sum;
}

node_ptr index_plan::gather(node& source) const {
    node_ptr values = readdress(operation(), source, result(), [&](const layout& where) {
        return on_addresses(op::add, origin(where), sum_of_terms(where, source.context));
    });
    if (source.context == nullptr) {
        // A source of scalars alone would never look at the indices, which must still be checked.
        values = combine(op::where, displacement({}, nullptr), values, values);
    }
    return values;
}

node_ptr index_plan::select(node& source) const {
    node_ptr values = gather(source);
    watch_condensed(*values);
    return values;
}

parsed_index::parsed_index(ir::index_user operation, const shape& source,
                           std::span<const index_entry> index)
    : operation_{operation}, source_{source}, basic_{map_without_arrays(source, index)} {
    int in_ellipsis = ndim_of(source);
    for (const index_entry& entry : index) {
        in_ellipsis -= axes_taken(entry);
    }
    // The arrays' axes take the place of the arrays, and of the integers, if all those stand side
    // by side. Otherwise they come first.
    int source_axis = 0;
    int view_axis = 0;
    int runs = 0;
    bool follows_advanced = false;
    for (const index_entry& entry : index) {
        const form kind = entry.basic.kind;
        const bool is_advanced = entry.is_array || kind == form::position;
        if (is_advanced && !follows_advanced) {
            axes_before_ = ++runs == 1 ? view_axis : 0;
        }
        follows_advanced = is_advanced;
        if (entry.is_array) {
            add_part(entry.values, source_axis, view_axis);
        }
        const int taken = kind == form::ellipsis ? in_ellipsis : axes_taken(entry);
        source_axis += taken;
        view_axis += kind == form::new_axis ? 1 : kind == form::position ? 0 : taken;
    }
}

void parsed_index::add_part(const operand& values, int source_axis, int view_axis) {
    const char* const name = ir::name_of(operation_);
    if (count_ == parts_.size()) {
        fail<index_error>(name, ": an index can have at most ", max_ndim, " arrays");
    }
    part& added = parts_[count_++];
    added = {convert(name, values, values.type.type), source_axis, view_axis, 1};
    if (added.is_mask()) {
        const shape& extents = shape_of(values);
        added.axis_count = ndim_of(extents);
        if (!std::equal(extents.begin(), extents.end(), source_.begin() + source_axis)) {
            fail<index_error>(name, ": a mask of shape ", extents, " does not match shape ",
                              source_, " from axis ", source_axis, " on");
        }
    }
}

bool parsed_index::has_mask() const noexcept {
    return std::ranges::any_of(parts(), &part::is_mask);
}

node_ptr parsed_index::mask_over_view() const {
    const part& mask = parts_[0];
    return with_trailing_axes(mask.values,
                              ndim_of(basic_.shape) - mask.view_axis - mask.axis_count);
}

void parsed_index::substitute(std::span<const substitution> changes) {
    for (part& one : std::span{parts_.data(), count_}) {
        one.values = graph_copier::substitute(*one.values, changes);
    }
}

axis_map parsed_index::rest_map(const shape& chosen) const {
    axis_map rest{.shape = {}, .start = basic_.start};
    const int view_ndim = ndim_of(basic_.shape);
    int result_ndim = view_ndim + ndim_of(chosen);
    for (const part& one : parts()) {
        result_ndim -= one.axis_count;
    }
    if (result_ndim > max_ndim) {
        fail<index_error>(ir::name_of(operation_), ": the result would have ", result_ndim,
                          " axes, and the most is ", max_ndim);
    }
    for (int axis = 0; axis <= view_ndim; ++axis) {
        if (axis == axes_before_) {
            for (const std::int64_t extent : chosen) {
                rest.shape.push_back(extent);
            }
        }
        const auto covers = [&](const part& one) {
            return axis >= one.view_axis && axis < one.view_axis + one.axis_count;
        };
        if (axis < view_ndim && std::ranges::none_of(parts(), covers)) {
            rest.shape.push_back(basic_.shape[axis]);
            rest.source[rest.shape.size() - 1] = basic_.source[axis];
            rest.step[rest.shape.size() - 1] = basic_.step[axis];
        }
    }
    return rest;
}

index_plan parsed_index::plan(const node_ptr& listed) const {
    const char* const name = ir::name_of(operation_);
    std::array<node_ptr, max_ndim> indices;
    shape chosen;
    for (std::size_t i = 0; i < count_; ++i) {
        const node_ptr& given = parts_[i].values;
        indices[i] = listed ? listed
                     : parts_[i].is_mask()
                         ? make_load(dtype::int64, flat_nonzero(operand_of(given), name))
                         : given;
        try {
            ir::broadcast_with(name, chosen, shape_of(*indices[i]));
        } catch (const shape_error&) {
            fail<index_error>(name, ": index arrays of shapes ", chosen, " and ",
                              shape_of(*indices[i]), " do not broadcast");
        }
    }
    index_plan made{operation_, source_, rest_map(chosen)};
    const int axes_after = ndim_of(made.result()) - axes_before_ - ndim_of(chosen);
    for (std::size_t i = 0; i < count_; ++i) {
        const part& one = parts_[i];
        node_ptr aligned = with_trailing_axes(indices[i], axes_after);
        if (one.is_mask()) {
            made.add_flat_numbers(std::move(aligned), one.source_axis, one.axis_count);
        } else {
            made.add_indices(aligned, one.source_axis);
        }
    }
    return made;
}

node_ptr hold_lone_mask(std::span<const index_entry> index) {
    const bool is_lone_mask =
        index.size() == 1 && index[0].is_array && index[0].values.type.type == dtype::boolean;
    return is_lone_mask ? hold_mask(convert("index", index[0].values, dtype::boolean)) : node_ptr{};
}

} // namespace kiln::detail
