// Element types as values, and NumPy's promotion between them.
#pragma once

#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>

namespace kiln::detail {

enum class dtype : std::uint8_t {
    boolean,
    uint8,
    uint16,
    uint32,
    uint64,
    int8,
    int16,
    int32,
    int64,
    float32,
    float64,
};

/// The C++ type of each `dtype`, in the same order.
using element_types =
    std::tuple<bool, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t,
               std::int16_t, std::int32_t, std::int64_t, float, double>;

template <dtype Type>
using type_of = std::tuple_element_t<static_cast<std::size_t>(Type), element_types>;

/// In the order of NumPy's "same_kind" rule: a value may be stored in its own or a later kind.
enum class kind : std::uint8_t { boolean, unsigned_integer, signed_integer, floating };

constexpr kind kind_of(dtype type) {
    if (type == dtype::boolean) {
        return kind::boolean;
    }
    if (type <= dtype::uint64) {
        return kind::unsigned_integer;
    }
    return type <= dtype::int64 ? kind::signed_integer : kind::floating;
}

constexpr bool is_floating(dtype type) { return kind_of(type) == kind::floating; }
constexpr bool is_signed_integer(dtype type) { return kind_of(type) == kind::signed_integer; }
constexpr bool is_integer(dtype type) { return type != dtype::boolean && !is_floating(type); }

/// Bytes for each element.
constexpr int size_of(dtype type) {
    switch (kind_of(type)) {
    case kind::boolean:
        return 1;
    case kind::floating:
        return type == dtype::float32 ? 4 : 8;
    default:
        return 1 << ((static_cast<int>(type) - static_cast<int>(dtype::uint8)) % 4);
    }
}

constexpr dtype integer_type(int bytes, bool is_signed) {
    auto position = static_cast<int>(is_signed ? dtype::int8 : dtype::uint8);
    for (; bytes > 1; bytes /= 2) {
        ++position;
    }
    return static_cast<dtype>(position);
}

/// The narrowest floating type that NumPy considers safe for `type`.
constexpr dtype floating_type(dtype type) {
    if (is_floating(type)) {
        return type;
    }
    return size_of(type) <= 2 ? dtype::float32 : dtype::float64;
}

/// `numpy.promote_types`.
constexpr dtype promote(dtype first, dtype second) {
    const dtype low = first < second ? first : second;
    const dtype high = first < second ? second : first;
    if (low == dtype::boolean || kind_of(low) == kind_of(high)) {
        return high;
    }
    if (is_floating(high)) {
        return floating_type(low) > high ? floating_type(low) : high;
    }
    if (size_of(high) > size_of(low)) {
        return high;
    }
    return low == dtype::uint64 ? dtype::float64 : integer_type(2 * size_of(low), true);
}

/// A C++ number: what an expression can take as a scalar.
template <class T>
concept number = std::floating_point<T> || (std::integral<T> && sizeof(T) <= 8);

/// What an array can hold.
template <class T>
concept element = number<T> && !std::same_as<T, long double> && !std::is_const_v<T>;

template <number T>
inline constexpr dtype dtype_of = [] {
    if constexpr (std::same_as<T, bool>) {
        return dtype::boolean;
    } else if constexpr (std::integral<T>) {
        return integer_type(sizeof(T), std::is_signed_v<T>);
    } else {
        return std::same_as<T, float> ? dtype::float32 : dtype::float64;
    }
}();

/// NumPy's name for the type, such as "float32".
const char* name_of(dtype type);

} // namespace kiln::detail
