// Large matrices whose product the host can work out in one step for each element.
#pragma once

#include <cstdint>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln_test {

/// `x[i, p]` depends on `p` and on `i` modulo 13, and `y[p, j]` on `p` and on `j` modulo 11, so
/// the product has only 143 different elements. All are small integers.
template <class T>
struct structured_product {
    structured_product(std::int64_t m, std::int64_t k, std::int64_t n) {
        const auto value = [](std::int64_t side, std::int64_t p) {
            return static_cast<T>((side * side * 31 + p * p * 17 + side * p) % 101 % 7 - 3);
        };
        std::vector<T> left(m * k);
        std::vector<T> right(k * n);
        for (std::int64_t at = 0; at < m * k; ++at) {
            left[at] = value(at / k % 13, at % k);
        }
        for (std::int64_t at = 0; at < k * n; ++at) {
            right[at] = value(at % n % 11 + 13, at / n);
        }
        std::vector<T> sums(13 * 11);
        for (std::int64_t at = 0; at < 13 * 11 * k; ++at) {
            sums[at / k] += left[at / k / 11 * k + at % k] * right[at % k * n + at / k % 11];
        }
        expected.resize(m * n);
        for (std::int64_t at = 0; at < m * n; ++at) {
            expected[at] = sums[at / n % 13 * 11 + at % n % 11];
        }
        x = kiln::asarray(left, {m, k});
        y = kiln::asarray(right, {k, n});
    }

    kiln::array<T> x;
    kiln::array<T> y;
    std::vector<T> expected;
};

} // namespace kiln_test
