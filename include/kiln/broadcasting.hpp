// Bringing several arrays to one shape. The results are read-only views or lazy expressions, so
// nothing is copied.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/joining.hpp>
#include <kiln/manipulation.hpp>

namespace kiln {

/// The order of a grid's axes. With `xy`, as in a plot, the first vector runs along axis 1 and the
/// second along axis 0. With `ij`, each runs along the axis of its own number.
enum class indexing : std::uint8_t { xy, ij };

namespace detail {

shape common_shape(const char* operation, std::span<const shape> shapes);
/// Spreads vector `number` over the grid of vectors that have these `shapes`.
axis_map grid_map(std::span<const shape> shapes, std::size_t number, indexing order);

template <class Arguments, std::size_t... Number>
auto grid_of(const Arguments& vectors, indexing order, std::index_sequence<Number...> /*unused*/) {
    const std::array<shape, sizeof...(Number)> shapes{std::get<Number>(vectors).shape()...};
    return std::tuple<lazy<value_of<std::tuple_element_t<Number, Arguments>>>...>{
        make_part<lazy<value_of<std::tuple_element_t<Number, Arguments>>>>(
            std::get<Number>(vectors), grid_map(shapes, Number, order))...};
}

/// `change(shapes, number)` applied to each item of `range`.
template <class Part, class Range, class Change>
auto map_each(const Range& range, const Change& change) {
    std::vector<shape> shapes;
    shapes.reserve(count_of(range));
    for (const auto& item : range) {
        shapes.push_back(item.shape());
    }
    std::vector<Part> parts;
    parts.reserve(shapes.size());
    for (const auto& item : range) {
        parts.push_back(make_part<Part>(item, change(shapes, parts.size())));
    }
    return parts;
}

template <class... Arguments>
concept ends_in_indexing =
    std::is_same_v<std::tuple_element_t<sizeof...(Arguments), std::tuple<void, Arguments...>>,
                   indexing> &&
    (0 + ... + (expression<Arguments> ? 0 : 1)) == 1;

} // namespace detail

/// The shape that arrays of these shapes broadcast to.
/// \throws shape_error if they do not broadcast.
/// \nowait
template <std::convertible_to<shape>... More>
[[nodiscard]] shape broadcast_shapes(const shape& first = {}, const shape& second = {},
                                     const shape& third = {}, const More&... more) {
    return detail::common_shape("broadcast_shapes", std::array<shape, 3 + sizeof...(More)>{
                                                        first, second, third, shape(more)...});
}

/// A tuple of the arguments, each broadcast to their common shape. They are read-only.
/// \throws shape_error if the shapes do not broadcast.
/// \isview
template <expression... X>
[[nodiscard]] auto broadcast_arrays(X&&... x) {
    [[maybe_unused]] const shape common =
        detail::common_shape("broadcast_arrays", std::array<shape, sizeof...(X)>{x.shape()...});
    return std::tuple<detail::read_only_part_of<X>...>{
        kiln::broadcast_to(std::forward<X>(x), common)...};
}

/// The same for a range, as a vector. \likewise
template <detail::expression_range Range>
[[nodiscard]] auto broadcast_arrays(const Range& range) {
    shape common;
    using part = detail::read_only_part_of<const detail::item_of<Range>&>;
    return detail::map_each<part>(range, [&](const std::vector<shape>& shapes, std::size_t number) {
        common = number == 0 ? detail::common_shape("broadcast_arrays", shapes) : common;
        return detail::broadcast_map(shapes[number], common);
    });
}

/// A tuple of coordinates, one for each vector, on the grid that the vectors span:
/// `auto [x, y] = meshgrid(xs, ys)`. They are lazy values, which later writes to the vectors do not
/// change.
/// \throws shape_error if an argument is not a vector; NumPy would flatten it.
/// \lazy
template <expression... Vectors>
[[nodiscard]] auto meshgrid(const Vectors&... vectors) {
    return detail::grid_of(std::tie(vectors...), indexing::xy,
                           std::index_sequence_for<Vectors...>{});
}

/// The same with the order of the axes last: `meshgrid(xs, ys, indexing::ij)`. \likewise
template <class... Arguments>
    requires detail::ends_in_indexing<Arguments...>
[[nodiscard]] auto meshgrid(const Arguments&... arguments) {
    constexpr std::size_t count = sizeof...(Arguments) - 1;
    const auto all = std::tie(arguments...);
    return detail::grid_of(all, std::get<count>(all), std::make_index_sequence<count>{});
}

/// The same for a range of vectors, as a vector. \likewise
template <detail::expression_range Range>
[[nodiscard]] auto meshgrid(const Range& vectors, indexing order = indexing::xy) {
    using part = detail::lazy<detail::value_of<detail::item_of<Range>>>;
    return detail::map_each<part>(vectors,
                                  [order](const std::vector<shape>& shapes, std::size_t number) {
                                      return detail::grid_map(shapes, number, order);
                                  });
}

} // namespace kiln
