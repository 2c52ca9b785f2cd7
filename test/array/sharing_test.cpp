// What makes two statements one shape, and how to see it: tags, counters, source and explain.
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <thread>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using kiln::source;
using kiln::tag;
using floats = kiln::array<float>;

namespace {

/// The formula in the comment at the top of a program.
template <class X>
std::string formula(const X& x) {
    const std::string text = source(x);
    return text.substr(0, text.find("\n//   "));
}

boost::test_tools::predicate_result mentions(const std::string& text, std::string_view part) {
    boost::test_tools::predicate_result result{text.find(part) != std::string::npos};
    result.message() << "the text is:\n" << text;
    return result;
}

/// `x + 1` for each name, once with the name on an array and once on a scalar.
template <kiln::detail::fixed_string... Names>
void check_tags_run() {
    const floats x{1, 2};
    kiln::expr<float> on_arrays = x;
    ((on_arrays += tag<Names>(kiln::ones<float>({2}))), ...);
    kiln::expr<float> on_scalars = x;
    ((on_scalars += tag<Names>(1)), ...);
    constexpr float added = sizeof...(Names);
    BOOST_TEST(holds(on_arrays, {1 + added, 2 + added}));
    BOOST_TEST(holds(on_scalars, {1 + added, 2 + added}));
}

boost::test_tools::assertion_result has_double(boost::unit_test::test_unit_id /*test*/) {
    return kiln::current_context().device().has_double;
}

struct two_arrays {
    floats a{1, 2};
    floats b{10, 20};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(sharing, two_arrays)

BOOST_AUTO_TEST_CASE(one_operand_used_twice_is_passed_once) {
    BOOST_TEST(formula(a * a) == "// out0 = x0 * x0");
    BOOST_TEST(formula(a * b) == "// out0 = x0 * x1");
    const auto t = kiln::exp(a * 2);
    BOOST_TEST(formula(t * t + t) == "// t1 = exp(x0 * s0)\n// out0 = (t1 * t1) + t1");
}

BOOST_AUTO_TEST_CASE(copies_of_views_and_expressions_are_the_same_operand) {
    const kiln::view<float> view = a["::-1"];
    BOOST_TEST(source(view * kiln::view<float>{view}) == source(a * a));
    BOOST_TEST(source(view * kiln::view<const float>{view}) == source(a * a));
    const auto t = a + 1;
    BOOST_TEST(source(t * kiln::expr<float>{t}) == source(t * t));
    BOOST_TEST(source((t * t)["::-1"]) == source(t * t));
}

BOOST_AUTO_TEST_CASE(equal_values_and_addresses_do_not_make_operands_the_same) {
    BOOST_TEST(source(a * 2 + 2) == source(a * 2 + 3));
    BOOST_TEST(source(a * 0 + 1) == source(a * 2 + 3));
    BOOST_TEST(source(a(0) + a(0)) == source(a(0) + a(1)));
    BOOST_TEST(source(a(0) + a(0)) == source(a + b));
}

BOOST_AUTO_TEST_CASE(the_type_of_a_plain_scalar_is_not_part_of_the_shape) {
    const kiln::compile_counter counter;
    a = a + 1;
    a = a + 0.5;
    a += 0.5F;
    a["..."] += std::uint8_t{1};
    b = a["::-1"] + true;
    BOOST_TEST(counter.shapes() == 1U);
    BOOST_TEST(holds(b, {6, 5}));
    BOOST_TEST(!mentions(counter.sources().at(0), "double"));
}

BOOST_AUTO_TEST_CASE(the_shape_knows_which_node_is_shared) {
    const kiln::array<int> x{2, 5};
    const auto p = x + 1;
    const auto q = x * 3;
    BOOST_TEST(holds(p * q + p, {21, 96}));
    BOOST_TEST(holds(p * q + q, {24, 105}));
}

BOOST_AUTO_TEST_CASE(the_shape_knows_its_input_types) {
    BOOST_TEST(holds(kiln::astype<float>(kiln::array<std::int8_t>{-3, 100}) * 2, {-6, 200}));
    BOOST_TEST(
        holds(kiln::astype<float>(kiln::array<std::uint16_t>{65533, 100}) * 2, {131066, 200}));
}

BOOST_AUTO_TEST_CASE(a_float_scalar_keeps_every_bit) {
    const float product = (kiln::ones<float>({1}) * 1.0000001F).item();
    BOOST_TEST(std::bit_cast<std::uint32_t>(product) == 0x3f800001U);
    BOOST_TEST(!std::signbit((a(0) * 0.0F).item()));
    BOOST_TEST(std::signbit((a(0) * -0.0F).item()));
}

BOOST_AUTO_TEST_CASE(a_double_scalar_keeps_every_bit, *boost::unit_test::precondition(has_double)) {
    BOOST_TEST(holds(kiln::ones<double>({1}) * std::numbers::pi, {std::numbers::pi}));
}

BOOST_AUTO_TEST_CASE(infinity_and_nan_are_ordinary_scalars) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    BOOST_TEST(holds(kiln::where(floats{2, -2} > 0, -infinity, nan), {-infinity, nan}));
}

BOOST_AUTO_TEST_CASE(integer_division_floors_and_never_traps) {
    const kiln::array<int> x{-11, 11, 7, INT32_MIN};
    const kiln::array<int> y{4, -4, 0, -1};
    kiln::array<int> quotient;
    kiln::array<int> rest;
    kiln::assign(std::tie(quotient, rest), kiln::floor_divide(x, y), x % y);
    BOOST_TEST(holds(quotient, {-3, -3, 0, INT32_MIN}));
    BOOST_TEST(holds(rest, {1, -1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(tags_name_arguments_and_are_part_of_the_shape) {
    const auto named = tag<"signal">(a) * tag<"gain">(0.5F) + b;
    BOOST_TEST(formula(named) == "// out0 = (signal * gain) + x1");
    BOOST_TEST(mentions(source(named), "long signal_offset"));
    const kiln::compile_counter counter;
    BOOST_TEST(holds(named, {10.5, 21}));
    BOOST_TEST(holds(tag<"signal">(b) * tag<"gain">(2) + a, {21, 42}));
    BOOST_TEST(counter.shapes() == 1U);
    BOOST_TEST(holds(tag<"signal">(b) * tag<"volume">(2) + a, {21, 42}));
    BOOST_TEST(counter.shapes() == 2U);
}

BOOST_AUTO_TEST_CASE(one_tag_on_one_value_is_one_argument) {
    BOOST_TEST(formula(a * tag<"rate">(2) + tag<"rate">(2.0)) == "// out0 = (x0 * rate) + rate");
    BOOST_TEST(formula(tag<"u">(a) * tag<"u">(a) + a) == "// out0 = (u * u) + u");
    BOOST_TEST(formula(tag<"u">(tag<"u">(a)) * tag<"u">(a)) == "// out0 = u * u");
    const auto sum = tag<"sum">(a + b);
    BOOST_TEST(formula(sum * sum) == "// sum = x0 + x1\n// out0 = sum * sum");
}

BOOST_AUTO_TEST_CASE(one_tag_on_two_values_is_refused) {
    using kiln::value_error;
    BOOST_TEST(throws<value_error>([&] { a = a * tag<"k">(2) + tag<"k">(3); },
                                   "\"k\" is on two different values in one statement: 2 and 3"));
    BOOST_TEST(throws<value_error>([&] { a = tag<"u">(a) + tag<"u">(b); }, "\"u\""));
    BOOST_TEST(throws<value_error>([&] { a = tag<"u">(a(0)) + tag<"u">(a(1)); }, "\"u\""));
    BOOST_TEST(throws<value_error>([&] { a = tag<"u">(a) + tag<"u">(1); }, "\"u\""));
    BOOST_TEST(throws<value_error>([&] { a = tag<"u">(tag<"u">(a) + b); }, "\"u\""));
    BOOST_TEST(holds(a, {1, 2}));
}

BOOST_AUTO_TEST_CASE(tags_that_mean_something_in_opencl_still_run) {
    // `vec` would give `vec_step`, an operator.
    check_tags_run<"kernel", "float4", "M_PI", "sin", "max", "__global", "vec", "size_t">();
}

BOOST_AUTO_TEST_CASE(tags_that_clash_with_the_programs_own_names_still_run) {
    check_tags_run<"x0", "s3", "out0", "compute", "i", "tag_i", "u", "u_offset">();
}

BOOST_AUTO_TEST_CASE(source_and_explain_compile_and_launch_nothing) {
    const auto m = counting<float>({2, 3});
    const auto e = m["1, ::-1"] * tag<"gain">(0.25F) - m(0);
    const kiln::compile_counter counter;
    const std::string text = source(e);
    const std::string report = kiln::explain(e);
    BOOST_TEST(counter.shapes() + counter.launches() == 0U);
    BOOST_TEST(mentions(report, "device: " + kiln::current_context().device().name));
    BOOST_TEST(mentions(report, "kernels: 1\ntemporaries: 0\n"));
    BOOST_TEST(mentions(report, "x0            global const float*   float32 (3,)\n"));
    BOOST_TEST(mentions(report, "x0_offset     long                  5\n"));
    BOOST_TEST(mentions(report, "x0_stride     int3                  (-1, 0, 0)\n"));
    BOOST_TEST(mentions(report, "gain          float                 0.25\n"));
    BOOST_TEST(mentions(kiln::explain(m[":0"] + 1), "no launch"));

    BOOST_TEST(holds(e, {1.25, 0, -1.25}));
    BOOST_TEST(counter.sources() == std::vector{text});
}

BOOST_AUTO_TEST_CASE(counters_nest_and_see_only_their_own_thread) {
    const kiln::scope on{kiln::context{}};
    const kiln::compile_counter outer;
    floats v{1, 2};
    BOOST_TEST(holds(v, {1, 2}));
    BOOST_TEST(outer.shapes() == 0U);
    v += 1;
    {
        const kiln::compile_counter inner;
        for (int i = 0; i < 1000; ++i) {
            v += 0.5 * i;
        }
        std::thread{[&] { v *= 2; }}.join();
        BOOST_TEST(inner.shapes() == 1U);
        BOOST_TEST(inner.compiles() == 0U);
        BOOST_TEST(inner.source_builds() == 0U);
        BOOST_TEST(inner.launches() == 1000U);
    }
    BOOST_TEST(outer.shapes() == 1U);
    BOOST_TEST(outer.compiles() == 1U);
    BOOST_TEST(outer.launches() == 1001U);
    BOOST_TEST(holds(v, {499504, 499506}));
}

BOOST_AUTO_TEST_CASE(a_forbidden_compile_names_the_shape_and_changes_nothing) {
    const kiln::scope on{kiln::context{}};
    floats v{1, 2};
    v += 1;
    {
        const kiln::forbid_compiles outer;
        { const kiln::forbid_compiles inner; }
        v += 2;
        BOOST_TEST(throws<kiln::unexpected_compile>([&] { v *= 2; }, "out0 = x0 * s0"));
        BOOST_TEST(throws<kiln::unexpected_compile>([&] { v = v["1:"] * 2; }, "x0: float32"));
        BOOST_TEST(holds(v, {4, 5}));
    }
    v *= 2;
    BOOST_TEST(holds(v, {8, 10}));
}

BOOST_AUTO_TEST_SUITE_END()
