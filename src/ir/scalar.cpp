#include "ir/scalar.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail {

const char* name_of(dtype type) {
    static constexpr std::array names{"bool",    "uint8",   "uint16",    "uint32",    "uint64",
                                      "int8",    "int16",   "int32",     "int64",     "float16",
                                      "float32", "float64", "complex64", "complex128"};
    static_assert(names.size() == std::tuple_size_v<element_types>);
    return names[static_cast<std::size_t>(type)];
}

} // namespace kiln::detail

namespace kiln::detail::ir {

namespace {

wide_int checked_integer(const char* operation, const scalar& value, dtype type) {
    // NaN fails the comparison too.
    const bool convertible = !is_inexact(value.type) || std::abs(real_of(value)) < 0x1p100;
    if (convertible) {
        const wide_int whole =
            is_inexact(value.type) ? static_cast<wide_int>(real_of(value)) : integer_of(value);
        if (whole >= lowest_of(type) && whole <= highest_of(type)) {
            return whole;
        }
    }
    fail<value_error>(operation, ": ", to_text(value), " is out of range for ", type);
}

std::string floating_text(double value, dtype type) {
    if (type == dtype::float32) {
        return concat(static_cast<float>(value));
    }
    return concat(type == dtype::float16 ? shortest_decimal(value) : value);
}

} // namespace

wide_int lowest_of(dtype type) { return is_signed_integer(type) ? -highest_of(type) - 1 : 0; }

wide_int highest_of(dtype type) {
    const int bits = type == dtype::boolean ? 1 : 8 * size_of(type);
    return (wide_int{1} << (is_signed_integer(type) ? bits - 1 : bits)) - 1;
}

wide_int integer_of(const scalar& value) {
    return is_signed_integer(value.type) ? wide_int{static_cast<std::int64_t>(value.bits)}
                                         : wide_int{value.bits};
}

std::complex<double> complex_of(const scalar& value) { return {real_of(value), value.imaginary}; }

scalar integer_scalar(wide_int value) {
    return value < 0 ? scalar{static_cast<std::int64_t>(value)}
                     : scalar{static_cast<std::uint64_t>(value)};
}

bool same_number(const scalar& first, const scalar& second) {
    if (is_inexact(first.type) || is_inexact(second.type)) {
        return scalar{real_of(first)}.bits == scalar{real_of(second)}.bits &&
               scalar{first.imaginary}.bits == scalar{second.imaginary}.bits;
    }
    return integer_of(first) == integer_of(second);
}

element_bytes encode(const char* operation, const scalar& value, dtype type) {
    if (value.type == type && (type == dtype::int64 || type == dtype::float64)) {
        return std::bit_cast<element_bytes>(std::array<std::uint64_t, 2>{value.bits, 0});
    }
    if (value.imaginary != 0 && !is_complex(type) && type != dtype::boolean) {
        fail<value_error>(operation, ": ", to_text(value), " is complex, and ", type, " is not");
    }
    return visit_type(type, [&]<class T>(T element) {
        if constexpr (integer<T>) {
            element = static_cast<T>(checked_integer(operation, value, type));
        } else if constexpr (std::is_same_v<T, bool>) {
            element = complex_of(value) != 0.0;
        } else if constexpr (complex_number<T>) {
            element = static_cast<T>(complex_of(value));
        } else {
            element = static_cast<T>(real_of(value));
        }
        element_bytes bytes{};
        std::memcpy(bytes.data(), &element, sizeof element);
        return bytes;
    });
}

scalar decode(const element_bytes& bytes, dtype type) {
    return visit_type(type, [&](auto element) {
        std::memcpy(static_cast<void*>(&element), bytes.data(), sizeof element);
        return scalar{element};
    });
}

double shortest_decimal(half value) {
    const double exact = value;
    const auto with_digits = [](double number, int after_point) {
        std::array<char, 32> text{};
        const char* const end = std::to_chars(text.data(), text.data() + text.size(), number,
                                              std::chars_format::scientific, after_point)
                                    .ptr;
        std::from_chars(text.data(), end, number);
        return number;
    };
    // The numbers that round to a power of two reach further above it than below, so the middle of
    // that interval may give a shorter decimal.
    const double middle = (value.bits() & 0x3ff) == 0 ? exact * (1 + 0x1p-13) : exact;
    for (int digits = 0; std::isfinite(exact); ++digits) {
        for (const double near : {with_digits(exact, digits), with_digits(middle, digits)}) {
            if (half{near} == value) {
                return near;
            }
        }
    }
    return exact;
}

std::string to_text(const scalar& value) {
    switch (kind_of(value.type)) {
    case kind::boolean:
        return value.bits != 0 ? "true" : "false";
    case kind::unsigned_integer:
        return concat(value.bits);
    case kind::signed_integer:
        return concat(static_cast<std::int64_t>(value.bits));
    case kind::floating:
        return floating_text(real_of(value), value.type);
    case kind::complex:
        break;
    }
    const dtype part = real_type(value.type);
    return concat('(', floating_text(real_of(value), part),
                  std::signbit(value.imaginary) ? "" : "+", floating_text(value.imaginary, part),
                  "j)");
}

} // namespace kiln::detail::ir
