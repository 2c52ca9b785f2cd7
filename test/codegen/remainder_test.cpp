// The remainder of doubles is exact at any ratio. The reference is the host's fmod.
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "support/checks.hpp"

namespace {

double floored_remainder(double x, double y) {
    const double rest = std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

void check_remainders(const std::vector<double>& x, const std::vector<double>& y) {
    std::vector<double> expected(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
        expected[i] = floored_remainder(x[i], y[i]);
    }
    BOOST_TEST(kiln_test::holds(kiln::remainder(kiln::asarray(x), kiln::asarray(y)), expected));
}

} // namespace

BOOST_AUTO_TEST_SUITE(remainders)

BOOST_AUTO_TEST_CASE(are_exact_beside_a_multiple_of_the_divisor) {
    std::mt19937 random{1};
    std::uniform_real_distribution<double> fraction{-1, 1};
    std::vector<double> x;
    std::vector<double> y;
    for (int bits = 0; bits < 70; ++bits) {
        for (int round = 0; round < 64; ++round) {
            const double divisor = std::ldexp(fraction(random), round - 32);
            const double multiple = divisor * std::round(std::ldexp(fraction(random), bits));
            x.insert(x.end(), {multiple, multiple * (1 - 0x1p-53), multiple + divisor / 3});
            y.insert(y.end(), 3, divisor);
        }
    }
    check_remainders(x, y);
}

BOOST_AUTO_TEST_CASE(are_right_with_a_special_value_in_any_lane) {
    using limits = std::numeric_limits<double>;
    constexpr std::size_t widest_vector = 16;
    std::vector<double> x;
    std::vector<double> y;
    for (const double special : {0.0, limits::denorm_min(), limits::min(), limits::max(),
                                 limits::infinity(), limits::quiet_NaN()}) {
        for (std::vector<double>* side : {&x, &y}) {
            for (std::size_t lane = 0; lane < widest_vector; ++lane) {
                x.insert(x.end(), widest_vector, 100);
                y.insert(y.end(), widest_vector, -7.25);
                (*side)[side->size() - 1 - lane] = special;
            }
        }
    }
    check_remainders(x, y);
}

BOOST_AUTO_TEST_SUITE_END()
