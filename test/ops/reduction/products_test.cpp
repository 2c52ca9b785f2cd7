// Products whose factors overflow or underflow in some groupings. Powers of two keep them exact.
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include <boost/mpl/list.hpp>

#include "support/checks.hpp"

using kiln::array;
using kiln_test::holds;

namespace {

using types = boost::mpl::list<float, double, std::complex<float>, std::complex<double>>;

/// `rows` by `columns` factors that are large and small in turn along both axes.
template <class T>
array<T> alternating(int rows, int columns, double large) {
    std::vector<T> factors;
    factors.reserve(static_cast<std::size_t>(rows) * columns);
    for (int i = 0; i < rows * columns; ++i) {
        using real = decltype(std::abs(T{}));
        factors.emplace_back(
            static_cast<real>((i / columns + i % columns) % 2 == 0 ? large : 1 / large));
    }
    return kiln::asarray(factors, {rows, columns});
}

template <class T>
boost::test_tools::predicate_result are_ones_in_every_way(int rows, int columns, double large) {
    const array<T> x = alternating<T>(rows, columns, large);
    array<T> all = kiln::zeros<T>({});
    array<T> down = kiln::zeros<T>({columns});
    array<T> along = kiln::zeros<T>({rows});
    const auto multiply = [&] {
        all = kiln::prod(x);
        down = kiln::prod(x, 0);
        along = kiln::prod(x, 1);
    };
    const auto are_ones = [](const array<T>& products) {
        return kiln::to_vector(products) == std::vector<T>(products.size(), T{1});
    };
    boost::test_tools::predicate_result result{true};
    for (const bool is_batched : {true, false}) {
        is_batched ? kiln::batch(multiply) : multiply();
        if (!are_ones(all) || !are_ones(down) || !are_ones(along)) {
            result = false;
            result.message() << (is_batched ? "in a batch: " : "alone: ") << all << down << along;
        }
    }
    return result;
}

} // namespace

BOOST_AUTO_TEST_CASE_TEMPLATE(interleaved_factors_do_not_overflow, T, types) {
    BOOST_TEST(are_ones_in_every_way<T>(2, 200, 0x1p100));
    BOOST_TEST(are_ones_in_every_way<T>(70, 6, 0x1p100));
    BOOST_TEST(are_ones_in_every_way<T>(300, 1000, 0x1p7));
    BOOST_TEST(are_ones_in_every_way<T>(40000, 2, 0x1p40));
}

BOOST_AUTO_TEST_CASE(small_inputs_with_a_zero_give_zero) {
    for (const int count : {64, 400}) {
        const array<float> x = kiln::arange<float>(count);
        BOOST_TEST(holds(kiln::prod(x), {0}));
    }
}

BOOST_AUTO_TEST_CASE(results_at_the_ends_of_the_range_are_kept) {
    using limits = std::numeric_limits<float>;
    const float inf = limits::infinity();
    const array<float> x{{0x1p100F, 0x1p100F, -1},    {0x1p-100F, 0x1p-100F, 1},
                         {0x1p100F, 0x1p27F, 1},      {0x1p-100F, 0x1p-26F, 1},
                         {inf, 0x1p-100F, 0x1p-100F}, {0, 0x1p100F, inf},
                         {0, 0x1p100F, 0x1p100F}};
    const std::vector<float> right{-inf, 0, 0x1p127F, limits::min(), inf, limits::quiet_NaN(), 0};
    BOOST_TEST(holds(kiln::prod(x, 1), right));
    array<float> batched = kiln::zeros<float>({7});
    const kiln::compile_counter counter;
    kiln::batch([&] {
        batched = kiln::prod(x, 1);
        batched *= 1;
    });
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(holds(batched, right));
}

BOOST_AUTO_TEST_CASE(fused_and_running_products_do_not_overflow_either) {
    const array<float> x = alternating<float>(64, 200, 0x1p100);
    BOOST_TEST(holds(x * kiln::prod(x, 1, kiln::keepdims), kiln::to_vector(x)));
    BOOST_TEST(holds(kiln::sum(kiln::prod(alternating<float>(100, 4, 0x1p100), 1)), {100}));
    BOOST_TEST(holds(kiln::cumprod(alternating<float>(1, 100000, 0x1p100))(-1), {1}));
}
