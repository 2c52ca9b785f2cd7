// matmul, tensordot and matrix_power against loops on the host. The data are small integers, so
// every order of addition gives the same floats.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>

#include "ops/matmul/structured.hpp"
#include "support/checks.hpp"

using kiln::_;
using kiln::array;
using kiln::newaxis;
using kiln::shape;
using kiln::slice;
using kiln_test::holds;
using kiln_test::throws;

namespace {

template <class T>
array<T> numbers(const shape& extents, unsigned seed, int low = -4, int high = 4) {
    using real = kiln::detail::type_of<kiln::detail::real_type(kiln::detail::dtype_of<T>)>;
    std::mt19937 random{seed};
    std::vector<T> values(kiln::detail::element_count(extents));
    for (auto&& value : values) {
        value =
            static_cast<T>(static_cast<real>(low + static_cast<int>(random() % (high - low + 1))));
    }
    return kiln::asarray(values, extents);
}

/// The product of (batch, m, k) and (batch, k, n) elements in C order.
template <class T>
std::vector<T> host_product(const std::vector<T>& x, const std::vector<T>& y, std::int64_t batch,
                            std::int64_t m, std::int64_t k, std::int64_t n) {
    using sum_type = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    std::vector<T> result;
    for (std::int64_t at = 0; at < batch * m * n; ++at) {
        sum_type sum{};
        for (std::int64_t p = 0; p < k; ++p) {
            sum += static_cast<sum_type>(x[at / n * k + p]) *
                   static_cast<sum_type>(y[(at / (m * n) * k + p) * n + at % n]);
        }
        result.push_back(static_cast<T>(sum));
    }
    return result;
}

/// Checks `matmul` on stacks of matrices whose leading axes broadcast to `batch`.
template <class X, class Y>
void check_product(const X& x, const Y& y, const shape& batch = {}) {
    const auto with = [&](std::int64_t rows, std::int64_t columns) {
        shape extents = batch;
        extents.push_back(rows);
        extents.push_back(columns);
        return extents;
    };
    const std::int64_t m = x.shape()[-2];
    const std::int64_t k = x.shape()[-1];
    const std::int64_t n = y.shape()[-1];
    BOOST_TEST_CONTEXT(x.shape() << " @ " << y.shape()) {
        const auto result = kiln::matmul(x, y);
        BOOST_TEST(result.shape() == with(m, n));
        BOOST_TEST(holds(result, host_product(kiln::to_vector(kiln::broadcast_to(x, with(m, k))),
                                              kiln::to_vector(kiln::broadcast_to(y, with(k, n))),
                                              kiln::detail::element_count(batch), m, k, n)));
    }
}

/// A view of shape `extents` whose axes are turned, reversed and spread at random.
kiln::view<const float> scrambled(const shape& extents, std::mt19937& random) {
    const std::size_t ndim = extents.size();
    std::vector<int> order(ndim);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    kiln::detail::per_axis steps{};
    shape whole;
    std::vector<int> back(ndim);
    for (std::size_t axis = 0; axis < ndim; ++axis) {
        steps[axis] = std::array{1, 1, -1, 2}[random() % 4];
        whole.push_back(extents[order[axis]] * std::abs(steps[axis]));
        back[order[axis]] = static_cast<int>(axis);
    }
    const auto every = [&](int axis) { return slice(_, _, steps[axis]); };
    return kiln::transpose(numbers<float>(whole, static_cast<unsigned>(random()))(
                               every(0), every(1), every(2), every(3)),
                           back);
}

} // namespace

BOOST_AUTO_TEST_CASE(vectors_are_rows_on_the_left_and_columns_on_the_right) {
    const array<float> m{{1, 2, 3}, {4, 5, 6}};
    const array<float> v{1, 0, -1};
    const array<float> stack{{{1, 0}, {0, 1}, {1, 1}}, {{2, 0}, {0, 2}, {0, 0}}};
    BOOST_TEST(kiln::matmul(v, v).shape() == shape{});
    BOOST_TEST(holds(kiln::matmul(v, v), {2}));
    BOOST_TEST(kiln::matmul(m, v).shape() == shape{2});
    BOOST_TEST(holds(kiln::matmul(m, v), {-2, -2}));
    BOOST_TEST(holds(kiln::matmul(v[":2"], m), {1, 2, 3}));
    BOOST_TEST(kiln::matmul(v, stack).shape() == (shape{2, 2}));
    BOOST_TEST(holds(kiln::matmul(v, stack), {0, -1, 2, 0}));
    BOOST_TEST(holds(kiln::matmul(stack, v["::2"]), {1, -1, 0, 2, -2, 0}));
    BOOST_TEST(holds(kiln::matmul(m, stack), {4, 5, 10, 11, 2, 4, 8, 10}));
}

BOOST_AUTO_TEST_CASE(empty_axes_give_zeros_or_nothing) {
    check_product(kiln::empty<float>({20, 0}), kiln::empty<float>({0, 30}));
    check_product(kiln::empty<float>({0, 5}), kiln::ones<float>({5, 30}));
    check_product(kiln::empty<float>({0, 20, 5}), kiln::ones<float>({1, 5, 30}), {0});
    BOOST_TEST(holds(kiln::matmul(array<float>{}, array<float>{}), {0}));
}

BOOST_AUTO_TEST_CASE(no_size_stride_or_rank_compiles_again) {
    check_product(numbers<float>({3, 3}, 1)["::-1"], numbers<float>({3, 3}, 2));
    const kiln::forbid_compiles guard;
    std::mt19937 random{7};
    const auto extent = [&] { return std::array{1, 2, 7, 16, 33, 65, 70}[random() % 7]; };
    for (int round = 0; round < 40; ++round) {
        const shape batch{1 + random() % 2, 1 + random() % 3};
        const auto some = [&](int axis) { return random() % 3 == 0 ? 1 : batch[axis]; };
        const int depth = extent();
        check_product(scrambled({batch[0], some(1), extent(), depth}, random),
                      scrambled({some(0), batch[1], depth, extent()}, random), batch);
    }
}

BOOST_AUTO_TEST_CASE(any_number_of_batch_axes_broadcast) {
    check_product(numbers<float>({2, 1, 3, 1, 2, 16, 3}, 1), numbers<float>({2, 3, 2, 2, 3, 17}, 2),
                  {2, 2, 3, 2, 2});
    shape left;
    shape right;
    shape batch;
    for (int axis = 0; axis < kiln::max_ndim - 2; ++axis) {
        left.push_back(1 + axis % 2);
        right.push_back(2 - axis % 2);
        batch.push_back(2);
    }
    for (shape* const extents : {&left, &right}) {
        extents->push_back(2);
        extents->push_back(2);
    }
    check_product(numbers<float>(left, 3), numbers<float>(right, 4), batch);
}

BOOST_AUTO_TEST_CASE(partial_tiles_stay_inside_their_arrays) {
    check_product(numbers<float>({17, 35}, 1), numbers<float>({35, 19}, 2));
    check_product(numbers<float>({9, 5}, 1), numbers<float>({5, 131}, 2));
    check_product(numbers<float>({33, 3}, 1), numbers<float>({3, 65}, 2));
    check_product(numbers<float>({37, 113}, 1), numbers<float>({113, 1}, 2));
    // Few tiles and a long depth, which several groups share.
    check_product(kiln::transpose(numbers<float>({1031, 9}, 3)), numbers<float>({1031, 29}, 4));
}

BOOST_AUTO_TEST_CASE(a_matrix_and_a_vector_at_any_sizes_and_strides) {
    std::mt19937 random{3};
    for (const auto& [m, k] :
         {std::pair{4, 9001}, {5, 1030}, {67, 131}, {300, 45}, {1500, 3}, {4100, 1}}) {
        for (int round = 0; round < 3; ++round) {
            check_product(scrambled({2, 1, m, k}, random), scrambled({2, 1, k, 1}, random), {2, 1});
            check_product(scrambled({1, 1, 1, k}, random), scrambled({1, 1, k, m}, random), {1, 1});
        }
    }
}

BOOST_AUTO_TEST_CASE(integers_wrap_and_bools_say_whether_any_pair_is_true) {
    for (const int side : {3, 37}) {
        check_product(numbers<std::int8_t>({side, 40}, 1, -128, 127),
                      numbers<std::int8_t>({40, side}, 2, -128, 127));
        check_product(numbers<std::int64_t>({side, 40}, 3, -1000000000, 1000000000),
                      numbers<std::int64_t>({40, side}, 4, -1000000000, 1000000000));
        check_product(numbers<bool>({side, 2}, 5, 0, 1), numbers<bool>({2, side}, 6, 0, 1));
    }
    check_product(numbers<std::int8_t>({9, 999}, 7, -128, 127),
                  numbers<std::int8_t>({999, 1}, 8, -128, 127));
    BOOST_TEST(holds(kiln::matmul(kiln::ones<bool>({16, 256}), kiln::ones<bool>({256, 16})),
                     std::vector<bool>(256, true)));
}

BOOST_AUTO_TEST_CASE(complex_factors_are_not_conjugated) {
    using complex = std::complex<float>;
    const auto mixed = [](const shape& extents, unsigned seed) {
        return kiln::eval(numbers<complex>(extents, seed) +
                          complex{0, 1} * numbers<complex>(extents, seed + 1));
    };
    check_product(mixed({2, 3}, 1), mixed({3, 2}, 3));
    check_product(mixed({35, 19}, 5), kiln::transpose(mixed({37, 19}, 7)));
    check_product(mixed({16, 1025}, 9), mixed({1025, 17}, 11));
}

BOOST_AUTO_TEST_CASE(halves_add_up_as_floats) {
    const auto ones = kiln::ones<kiln::half>({16, 3000});
    const array<kiln::half> result = kiln::matmul(ones, kiln::transpose(ones));
    BOOST_TEST(holds(kiln::astype<float>(result), std::vector<float>(256, 3000)));
}

BOOST_AUTO_TEST_CASE(types_promote_and_factors_may_be_expressions) {
    const array<std::int8_t> x{{1, 2}, {3, 4}};
    const array<float> y{{0.5, 0}, {0, 0.25}};
    static_assert(std::is_same_v<decltype(kiln::eval(kiln::matmul(x, y))), array<float>>);
    BOOST_TEST(holds(kiln::matmul(x, y + y), {1, 1, 3, 2}));
}

BOOST_AUTO_TEST_CASE(an_infinity_reaches_only_its_own_row) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    auto x = kiln::ones<float>({17, 19});
    x(16, 18) = infinity;
    std::vector<float> expected(16 * 17, 19);
    expected.resize(17 * 17, infinity);
    BOOST_TEST(holds(kiln::matmul(x, kiln::ones<float>({19, 17})), expected));
    auto wide = kiln::ones<float>({4, 1025});
    wide(3, 1024) = infinity;
    BOOST_TEST(holds(kiln::matmul(wide, kiln::ones<float>({1025})), {1025, 1025, 1025, infinity}));
}

BOOST_AUTO_TEST_CASE(a_large_dot_stays_lazy_and_uses_the_kernels_of_matmul) {
    const kiln_test::structured_product<float> product{260, 250, 270};
    const array<float>& x = product.x;
    const auto lazy = [&] { return kiln::dot(x, product.y); };
    BOOST_TEST(kiln::explain(lazy()).find("matmul") != std::string::npos);
    BOOST_TEST(holds(lazy(), product.expected));
    const auto shared = lazy();
    BOOST_TEST(holds(2 * shared - shared, product.expected));
    auto turned = kiln::empty<float>({270, 260});
    kiln::transpose(turned) = lazy();
    BOOST_TEST(holds(kiln::transpose(turned), product.expected));
    // An ordinary sum keeps its accuracy, and so its own kernel.
    BOOST_TEST(
        kiln::explain(kiln::sum(x(_, newaxis) * kiln::transpose(product.y), -1)).find("matmul") ==
        std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_large_dot_may_overwrite_its_own_factor) {
    kiln_test::structured_product<float> product{260, 260, 260};
    product.x = kiln::dot(product.x, product.y);
    BOOST_TEST(holds(product.x, product.expected));
}

BOOST_AUTO_TEST_CASE(a_graph_replays_a_product) {
    const auto step = numbers<float>({20, 20}, 1);
    auto x = numbers<float>({20, 20}, 2);
    std::vector<float> expected = kiln::to_vector(x);
    const kiln::graph product = kiln::record([&] { x["..."] = kiln::matmul(x, step); });
    product.run(3);
    for (int round = 0; round < 3; ++round) {
        expected = host_product(expected, kiln::to_vector(step), 1, 20, 20, 20);
    }
    BOOST_TEST(holds(x, expected));
}

BOOST_AUTO_TEST_CASE(tensordot_sums_over_any_pairs_of_axes) {
    const auto a = kiln::eval(kiln::reshape(kiln::arange<float>(60), {3, 4, 5}));
    const auto b = kiln::eval(kiln::reshape(kiln::arange<float>(24), {4, 3, 2}));
    BOOST_TEST(holds(kiln::tensordot(a[0], a[0]), {2470}));
    const kiln::forbid_compiles guard;
    const auto c = kiln::tensordot(a, b, {1, 0}, {0, -2});
    BOOST_TEST(c.shape() == (shape{5, 2}));
    BOOST_TEST(holds(c, {4400, 4730, 4532, 4874, 4664, 5018, 4796, 5162, 4928, 5306}));
    const auto outer = kiln::tensordot(b(0, 1), b(1, _, 0), 0);
    BOOST_TEST(outer.shape() == (shape{2, 3}));
    BOOST_TEST(holds(outer, {12, 16, 20, 18, 24, 30}));
    BOOST_TEST(
        holds(kiln::tensordot(b, b(0, 1), 1), {3, 13, 23, 33, 43, 53, 63, 73, 83, 93, 103, 113}));
    BOOST_TEST(holds(kiln::tensordot(b(0, 1, 0), b(0, 1, 1), 0), {6}));
    BOOST_TEST(holds(kiln::tensordot(b[":0, 0"], b[":0, 0"], 0, 0), {0, 0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(matrix_power_squares_repeatedly) {
    const array<std::int64_t> fibonacci{{1, 1}, {1, 0}};
    BOOST_TEST(holds(kiln::matrix_power(fibonacci, 0), {1, 0, 0, 1}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(
        holds(kiln::matrix_power(fibonacci, 90), {4660046610375530309, 2880067194370816120,
                                                  2880067194370816120, 1779979416004714189}));
    BOOST_TEST(holds(kiln::matrix_power(fibonacci, 4), {5, 3, 3, 2}));
    auto first = kiln::matrix_power(fibonacci, 1);
    first = kiln::eval(fibonacci["::-1"])["..."];
    BOOST_TEST(holds(fibonacci, {1, 1, 1, 0}));
    const array<std::int64_t> stack{{{1, 1}, {0, 1}}, {{2, 0}, {0, 3}}};
    BOOST_TEST(holds(kiln::matrix_power(stack, 3), {1, 3, 0, 1, 8, 0, 0, 27}));
    BOOST_TEST(holds(kiln::matrix_power(stack, 0), {1, 0, 0, 1, 1, 0, 0, 1}));
    BOOST_TEST(kiln::matrix_power(stack[":, :0, :0"], 0).shape() == (shape{2, 0, 0}));
}

BOOST_AUTO_TEST_CASE(mistakes_name_the_operation_and_the_values) {
    const auto m = kiln::ones<float>({2, 3});
    const auto stack = kiln::ones<float>({4, 3, 3});
    BOOST_TEST(throws<kiln::shape_error>(
        [&] { (void)kiln::matmul(m, m); },
        "matmul: shapes (2, 3) and (2, 3) do not line up: axis 1 has 3 and axis 0 has 2"));
    BOOST_TEST(throws<kiln::shape_error>([&] { (void)kiln::matmul(m, m(0, 0)); },
                                         "have shapes (2, 3) and ()"));
    BOOST_TEST(throws<kiln::shape_error>(
        [&] { (void)kiln::matmul(stack, stack[":2"]); },
        "matmul: shapes (4, 3, 3) and (2, 3, 3) do not broadcast: axis -3 has 4 and 2"));
    const auto tall = kiln::broadcast_to(m(0, 0), {std::int64_t{1} << 40, 1});
    BOOST_TEST(throws<kiln::out_of_memory>([&] { (void)kiln::matmul(tall, kiln::transpose(tall)); },
                                           "matmul: no device can hold"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::tensordot(m, m, 3); }, "over 3 axes"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] {
            (void)kiln::tensordot(m, m, {0, 1}, 0);
        },
        "axes (0, 1) and (0,) do not pair up"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] {
            (void)kiln::tensordot(m, m, {0, -2}, {0, 1});
        },
        "twice"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::tensordot(m, m, 2, 0); }, "tensordot"));
    BOOST_TEST(throws<kiln::shape_error>([&] { (void)kiln::tensordot(m, m, 1); }, "line up"));
    BOOST_TEST(throws<kiln::shape_error>([&] { (void)kiln::matrix_power(m, 2); }, "(2, 3)"));
    const kiln::scope other{kiln::context{""}};
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::matmul(m, kiln::empty<float>({3})); },
                                         "different contexts"));
}
