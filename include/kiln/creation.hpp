// Functions that make new arrays, in the current context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/host_vector.hpp>

namespace kiln {

namespace detail {

view_data make_empty(const char* operation, dtype type, const shape& extents,
                     const operand* like = nullptr);
view_data make_full(const char* operation, dtype type, const shape& extents, scalar value,
                    const operand* like = nullptr);
view_data make_range(dtype type, scalar start, scalar stop, scalar step);
view_data make_linspace(dtype type, std::complex<double> start, std::complex<double> stop,
                        std::int64_t count, bool endpoint);
view_data make_eye(dtype type, std::int64_t rows, std::int64_t columns, std::int64_t diagonal);

/// `T`, or `Fallback` where the caller named no type.
template <class T, class Fallback>
using chosen_or = std::conditional_t<std::is_void_v<T>, Fallback, T>;

/// The element type of an array made from these scalars alone. Integers give int64, unless all are
/// uint64, whose values int64 cannot hold. Other scalars keep their own type.
template <class... Scalars>
using natural_type = type_of<common_type(
    std::array{operand_type{dtype_of<Scalars>, ((dtype_of<Scalars> != dtype::uint64) || ...)}...})>;

template <class Range>
using range_value = std::iter_value_t<decltype(std::ranges::begin(std::declval<Range&>()))>;

/// The element type that holds a range's values: their own, or double for long double.
template <class Range>
using range_element = std::conditional_t<element<range_value<Range>>, range_value<Range>, double>;

template <class Range>
concept host_range =
    number<range_value<Range>> && requires(Range& range) { std::ranges::size(range); };

template <class T, class X>
auto full_like(const char* operation, const X& x, scalar value) {
    using result = chosen_or<T, value_of<X>>;
    const operand like = operand_of(x);
    return access::make<array<result>>(
        make_full(operation, dtype_of<result>, x.shape(), value, &like));
}

} // namespace detail

/// An array whose elements are not initialised. \badshape \nowait
template <detail::element T = double>
[[nodiscard]] array<T> empty(const shape& extents) {
    return detail::access::make<array<T>>(
        detail::make_empty("empty", detail::dtype_of<T>, extents));
}

/// An array of zeros. \badshape \nowait
template <detail::element T = double>
[[nodiscard]] array<T> zeros(const shape& extents) {
    return detail::access::make<array<T>>(
        detail::make_full("zeros", detail::dtype_of<T>, extents, detail::scalar{0}));
}

/// An array of ones. \badshape \nowait
template <detail::element T = double>
[[nodiscard]] array<T> ones(const shape& extents) {
    return detail::access::make<array<T>>(
        detail::make_full("ones", detail::dtype_of<T>, extents, detail::scalar{1}));
}

/// An array with `value` in every element. Without `T`, a uint64 gives uint64 and any other integer
/// gives int64. \badshape \badvalue \nowait
template <class T = void, detail::number Value>
[[nodiscard]] auto full(const shape& extents, Value value) {
    using result = detail::chosen_or<T, detail::natural_type<Value>>;
    return detail::access::make<array<result>>(
        detail::make_full("full", detail::dtype_of<result>, extents, detail::scalar{value}));
}

/// As `empty`, with the shape and context of `x`, and its element type unless `T` is given.
/// \usual \nowait
template <class T = void, expression X>
[[nodiscard]] auto empty_like(const X& x) {
    using result = detail::chosen_or<T, detail::value_of<X>>;
    const detail::operand like = detail::operand_of(x);
    return detail::access::make<array<result>>(
        detail::make_empty("empty_like", detail::dtype_of<result>, x.shape(), &like));
}

/// As `zeros`, with the shape and context of `x`, and its element type unless `T` is given.
/// \usual \nowait
template <class T = void, expression X>
[[nodiscard]] auto zeros_like(const X& x) {
    return detail::full_like<T>("zeros_like", x, detail::scalar{0});
}

/// As `ones`, with the shape and context of `x`, and its element type unless `T` is given.
/// \usual \nowait
template <class T = void, expression X>
[[nodiscard]] auto ones_like(const X& x) {
    return detail::full_like<T>("ones_like", x, detail::scalar{1});
}

/// As `full`, with the shape and context of `x`, and its element type unless `T` is given.
/// \badvalue \nowait
template <class T = void, expression X, detail::number Value>
[[nodiscard]] auto full_like(const X& x, Value value) {
    return detail::full_like<T>("full_like", x, detail::scalar{value});
}

/// `start`, `start + step` and so on, short of `stop`. Without `T`, integers give int64, and
/// otherwise the arguments give their floating type.
/// \throws value_error if the range is not finite, as with a `step` of 0.
/// \nowait
template <class T = void, detail::real_number Start, detail::real_number Stop,
          detail::real_number Step = int>
    requires(!std::is_same_v<T, bool>)
[[nodiscard]] auto arange(Start start, Stop stop, Step step = 1) {
    using result = detail::chosen_or<T, detail::natural_type<Start, Stop, Step, int>>;
    return detail::access::make<array<result>>(
        detail::make_range(detail::dtype_of<result>, detail::scalar{start}, detail::scalar{stop},
                           detail::scalar{step}));
}

/// 0, 1 and so on, short of `stop`. \likewise
template <class T = void, detail::real_number Stop>
    requires(!std::is_same_v<T, bool>)
[[nodiscard]] auto arange(Stop stop) {
    return arange<T>(0, stop);
}

/// `count` evenly spaced values from `start` to `stop`, which is left out unless `endpoint`.
/// \throws value_error if `count` is negative.
/// \nowait
template <detail::element T = double>
[[nodiscard]] array<T> linspace(double start, double stop, detail::any_integer count = 50,
                                bool endpoint = true) {
    return detail::access::make<array<T>>(
        detail::make_linspace(detail::dtype_of<T>, start, stop, count.value, endpoint));
}

/// The same along a line in the complex plane. \likewise
template <class T = void, detail::number Start, detail::number Stop,
          detail::complex_number Result = detail::chosen_or<T, detail::natural_type<Start, Stop>>>
    requires detail::complex_number<Start> || detail::complex_number<Stop>
[[nodiscard]] array<Result> linspace(Start start, Stop stop, detail::any_integer count = 50,
                                     bool endpoint = true) {
    return detail::access::make<array<Result>>(
        detail::make_linspace(detail::dtype_of<Result>, static_cast<std::complex<double>>(start),
                              static_cast<std::complex<double>>(stop), count.value, endpoint));
}

/// A matrix with ones on one diagonal and zeros elsewhere. A positive `diagonal` lies above the
/// main one.
/// \badshape \nowait
template <detail::element T = double>
[[nodiscard]] array<T> eye(detail::any_integer rows, detail::any_integer columns,
                           detail::any_integer diagonal = 0) {
    return detail::access::make<array<T>>(
        detail::make_eye(detail::dtype_of<T>, rows.value, columns.value, diagonal.value));
}

/// The identity matrix. \likewise
template <detail::element T = double>
[[nodiscard]] array<T> eye(detail::any_integer rows) {
    return eye<T>(rows, rows);
}

/// Copies a sized host range, in C order, into an array of this shape. One extent may be -1. Naming
/// another `T` converts as `astype` does.
/// \throws shape_error if the number of values does not fit `extents`.
/// \uploads
template <class T = void, detail::host_range Range>
[[nodiscard]] auto asarray(Range&& values, const shape& extents = {-1})
    -> array<detail::chosen_or<T, detail::range_element<Range>>> {
    using given = detail::range_value<Range>;
    using result = detail::chosen_or<T, detail::range_element<Range>>;
    const auto count = static_cast<std::size_t>(std::ranges::size(values));
    const auto upload = [&](const void* elements) {
        return detail::access::make<array<result>>(detail::upload(
            detail::dtype_of<result>, extents, {detail::dtype_of<given>, elements, count}));
    };
    if constexpr (detail::element<given> &&
                  std::contiguous_iterator<decltype(std::ranges::begin(values))>) {
        return upload(std::ranges::data(values));
    } else {
        using stored = std::conditional_t<std::is_same_v<given, bool>, unsigned char,
                                          detail::type_of<detail::dtype_of<given>>>;
        std::vector<stored> elements =
            detail::host_vector<stored>("asarray", {.type = {detail::dtype_of<result>}}, count);
        for (auto&& value : values) {
            elements.push_back(static_cast<stored>(value));
        }
        return upload(elements.data());
    }
}

/// The same from a braced list. \likewise
template <class T = void, detail::number Value>
[[nodiscard]] auto asarray(std::initializer_list<Value> values, const shape& extents = {-1}) {
    return asarray<T>(std::span<const Value>{values}, extents);
}

/// An array of shape `{}` that holds `value`. \badvalue \nowait
template <class T = void, detail::number Value>
[[nodiscard]] auto asarray(Value value) {
    return full<T>({}, value);
}

/// A new array that holds the values of `x`. Unlike NumPy's, it always copies. \usual \nowait
template <class T = void, expression X>
[[nodiscard]] array<detail::chosen_or<T, detail::value_of<X>>> asarray(const X& x) {
    return x;
}

} // namespace kiln
