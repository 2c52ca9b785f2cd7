#include "io/print_numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <string_view>
#include <type_traits>

#include "ir/scalar.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

/// The most digits after the point, inside an array.
constexpr std::size_t precision = 8;

/// A finite number's text, in parts that are padded separately.
struct decimal {
    std::string whole; ///< With the sign.
    std::string fraction;
    std::string exponent; ///< A sign and at least two digits; empty in fixed notation.
};

/// `value` with `digits` after the point, or without that, the fewest that identify it.
template <class Float, class... Digits>
decimal to_decimal(Float value, std::chars_format notation, Digits... digits) {
    std::array<char, 64> buffer{};
    const std::string_view text{buffer.data(),
                                std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                              notation, static_cast<int>(digits)...)
                                    .ptr};
    const auto after = [](std::string_view whole, char mark) {
        const std::size_t at = whole.find(mark);
        return at == std::string_view::npos ? std::string{} : std::string{whole.substr(at + 1)};
    };
    const std::string_view mantissa = text.substr(0, text.find('e'));
    return {std::string{mantissa.substr(0, mantissa.find('.'))}, after(mantissa, '.'),
            after(text, 'e')};
}

decimal to_decimal(half value, std::chars_format notation) {
    return to_decimal(ir::shortest_decimal(value), notation);
}

decimal to_decimal(half value, std::chars_format notation, std::size_t digits) {
    return to_decimal(static_cast<float>(value), notation, digits);
}

/// The size from which numbers are scientific; `for_double` differs between arrays and scalars.
template <class Float>
constexpr double fixed_limit(double for_double) {
    return std::is_same_v<Float, half> ? 1e3 : std::is_same_v<Float, float> ? 1e6 : for_double;
}

/// The fewest digits that identify `value`, rounded to `precision` if they are more.
template <class Float>
decimal to_short_decimal(Float value, std::chars_format notation) {
    decimal parts = to_decimal(value, notation);
    if (parts.fraction.size() > precision) {
        parts = to_decimal(value, notation, precision);
        parts.fraction.erase(parts.fraction.find_last_not_of('0') + 1);
    }
    return parts;
}

std::string spell_non_finite(double value) {
    if (std::isnan(value)) {
        return "nan";
    }
    return value < 0 ? "-inf" : "inf";
}

/// A whole number in fixed notation ends in `whole_ending`.
template <class Float>
std::string spell_float(Float value, std::string_view whole_ending = ".0") {
    if (!std::isfinite(value)) {
        return spell_non_finite(value);
    }
    constexpr double limit = fixed_limit<Float>(1e16);
    if (const double size = std::abs(value); size == 0 || (size >= 1e-4 && size < limit)) {
        const decimal parts = to_decimal(value, std::chars_format::fixed);
        return concat(parts.whole, parts.fraction.empty() ? whole_ending : ".", parts.fraction);
    }
    const decimal parts = to_decimal(value, std::chars_format::scientific);
    return concat(parts.whole, parts.fraction.empty() ? "" : ".", parts.fraction, 'e',
                  parts.exponent);
}

std::string with_sign(const std::string& number) {
    return number.starts_with('-') ? number : '+' + number;
}

template <class Float>
std::string spell_complex(std::complex<Float> value) {
    std::string imaginary = spell_float(value.imag(), "") + 'j';
    if (value.real() == 0 && !std::signbit(value.real())) {
        return imaginary;
    }
    return concat('(', spell_float(value.real(), ""), with_sign(imaginary), ')');
}

/// Scientific if the magnitudes are large, small or far apart. NumPy compares them in `Float`.
template <class Float>
std::chars_format notation_for(const std::vector<Float>& values) {
    Float smallest = std::numeric_limits<Float>::max();
    Float largest = 0;
    for (const Float value : values) {
        if (std::isfinite(value) && value != 0) {
            smallest = std::min<Float>(smallest, std::abs(value));
            largest = std::max<Float>(largest, std::abs(value));
        }
    }
    return largest >= fixed_limit<Float>(1e8) || smallest < static_cast<Float>(1e-4) ||
                   static_cast<Float>(largest / smallest) > 1000
               ? std::chars_format::scientific
               : std::chars_format::fixed;
}

/// Words that agree in their width after the point, so that right-aligning them aligns it.
template <class Float>
std::vector<std::string> spell_floats(const std::vector<Float>& values) {
    const std::chars_format notation = notation_for(values);
    std::size_t fraction_width = 0;
    std::size_t exponent_width = 0;
    for (const Float value : values) {
        if (std::isfinite(value)) {
            const decimal parts = to_short_decimal(value, notation);
            fraction_width = std::max(fraction_width, parts.fraction.size());
            exponent_width = std::max(exponent_width, parts.exponent.size());
        }
    }
    const auto spell = [&](Float value) {
        if (!std::isfinite(value)) {
            return spell_non_finite(value);
        }
        decimal parts = to_short_decimal(value, notation);
        if (notation == std::chars_format::fixed) {
            parts.fraction.resize(fraction_width, ' ');
            return concat(parts.whole, '.', parts.fraction);
        }
        if (parts.fraction.size() < fraction_width) {
            // The extra places hold the value's true digits, which need not be zeros.
            parts = to_decimal(value, notation, fraction_width);
        }
        parts.exponent.insert(1, exponent_width - std::min(exponent_width, parts.exponent.size()),
                              '0');
        return concat(parts.whole, '.', parts.fraction, 'e', parts.exponent);
    };
    std::vector<std::string> words(values.size());
    std::ranges::transform(values, words.begin(), spell);
    return words;
}

template <class Float>
std::vector<Float> floats_in(std::span<const std::byte> elements) {
    std::vector<Float> values(elements.size() / sizeof(Float));
    std::memcpy(static_cast<void*>(values.data()), elements.data(), elements.size());
    return values;
}

std::vector<std::string> right_aligned(std::vector<std::string> words, std::size_t width = 0) {
    for (const std::string& word : words) {
        width = std::max(width, word.size());
    }
    for (std::string& word : words) {
        word.insert(0, width - word.size(), ' ');
    }
    return words;
}

/// The real parts and the imaginary ones each have a notation and a width of their own.
template <class Float>
std::vector<std::string> spell_pairs(const std::vector<Float>& parts) {
    std::array<std::vector<Float>, 2> columns;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        columns[i % 2].push_back(parts[i]);
    }
    std::vector<std::string> words = right_aligned(spell_floats(columns[0]));
    std::vector<std::string> imaginary = spell_floats(columns[1]);
    for (std::string& word : imaginary) {
        word = with_sign(word);
        word.insert(word.find_last_not_of(' ') + 1, 1, 'j');
    }
    std::ranges::transform(words, right_aligned(imaginary), words.begin(), std::plus{});
    return words;
}

std::vector<std::string> spell_each(dtype type, std::span<const std::byte> elements) {
    switch (type) {
    case dtype::float16:
        return spell_floats(floats_in<half>(elements));
    case dtype::float32:
        return spell_floats(floats_in<float>(elements));
    case dtype::float64:
        return spell_floats(floats_in<double>(elements));
    case dtype::complex64:
        return spell_pairs(floats_in<float>(elements));
    case dtype::complex128:
        return spell_pairs(floats_in<double>(elements));
    default:
        break;
    }
    std::vector<std::string> words;
    for (; !elements.empty(); elements = elements.subspan(size_of(type))) {
        words.push_back(spell_alone(type, elements.first(size_of(type))));
    }
    return words;
}

} // namespace

std::string spell_alone(dtype type, std::span<const std::byte> element) {
    return ir::visit_type(type, [&]<class T>(T value) -> std::string {
        if constexpr (std::is_same_v<T, bool>) {
            return element.front() != std::byte{0} ? "True" : "False";
        } else {
            std::memcpy(static_cast<void*>(&value), element.data(), sizeof value);
            if constexpr (complex_number<T>) {
                return spell_complex(value);
            } else if constexpr (is_floating(dtype_of<T>)) {
                return spell_float(value);
            } else {
                return concat(value);
            }
        }
    });
}

std::vector<std::string> spell_aligned(dtype type, std::span<const std::byte> elements) {
    return right_aligned(spell_each(type, elements),
                         type == dtype::boolean ? std::string_view{"False"}.size() : 0);
}

} // namespace kiln::detail::io
