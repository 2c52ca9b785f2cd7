// What holds for all of `kiln::linalg`: shapes, strides, failures, batches and compile counts.
#include <cmath>
#include <functional>
#include <string>

#include "trials.hpp"

using namespace kiln_test;
using kiln::_, kiln::ellipsis, kiln::newaxis;
using kiln::array, kiln::linalg_error, kiln::shape_error, kiln::value_error;
namespace linalg = kiln::linalg;

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// Positive definite matrices.
array<float> definite(int count, int side) {
    trial<float> given{repeated({matrix_kind::random}, count)};
    return given.upload(
        given.one_of_each([&](auto kind) { return given.hermitian(kind, side, true); }));
}

/// The same, with `value` in all of row and column 1 of matrix `place`.
array<float> spoiled(int count, int side, int place, float value) {
    std::vector values = kiln::to_vector(definite(count, side));
    for (int k = 0; k < side; ++k) {
        values[(place * side + 1) * side + k] = value;
        values[(place * side + k) * side + 1] = value;
    }
    return kiln::asarray(values, {count, side, side});
}

template <class X, class Y>
bool are_close(const X& x, const Y& y) {
    return x.shape() == y.shape() &&
           std::ranges::equal(kiln::to_vector(x), kiln::to_vector(y),
                              [](auto one, auto other) { return std::abs(one - other) < 2e-4; });
}

using stack_view = kiln::view<const float>;
using function = std::function<array<float>(const stack_view&)>;

/// Functions whose result is unique for a positive definite matrix, and which need no LAPACK at
/// any side.
const std::vector<function> eliminations{
    [](const stack_view& a) { return linalg::solve(a, a(ellipsis, kiln::slice(2))); },
    [](const stack_view& a) { return linalg::inv(a); },
    [](const stack_view& a) { return linalg::cholesky(a); },
    [](const stack_view& a) { return linalg::solve_triangular(a, a, linalg::lower); },
    [](const stack_view& a) { return linalg::cho_solve(a, a); },
    [](const stack_view& a) { return linalg::det(a); },
    [](const stack_view& a) { return linalg::qr(a).r; },
    [](const stack_view& a) { return linalg::expm(a); }};

const std::vector<function> spectra{[](const stack_view& a) { return linalg::eigh(a).eigenvalues; },
                                    [](const stack_view& a) { return linalg::svd(a).s; },
                                    [](const stack_view& a) { return linalg::pinv(a); }};

template <class Check>
void for_each_function(int side, const Check& check) {
    std::ranges::for_each(eliminations, check);
    if (side <= 32 || KILN_HAS_LAPACK) {
        std::ranges::for_each(spectra, check);
    }
}

template <class Action>
auto fails_when_read(const Action& action, const std::string& text) {
    const auto result = action();
    return throws<linalg_error>([&] { (void)kiln::to_vector(result); }, text);
}

} // namespace

BOOST_AUTO_TEST_CASE(no_size_count_or_stride_compiles) {
    const kiln::scope on{kiln::context{}};
    const array<float> first = definite(1, 2);
    for_each_function(2, [&](const function& run) { (void)run(first); });
    const array<float> tall = kiln::asarray(kiln::to_vector(definite(300, 8)), {2400, 8});

    const kiln::forbid_compiles guard;
    for (const int side : {3, 32, 70}) {
        const array<float> a = definite(6, side);
        const kiln::view<const float> nested = kiln::reshape(a, {2, 3, side, side});
        for_each_function(side, [&](const function& run) {
            BOOST_TEST(run(a).size() > 0);
            BOOST_TEST(run(nested["::-1, ::2, ::-1, ::-1"]).size() > 0);
            BOOST_TEST(run(a["0:0"]).size() == 0);
        });
    }
    BOOST_TEST(linalg::pinv(tall).shape() == (kiln::shape{8, 2400}));
    kiln::finish();
}

BOOST_AUTO_TEST_CASE(any_strides_give_the_same_and_operands_stay_as_they_were) {
    for (const int side : {5, 40}) {
        const array<float> a = definite(6, side);
        const std::vector before = kiln::to_vector(a);
        const kiln::view<const float> nested = kiln::reshape(a, {2, 3, side, side});
        for (const stack_view& strided :
             {stack_view{kiln::matrix_transpose(a)}, stack_view{a["::-2, ::-1, ::-1"]},
              stack_view{kiln::swapaxes(nested, 0, 1)},
              stack_view{kiln::broadcast_to(a(1), {3, side, side})}}) {
            const array<float> copy = strided;
            for_each_function(
                side, [&](const function& run) { BOOST_TEST(are_close(run(strided), run(copy))); });
        }
        BOOST_TEST(holds(a, before));
    }
}

BOOST_AUTO_TEST_CASE(stacks_broadcast_and_one_matrix_may_serve_them_all) {
    for (const int side : {4, 37}) {
        const array<float> a = definite(3, side);
        const array<float> b = definite(2, side)(_, newaxis, _, kiln::slice(3));
        const array<float> x = linalg::solve(a, b);
        BOOST_TEST(x.shape() == (kiln::shape{2, 3, side, 3}));
        BOOST_TEST(are_close(x(1, 2), linalg::solve(a(2), b(1, 0))));
        BOOST_TEST(are_close(linalg::solve(a(2), b)(_, 0), x(_, 2)));
        BOOST_TEST(are_close(linalg::solve(a(2), b["..., 1:2"])(_, 0), x[":, 2, :, 1:2"]));
        BOOST_TEST(are_close(linalg::solve(a, b(0, 0, _, 1)), x(0, _, _, 1)));
        BOOST_TEST(are_close(linalg::cho_solve(linalg::cholesky(a(2)), b)(_, 0), x(_, 2)));
    }
}

BOOST_AUTO_TEST_CASE(a_million_matrices) {
    constexpr int count = 1'000'000;
    const array<float> sizes = kiln::linspace<float>(1, 2, count)(_, newaxis, newaxis);
    const array<float> a = sizes * array<float>{{2, 1}, {1, 2}};
    BOOST_TEST(kiln::allclose(linalg::inv(a) * sizes * 3, array<float>{{2, -1}, {-1, 2}}));
    BOOST_TEST(kiln::allclose(linalg::eigvalsh(a)(_, newaxis), sizes * array<float>{1, 3}));
}

BOOST_AUTO_TEST_CASE(empty_matrices_have_numpys_results) {
    const array<float> none = kiln::zeros<float>({2, 0, 0});
    BOOST_TEST(holds(linalg::det(none), {1, 1}));
    BOOST_TEST(holds(linalg::matrix_rank(none), {0, 0}));
    BOOST_TEST(holds(linalg::matrix_norm(none, kiln::ord(2)), {0, 0}));
    BOOST_TEST(linalg::expm(none).shape() == none.shape());
    BOOST_TEST(holds(linalg::lstsq(kiln::zeros<float>({0, 2}), kiln::zeros<float>({0})).x, {0, 0}));
}

BOOST_AUTO_TEST_CASE(a_faulty_matrix_is_named_when_its_result_is_read) {
    for (const int side : {3, 40}) {
        const array<float> a = spoiled(21, side, 13, 0);
        const std::string place = ": matrix 13 of the stack of 21 is ";
        BOOST_TEST(
            fails_when_read([&] { return linalg::solve(a, a); }, "solve" + place + "singular"));
        BOOST_TEST(
            fails_when_read([&] { return linalg::inv(a(13)); }, "inv: the matrix is singular"));
        BOOST_TEST(
            fails_when_read([&] { return linalg::solve_triangular(a, a); }, place + "singular"));
        BOOST_TEST(
            fails_when_read([&] { return kiln::matrix_power(a, -2); }, "matrix_power" + place));
        BOOST_TEST(fails_when_read([&] { return linalg::cholesky(a); },
                                   "cholesky" + place + "not positive definite"));
        BOOST_TEST(fails_when_read(
            [&] {
                return linalg::inv(kiln::ones<float>({side, side}));
            },
            "singular"));

        BOOST_TEST(holds(linalg::det(a)(13), {0}));
        const auto [sign, logabsdet] = linalg::slogdet(a(13));
        BOOST_TEST((sign.item() == 0 && logabsdet.item() == -infinity));
        const std::vector conditions = kiln::to_vector(linalg::cond(a, kiln::ord(1)));
        BOOST_TEST((conditions[13] == infinity && conditions[12] < 1000));
    }
    kiln::finish();
}

BOOST_AUTO_TEST_CASE(a_failure_follows_the_data_and_spares_the_rest) {
    const array<float> a = spoiled(4, 3, 2, 0);
    array<float> x = linalg::inv(a);
    const array<float> derived = x + 1;
    const array<float> sound = linalg::inv(a(1));
    BOOST_TEST(are_close(kiln::matmul(sound, a(1)), kiln::eye<float>(3)));
    BOOST_TEST(throws<linalg_error>([&] { (void)kiln::to_vector(derived); }, "matrix 2 of"));
    x = 5;
    BOOST_TEST(holds(x(0, 0), {5, 5, 5}));

    const array<float> unread = linalg::cholesky(a);
    BOOST_TEST(throws<linalg_error>([] { kiln::finish(); }, "cholesky: matrix 2"));
    kiln::finish();
}

BOOST_AUTO_TEST_CASE(nan_and_infinity_end_every_iteration) {
    for (const float value : {std::nanf(""), infinity}) {
        for (const int side : {6, KILN_HAS_LAPACK ? 90 : 20}) {
            const array<float> a = spoiled(10, side, 9, value);
            const std::string text = ": matrix 9 of the stack of 10 holds a NaN or an infinity";
            BOOST_TEST(
                fails_when_read([&] { return linalg::eigh(a).eigenvectors; }, "eigh" + text));
            BOOST_TEST(fails_when_read([&] { return linalg::eigvalsh(a); }, "eigvalsh" + text));
            BOOST_TEST(fails_when_read([&] { return linalg::svd(a).u; }, "svd" + text));
            BOOST_TEST(fails_when_read([&] { return linalg::svd(a).vh; }, "svd" + text));
            BOOST_TEST(fails_when_read([&] { return linalg::cholesky(a); }, "matrix 9 of"));
#if KILN_HAS_LAPACK
            BOOST_TEST(fails_when_read([&] { return linalg::eig(a).eigenvalues; }, "eig" + text));
#endif
            for (const array<float>& x : {linalg::inv(a), linalg::qr(a).r, linalg::expm(a)}) {
                const std::vector found = to_host(x);
                BOOST_TEST((std::isfinite(norm(found[8])) && !std::isfinite(norm(found[9]))));
            }
        }
    }
    kiln::finish();
}

BOOST_AUTO_TEST_CASE(batches_and_graphs_give_the_same) {
    for (const int side : {4, 36}) {
        for_each_function(side, [&](const function& run) {
            array<float> a = definite(3, side);
            const array<float> other = a * 12;
            array<float> result;
            kiln::batch([&] { result = run(a); });
            BOOST_TEST(are_close(result, run(a)));

            const kiln::graph replay = kiln::record([&] { result = run(a); });
            a = other;
            replay.run(2);
            const array<float> expected = run(other);
            BOOST_TEST(kiln::allclose(result, expected, 1e-4, 1e-4 * kiln::max(expected).item()));
        });
    }
}

BOOST_AUTO_TEST_CASE(a_graph_recovers_from_a_singular_matrix) {
    for (const int side : {3, 70}) {
        array<float> a = spoiled(2, side, 1, 0);
        array<float> x = kiln::zeros_like(a);
        const kiln::graph replay = kiln::record([&] { x = linalg::solve(a, a); });
        replay.run();
        BOOST_TEST(throws<linalg_error>([&] { (void)kiln::to_vector(x); }, "matrix 1 of"));
        a = definite(2, side);
        replay.run();
        BOOST_TEST(are_close(x(1), kiln::eye<float>(side)));
    }
}

BOOST_AUTO_TEST_CASE(result_types_follow_numpy) {
    using complex = std::complex<float>;
    const array<int> whole{{2, 0}, {0, 4}};
    static_assert(std::is_same_v<decltype(linalg::inv(whole)), array<double>>);
    static_assert(std::is_same_v<decltype(linalg::inv(array<kiln::half>{})), array<float>>);
    static_assert(std::is_same_v<decltype(linalg::solve(array<float>{}, whole)), array<double>>);
    static_assert(std::is_same_v<decltype(linalg::svdvals(array<complex>{})), array<float>>);
    static_assert(std::is_same_v<decltype(linalg::eigvals(array<float>{})), array<complex>>);
    static_assert(std::is_same_v<decltype(linalg::cross(whole, whole))::value_type, int>);
    BOOST_TEST(holds(linalg::solve(whole * 2, array<float>{1, 1}), {0.25, 0.125}));
    BOOST_TEST(holds(kiln::matrix_power(kiln::astype<float>(whole), -2), {0.25, 0, 0, 0.0625}));
    BOOST_TEST(holds(kiln::matrix_power(kiln::eye<float>(2), INT64_MIN), {1, 0, 0, 1}));
}

BOOST_AUTO_TEST_CASE(mistakes_name_the_operation_and_the_values) {
    const array<float> a = kiln::zeros<float>({5, 3, 3});
    const array<float> wide = kiln::zeros<float>({2, 3});
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::inv(wide); },
                                   "inv: shape (2, 3) does not end in a square"));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::svd(array<float>{}); },
                                   "svd: shape (0,) does not end in a matrix"));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::solve(a, a(_, 0)); },
                                   "has shape (5, 3); for a stack of vectors, write b(ellipsis"));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::solve(a, a["0:2"]); }, "solve: "));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::lstsq(wide, a(0, 0, 0)); }, "lstsq: "));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::cond(wide, kiln::ord(1)); }, "a square"));
    BOOST_TEST(throws<value_error>([&] { (void)linalg::cond(a[":, 0:0, 0:0"]); }, "are empty"));
    BOOST_TEST(throws<value_error>([&] { (void)linalg::matrix_norm(a, kiln::ord(3)); },
                                   "matrix_norm: the order is 3"));
    BOOST_TEST(throws<value_error>([&] { (void)linalg::pinv(a, linalg::rtol(-1)); }, "rtol is -1"));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::cross(a, wide, 0); }, "3 along axis 0"));
    BOOST_TEST(throws<shape_error>([&] { (void)linalg::outer(wide, wide); }, "one axis"));
    BOOST_TEST(throws<value_error>([] { (void)kiln::matrix_power(kiln::eye<int>(2), -1); },
                                   "write astype<double>(x)"));
    const kiln::scope on{kiln::context{}};
    BOOST_TEST(
        throws<value_error>([&] { (void)linalg::solve(a, kiln::eye<float>(3)); }, "solve: "));
}
