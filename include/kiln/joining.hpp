// Joining arrays into a new one, and cutting one into views. A function that joins takes its pieces
// in any of three ways, and copies none of them on the way in:
//
//     concat({a, b * 2, 0})     braces, for pieces of one element type, and scalars
//     concat(std::tie(a, n))    a tuple, whose types are promoted
//     concat(pieces)            a range, such as a std::vector of arrays, views or expressions
//
// A scalar takes the type of the arrays, as in arithmetic. Each piece is one launch. All but
// `append` are function objects, so they need their `kiln::` or a `using` declaration.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

enum class join_kind : std::uint8_t { concat, stack, hstack, vstack, column_stack };

const char* name_of(join_kind how);

/// With no axis, `concat` flattens the pieces.
view_data joined(const char* operation, join_kind how, std::span<const operand> pieces, dtype type,
                 std::optional<std::int64_t> axis);

std::vector<axis_map> layer_maps(const shape& source, std::int64_t axis);
std::vector<axis_map> section_maps(const char* operation, const shape& source, std::int64_t count,
                                   std::int64_t axis, bool must_be_equal);
std::vector<axis_map> cut_maps(const shape& source, std::span<const std::int64_t> cuts,
                               std::int64_t axis);

template <class Range>
using item_of = std::remove_cvref_t<decltype(*std::declval<const Range&>().begin())>;

template <class Range>
concept expression_range = expression<item_of<Range>>;

template <expression_range Range>
std::size_t count_of(const Range& range) {
    return static_cast<std::size_t>(std::ranges::distance(range));
}

/// Stops the compile of a join that has a sharded piece, and says what to write instead.
template <class... Pieces>
void refuse_sharded_pieces() {
    static_assert(!(sharded_value<Pieces> || ...),
                  "concat and its kin take no sharded value: assign each piece to a slice of a "
                  "sharded array, or join inside kiln::mpi::map_rows or after kiln::mpi::gather");
}

/// An entry in braces that keeps the element type `Type`.
template <dtype Type>
struct braced_piece {
    template <operand_like Value>
        requires(expression<Value> ? operand_type_of<Value>().type == Type
                                   : common_type(std::array{operand_type{Type},
                                                            operand_type_of<Value>()}) == Type)
    braced_piece(const Value& value) : borrowed{operand_of(value)} {}

    template <sharded_value Value>
        requires(dtype_of<value_of<Value>> == Type)
    braced_piece(const Value& /*value*/) {
        refuse_sharded_pieces<Value>();
    }

    operand borrowed;
};

/// Takes any braces, and matches worse than a list of `braced_piece`.
struct mixed_pieces {
    mixed_pieces(std::initializer_list<anything> /*pieces*/) noexcept {}
};

/// An axis, or `_` for none.
struct optional_axis {
    template <integer T>
    constexpr optional_axis(T axis) : value{any_integer{axis}.value} {}
    constexpr optional_axis(omitted_t /*unused*/) noexcept {}

    std::optional<std::int64_t> value;
};

template <join_kind How, class... Axis>
concept join_arguments =
    sizeof...(Axis) == 0 ||
    (sizeof...(Axis) == 1 && How == join_kind::concat &&
     (std::is_convertible_v<Axis, optional_axis> && ...)) ||
    (sizeof...(Axis) == 1 && How == join_kind::stack && (integer<Axis> && ...));

template <dtype Type, join_kind How>
array<type_of<Type>> join_as(std::span<const operand> pieces, optional_axis axis = 0) {
    return access::make<array<type_of<Type>>>(joined(name_of(How), How, pieces, Type, axis.value));
}

/// No template can deduce one element type from braces that mix arrays, views and expressions. So
/// there is an overload for each type, of which only one fits.
template <join_kind How, class T>
struct braced_joiner {
    template <class... Axis>
        requires join_arguments<How, Axis...>
    [[nodiscard]] array<T> operator()(std::initializer_list<braced_piece<dtype_of<T>>> pieces,
                                      Axis... axis) const {
        std::vector<operand> operands;
        operands.reserve(pieces.size());
        for (const auto& piece : pieces) {
            operands.push_back(piece.borrowed);
        }
        return join_as<dtype_of<T>, How>(operands, axis...);
    }
};

template <join_kind How, class Types = element_types>
struct joiner;

template <join_kind How, class... Types>
struct joiner<How, std::tuple<Types...>> : braced_joiner<How, Types>... {
    using braced_joiner<How, Types>::operator()...;

    template <class... Pieces, class... Axis>
        requires(operand_like<std::remove_cvref_t<Pieces>> && ...) &&
                (expression<Pieces> || ...) && join_arguments<How, Axis...>
    [[nodiscard]] auto operator()(const std::tuple<Pieces...>& pieces, Axis... axis) const {
        constexpr dtype type =
            common_type(std::array{operand_type_of<std::remove_cvref_t<Pieces>>()...});
        return join_as<type, How>(
            std::apply([](const auto&... piece) { return std::array{operand_of(piece)...}; },
                       pieces),
            axis...);
    }

    template <expression_range Range, class... Axis>
        requires join_arguments<How, Axis...>
    [[nodiscard]] auto operator()(const Range& pieces, Axis... axis) const {
        using value = value_of<item_of<Range>>;
        // A range may make its items as it goes, and an expression keeps each alive.
        std::vector<operand> operands;
        operands.reserve(count_of(pieces));
        for (const auto& piece : pieces) {
            operands.push_back(operand_of(expr<value>{piece}));
        }
        return join_as<dtype_of<value>, How>(operands, axis...);
    }

    KILN_DETAIL_REFUSE("pieces in braces must have one element type: write std::tie(a, b) to "
                       "promote them, or astype<T>(b)",
                       (class... Axis), true)
    void operator()(mixed_pieces, Axis...) const KILN_DETAIL_REFUSED;

    template <class... Pieces, class... Axis>
        requires(sharded_value<Pieces> || ...)
    auto operator()(const std::tuple<Pieces...>& /*pieces*/, Axis... /*axis*/) const {
        refuse_sharded_pieces<Pieces...>();
    }

    template <class Range, class... Axis>
        requires sharded_value<item_of<Range>>
    auto operator()(const Range& /*pieces*/, Axis... /*axis*/) const {
        refuse_sharded_pieces<item_of<Range>>();
    }
};

template <class Part, class X>
std::vector<Part> parts_of(X& x, const std::vector<axis_map>& maps) {
    std::vector<Part> parts;
    parts.reserve(maps.size());
    for (const axis_map& map : maps) {
        parts.push_back(make_part<Part>(x, map));
    }
    return parts;
}

} // namespace detail

/// `concat(pieces, axis = 0)`: the pieces end to end along an axis that they have; their other
/// extents must be equal. With `_` for the axis, each is flattened first. \badaxis \joins
inline constexpr detail::joiner<detail::join_kind::concat> concat{};
/// `stack(pieces, axis = 0)`: pieces of one shape, side by side along a new axis. \badaxis \joins
inline constexpr detail::joiner<detail::join_kind::stack> stack{};
/// `hstack(pieces)`: `concat` along axis 1, or along the only axis of vectors and scalars. \joins
inline constexpr detail::joiner<detail::join_kind::hstack> hstack{};
/// `vstack(pieces)`: `concat` along axis 0, with a vector as a row. \joins
inline constexpr detail::joiner<detail::join_kind::vstack> vstack{};
/// `column_stack(pieces)`: `concat` along axis 1, with a vector as a column. \joins
inline constexpr detail::joiner<detail::join_kind::column_stack> column_stack{};

/// A new array of `x` and then `values` along `axis`; with no axis, both are flattened.
/// \badaxis
/// \throws shape_error if the other extents differ.
/// \nowait
template <expression X, detail::operand_like Values>
[[nodiscard]] auto append(const X& x, const Values& values, detail::optional_axis axis = _) {
    constexpr detail::dtype type = detail::common_type(
        std::array{detail::operand_type_of<X>(), detail::operand_type_of<Values>()});
    return detail::access::make<array<detail::type_of<type>>>(detail::joined(
        "append", detail::join_kind::concat,
        std::array{detail::operand_of(x), detail::operand_of(values)}, type, axis.value));
}

/// `x` at each index along `axis`, which the parts lack: the inverse of `stack`.
/// \badaxis
/// \throws value_error for more than 2^22 parts.
/// \isview
template <expression X>
[[nodiscard]] std::vector<detail::part_of<X>> unstack(X&& x, detail::any_integer axis = 0) {
    return detail::parts_of<detail::part_of<X>>(x, detail::layer_maps(x.shape(), axis.value));
}

/// `x` in `count` equal parts along `axis`.
/// \badaxis
/// \throws value_error if the parts cannot be equal, or `count` is not from 1 to 2^22.
/// \isview
template <expression X, detail::integer Count>
[[nodiscard]] std::vector<detail::part_of<X>> split(X&& x, Count count,
                                                    detail::any_integer axis = 0) {
    return detail::parts_of<detail::part_of<X>>(
        x, detail::section_maps("split", x.shape(), detail::any_integer{count}.value, axis.value,
                                true));
}

/// The slices of `x` along `axis` before, between and after the indices `cuts`.
/// \badaxis
/// \throws value_error for more than 2^22 parts.
/// \isview
template <expression X>
[[nodiscard]] std::vector<detail::part_of<X>> split(X&& x, const std::vector<std::int64_t>& cuts,
                                                    detail::any_integer axis = 0) {
    return detail::parts_of<detail::part_of<X>>(x, detail::cut_maps(x.shape(), cuts, axis.value));
}

/// `x` in `count` parts along `axis`, of which the first may be one longer than the rest.
/// \badaxis
/// \throws value_error unless `count` is from 1 to 2^22.
/// \isview
template <expression X, detail::integer Count>
[[nodiscard]] std::vector<detail::part_of<X>> array_split(X&& x, Count count,
                                                          detail::any_integer axis = 0) {
    return detail::parts_of<detail::part_of<X>>(
        x, detail::section_maps("array_split", x.shape(), detail::any_integer{count}.value,
                                axis.value, false));
}

} // namespace kiln
