// Element types as values, and NumPy's promotion between them.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include <kiln/half.hpp>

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
    float16,
    float32,
    float64,
    complex64,
    complex128,
};

/// The C++ type of each `dtype`, in the same order.
using element_types = std::tuple<bool, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t,
                                 std::int8_t, std::int16_t, std::int32_t, std::int64_t, half, float,
                                 double, std::complex<float>, std::complex<double>>;

template <dtype Type>
using type_of = std::tuple_element_t<static_cast<std::size_t>(Type), element_types>;

/// In the order of NumPy's "same_kind" rule: a value may be stored in its own or a later kind.
enum class kind : std::uint8_t { boolean, unsigned_integer, signed_integer, floating, complex };

constexpr kind kind_of(dtype type) {
    if (type == dtype::boolean) {
        return kind::boolean;
    }
    if (type <= dtype::uint64) {
        return kind::unsigned_integer;
    }
    if (type <= dtype::int64) {
        return kind::signed_integer;
    }
    return type <= dtype::float64 ? kind::floating : kind::complex;
}

/// Half, float or double; not complex.
constexpr bool is_floating(dtype type) { return kind_of(type) == kind::floating; }
constexpr bool is_complex(dtype type) { return kind_of(type) == kind::complex; }
/// Floating or complex.
constexpr bool is_inexact(dtype type) { return kind_of(type) >= kind::floating; }
constexpr bool is_signed_integer(dtype type) { return kind_of(type) == kind::signed_integer; }
constexpr bool is_integer(dtype type) { return type != dtype::boolean && !is_inexact(type); }

/// The type of a complex number's parts; any other type itself.
constexpr dtype real_type(dtype type) {
    return type == dtype::complex64 ? dtype::float32 : is_complex(type) ? dtype::float64 : type;
}

constexpr bool needs_double(dtype type) { return real_type(type) == dtype::float64; }

/// The type in which a device does arithmetic on `type`: float for half.
constexpr dtype working_type(dtype type) { return type == dtype::float16 ? dtype::float32 : type; }

/// Bytes for each element.
constexpr int size_of(dtype type) {
    const auto after = [&](dtype first) {
        return static_cast<int>(type) - static_cast<int>(first);
    };
    switch (kind_of(type)) {
    case kind::boolean:
        return 1;
    case kind::floating:
        return 2 << after(dtype::float16);
    case kind::complex:
        return 8 << after(dtype::complex64);
    default:
        return 1 << (after(dtype::uint8) % 4);
    }
}

constexpr dtype integer_type(int bytes, bool is_signed) {
    auto position = static_cast<int>(is_signed ? dtype::int8 : dtype::uint8);
    for (; bytes > 1; bytes /= 2) {
        ++position;
    }
    return static_cast<dtype>(position);
}

/// The narrowest floating or complex type that NumPy considers safe for `type`.
constexpr dtype floating_type(dtype type) {
    if (is_inexact(type)) {
        return type;
    }
    return size_of(type) == 1   ? dtype::float16
           : size_of(type) == 2 ? dtype::float32
                                : dtype::float64;
}

/// The narrowest complex type that NumPy considers safe for `type`.
constexpr dtype complex_type(dtype type) {
    return needs_double(floating_type(type)) ? dtype::complex128 : dtype::complex64;
}

/// `numpy.promote_types`.
constexpr dtype promote(dtype first, dtype second) {
    const dtype low = first < second ? first : second;
    const dtype high = first < second ? second : first;
    if (low == dtype::boolean || kind_of(low) == kind_of(high)) {
        return high;
    }
    if (is_inexact(high)) {
        const dtype widened = is_complex(high) ? complex_type(low) : floating_type(low);
        return widened > high ? widened : high;
    }
    if (size_of(high) > size_of(low)) {
        return high;
    }
    return low == dtype::uint64 ? dtype::float64 : integer_type(2 * size_of(low), true);
}

template <class T>
concept complex_number = std::same_as<std::remove_cv_t<T>, std::complex<float>> ||
                         std::same_as<std::remove_cv_t<T>, std::complex<double>>;

template <class T>
concept real_number = std::floating_point<T> || (std::integral<T> && sizeof(T) <= 8) ||
                      std::same_as<std::remove_cv_t<T>, half>;

/// A C++ number: what an expression can take as a scalar.
template <class T>
concept number = real_number<T> || complex_number<T>;

/// What an array can hold.
template <class T>
concept element = number<T> && !std::same_as<T, long double> && !std::is_const_v<T>;

template <number T>
inline constexpr dtype dtype_of = [] {
    if constexpr (std::same_as<T, bool>) {
        return dtype::boolean;
    } else if constexpr (std::integral<T>) {
        return integer_type(sizeof(T), std::is_signed_v<T>);
    } else if constexpr (complex_number<T>) {
        return sizeof(T) == 8 ? dtype::complex64 : dtype::complex128;
    } else {
        return sizeof(T) == 2 ? dtype::float16 : sizeof(T) == 4 ? dtype::float32 : dtype::float64;
    }
}();

/// NumPy's name for the type, such as "float32".
const char* name_of(dtype type);

} // namespace kiln::detail
