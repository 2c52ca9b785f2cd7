// The 16-bit floating type.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kiln {

/// An IEEE binary16 number, NumPy's `float16`. On the host it converts to `float` for arithmetic.
/// Arrays of halves work on every device. Each elementwise operation runs in float and rounds its
/// result. Reductions, products and scans round only at the end. `std::numeric_limits<half>` has
/// its limits.
///
/// Since it converts both ways, `ready ? h : 0` is ambiguous: write `half{0}`.
class half {
public:
    half() = default;

    /// The nearest half, with ties going to the even one. From 65520 on, that is infinity.
    template <class T>
        requires std::is_arithmetic_v<T>
    constexpr half(T value) noexcept : bits_{rounded(static_cast<double>(value))} {}

    /// The half that has this sign, exponent and fraction.
    [[nodiscard]] static constexpr half from_bits(std::uint16_t bits) noexcept {
        return std::bit_cast<half>(bits);
    }

    /// The sign, the exponent and the fraction, as they lie in memory.
    [[nodiscard]] constexpr std::uint16_t bits() const noexcept { return bits_; }

    /// The same value, exactly.
    constexpr operator float() const noexcept {
        const std::uint32_t sign = (bits_ & 0x8000U) << 16;
        const std::uint32_t size = bits_ & 0x7fffU;
        if (size < 0x400) {
            return std::bit_cast<float>(
                sign | std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F));
        }
        const std::uint32_t exponent_gain = size < 0x7c00 ? 127 - 15 : 255 - 31;
        return std::bit_cast<float>(sign | ((size << 13) + (exponent_gain << 23)));
    }

    /// The negated value, which is exact and so stays a half.
    constexpr half operator-() const noexcept {
        return from_bits(static_cast<std::uint16_t>(bits_ ^ 0x8000U));
    }

    /// Adds, and rounds the result to a half.
    constexpr half& operator+=(double other) noexcept { return *this = *this + other; }
    /// Subtracts, and rounds the result to a half.
    constexpr half& operator-=(double other) noexcept { return *this = *this - other; }
    /// Multiplies, and rounds the result to a half.
    constexpr half& operator*=(double other) noexcept { return *this = *this * other; }
    /// Divides, and rounds the result to a half.
    constexpr half& operator/=(double other) noexcept { return *this = *this / other; }

private:
    static constexpr std::uint16_t rounded(double value) noexcept {
        const auto all = std::bit_cast<std::uint64_t>(value);
        const std::uint64_t sign = all >> 63 << 15;
        const int exponent = static_cast<int>(all >> 52 & 0x7ff) - 1023;
        if (exponent > 15 || exponent < -25) {
            const std::uint64_t size = value != value ? 0x7e00 : exponent > 0 ? 0x7c00 : 0;
            return static_cast<std::uint16_t>(sign | size);
        }
        const std::uint64_t one = 1;
        const std::uint64_t digits = (all & ((one << 52) - 1)) | one << 52;
        const int steps_above_subnormal = exponent < -14 ? 0 : exponent + 14;
        const int dropped = 42 + steps_above_subnormal - (exponent + 14);
        const std::uint64_t kept =
            (digits + (one << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
        // The leading digit adds to the exponent, and so does a carry out of the fraction.
        return static_cast<std::uint16_t>(
            sign | (kept + (static_cast<std::uint64_t>(steps_above_subnormal) << 10)));
    }

    std::uint16_t bits_;
};

} // namespace kiln

template <>
struct std::numeric_limits<kiln::half> : std::numeric_limits<float> {
    static constexpr int digits = 11;
    static constexpr int digits10 = 3;
    static constexpr int max_digits10 = 5;
    static constexpr int min_exponent = -13;
    static constexpr int min_exponent10 = -4;
    static constexpr int max_exponent = 16;
    static constexpr int max_exponent10 = 4;

    static constexpr kiln::half min() noexcept { return 0x1p-14; }
    static constexpr kiln::half max() noexcept { return 65504; }
    static constexpr kiln::half lowest() noexcept { return -65504; }
    static constexpr kiln::half epsilon() noexcept { return 0x1p-10; }
    static constexpr kiln::half round_error() noexcept { return 0.5; }
    static constexpr kiln::half denorm_min() noexcept { return 0x1p-24; }
    static constexpr kiln::half infinity() noexcept { return kiln::half::from_bits(0x7c00); }
    static constexpr kiln::half quiet_NaN() noexcept { return kiln::half::from_bits(0x7e00); }
    static constexpr kiln::half signaling_NaN() noexcept { return kiln::half::from_bits(0x7d00); }
};
