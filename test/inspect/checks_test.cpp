// <kiln/testing.hpp> and <kiln/boost_test.hpp>.
#include <complex>
#include <cstdint>
#include <limits>
#include <list>

#include <boost/test/results_collector.hpp>

#include <kiln/boost_test.hpp>

#include "support/checks.hpp"

namespace {

using floats = kiln::array<float>;
using ints = kiln::array<int>;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

boost::test_tools::predicate_result fails(const kiln::check_result& result, std::string_view text) {
    boost::test_tools::predicate_result verdict{!result &&
                                                result.message.find(text) != std::string::npos};
    verdict.message() << result.message;
    return verdict;
}

void check_the_counts() {
    ints v{1, 2, 3, 4};
    KILN_CHECK_COMPILES(1, v += 1);
    KILN_CHECK_COMPILES(
        0, for (int i = 0; i < 3; ++i) { v(kiln::slice(i, 4, i + 1)) += i; });
    KILN_CHECK_SHAPES(2, v += 1; v *= 2; v += ints{1}.item());
    KILN_CHECK_LAUNCHES(2, v += 1, v += 1);
    KILN_CHECK_EQUAL(v, {9, 13, 17, 17});
}

} // namespace

// Whichever of these two runs second finds its programs cached.
BOOST_AUTO_TEST_CASE(counts_do_not_depend_on_later_tests) { check_the_counts(); }
BOOST_AUTO_TEST_CASE(counts_do_not_depend_on_earlier_tests) { check_the_counts(); }

BOOST_AUTO_TEST_CASE(each_macro_fails_the_test_when_it_should,
                     *boost::unit_test::expected_failures(5)) {
    ints v{1, 2};
    KILN_CHECK_COMPILES(0, v += 1);
    KILN_CHECK_SHAPES(0, v += 1);
    KILN_CHECK_LAUNCHES(2, v += 1);
    KILN_CHECK_EQUAL(v, {4, 6});
    KILN_CHECK_CLOSE(v, 4);
    namespace test = boost::unit_test;
    const auto& results =
        test::results_collector.results(test::framework::current_test_case().p_id);
    // An exception, because one more failed assertion would pass as expected.
    if (results.p_assertions_failed != 5U) {
        throw std::logic_error{"a check passed"};
    }
}

BOOST_AUTO_TEST_CASE(a_wrong_count_lists_the_shapes_and_their_differences) {
    const kiln::scope on{kiln::context{}};
    const kiln::compile_counter whole_test;
    ints v{1, 2};
    const std::string types = " [x0: int32, s0: int32, out0: int32]";
    const std::string product = "out0 = x0 * s0" + types + "\n  nearest: out0 = x0 + s0" + types +
                                "\n  differs in an operation: multiply in place of add";
    v += 1;
    BOOST_TEST(kiln::check_compiles(whole_test, 0, [&] { v *= 2; }).message ==
               "expected 0 compiles, and counted 1\nshape 1: " + product);
    const auto both = [&] {
        v += 1;
        v *= 2;
    };
    BOOST_TEST(fails(kiln::check_shapes(1, both),
                     "expected 1 shape, and counted 2\nshape 1: out0 = x0 + s0"));
    BOOST_TEST(fails(kiln::check_shapes(1, both), "\nshape 2: " + product));
    BOOST_TEST(fails(kiln::check_launches(1, both), "expected 1 launch, and counted 2\n"));
    BOOST_TEST(kiln::check_launches(1, [] {}).message == "expected 1 launch, and counted 0");
}

BOOST_AUTO_TEST_CASE(expected_values_come_in_any_form) {
    const floats m{{0.1, 2}, {not_a_number, -infinity}};
    KILN_CHECK_EQUAL(m, {{0.1, 2}, {not_a_number, -infinity}});
    KILN_CHECK_EQUAL(m, std::vector{0.1F, 2.0F, not_a_number, -infinity});
    KILN_CHECK_EQUAL(m(0, 0), 0.1);
    KILN_CHECK_EQUAL(ints{3, 3} + 1, 4);
    KILN_CHECK_EQUAL(ints{3, 4}, floats{3, 4});
    KILN_CHECK_EQUAL(ints{3, 4}, std::list{3L, 4L});
    KILN_CHECK_EQUAL(ints{}, std::vector<int>{});
    KILN_CHECK_EQUAL(kiln::array<bool>{true, false}, {true, false});
    KILN_CHECK_EQUAL(kiln::array<kiln::half>{0.1}, {0.1});
    KILN_REQUIRE(kiln::check_equal(kiln::array<std::complex<float>>{std::complex{1.0F, 2.0F}},
                                   std::complex{1.0, 2.0}));
}

BOOST_AUTO_TEST_CASE(no_conversion_hides_a_difference) {
    using kiln::check_equal;
    BOOST_TEST(fails(check_equal(kiln::array<std::uint8_t>{44}, {300}), "44, expected 300"));
    BOOST_TEST(fails(check_equal(kiln::array<bool>{true}, {2}), "expected 2"));
    BOOST_TEST(fails(check_equal(kiln::array<std::int64_t>{INT64_MAX}, {INT64_MAX - 1}), "1 of 1"));
    BOOST_TEST(fails(check_equal(floats{1}, std::complex{1.0F, 2.0F}), "1, expected (1+2j)"));
    BOOST_TEST(fails(check_equal(ints{1, 1}, {1}), "shape (2,) is not the expected (1,)"));
    BOOST_TEST(fails(check_equal(ints{1, 1}, std::vector{1, 1, 1}), "is not the expected (3,)"));
    if (kiln::current_context().device().has_double) {
        BOOST_TEST(fails(check_equal(ints{1}, {1.5}), "1, expected 1.5"));
    }
}

BOOST_AUTO_TEST_CASE(a_mismatch_says_how_many_where_and_how_far) {
    BOOST_TEST(kiln::check_equal(ints{{1, 2, 3}, {4, 5, 6}}, {{1, 4, 3}, {4, 5, 10}}).message ==
               "expected equal arrays, but 2 of 6 elements (33.3%) do not match\n"
               "  at [0, 1]: 2, expected 4\n"
               "  at [1, 2]: 6, expected 10\n"
               "  largest difference: 4 absolute, 0.5 relative\n"
               "  actual (int32):\n    [[1 2 3]\n     [4 5 6]]\n"
               "  expected (int32):\n    [[ 1  4  3]\n     [ 4  5 10]]");
    std::vector<int> last_differs(5000);
    last_differs.back() = 1;
    BOOST_TEST(fails(kiln::check_equal(kiln::zeros<int>({5000}), last_differs), "at [4999]: 0"));
}

BOOST_AUTO_TEST_CASE(closeness_is_numpys) {
    using kiln::check_close;
    KILN_CHECK_CLOSE(floats{100.0005, infinity, not_a_number}, {100, infinity, not_a_number});
    BOOST_TEST(fails(check_close(floats{100.002}, {100}), "(rtol 1e-05, atol 1e-08)"));
    KILN_CHECK_CLOSE(floats{1}, floats{2}, 0.5, 0);
    BOOST_TEST(fails(check_close(floats{2}, floats{1}, 0.5, 0), "1 of 1"));
    KILN_CHECK_CLOSE(floats{0.25}, 0, 0, 0.25);
    BOOST_TEST(
        fails(check_close(floats{1, not_a_number, 1}, {infinity, 1, not_a_number}), "3 of 3"));
    BOOST_TEST(kiln_test::throws<kiln::value_error>(
        [] { return check_close(floats{1}, 1, -1).passed; }, "check_close: rtol is -1"));
}
