// The untyped forms in which the templates hand arrays, expressions and scalars to the library.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kiln/detail/dtype.hpp>
#include <kiln/detail/handle.hpp>
#include <kiln/detail/layout.hpp>
#include <kiln/detail/typing.hpp>

namespace kiln::detail {

/// A block of device memory.
class storage;
void retain(storage* memory) noexcept;
void release(storage* memory) noexcept;

/// An immutable node of an expression graph.
struct node;
void retain(node* expression) noexcept;
void release(node* expression) noexcept;

using node_ptr = handle<node>;

/// What an array or a view holds.
struct view_data {
    handle<storage> memory; ///< Null in a default or moved-from array.
    detail::layout layout{kiln::shape{0}};
    std::uint64_t token = 0; ///< Operands with equal non-zero tokens are one and the same.
    bool is_copy = false;    ///< A reshape had to copy, so a write would be lost.
};

/// A C++ scalar, widened without loss.
struct scalar {
    constexpr scalar() noexcept = default;

    template <number T>
    constexpr explicit scalar(T value) noexcept : type{dtype_of<T>} {
        if constexpr (complex_number<T>) {
            bits = std::bit_cast<std::uint64_t>(static_cast<double>(value.real()));
            imaginary = value.imag();
        } else if constexpr (is_floating(dtype_of<T>)) {
            bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
        } else {
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend.
            bits = static_cast<std::uint64_t>(value);
        }
    }

    dtype type = dtype::boolean;
    std::uint64_t bits = 0; ///< Those of a double, an int64 or a uint64, by the kind of `type`.
    double imaginary = 0;
};

/// A borrowed operand: an array's data, an expression's node, or else a scalar.
struct operand {
    operand_type type;
    const view_data* data = nullptr;
    node* expression = nullptr;
    scalar value{};
    const char* tag = nullptr; ///< Of a scalar.
};

// Argument-dependent lookup searches the namespaces of a class's bases. This one has no functions,
// so that a user's unqualified call never meets one of `detail`.
namespace bases {

/// The base of every type that kiln's operators take.
struct operand_base {};
/// The base of arrays, views and expressions.
struct expression_base : operand_base {};

/// The base of sharded arrays, views and expressions.
struct sharded_base {};

} // namespace bases

/// Reaches the private parts of the public classes.
struct access {
    template <class T>
    static operand operand_of(const T& source) {
        return source.as_operand();
    }

    template <class T>
    static auto& data_of(T& source) noexcept {
        return source.data_;
    }

    template <class T, class Contents>
    static T make(Contents&& contents) {
        return T(access{}, std::forward<Contents>(contents));
    }

    /// Builds the contents in place, since a layout is long enough for a move to show.
    template <class T, class Build>
    static T make_with(const Build& build) {
        return T(access{}, std::in_place, build);
    }
};

} // namespace kiln::detail

namespace kiln {

/// An array, a view or a lazy expression. It has `value_type`, `shape()`, `ndim()` and `size()`.
template <class T>
concept expression = std::is_base_of_v<detail::bases::expression_base, std::remove_cvref_t<T>>;

} // namespace kiln

namespace kiln::detail {

template <class T>
inline constexpr bool is_kiln_operand = std::is_base_of_v<bases::operand_base, T>;

template <class T>
inline constexpr bool is_operand = is_kiln_operand<T> || number<T>;

/// An expression or a scalar.
template <class T>
concept operand_like = is_operand<T>;

template <class T>
concept sharded_value = std::is_base_of_v<bases::sharded_base, std::remove_cvref_t<T>>;

template <class T>
using value_of = typename std::remove_cvref_t<T>::value_type;

/// An expression whose elements are not complex.
template <class T>
concept real_expression = expression<T> && real_number<value_of<T>>;

template <operand_like T>
constexpr operand_type operand_type_of() {
    if constexpr (number<T>) {
        return {dtype_of<T>, true};
    } else {
        return {dtype_of<value_of<T>>, !expression<T>};
    }
}

template <operand_like T>
operand operand_of(const T& source) {
    if constexpr (number<T>) {
        return {.type = operand_type_of<T>(), .value = scalar{source}};
    } else {
        return access::operand_of(source);
    }
}

/// The typing of `Op` on these C++ types; invalid unless they include one of kiln's.
template <op Op, class... Operands>
inline constexpr typing typing_of = [] {
    if constexpr ((is_operand<Operands> && ...) && (is_kiln_operand<Operands> || ...)) {
        const std::array<operand_type, sizeof...(Operands)> types{operand_type_of<Operands>()...};
        return resolve(Op, types);
    } else {
        return typing{};
    }
}();

/// `Op` is defined for operands of these types.
template <op Op, class... Operands>
concept defined_for = typing_of<Op, Operands...>.valid;

/// `Op` is defined, and NumPy's "same_kind" rule lets its result go back into `Target`.
template <op Op, class Target, class Value>
concept defined_in_place =
    defined_for<Op, Target, Value> &&
    (kind_of(typing_of<Op, Target, Value>.result) <= kind_of(dtype_of<value_of<Target>>));

} // namespace kiln::detail
