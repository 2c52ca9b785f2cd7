// Halves and complex numbers in every kind of statement. The values of the elementwise functions
// are tested in the folder above.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "support/checks.hpp"
#include "support/forgive.hpp"

namespace {

using namespace kiln_test;
using namespace std::complex_literals;
using kiln::array;
using kiln::half;
using std::int64_t;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

using new_types = std::tuple<half, complex64, complex128>;
/// Where a test's programs take long to compile, the two extremes of size stand for all three.
using narrowest_and_widest = std::tuple<half, complex128>;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Whole parts from -4 to 4, so that sums and products are exact in any order.
template <class T>
std::vector<T> small_numbers(int64_t count, unsigned seed = 1) {
    std::mt19937 random{seed};
    const auto part = [&] { return static_cast<float>(random() % 9) - 4; };
    std::vector<T> values(count);
    for (T& value : values) {
        if constexpr (std::is_same_v<T, half>) {
            value = part();
        } else {
            value = T{part(), part()};
        }
    }
    return values;
}

/// What the host adds up in.
template <class T>
using total_of = std::conditional_t<std::is_same_v<T, half>, float, T>;

/// NumPy's order, for numbers with no NaN.
template <class T>
bool comes_before(T a, T b) {
    const complex128 x = static_cast<total_of<T>>(a);
    const complex128 y = static_cast<total_of<T>>(b);
    return std::pair{x.real(), x.imag()} < std::pair{y.real(), y.imag()};
}

template <class T>
void check_layouts(int64_t rows, int64_t columns) {
    const std::vector<T> host = small_numbers<T>(rows * columns);
    const array<T> m = kiln::asarray(host, {rows, columns});
    const array<T> flipped = kiln::asarray(host, {columns, rows});
    array<T> wide = kiln::zeros<T>({rows, 2 * columns});
    wide[":, 1::2"] = kiln::transpose(flipped) * m["::-1, ::-1"] + m[":, :1"];
    std::vector<T> expected(2 * host.size(), T{0});
    for (int64_t i = 0; i < rows * columns; ++i) {
        expected[2 * i + 1] = host[i % columns * rows + i / columns] * host[host.size() - 1 - i] +
                              host[i / columns * columns];
    }
    BOOST_TEST(holds(wide, expected));

    const array<T> squares = m["..."] * m["..."] + m["..."];
    std::ranges::transform(host, expected.begin(), [](T x) { return x * x + x; });
    expected.resize(host.size());
    BOOST_TEST(holds(squares, expected));
}

template <class T>
void check_sums(int64_t rows, int64_t columns) {
    BOOST_TEST_INFO_SCOPE(rows << " by " << columns);
    const std::vector<T> host = small_numbers<T>(rows * columns);
    const array<T> m = kiln::asarray(host, {rows, columns});
    std::vector<total_of<T>> down(columns);
    std::vector<total_of<T>> across(rows);
    std::vector<T> running_down;
    std::vector<T> running_across;
    for (int64_t i = 0; i < rows * columns; ++i) {
        running_down.emplace_back(down[i % columns] += host[i]);
        running_across.emplace_back(across[i / columns] += host[i]);
    }
    BOOST_TEST(holds(kiln::sum(m, 0), {down.begin(), down.end()}));
    BOOST_TEST(holds(kiln::sum(m, 1), {across.begin(), across.end()}));
    BOOST_TEST(holds(kiln::sum(m), {std::accumulate(down.begin(), down.end(), total_of<T>{})}));
    BOOST_TEST(holds(kiln::cumsum(m, 0), running_down));
    BOOST_TEST(holds(kiln::cumsum(m, 1), running_across));
}

template <class T>
void check_add_at(int64_t count, int64_t bins) {
    const std::vector<T> addends = small_numbers<T>(count);
    std::vector<total_of<T>> expected(2 * bins + 1, 1);
    std::vector<int> places;
    for (int64_t i = 0; i < count; ++i) {
        places.push_back(static_cast<int>(i * i % bins));
        expected[1 + 2 * places.back()] += addends[i] + addends[0];
    }
    array<T> target = kiln::ones<T>({2 * bins + 1});
    kiln::add_at(target["1::2"], kiln::asarray(places), kiln::asarray(addends));
    kiln::add_at(target["1::2"], kiln::asarray(places), addends[0]);
    BOOST_TEST(holds(target, {expected.begin(), expected.end()}));
}

template <class T>
void check_sort(int64_t count) {
    const std::vector<T> host = small_numbers<T>(count);
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, comes_before<T>, [&](int64_t i) { return host[i]; });
    std::vector<T> descending = host;
    std::ranges::stable_sort(descending, [](T a, T b) { return comes_before(b, a); });
    BOOST_TEST(holds(kiln::argsort(kiln::asarray(host)), order));
    BOOST_TEST(holds(kiln::sort(kiln::asarray(host), kiln::descending), descending));
}

} // namespace

BOOST_AUTO_TEST_CASE(simulated) {
    check_layouts<half>(9, 19);
    check_layouts<complex128>(9, 19);
    check_sums<complex128>(2, 800);
    check_add_at<half>(50, 5);
    const array<complex128> z{1.0 + 2i, 3.0 + 1i, 0, 1e20i};
    BOOST_TEST(holds(kiln::count_nonzero(kiln::imag(z)), {3}));
    BOOST_TEST(holds(kiln::prod(z[":2"]), {{1, 7}}));
    BOOST_TEST(holds(kiln::prod(z["1::2"]), {{-1e20, 3e20}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(any_layout_is_read_and_written, T, new_types) {
    for (const auto& [rows, columns] : {std::pair{1, 1}, {300, 3}, {37, 45}, {2, 9001}}) {
        check_layouts<T>(rows, columns);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(sums_and_running_sums_go_along_any_axis, T, narrowest_and_widest) {
    check_sums<T>(3, 5);
    const kiln::compile_counter counter;
    for (const auto& [rows, columns] : {std::pair{70, 1100}, {40000, 3}, {1, 100000}, {0, 4}}) {
        check_sums<T>(rows, columns);
    }
    BOOST_TEST(counter.compiles() == 0U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(new_scalars_compile_nothing, T, new_types) {
    const std::vector<T> scalars = small_numbers<T>(20);
    array<T> total = kiln::zeros<T>({33});
    const array<T> two = kiln::full<T>({33}, 2);
    const kiln::compile_counter counter;
    total_of<T> expected = 0;
    for (const T scalar : scalars) {
        total += scalar * two;
        total += 0.5 * two;
        total += -1 * two;
        expected += scalar + scalar - total_of<T>{1};
    }
    BOOST_TEST(holds(total, std::vector<T>(33, expected)));
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(indices_gather_scatter_and_accumulate, T, narrowest_and_widest) {
    const std::vector<T> host = small_numbers<T>(4);
    array<T> x = kiln::asarray(host);
    x[array<int>{3, 0}] = x[array<int>{1, -2}];
    BOOST_TEST(holds(x, {host[2], host[1], host[2], host[1]}));

    check_add_at<T>(20, 7);
    const kiln::compile_counter counter;
    check_add_at<T>(9000, 601);
    check_add_at<T>(100, 30011);
    BOOST_TEST(counter.compiles() == 0U);

    kiln::add_at(x, array<int>{4}, host[0]);
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "4"));
    forgive(x);
    BOOST_TEST(holds(x, {host[2], host[1], host[2], host[1]}));
}

BOOST_AUTO_TEST_SUITE(halves)

BOOST_AUTO_TEST_CASE(each_operation_rounds_but_a_sum_only_once) {
    const array<half> x{2048, 2050};
    BOOST_TEST(holds(x + 1 + 1, {2048, 2052}));
    const array<half> ones = kiln::ones<half>({5000});
    BOOST_TEST(holds(kiln::sum(ones), {5000}));
    BOOST_TEST(holds(kiln::dot(ones, ones), {5000}));
}

BOOST_AUTO_TEST_CASE(a_reduction_may_pass_the_largest_half_on_its_way) {
    const array<half> x{30000, 40000};
    array<half> mean;
    array<half> deviation;
    array<half> length;
    array<half> greatest;
    array<int64_t> place;
    kiln::assign(std::tie(mean, deviation, length, greatest, place), kiln::mean(x), kiln::std(x),
                 kiln::vector_norm(x), kiln::max(x), kiln::argmax(x));
    BOOST_TEST(holds(mean, {35000}));
    BOOST_TEST(holds(deviation, {5000}));
    BOOST_TEST(holds(length, {50000}));
    BOOST_TEST(holds(greatest, {40000}));
    BOOST_TEST(holds(place, {1}));
}

BOOST_AUTO_TEST_CASE(every_half_survives_the_way_through_float) {
    std::vector<half> all(65536);
    for (std::size_t bits = 0; bits < all.size(); ++bits) {
        all[bits] = half::from_bits(static_cast<std::uint16_t>(bits));
    }
    const array<float> floats = kiln::asarray(all);
    BOOST_TEST(holds(floats, {all.begin(), all.end()}));
    BOOST_TEST(holds(kiln::astype<half>(floats), all));
}

BOOST_AUTO_TEST_CASE(sorts_and_searches_go_by_value) {
    check_sort<half>(100);
    check_sort<half>(10000);
    const array<half> sorted = kiln::sort(array<half>{not_a_number, 0.5, -infinity, -1, 0.5});
    BOOST_TEST(holds(sorted, {-infinity, -1, 0.5, 0.5, not_a_number}));
    BOOST_TEST(holds(kiln::unique_counts(sorted).counts, {1, 1, 2, 1}));
    BOOST_TEST(holds(kiln::searchsorted(sorted, 0.5, kiln::side::right), {4}));
    BOOST_TEST(holds(kiln::searchsorted(sorted, array<float>{0.5, 0.50001F}), {2, 4}));
    BOOST_TEST(
        holds(kiln::isin(sorted, array<std::int8_t>{3, -1}), {false, true, false, false, false}));
    BOOST_TEST(holds(kiln::histogram(sorted, 2, {-1, 1}).counts, {1, 2}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(complex_numbers)

BOOST_AUTO_TEST_CASE(host_values_convert_with_no_program) {
    const kiln::compile_counter counter;
    BOOST_TEST(holds(array<complex64>{{1, 2i}, {0.5F - 1if, true}}, {1, 2if, {0.5, -1}, 1}));
    BOOST_TEST(holds(kiln::asarray<complex64>(std::vector{0.1 + 2i}), {{0.1F, 2}}));
    BOOST_TEST(holds(kiln::asarray<complex64>(std::vector{0.1}), {0.1F}));
    BOOST_TEST(holds(kiln::asarray<half>(std::vector{1 + 0x1p-11 + 0x1p-40}), {1 + 0x1p-10}));
    BOOST_TEST(kiln::asarray(1.0 + 1i).item() == 1.0 + 1i);
    BOOST_TEST(static_cast<bool>(kiln::asarray(1if)));
    BOOST_TEST(counter.shapes() == 0U);
}

BOOST_AUTO_TEST_CASE(a_real_array_refuses_a_scalar_with_an_imaginary_part) {
    BOOST_TEST(!(std::is_assignable_v<array<float>&, std::complex<double>>));
    BOOST_TEST(throws<kiln::value_error>([] { (void)kiln::full<float>({2}, 1.5 - 2i); },
                                         "(1.5-2j) is complex, and float32 is not"));
}

BOOST_AUTO_TEST_CASE(explain_shows_a_scalar_as_numpy_would) {
    const std::string text = kiln::explain(array<complex64>{1} * kiln::tag<"gain">(0.1 + 2i));
    BOOST_TEST(text.find("(0.1+2j)") != std::string::npos, text);
    BOOST_TEST(kiln::explain(array<half>{1} * 0.3).find(" 0.3\n") != std::string::npos);
    BOOST_TEST(throws<kiln::value_error>(
        [] { (void)kiln::source(array<complex64>{1} * kiln::tag<"s">(1i) + kiln::tag<"s">(2i)); },
        "s"));
}

BOOST_AUTO_TEST_CASE(statistics_measure_distances_in_the_plane) {
    const array<complex64> z{{4.0 + 5i, -2.0 - 3i}, {3.0 + 4i, 12i}};
    array<complex64> mean;
    array<float> variance;
    array<float> length;
    array<complex64> product;
    array<complex64> inner;
    kiln::assign(std::tie(mean, variance, length, product, inner), kiln::mean(z, 1),
                 kiln::var(z, 1), kiln::vector_norm(z, 1), kiln::prod(z, 1),
                 kiln::vecdot(z, z["::-1"]));
    BOOST_TEST(holds(mean, {{1, 1}, {1.5, 8}}));
    BOOST_TEST(holds(variance, {25, 18.25}));
    BOOST_TEST(holds(length, {std::sqrt(54.0F), 13}));
    BOOST_TEST(holds(product, {{7, -22}, {-48, 36}}));
    BOOST_TEST(holds(inner, {{-4, -23}, {-4, 23}}));
}

BOOST_AUTO_TEST_CASE(a_mean_is_a_complex_division_in_a_batch_or_outside_one) {
    const array<complex64> z{complex64{infinity, 2}, 1.0 + 1i};
    array<complex64> batched;
    kiln::batch([&] { batched = kiln::mean(z); });
    for (const complex64 mean : {kiln::mean(z).item(), batched.item()}) {
        BOOST_TEST(mean.real() == infinity);
        BOOST_TEST(std::isnan(mean.imag()));
    }
}

BOOST_AUTO_TEST_CASE(dot_does_not_conjugate_and_closeness_sees_both_parts) {
    const array<complex64> z{1i, 2};
    BOOST_TEST(kiln::dot(z, z).item() == 3.0F);
    BOOST_TEST(kiln::allclose(z, z + 1e-6i));
    BOOST_TEST(!kiln::allclose(z, z + 1e-3i));
    BOOST_TEST(holds(z[kiln::astype<bool>(z - 2)], {1if}));
}

BOOST_AUTO_TEST_CASE(extremes_go_by_the_real_part_and_then_the_imaginary_one) {
    const complex128 broken{0, not_a_number};
    const array<complex128> z{{1.0 + 9i, 2.0 - 1i, 2.0 + 1i, 2.0 + 1i}, {5, broken, -5, broken}};
    array<complex128> least;
    array<int64_t> place;
    kiln::assign(std::tie(least, place), kiln::min(z, 1), kiln::argmax(z, 1));
    BOOST_TEST(holds(least, {{1, 9}, broken}));
    BOOST_TEST(holds(place, {2, 1}));
    BOOST_TEST(kiln::argmax(z[0]).item() == 2);
    BOOST_TEST(holds(kiln::argmax(z, 0), {1, 1, 0, 1}));
}

BOOST_AUTO_TEST_CASE(a_running_product_keeps_a_zero_that_comes_before_large_factors) {
    std::vector<complex64> factors(70000, 1if);
    std::fill(factors.begin() + 50001, factors.end(), complex64{1e9, 1e9});
    factors[50000] = 0;
    std::vector<complex64> expected(factors.size());
    std::partial_sum(factors.begin(), factors.end(), expected.begin(), std::multiplies{});
    BOOST_TEST(holds(kiln::cumprod(kiln::asarray(factors)), expected));
}

BOOST_AUTO_TEST_CASE(sorts_and_searches_have_numpys_order) {
    check_sort<complex64>(100);
    const kiln::compile_counter counter;
    for (const int count : {0, 1, 10000}) {
        check_sort<complex64>(count);
    }
    BOOST_TEST(counter.compiles() == 0U);

    const complex64 no_real{not_a_number, 1};
    const complex64 no_imaginary{-9, not_a_number};
    const array<complex64> z{no_real, 1.0 + 2i, no_imaginary, 1.0 - 2i, 7i, 1.0 + 2i};
    BOOST_TEST(holds(kiln::argsort(z), {4, 3, 1, 5, 2, 0}));
    BOOST_TEST(holds(kiln::argsort(kiln::reshape(z, {3, 2}), 0), {2, 1, 1, 0, 0, 2}));
    BOOST_TEST(holds(kiln::searchsorted(kiln::sort(z), z), {5, 2, 4, 1, 0, 2}));
    BOOST_TEST(holds(kiln::unique_inverse(z).inverse_indices, {4, 2, 3, 1, 0, 2}));
    BOOST_TEST(holds(kiln::isin(z, z[":3"]), {false, true, false, false, false, true}));
}

BOOST_AUTO_TEST_CASE(a_batch_takes_them_in_any_layout) {
    const auto check = [](int64_t rows, int64_t columns) {
        BOOST_TEST_INFO_SCOPE(rows << " by " << columns);
        const std::vector<complex64> host = small_numbers<complex64>(rows * columns);
        const array<complex64> m = kiln::asarray(host, {rows, columns});
        std::vector<complex64> turned;
        std::vector<complex64> down(columns);
        std::vector<complex64> across(rows);
        for (int64_t i = 0; i < rows * columns; ++i) {
            const complex64 z = host[i];
            turned.push_back((z.real() > 0 ? z * (2.0F + 1if) : std::conj(z)) * 1if * 1if);
            down[i % columns] += z * host[i / columns * columns];
            across[rows - 1 - i / columns] += z;
        }
        array<complex64> wide = kiln::zeros<complex64>({rows, 2 * columns});
        const kiln::view<complex64> odd = wide[":, 1::2"];
        kiln::batch([&] {
            odd["..."] = kiln::where(kiln::real(m) > 0, m * (2.0F + 1if), kiln::conj(m));
            for (int turn = 0; turn < 2; ++turn) {
                odd["..."] *= 1if;
            }
        });
        BOOST_TEST(holds(odd, turned));
        array<complex64> first;
        array<complex64> second;
        kiln::batch([&] {
            first = kiln::sum(m * m[":, :1"], 0);
            second = kiln::sum(m["::-1, ::-1"], 1);
        });
        BOOST_TEST(holds(first, down));
        BOOST_TEST(holds(second, across));
    };
    check(3, 5);
    const kiln::forbid_compiles guard;
    for (const auto& [rows, columns] : {std::pair{2, 8}, {17, 9}, {40, 3}, {2, 531}}) {
        check(rows, columns);
    }
}

BOOST_AUTO_TEST_CASE(more_wide_scalars_than_one_kernel_takes_are_split) {
    kiln::expr<complex128> total = array<complex128>{0, 1};
    for (int i = 0; i < 300; ++i) {
        total += complex128(i, -1);
    }
    BOOST_TEST(holds(total, {{44850, -300}, {44851, -300}}));
}

BOOST_AUTO_TEST_SUITE_END()
