// Reductions over any axes, against one device.
#include <cmath>
#include <complex>
#include <limits>

#include "mpi/ranks.hpp"

namespace mpi = kiln::mpi;
using namespace kiln_test;

namespace {

template <class X, class Expected>
void check_near(const X& x, const Expected& expected) {
    BOOST_TEST(x.shape() == expected.shape());
    BOOST_TEST(kiln::to_vector(mpi::gather(x)) == kiln::to_vector(expected),
               boost::test_tools::tolerance(1e-5F) << boost::test_tools::per_element());
}

const std::vector<kiln::axes> choices{0, 1, -1, -3, {0, 2}, {1, 2}, {0, 1, 2}, kiln::axes{}};

} // namespace

BOOST_AUTO_TEST_CASE(any_axes_and_any_number_of_rows_share_one_program) {
    const kiln::compile_counter counter;
    for (const int rows : {11, 3, 2, 1, 0}) {
        const kiln::array<int> plain = scrambled<int>({rows, 3, 4});
        const mpi::array<int> u = mpi::scatter(plain);
        for (const kiln::axes& axes : choices) {
            BOOST_TEST(matches(kiln::sum(u, axes), kiln::sum(plain, axes)));
            BOOST_TEST(matches(
                kiln::sum(kiln::roll(u, 2, 0)["::-1"], axes, kiln::keepdims),
                kiln::sum(kiln::eval(kiln::roll(plain, 2, 0))["::-1"], axes, kiln::keepdims)));
        }
        BOOST_TEST(kiln::sum(u).item() == kiln::sum(plain).item());
    }
    // The sum, the copy that gathers a result, and one device's roll.
    BOOST_TEST(counter.shapes() == 3U);
}

BOOST_AUTO_TEST_CASE(the_first_extreme_or_nan_wins_whichever_rank_has_it) {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    const kiln::array<float> plain{{1, 7, 2}, {5, 7, 0}, {5, 3, nan}, {0, 7, 9}, {5, 1, nan}};
    const mpi::array<float> u = mpi::scatter(plain);
    const auto check = [](const auto& sharded, const auto& local) {
        for (const kiln::axes& axes : {kiln::axes{0}, {0, 1}}) {
            BOOST_TEST(matches(kiln::argmax(sharded, axes), kiln::argmax(local, axes)));
            BOOST_TEST(matches(kiln::argmin(sharded, axes), kiln::argmin(local, axes)));
            BOOST_TEST(matches(kiln::max(sharded, axes), kiln::max(local, axes)));
            BOOST_TEST(matches(kiln::min(sharded, axes), kiln::min(local, axes)));
        }
    };
    check(u, plain);
    check(u["::-1, :2"], plain["::-1, :2"]);
    check(u["3:"], plain["3:"]);
    BOOST_TEST(throws<kiln::value_error>([&] { return kiln::max(u[":0"]); }, "no elements"));
    BOOST_TEST(throws<kiln::index_error>([&] { return kiln::sum(u, 2); }, "axis 2"));
}

BOOST_AUTO_TEST_CASE(statistics_and_norms_have_their_values) {
    const mpi::array<float> u = mpi::scatter(kiln::array<float>{{1, -2}, {3, 0}, {8, -4}});
    using row = kiln::array<float>;
    check_near(kiln::mean(u, 0), row{4, -2});
    check_near(kiln::var(u, 0, kiln::correction{1}), row{13, 4});
    check_near(kiln::std(u, 0, kiln::correction{1}), row{std::sqrt(13.0F), 2});
    check_near(kiln::prod(u[":, :1"], 0), row{24});
    check_near(kiln::vector_norm(u, 0), row{std::sqrt(74.0F), std::sqrt(20.0F)});
    check_near(kiln::vector_norm(u, 0, kiln::ord{1}), row{12, 6});
    check_near(kiln::vector_norm(u, 0, kiln::ord{3}), row{std::cbrt(540.0F), std::cbrt(72.0F)});
    check_near(kiln::vector_norm(u, 0, kiln::ord{INFINITY}), row{8, 4});
    BOOST_TEST(matches(u - kiln::mean(u, 0), kiln::array<float>{{-3, 0}, {-1, 2}, {4, -2}}));
    BOOST_TEST(kiln::count_nonzero(u).item() == 5);
    BOOST_TEST(holds(mpi::gather(kiln::all(u, 0)), {true, false}));
    BOOST_TEST(holds(mpi::gather(kiln::any(u["1:"], 0)), {true, true}));
}

BOOST_AUTO_TEST_CASE(a_product_overflows_only_if_its_result_does) {
    const kiln::array<double> factors{{0x1p-900, 3}, {0x1p-100, 0x1p900}, {5, 0x1p100},
                                      {0x1p900, -1}, {0x1p900, 0x1p-900}, {0x1p-700, 0x1p-900}};
    const mpi::array<double> u = mpi::scatter(factors);
    BOOST_TEST(matches(kiln::prod(u, 0), kiln::array<double>{5 * 0x1p100, -3 * 0x1p-800}));
    BOOST_TEST(kiln::prod(u[":, 0"] * std::complex{0.0, 1.0}).item() == -5 * 0x1p100);
    BOOST_TEST(kiln::prod(u["3:5, 0"]).item() == INFINITY);
    BOOST_TEST(kiln::prod(u[":0"]).item() == 1);
    BOOST_TEST(kiln::all(u[":0"]).item());
}

BOOST_AUTO_TEST_CASE(products_and_comparisons_span_the_ranks) {
    const kiln::array<float> plain{{1, 2}, {3, 4}, {5, 6}};
    const mpi::array<float> u = mpi::scatter(plain);
    using row = kiln::array<float>;
    BOOST_TEST(kiln::dot(u[":, 0"], u["::-1, 1"]).item() == 28);
    BOOST_TEST(matches(kiln::dot(row{1, 0, 2}, u), row{11, 14}));
    BOOST_TEST(matches(kiln::dot(u, row{1, 10}), row{21, 43, 65}));
    BOOST_TEST(matches(kiln::dot(plain, u["1:, 0"]), row{13, 29, 45}));
    BOOST_TEST(matches(kiln::vecdot(u, plain), row{5, 25, 61}));
    BOOST_TEST(matches(kiln::vecdot(u, plain, 0), row{35, 56}));

    const kiln::array<float> other{{1, 2}, {3, 4}, {5, 6.01}};
    BOOST_TEST(kiln::array_equal(u, plain));
    BOOST_TEST(!kiln::array_equal(u, other));
    BOOST_TEST(kiln::allclose(u, other, 1e-2));
    BOOST_TEST(!kiln::allclose(u, other));
}

BOOST_AUTO_TEST_CASE(halves_add_up_as_floats_and_complex_numbers_merge) {
    // Each rank's sum would overflow a half.
    const std::vector<kiln::half> halves{kiln::half{6e4F}, kiln::half{6e4F}, kiln::half{-6e4F},
                                         kiln::half{-6e4F}, kiln::half{3.0F}};
    BOOST_TEST(static_cast<float>(kiln::sum(mpi::scatter(kiln::asarray(halves))).item()) == 3);

    using complex = std::complex<float>;
    const auto z = mpi::scatter(kiln::asarray(std::vector<complex>{{1, 2}, {3, -1}, {3, 4}}));
    BOOST_TEST(kiln::vecdot(z, z).item() == complex(40, 0));
    BOOST_TEST(kiln::max(z).item() == complex(3, 4));
}
