// Choosing, moving and adding to elements by index. An index array may count from the end. A value
// in it that is out of range spoils the result: reading that on the host throws `index_error`.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>
#include <kiln/selection.hpp>

namespace kiln {

/// How far `roll` moves along each axis: `1` or `{1, -1}`.
class shifts : public detail::bases::axis_list<shifts> {
public:
    using axis_list::axis_list;
};

namespace detail {

template <class T>
concept integer_expression = expression<T> && integer<value_of<T>>;

node_ptr take(const operand& source, const operand& indices, std::optional<std::int64_t> axis);
node_ptr take_along_axis(const operand& source, const operand& indices, std::int64_t axis);
node_ptr roll(const operand& source, std::int64_t shift, std::optional<std::int64_t> axis);
node_ptr roll(const operand& source, const shifts& by, const axes& along);
void add_at(operand_ref target, std::span<index_entry> index, operand values);

template <class X>
lazy<value_of<X>> expr_like(node_ptr root) {
    return access::make<lazy<value_of<X>>>(std::move(root));
}

} // namespace detail

/// The elements of `x` that `indices` number in C order, in the shape of `indices`. There is no
/// `mode`. \badindices \lazy
template <expression X, detail::integer_expression Indices>
[[nodiscard]] auto take(X&& x, Indices&& indices) {
    return detail::expr_like<X>(detail::take(detail::operand_of(std::forward<X>(x)),
                                             detail::operand_of(std::forward<Indices>(indices)),
                                             std::nullopt));
}

/// `x` indexed by `indices` along `axis`. In the result, the axes of `indices` replace that axis.
/// \badaxis \badindices \lazy
template <expression X, detail::integer_expression Indices>
[[nodiscard]] auto take(X&& x, Indices&& indices, detail::any_integer axis) {
    return detail::expr_like<X>(detail::take(detail::operand_of(std::forward<X>(x)),
                                             detail::operand_of(std::forward<Indices>(indices)),
                                             axis.value));
}

/// Each line of `x` along `axis`, indexed by the matching line of `indices`. The two have the same
/// rank, and broadcast along the other axes.
/// \throws shape_error if the ranks differ, or the other axes do not broadcast.
/// \badaxis \badindices \lazy
template <expression X, detail::integer_expression Indices>
[[nodiscard]] auto take_along_axis(X&& x, Indices&& indices, detail::any_integer axis = -1) {
    return detail::expr_like<X>(
        detail::take_along_axis(detail::operand_of(std::forward<X>(x)),
                                detail::operand_of(std::forward<Indices>(indices)), axis.value));
}

/// `x` with its elements moved `shift` places on in C order; the last come back first. \usual \lazy
template <expression X>
[[nodiscard]] auto roll(X&& x, detail::any_integer shift) {
    return detail::expr_like<X>(
        detail::roll(detail::operand_of(std::forward<X>(x)), shift.value, std::nullopt));
}

/// The same along one axis. \badaxis \lazy
template <expression X, detail::integer Shift, detail::integer Axis>
[[nodiscard]] auto roll(X&& x, Shift shift, Axis axis) {
    return detail::expr_like<X>(detail::roll(detail::operand_of(std::forward<X>(x)),
                                             detail::any_integer{shift}.value,
                                             std::optional{detail::any_integer{axis}.value}));
}

/// The same along several axes, with a shift for each or one for all: `roll(x, {1, -1}, {0, 1})`.
/// \badaxis
/// \throws value_error if the shifts do not pair up with the axes.
/// \lazy
template <expression X>
[[nodiscard]] auto roll(X&& x, const shifts& by, const axes& along) {
    return detail::expr_like<X>(detail::roll(detail::operand_of(std::forward<X>(x)), by, along));
}

/// `target[index] += values`, except that repeated indices accumulate: NumPy's `add.at`. Integers
/// repeat exactly; on a GPU, the last bits of a floating sum can differ from run to run. Floats are
/// summed in double if the device has that type and, if it is a GPU, 64-bit atomics. It takes 8
/// bytes of scratch memory for each addition. \assigns \badindices \waitsif the index has a mask.
template <detail::writable Target, detail::index_array Index, class Values>
    requires detail::defined_in_place<detail::op::add, Target, Values>
void add_at(Target&& target, Index&& index, Values&& values) {
    auto entries = detail::entries_of(std::forward<Index>(index));
    detail::add_at(detail::ref_of(std::forward<Target>(target)), entries,
                   detail::operand_of(std::forward<Values>(values)));
}

/// The same with an index of several entries: `add_at(m, std::tie(rows, cols), 1)`. \likewise
template <detail::writable Target, class... Index, class Values>
    requires detail::advanced_index<std::remove_cvref_t<Index>...> &&
             detail::defined_in_place<detail::op::add, Target, Values>
void add_at(Target&& target, const std::tuple<Index...>& index, Values&& values) {
    auto entries = std::apply([](const auto&... one) { return detail::entries_of(one...); }, index);
    detail::add_at(detail::ref_of(std::forward<Target>(target)), entries,
                   detail::operand_of(std::forward<Values>(values)));
}

} // namespace kiln
