// The transforms by their definitions, in double on the host.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln_test {

struct host_array {
    kiln::shape extents;
    std::vector<std::complex<double>> values;

    /// `length` elements along `axis`, as `make(input line, output line)` sets them from zero.
    template <class Make>
    [[nodiscard]] host_array along(std::int64_t axis, std::int64_t length, const Make& make) const {
        host_array result{extents, {}};
        result.extents[axis] = length;
        result.values.resize(kiln::detail::element_count(result.extents));
        std::int64_t inner = 1;
        for (std::int64_t later = axis + 1; later < std::ssize(extents); ++later) {
            inner *= extents[later];
        }
        const std::int64_t given = extents[axis];
        std::vector<std::complex<double>> in(given);
        for (std::int64_t line = 0; line < std::ssize(result.values) / length; ++line) {
            for (std::int64_t i = 0; i < given; ++i) {
                in[i] = values[(line / inner * given + i) * inner + line % inner];
            }
            std::vector<std::complex<double>> out(length);
            make(in, out);
            for (std::int64_t i = 0; i < length; ++i) {
                result.values[(line / inner * length + i) * inner + line % inner] = out[i];
            }
        }
        return result;
    }

    /// Cut, or padded with zeros.
    [[nodiscard]] host_array resized(std::int64_t axis, std::int64_t length) const {
        return along(axis, length, [](const auto& in, auto& out) {
            std::copy_n(in.begin(), std::min(in.size(), out.size()), out.begin());
        });
    }

    /// The whole Hermitian line of `length` elements, from its first half.
    [[nodiscard]] host_array mirrored(std::int64_t axis, std::int64_t length) const {
        return resized(axis, length / 2 + 1).along(axis, length, [&](const auto& in, auto& out) {
            for (std::int64_t i = 0; i < length; ++i) {
                out[i] = 2 * i <= length ? in[i] : std::conj(in[length - i]);
            }
        });
    }

    /// `sign` is -1 for the forward direction. Zeros cost nothing, so sparse lines may be long.
    [[nodiscard]] host_array dft(std::int64_t axis, int sign, double factor = 1) const {
        const std::int64_t n = extents[axis];
        std::vector<std::complex<double>> roots(n);
        for (std::int64_t i = 0; i < n; ++i) {
            roots[i] = std::polar(factor, sign * 2 * std::numbers::pi * static_cast<double>(i) /
                                              static_cast<double>(n));
        }
        return along(axis, n, [&](const auto& in, auto& out) {
            for (std::int64_t i = 0; i < n; ++i) {
                for (std::int64_t k = 0; in[i] != 0.0 && k < n; ++k) {
                    out[k] += in[i] * roots[i * k % n];
                }
            }
        });
    }

    [[nodiscard]] host_array real() const {
        host_array result = *this;
        for (std::complex<double>& value : result.values) {
            value.imag(0);
        }
        return result;
    }

    template <class T>
    [[nodiscard]] kiln::array<T> on_device() const {
        std::vector<T> converted;
        converted.reserve(values.size());
        for (const std::complex<double>& value : values) {
            if constexpr (kiln::detail::complex_number<T>) {
                converted.push_back(static_cast<T>(value));
            } else {
                converted.push_back(static_cast<T>(value.real()));
            }
        }
        return kiln::asarray(converted, extents);
    }
};

} // namespace kiln_test
