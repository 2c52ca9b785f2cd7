// What the tests of whole programs share.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "support/checks.hpp"

namespace kiln_test {

/// The values of `pattern` in make_expected.py.
inline kiln::array<float> pattern(const kiln::shape& extents, std::int64_t salt, float scale = 1) {
    std::vector<float> values;
    for (std::int64_t i = salt; i < salt + kiln::detail::element_count(extents); ++i) {
        values.push_back(scale * static_cast<float>((i * i * 7919 + i * 104729) % 1021) / 1024);
    }
    return kiln::asarray(values, extents);
}

template <class Round>
void run_six_rounds(const Round& round) {
    round();
    const kiln::forbid_compiles guard;
    for (int again = 0; again < 5; ++again) {
        round();
    }
}

inline void check_close(const kiln::array<float>& x, std::span<const double> expected,
                        double floor) {
    const std::vector<float> got = kiln::to_vector(x);
    BOOST_REQUIRE(got.size() == expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        BOOST_TEST(std::abs(got[i] - expected[i]) <= 1e-5 * std::abs(expected[i]) + floor,
                   "element " << i << " is " << got[i] << ", and NumPy has " << expected[i]);
    }
}

} // namespace kiln_test
