// kiln::function: a user's OpenCL C inside expressions.
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "printed.hpp"
#include "support/checks.hpp"

using kiln::_;
using kiln::array;
using kiln::function;
using kiln::slice;
using kiln_test::first_numbers;
using kiln_test::holds;
using kiln_test::printed_by;
using kiln_test::throws;

namespace {

const function<float(float, float)> mix{"mix2", "return 0.25f * x0 + 0.75f * x1;"};
const function<int(int)> show{"show", R"(printf("%d\n", x0); return x0 + 1;)"};

array<int> counted(const kiln::shape& extents) {
    const auto count = kiln::empty<bool>(extents).size();
    return kiln::asarray(first_numbers(static_cast<int>(count)), extents);
}

template <class T, class Element>
std::vector<T> listed(std::int64_t count, const Element& element) {
    std::vector<T> values(count);
    for (int i = 0; i < count; ++i) {
        values[i] = static_cast<T>(element(i));
    }
    return values;
}

template <std::size_t>
using an_int = int;

/// The sum of each argument times its position, counted from 1.
template <std::size_t... Positions>
auto weighted_sum(const std::vector<kiln::expr<int>>& terms,
                  std::index_sequence<Positions...> /*all*/) {
    const std::string sum =
        ((" + " + std::to_string(Positions + 1) + " * x" + std::to_string(Positions)) + ...);
    return function<int(an_int<Positions>...)>{"weighted",
                                               "return 0" + sum + ';'}(terms[Positions]...);
}

} // namespace

BOOST_AUTO_TEST_CASE(fuses_and_no_value_size_or_stride_compiles_again) {
    const kiln::compile_counter counter;
    int statements = 0;
    for (const int n : {1, 7, 8, 33, 1000}) {
        const auto a = kiln::asarray(listed<float>(2 * n, [](int i) { return 4 * i; }));
        const auto b = kiln::asarray(listed<float>(n, [](int i) { return 8 * i; }));
        const array<float> c = mix(a(slice(_, _, 2)), b(slice(_, _, -1))) + n;
        BOOST_TEST(holds(c, listed<float>(n, [&](int i) { return 2 * i + 6 * (n - 1 - i) + n; })));
        const array<float> d = mix(kiln::reshape(a, {2, n}), b) + 0.5;
        BOOST_TEST(holds(d, listed<float>(2 * n, [&](int i) { return i + 6 * (i % n) + 0.5; })));
        statements += 2;
    }
    BOOST_TEST(counter.shapes() == 1);
    BOOST_TEST(counter.launches() == statements);
}

BOOST_AUTO_TEST_CASE(the_text_is_a_part_of_the_shape) {
    const array<int> a{1, 2, 3};
    const kiln::compile_counter counter;
    for (int round = 0; round < 2; ++round) {
        BOOST_TEST(holds(function<int(int)>{"f", std::string{"return x0 + 1;"}}(a), {2, 3, 4}));
        BOOST_TEST(holds(function<int(int)>{"f", std::string{"return x0 + 2;"}}(a), {3, 4, 5}));
    }
    BOOST_TEST(counter.shapes() == 2);
}

BOOST_AUTO_TEST_CASE(arguments_convert_and_bools_stay_zero_or_one) {
    const function<bool(std::uint8_t, bool, std::int64_t, float)> test{
        "test", "return x1 ? x0 & 6 : x2 > 4000000000L + (long)x3;"};
    const array<int> bytes{258, 1, 4, 0};
    const array<int> which{5, -1, 0, 0};
    const array<std::int64_t> large{0, 0, 4000000003, 4000000002};
    BOOST_TEST(holds(kiln::astype<int>(test(bytes, which, large, 2.5)), {1, 0, 1, 0}));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)test(300, which, large, 0); }, "test: "));
    BOOST_TEST(throws<kiln::shape_error>(
        [&] {
            (void)test(bytes, array<int>{1, 2}, 0, 0);
        },
        "test: shapes (4,) and (2,)"));
}

BOOST_AUTO_TEST_CASE(a_body_sees_halves_as_floats_and_complex_numbers_as_vectors) {
    const function<kiln::half(kiln::half)> plus{"plus", "return x0 + 1.0f;"};
    BOOST_TEST(holds(kiln::astype<float>(plus(array<float>{1, 2049, 2050})), {2, 2048, 2052}));
    using complex = std::complex<float>;
    const function<complex(complex, float)> turn{"turn", "return (float2)(-x0.y, x0.x) * x1;"};
    BOOST_TEST((kiln::to_vector(turn(complex{1, 2}, array<float>{1, 3})) ==
                std::vector<complex>{{-2, 1}, {-6, 3}}));
}

BOOST_AUTO_TEST_CASE(a_body_means_the_same_whether_or_not_it_suits_vectors) {
    const auto x = kiln::asarray(listed<float>(19, [](int i) { return i == 3 ? 1e6 : i - 4; }));
    const auto apply = [&](const char* body) { return function<float(float)>{"f", body}(x); };
    const auto wide = apply("const float exp = 1 / 2 + (float)1 / 2; x0 *= 1; // half\n"
                            "return sin(x0) + pow(fmax(x0, 1e-1f), -exp) * M_PI_F + sqrt(4.f);");
    const auto others = apply("return 0.5 * x0;") - apply("return x0 == x0;") +
                        apply("return (x0++, .5f) * -x0;") + apply("return (int)1.5f;");
    const std::vector<float> results = kiln::to_vector(wide + others);
    const std::vector<float> given = kiln::to_vector(x);
    for (std::size_t i = 0; i < given.size(); ++i) {
        const double v = given[i];
        const double expected = std::sin(v) + std::pow(std::fmax(v, 0.1), -0.5) * std::acos(-1) + 2;
        BOOST_TEST(std::abs(results[i] - (expected - 0.5)) < 1e-5);
    }
    const kiln::scope cpu_form{kiln::context{"", {.form = kiln::kernel_form::cpu}}};
    const function<float(float)> decay{"decay", "return exp(-x0);"};
    BOOST_TEST(kiln::source(decay(array<float>{1})).find("return exp((float") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(names_and_tags_may_be_keywords_built_ins_or_each_other) {
    const array<float> a{1, 2};
    kiln::expr<float> e = kiln::tag<"kernel">(a);
    for (const char* name : {"mix", "kernel", "float", "compute", "x0", "M_PI", "f", "f_2"}) {
        e = function<float(float, float)>{name, "return mix(x0, x1, 0.0f) + 1; // $T @read"}(e, a);
    }
    const function<float(float)> other_f{"f", "const float gain = 2; return gain * x0;"};
    e = other_f(e) * kiln::tag<"gain">(3) + kiln::tag<"user_f">(1) + kiln::tag<"printf">(2);
    BOOST_TEST(holds(e, {57, 63}));
    BOOST_TEST(kiln::source(e).find("tag_gain") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_name_that_is_no_identifier_is_refused) {
    for (const char* name : {"", "2f", "a b", "f(){}", "caf\xc3\xa9", "a\nb"}) {
        BOOST_TEST(throws<kiln::value_error>([&] { (void)function<int(int)>(name, "return 0;"); },
                                             "is not an identifier"));
    }
    BOOST_TEST(throws<kiln::value_error>(
        [] {
            (void)function<int(int)>("f", std::string_view{"return\0 0;", 10});
        },
        "null character"));
}

BOOST_AUTO_TEST_CASE(functions_share_a_preamble_and_macros_stay_with_their_own) {
    const char* const shared =
        "#define extent \\\n 10 /* a\n b */\nint twice(int v) { return 2 * v; }";
    const function<int(int)> first{"first", "return twice(x0) + extent;", shared};
    const function<int(int)> second{"second", "return twice(x0) * extent;", shared};
    const function<int(int)> third{"third", "const int extent = 1; return x0 + extent;"};
    BOOST_TEST(holds(second(third(first(array<int>{1, 2}))), {260, 300}));
}

BOOST_AUTO_TEST_CASE(fuses_into_reductions_along_any_axis) {
    const function<int(int, int)> gap{"gap", "if (x0 > x1) return x0 - x1; return x1 - x0;"};
    const array<int> m = counted({5, 37});
    const kiln::compile_counter counter;
    BOOST_TEST(holds(kiln::sum(gap(m, 200), 0),
                     listed<std::int64_t>(37, [](int j) { return 1000 - 5 * j - 370; })));
    BOOST_TEST(holds(kiln::sum(gap(m, -1), 1),
                     listed<std::int64_t>(5, [](int i) { return 37 * (37 * i + 19); })));
    BOOST_TEST(counter.shapes() == 1);
    BOOST_TEST(holds(gap(m, kiln::max(gap(m, 0), 1, kiln::keepdims)),
                     listed<int>(m.size(), [](int i) { return 36 - i % 37; })));
    BOOST_TEST(counter.shapes() == 2);
}

BOOST_AUTO_TEST_CASE(never_sees_values_that_are_not_its_own) {
    // Reductions along different axes take turns in one pass, the idle one on stand-in values.
    const function<int(int)> steps{"steps", "int n = 0; for (; x0 != 1; x0 /= 2) ++n; return n;"};
    const array<int> m{{1, 2}, {4, 8}};
    const auto none = kiln::empty<int>({0});
    BOOST_TEST(holds(kiln::max(m, 0) + kiln::sum(steps(none)), {4, 8}));
}

BOOST_AUTO_TEST_CASE(can_be_sliced_gathered_and_scattered) {
    const array<float> a{4, 8, 12, 16};
    const array<int> order{3, 0};
    const kiln::compile_counter counter;
    BOOST_TEST(holds(mix(a, 4)[order], {7, 4}));
    BOOST_TEST(counter.launches() == 1);
    BOOST_TEST(holds(mix(a, 4)["::-2"], {7, 5}));
    array<float> b{0, 0, 0, 0};
    b[order] = mix(a[":2"], 4);
    BOOST_TEST(holds(b, {5, 0, 0, 4}));
}

BOOST_AUTO_TEST_CASE(takes_24_arguments_in_order_also_in_a_split_statement) {
    // No device takes the arguments of 144 arrays in one kernel.
    constexpr int calls = 6;
    const array<int> m = counted({calls, 24, 3});
    kiln::expr<int> total = 0;
    std::vector<int> expected(3);
    for (int call = 0; call < calls; ++call) {
        std::vector<kiln::expr<int>> terms;
        for (int i = 0; i < 24; ++i) {
            terms.emplace_back(i % 2 == 0 ? kiln::expr<int>{m(call, i)} : -m(call, i));
            for (int j = 0; j < 3; ++j) {
                expected[j] += (i + 1) * (i % 2 == 0 ? 1 : -1) * (72 * call + 3 * i + j);
            }
        }
        total += weighted_sum(terms, std::make_index_sequence<24>{});
    }
    const kiln::compile_counter counter;
    BOOST_TEST(holds(total, expected));
    BOOST_TEST(counter.launches() > 1);
}

BOOST_AUTO_TEST_CASE(prints_once_for_each_element_in_any_layout) {
    for (const kiln::shape& extents :
         {kiln::shape{}, kiln::shape{0}, {5}, {67}, {1030}, {3, 5}, {9, 70}, {2, 3, 2, 5}}) {
        const array<int> a = counted(extents);
        const auto n = static_cast<int>(a.size());
        array<int> b;
        const kiln::compile_counter counter;
        BOOST_TEST(printed_by([&] { b = show(a); }) == first_numbers(n));
        BOOST_TEST(holds(b, listed<int>(n, [](int i) { return i + 1; })));
        BOOST_TEST(printed_by([&] { b = show(kiln::transpose(a)); }) == first_numbers(n));
        BOOST_TEST(counter.launches() == (n > 0 ? 2 : 0));
    }
    const array<int> a = counted({21});
    BOOST_TEST(printed_by([&] { (void)kiln::eval(show(a["::-1"])); }) == first_numbers(21));
    BOOST_TEST(printed_by([&] {
                   (void)kiln::eval(show(a)[array<int>{4, 2, 9}]);
               }) == (std::vector{2, 4, 9}));
}

BOOST_AUTO_TEST_CASE(prints_once_for_each_element_among_reductions) {
    const array<int> m = counted({3, 7});
    const auto shown = show(m);
    array<int> result;
    BOOST_TEST(printed_by([&] { result = kiln::max(shown, 1); }) == first_numbers(21));
    BOOST_TEST(holds(result, {7, 14, 21}));
    BOOST_TEST(printed_by([&] { result = shown - kiln::max(shown); }) == first_numbers(21));
    BOOST_TEST(holds(result, listed<int>(21, [](int i) { return i - 20; })));
    BOOST_TEST(printed_by([&] { result = kiln::max(show(kiln::max(m, 1))); }) ==
               (std::vector{6, 13, 20}));
    BOOST_TEST(holds(result, {21}));
}

BOOST_AUTO_TEST_CASE(fuses_into_a_batch_unless_it_prints) {
    array<float> a{0, 16, 32};
    const kiln::compile_counter counter;
    kiln::batch([&] {
        for (int i = 0; i < 2; ++i) {
            a = mix(a, 4 * i);
        }
    });
    BOOST_TEST(counter.launches() == 1);
    BOOST_TEST(holds(a, {3, 4, 5}));
    array<int> n{0, 2, 4};
    const auto twice = [&] {
        n = show(n);
        n = show(n);
    };
    BOOST_TEST(printed_by([&] { kiln::batch(twice); }) == first_numbers(6));
}

BOOST_AUTO_TEST_CASE(a_build_error_quotes_the_line_and_loses_nothing) {
    array<float> a{1, 2};
    const function<float(float)> wrong{"wrong", "float y = x0;\ny += oops;\nreturn y;"};
    for (int attempt = 0; attempt < 2; ++attempt) {
        BOOST_TEST(throws<kiln::build_error>([&] { a = wrong(mix(a, a)); },
                                             "function wrong, line 2:\n    y += oops;\n"));
    }
    BOOST_TEST(throws<kiln::build_error>(
        [&] {
            a = function<float(float)>{"f", "return g(x0);", "\n\nfloat g(flaot v) {}"}(a);
        },
        "preamble of f, line 3:\n    float g(flaot v) {}"));
    BOOST_TEST(throws<kiln::build_error>(
        [&] {
            a = function<float(float)>{"f", "x0 + 1;"}(a);
        },
        "the body of f has no return statement"));
    BOOST_TEST(throws<kiln::build_error>(
        [&] {
            a = function<float(float)>{"open", "if (x0) { return 1;"}(a);
        },
        "function open"));
    BOOST_TEST(holds(a, {1, 2}));
}
