// Arithmetic before and after a `matmul`. The data are small integers, so every order of addition
// gives the same values, and a plain sum of products is the reference.
#include <random>

#include <kiln/testing.hpp>

#include "support/checks.hpp"

using kiln::_;
using kiln::array;
using kiln::matmul;
using kiln::newaxis;
using kiln::shape;
using kiln::slice;

namespace {

template <class T = float>
array<T> numbers(const shape& extents, unsigned seed) {
    std::mt19937 random{seed};
    std::vector<T> values(kiln::detail::element_count(extents));
    for (T& value : values) {
        value = static_cast<T>(static_cast<float>(random() % 5) - 2);
    }
    return kiln::asarray(values, extents);
}

/// The product of two matrices as floats, by the kernels of an ordinary sum.
template <class X, class Y>
array<float> reference(const X& x, const Y& y) {
    return kiln::sum(kiln::astype<float>(x)(_, _, newaxis) * kiln::astype<float>(y), 1);
}

/// A matrix in one of four layouts: by rows or by columns, and aligned or not.
template <class T>
kiln::view<T> laid_out(std::int64_t rows, std::int64_t columns, unsigned way) {
    const std::int64_t skip = way / 2 % 2;
    array<T> whole =
        numbers<T>(way % 2 == 0 ? shape{rows, columns + skip} : shape{columns, rows + skip}, way);
    const kiln::view<T> part = whole(_, slice(skip, _));
    return way % 2 == 0 ? part : kiln::view<T>{kiln::transpose(part)};
}

template <class T>
void check_layer(std::int64_t rows, std::int64_t depth, std::int64_t columns, unsigned way) {
    const auto x = laid_out<T>(rows, depth, way % 4);
    const auto w = laid_out<T>(depth, columns, way / 4);
    const array<T> b = numbers<T>({columns}, 9);
    const array<T> layer = kiln::maximum(matmul(x + 1, w) + b, 0);
    const array<float> expected =
        kiln::maximum(reference(kiln::eval(x + 1), w) + kiln::astype<float>(b), 0);
    BOOST_TEST(kiln::check_equal(kiln::astype<float>(layer), expected),
               rows << " by " << depth << " by " << columns << ", layout " << way);
    // Tensor cores get plain arrays in another way than computed factors.
    const array<T> plain = matmul(x, w);
    BOOST_TEST(kiln::check_equal(kiln::astype<float>(plain), reference(x, w)),
               rows << " by " << depth << " by " << columns << ", layout " << way);
}

} // namespace

BOOST_AUTO_TEST_CASE(arithmetic_before_and_after_a_small_product) {
    check_layer<float>(17, 35, 19, 0);
    check_layer<float>(9, 530, 29, 7);
    check_layer<float>(128, 16, 128, 5);
}

BOOST_AUTO_TEST_CASE(a_layer_compiles_once_for_every_size_and_layout) {
    const bool is_gpu = kiln::current_context().device().is_gpu;
    const auto check = [&](auto zero) {
        using type = decltype(zero);
        check_layer<type>(2, 3, 4, 0);
        const kiln::forbid_compiles guard;
        for (unsigned way = 0; way < 16; ++way) {
            check_layer<type>(64 + way % 3, 72 - way % 5, 128, way);
            // Only so many tiles make a GPU choose the wide ones.
            check_layer<type>(is_gpu ? 2048 + way % 3 * 8 : 256, is_gpu ? 72 + way / 8 * 5 : 40,
                              is_gpu ? 2048 - way % 5 : 128, way);
        }
        check_layer<type>(20, 1100, 30, 1);
        check_layer<type>(300, 70, 1, 0);
        check_layer<type>(30, 0, 20, 0);
    };
    check(float{});
    check(kiln::half{});
    if (kiln::current_context().device().has_double) {
        check(double{});
    }
}

BOOST_AUTO_TEST_CASE(a_layer_and_a_scaled_matrix_store_no_temporary) {
    const auto x = numbers({200, 90}, 1);
    const auto w = numbers({90, 70}, 2);
    const auto v = numbers({90}, 3);
    array<float> layer = kiln::empty<float>({200, 70});
    array<float> line = kiln::empty<float>({200});
    const auto statements = [&] {
        layer = kiln::maximum(matmul(x, w) + w(0), 0);
        line = matmul(0.5 * x, v);
    };
    const std::string plan = kiln::explain(statements);
    BOOST_TEST(plan.find("temporary bytes") == std::string::npos, plan);
    const kiln::compile_counter counter;
    statements();
    BOOST_TEST(counter.launches() <= 3U);
    BOOST_TEST(kiln::check_equal(layer, kiln::maximum(reference(x, w) + w(0), 0)));
    BOOST_TEST(kiln::check_equal(line, 0.5 * reference(x, v(_, newaxis))(_, 0)));
}

BOOST_AUTO_TEST_CASE(a_product_with_a_name_is_computed_once_and_keeps_its_value) {
    auto x = numbers({40, 50}, 1);
    const auto w = numbers({50, 60}, 2);
    const array<float> expected = reference(x, w);
    auto product = matmul(x, w);
    const kiln::compile_counter counter;
    const array<float> doubled = product * 2;
    const array<float> again = product * 2;
    BOOST_TEST(counter.launches() == 3U);
    const auto late = matmul(x, w);
    x = 0;
    product(0, 0) += 1;
    BOOST_TEST(kiln::check_equal(again, 2 * expected));
    BOOST_TEST(kiln::check_equal(late, expected));
    BOOST_TEST(product(0, 0).item() == expected(0, 0).item() + 1);
}

BOOST_AUTO_TEST_CASE(the_destination_may_be_a_factor_or_be_read_beside_the_product) {
    auto a = numbers({48, 48}, 1);
    auto spare = numbers({2, 48, 48}, 2);
    auto b = spare(0); // As a part of an array, it cannot move.
    array<float> expected = reference(a, kiln::transpose(b)) - b;

    b = matmul(a, kiln::transpose(b)) - b;
    BOOST_TEST(kiln::check_equal(b, expected));

    expected = a;
    expected["16:, 16:"] -= reference(a["16:, :20"], a[":20, 16:"]);
    a["16:, 16:"] -= matmul(a["16:, :20"], a[":20, 16:"]);
    BOOST_TEST(kiln::check_equal(a, expected));
}

BOOST_AUTO_TEST_CASE(slices_sums_and_chains_of_products) {
    const auto x = numbers({33, 20}, 1);
    const auto w = numbers({20, 33}, 2);
    const array<float> whole = reference(x, w);
    BOOST_TEST(kiln::check_equal(kiln::eval(matmul(x, w)["1:, ::-2"] + 1), whole["1:, ::-2"] + 1));
    BOOST_TEST(kiln::check_equal(kiln::eval(kiln::transpose(matmul(x, w)) + 1),
                                 kiln::transpose(whole) + 1));
    BOOST_TEST(kiln::check_equal(kiln::eval(matmul(x, w) + kiln::ones<float>({2, 1, 1})),
                                 whole + kiln::ones<float>({2, 1, 1})));
    BOOST_TEST(kiln::check_equal(kiln::sum(matmul(x, w), 1), kiln::sum(whole, 1)));
    BOOST_TEST(kiln::check_equal(matmul(x, w) + matmul(2 * x, w), 3 * whole));
    BOOST_TEST(kiln::check_equal(matmul(matmul(x, w), x), reference(whole, x)));
}

BOOST_AUTO_TEST_CASE(a_param_in_a_factor_is_read_when_the_statement_runs) {
    const auto x = numbers({33, 20}, 1);
    const auto w = numbers({20, 33}, 2);
    kiln::param<float> gain{1};
    const auto left = matmul(x * gain, w);
    const auto right = matmul(x(0), w * gain + kiln::zeros<float>({1}) * kiln::sum(w));
    const auto with_vector = matmul(x, w(_, 0) * gain);
    gain = 5;
    BOOST_TEST(kiln::check_equal(left, 5 * reference(x, w)));
    BOOST_TEST(kiln::check_equal(right, 5 * reference(x, w)(0)));
    BOOST_TEST(kiln::check_equal(with_vector, 5 * reference(x, w)(_, 0)));
}
