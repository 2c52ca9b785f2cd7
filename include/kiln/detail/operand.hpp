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

/// A node of an expression graph.
struct node;
void retain(node* expression) noexcept;
void release(node* expression) noexcept;

using node_ptr = handle<node>;

/// What an array, a view or a named expression refers to.
struct view_state;
void retain(view_state* state) noexcept;
void release(view_state* state) noexcept;

/// Null in a default or moved-from array.
using view_ref = handle<view_state>;

struct tree;

/// Some elements in device memory.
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

/// A borrowed operand: an array's data, an expression's node, or else a scalar. A value that is
/// already in memory may have both of the first two.
struct operand {
    operand_type type;
    const view_data* data = nullptr;
    node* expression = nullptr;
    scalar value{};
    const char* tag = nullptr; ///< Of a scalar.
    int term = -1;             ///< Of a scalar: its place in a typed statement.
    node_ptr owner{};          ///< Owns `expression`, if nothing else keeps that alive.
};

/// An operand or a destination as the user wrote it, in two words.
struct operand_ref {
    enum class form : std::uint8_t {
        number,  ///< A real scalar, in `bits`.
        array,   ///< In `state`, as are the next two.
        view,    ///< A `view<T>`.
        indexed, ///< What integers alone select, which may be an element.
        tree,    ///< An expression.
        other,   ///< In `resolved`.
    };

    operand_ref(const scalar& real) noexcept
        : kind{form::number}, type{real.type}, bits{real.bits} {}
    operand_ref(form what, dtype element, bool dies, view_ref& source) noexcept
        : kind{what}, type{element}, is_temporary{dies}, state{&source} {}
    operand_ref(dtype element, bool dies, tree& source) noexcept
        : kind{form::tree}, type{element}, is_temporary{dies}, terms{&source} {}
    /// The operand gives up its `owner`.
    operand_ref(operand&& source) noexcept
        : kind{form::other}, type{source.type.type}, is_temporary{true}, resolved{&source} {}

    form kind;
    dtype type;
    /// It has no name, so the library may take its value. Then no write has to preserve that.
    bool is_temporary = false;
    union {
        std::uint64_t bits;
        view_ref* state;
        tree* terms;
        operand* resolved;
    };
};

operand to_operand(operand_ref source);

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
    /// An `operand_ref`, or else an `operand`, which converts to one.
    template <class T>
    static auto ref_of(const T& source, bool is_temporary) {
        return source.as_ref(is_temporary);
    }

    template <class T>
    static auto& data_of(T& source) noexcept {
        return source.data_;
    }

    template <class T, class... Contents>
    static T make(Contents&&... contents) {
        return T(access{}, std::forward<Contents>(contents)...);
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
inline constexpr bool is_kiln_operand =
    std::is_base_of_v<bases::operand_base, std::remove_cvref_t<T>>;

template <class T>
inline constexpr bool is_operand = is_kiln_operand<T> || number<std::remove_cvref_t<T>>;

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
    if constexpr (number<std::remove_cvref_t<T>>) {
        return {dtype_of<std::remove_cvref_t<T>>, true};
    } else {
        return {dtype_of<value_of<T>>, !expression<T>};
    }
}

/// What a forwarding reference deduces for a value that may be taken.
template <class T>
inline constexpr bool is_expiring = !std::is_reference_v<T> && !std::is_const_v<T>;

/// The result may be an `operand`, so it must be used in the expression that makes it.
template <operand_like T>
auto ref_of(T&& source) {
    if constexpr (real_number<std::remove_cvref_t<T>>) {
        return operand_ref{scalar{source}};
    } else if constexpr (number<std::remove_cvref_t<T>>) {
        return operand{.type = operand_type_of<T>(), .value = scalar{source}};
    } else {
        return access::ref_of(source, is_expiring<T>);
    }
}

template <operand_like T>
operand operand_of(T&& source) {
    return to_operand(ref_of(std::forward<T>(source)));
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
concept defined_for = typing_of<Op, std::remove_cvref_t<Operands>...>.valid;

/// `Op` is defined, and NumPy's "same_kind" rule lets its result go back into `Target`.
template <op Op, class Target, class Value>
concept defined_in_place =
    defined_for<Op, Target, Value> &&
    (kind_of(typing_of<Op, std::remove_cvref_t<Target>, std::remove_cvref_t<Value>>.result) <=
     kind_of(dtype_of<value_of<Target>>));

/// Converting `Value` to `T` would drop imaginary parts.
template <class Value, class T>
concept complex_to_real = operand_like<Value> && is_complex(operand_type_of<Value>().type) &&
                          !is_complex(dtype_of<T>) && !std::is_same_v<T, bool>;

/// An expression or a scalar that converts to `T` without being asked to.
template <class Value, class T>
concept converts_to = operand_like<Value> && !complex_to_real<Value, T>;

/// `Value` is of the kind of `T` or a narrower one. An integer scalar suits either sign.
template <class Value, class T>
concept keeps_kind =
    operand_like<Value> &&
    (kind_of(operand_type_of<Value>().type) <= kind_of(dtype_of<T>) ||
     (!expression<Value> && is_integer(operand_type_of<Value>().type) && is_integer(dtype_of<T>)));

} // namespace kiln::detail
