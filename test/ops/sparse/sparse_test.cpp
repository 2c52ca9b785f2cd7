// Sparse matrices, against sums on the host. Values are small integers, so every order of addition
// gives the same result.
#include <cmath>
#include <complex>
#include <numeric>
#include <random>
#include <vector>

#include <kiln/boost_test.hpp>

#include "support/checks.hpp"

using kiln::array;
using kiln::shape;
using kiln::sparse::cg;
using kiln::sparse::csr;
using kiln::sparse::from_triplets;
using kiln_test::holds;
using kiln_test::throws;
using floats = std::vector<float>;
using ints = std::vector<int>;

namespace {

template <class T = float>
std::vector<T> small_numbers(std::size_t count, unsigned seed) {
    std::mt19937 random{seed};
    std::vector<T> values(count);
    for (T& value : values) {
        value = static_cast<T>(static_cast<float>(random() % 9) - 4);
        if constexpr (kiln::detail::complex_number<T>) {
            value.imag(static_cast<float>(random() % 5));
        }
    }
    return values;
}

/// Rows of given lengths, whose columns are in no order and may repeat.
template <class T = float>
struct host_matrix {
    host_matrix(const ints& lengths, int column_count, unsigned seed = 1)
        : extents{lengths.size(), column_count} {
        std::mt19937 random{seed};
        for (const int length : lengths) {
            for (int j = 0; j < length; ++j) {
                rows.push_back(static_cast<int>(indptr.size()) - 1);
                columns.push_back(static_cast<int>(random() % column_count));
            }
            indptr.push_back(static_cast<int>(rows.size()));
        }
        data = small_numbers<T>(rows.size(), seed + 1);
    }

    [[nodiscard]] csr<T> on_device() const { return {data, columns, indptr, extents}; }

    [[nodiscard]] std::vector<T> times(const std::vector<T>& x, int width = 1,
                                       bool is_transposed = false) const {
        std::vector<T> y(extents[is_transposed ? 1 : 0] * width);
        const ints& to = is_transposed ? columns : rows;
        const ints& from = is_transposed ? rows : columns;
        for (std::size_t k = 0; k < data.size(); ++k) {
            for (int j = 0; j < width; ++j) {
                y[to[k] * width + j] += data[k] * x[from[k] * width + j];
            }
        }
        return y;
    }

    void check_product() const {
        const std::vector<T> x = small_numbers<T>(extents[1], 7);
        BOOST_TEST((kiln::to_vector(kiln::matmul(on_device(), kiln::asarray(x))) == times(x)),
                   "shape " << extents << " with " << data.size() << " entries");
    }

    void check_dense_product(int width) const {
        const std::vector<T> x = small_numbers<T>(extents[1] * width, 8);
        const array<T> y = kiln::matmul(on_device(), kiln::asarray(x, {extents[1], width}));
        BOOST_TEST(y.shape() == (shape{extents[0], width}));
        BOOST_TEST(holds(y, times(x, width)));
    }

    /// Triplets, the transpose and diagonals.
    void check_parts() const {
        const std::vector<T> x = small_numbers<T>(extents[0], 9);
        const csr<T> turned = kiln::transpose(on_device());
        BOOST_TEST(holds(kiln::matmul(turned, kiln::asarray(x)), times(x, 1, true)));
        const csr<T> merged = from_triplets<T>(data, columns, rows, {extents[1], extents[0]});
        BOOST_TEST(holds(merged.data(), kiln::to_vector(turned.data())));
        BOOST_TEST(holds(merged.indices(), kiln::to_vector(turned.indices())));
        for (const std::int64_t offset : {-2, 0, 1}) {
            const std::int64_t count = std::min(extents[0] + std::min<std::int64_t>(offset, 0),
                                                extents[1] - std::max<std::int64_t>(offset, 0));
            std::vector<T> expected(std::max<std::int64_t>(count, 0));
            for (std::size_t k = 0; k < data.size(); ++k) {
                if (columns[k] - rows[k] == offset) {
                    expected[std::min(rows[k], columns[k])] += data[k];
                }
            }
            BOOST_TEST(holds(kiln::diagonal(on_device(), offset), expected));
        }
    }

    shape extents;
    ints rows;
    ints columns;
    ints indptr{0};
    std::vector<T> data;
};

/// Most rows are short or empty, and a few are very long.
ints skewed(int rows, int longest, unsigned seed) {
    std::mt19937 random{seed};
    ints lengths(rows);
    for (int& length : lengths) {
        length = longest / (1 + static_cast<int>(random() % (2 * longest)));
    }
    lengths[random() % rows] = longest;
    return lengths;
}

/// Tridiagonal, Hermitian and positive definite, with rows and columns scaled by up to `spread`.
template <class T>
csr<T> chain(int size, T coupling, int spread = 1) {
    std::vector<T> data;
    ints rows;
    ints columns;
    const auto add = [&](int i, int j, T value) {
        data.push_back(value * static_cast<float>((1 + i % spread) * (1 + j % spread)));
        rows.push_back(i);
        columns.push_back(j);
    };
    for (int i = 0; i < size; ++i) {
        add(i, i, T{3});
        if (i > 0) {
            add(i, i - 1, coupling);
            add(i - 1, i, std::norm(coupling) / coupling);
        }
    }
    return from_triplets<T>(data, rows, columns, {size, size});
}

template <class T>
double relative_residual(const csr<T>& m, const array<T>& x, const std::vector<T>& b) {
    const std::vector<T> product = kiln::to_vector(kiln::matmul(m, x));
    double apart = 0;
    double whole = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
        apart += std::norm(product[i] - b[i]);
        whole += std::norm(b[i]);
    }
    return std::sqrt(apart / whole);
}

} // namespace

BOOST_AUTO_TEST_CASE(small_inputs_multiply_and_transpose) {
    for (const host_matrix<>& m :
         {host_matrix{{2, 0, 3, 1, 3}, 4}, host_matrix{{0, 40, 2, 0}, 7}, host_matrix{{0, 0}, 3},
          host_matrix{{0, 0}, 0}, host_matrix{{}, 3}}) {
        m.check_product();
        m.check_dense_product(5);
        m.check_parts();
    }
    host_matrix{{3, 4300, 0, 1}, 9}.check_product();
}

BOOST_AUTO_TEST_CASE(any_pattern_is_one_warm_call) {
    const auto check = [](const host_matrix<>& m, int width) {
        m.check_product();
        m.check_dense_product(width);
        m.check_parts();
    };
    check({{1, 2}, 2}, 2);
    const kiln::forbid_compiles guard;
    for (unsigned seed = 1; seed <= 6; ++seed) {
        const int size = 37 << seed;
        check({ints(size, static_cast<int>(5 * seed)), size + 3, seed}, 1);
        check({skewed(size, 600 << seed, seed), 50 * static_cast<int>(seed), seed},
              static_cast<int>(seed) - 1);
    }
    // Rows end at, before and after the edges of tiles, and whole tiles hold only empty rows.
    for (const int length : {55, 1790, 1791, 1792, 4094, 4095, 4096}) {
        host_matrix{ints(5, length), 100}.check_product();
    }
    host_matrix{{2, 1}, 2}.check_dense_product(65536);
    host_matrix{{2, 1}, 2}.check_dense_product(65537);
    ints gaps(20000);
    gaps[9000] = 33;
    host_matrix{gaps, 10}.check_product();
}

BOOST_AUTO_TEST_CASE(other_types_multiply_and_promote) {
    for (const ints& lengths : {ints(9, 3), skewed(900, 5000, 2)}) {
        host_matrix<std::complex<float>>{lengths, 11}.check_product();
        const host_matrix<std::int64_t> whole{lengths, 11};
        whole.check_product();
        const array<double> y = kiln::matmul(whole.on_device(), kiln::full<float>({11}, 1));
        const std::vector<std::int64_t> sums = whole.times(std::vector<std::int64_t>(11, 1));
        BOOST_TEST(holds(y, {sums.begin(), sums.end()}));
    }
}

BOOST_AUTO_TEST_CASE(triplets_are_sorted_and_added_up) {
    const auto m =
        from_triplets<float>(floats{1, 2, 4, 8}, ints{2, 0, 2, 2}, ints{1, 3, 0, 1}, {4, 4});
    BOOST_TEST(m.shape() == (shape{4, 4}));
    BOOST_TEST(m.nnz() == 3);
    BOOST_TEST(holds(m.data(), {2, 4, 9}));
    BOOST_TEST(holds(m.indices(), {3, 0, 1}));
    BOOST_TEST(holds(m.indptr(), {0, 1, 1, 3, 3}));
    BOOST_TEST(kiln::diagonal(m, 9).shape() == shape{0});
}

BOOST_AUTO_TEST_CASE(only_stored_entries_meet_a_nan) {
    const csr m{floats{1, 2, 3}, ints{1, 2, 0}, ints{0, 2, 2, 3}, {3, 3}};
    BOOST_TEST(holds(kiln::matmul(m, array<float>{NAN, 1, INFINITY}), {INFINITY, 0, NAN}));
}

BOOST_AUTO_TEST_CASE(a_product_is_a_value_and_fuses_with_what_follows) {
    for (const bool is_even : {true, false}) {
        const host_matrix<> host{is_even ? ints(3000, 4) : skewed(3000, 300, 1), 3000};
        array<float> data = kiln::asarray(host.data);
        const csr<float> m{data, kiln::asarray(host.columns), host.indptr, host.extents};
        data = 0;
        const floats start = small_numbers(3001, 4);
        const floats once = host.times({start.begin() + 1, start.end()});
        array<float> longer = kiln::asarray(start);
        const auto named = kiln::matmul(m, longer["1:"]);
        longer = 0;
        BOOST_TEST(holds(named, once));

        array<float> x = kiln::asarray(once);
        array<float> y = kiln::empty_like(x);
        const array<float> b = kiln::ones_like(x);
        const kiln::compile_counter counter;
        y = kiln::matmul(m, x) + b;
        BOOST_TEST((counter.launches() == 1) == is_even);
        floats twice = host.times(once);
        x = kiln::matmul(m, x);
        BOOST_TEST(holds(x, twice));
        std::ranges::for_each(twice, [](float& value) { ++value; });
        BOOST_TEST(holds(y, twice));
    }
}

BOOST_AUTO_TEST_CASE(small_inputs_are_sliced_gathered_and_reduced) {
    const host_matrix<> host{ints(37, 9), 20};
    const csr<float> m = host.on_device();
    const floats values = small_numbers(20, 3);
    const array<float> x = kiln::asarray(values);
    const floats y = host.times(values);
    BOOST_TEST(holds(kiln::matmul(m, x)["36:20:-5"], {y[36], y[31], y[26], y[21]}));
    BOOST_TEST(holds(kiln::matmul(m, x)[array<int>{5, -1}], {y[5], y[36]}));
    // The other sums have more elements than the matrix has rows.
    const array<float> longer = kiln::ones<float>({300});
    BOOST_TEST(holds(kiln::sum(kiln::matmul(m, x)) + kiln::sum(longer) + kiln::max(longer),
                     {std::accumulate(y.begin(), y.end(), 301.0F)}));
}

BOOST_AUTO_TEST_CASE(products_run_in_batches_and_graphs) {
    for (const ints& lengths : {ints(50, 2), ints{0, 1, 33, 2}}) {
        const host_matrix<> host{lengths, static_cast<int>(lengths.size())};
        const csr<float> m = host.on_device();
        floats expected = small_numbers(lengths.size(), 5);
        array<float> x = kiln::asarray(expected);
        kiln::batch([&] { x = kiln::matmul(m, x); });
        const kiln::graph step = kiln::record([&] { x = kiln::matmul(m, x); });
        step.run(2);
        BOOST_TEST(holds(x, host.times(host.times(host.times(expected)))));
        BOOST_TEST(throws<kiln::value_error>([&] { return kiln::record([&] { return cg(m, x); }); },
                                             "cg: a graph runs every iteration up to maxiter"));
    }
}

BOOST_AUTO_TEST_CASE(a_malformed_matrix_is_refused) {
    const auto making = [](const std::vector<std::int64_t>& indices, const ints& indptr,
                           const shape& extents = {2, 3}) {
        return [=] { return csr<float>{floats{1, 2}, indices, indptr, extents}; };
    };
    using kiln::index_error;
    using kiln::shape_error;
    using kiln::value_error;
    BOOST_TEST(
        throws<index_error>(making({0, 3}, {0, 1, 2}), "csr: indices[1] is 3, which is out"));
    BOOST_TEST(throws<index_error>(making({-1, 7}, {0, 1, 2}), "indices[0] is -1"));
    BOOST_TEST(throws<index_error>(making({0, 1L << 32}, {0, 1, 2}), "is 4294967296"));
    BOOST_TEST(throws<value_error>(making({0, 1}, {1, 1, 2}), "indptr goes from 1 to 2"));
    BOOST_TEST(throws<value_error>(making({0, 1}, {0, 1, 3}), "number of entries, 2"));
    BOOST_TEST(throws<value_error>(making({0, 1}, {0, 9, 2}), "indptr[2] is 2 after 9"));
    BOOST_TEST(throws<shape_error>(making({0, 1}, {0, 2}), "needs (2,), (2,) and (3,)"));
    BOOST_TEST(throws<shape_error>(making({0}, {0, 1, 2}), "have shapes (2,), (1,) and (3,)"));
    BOOST_TEST(throws<shape_error>(making({0, 1}, {0, 1, 2}, {2}), "must have two axes"));
    BOOST_TEST(throws<shape_error>(making({0, 1}, {0, 1, 2}, {2, 1L << 31}), "below 2^31"));
    BOOST_TEST(throws<index_error>(
        [] {
            return from_triplets<float>(floats{1}, ints{2}, ints{2}, {2, 3});
        },
        "rows[0] is 2"));

    const csr<float> m = making({0, 1}, {0, 1, 2})();
    const array<float> two{1, 2};
    BOOST_TEST(throws<shape_error>([&] { return kiln::matmul(m, two); }, "with 3 rows"));
    BOOST_TEST(throws<shape_error>([&] { return cg(m, two); }, "must be square"));
    BOOST_TEST(throws<value_error>([&] { return cg(chain(2, -1.0F), two, {.rtol = -1}); }, "(-1)"));
}

BOOST_AUTO_TEST_CASE(cg_solves_and_says_whether_it_did) {
    const floats values = small_numbers(500, 6);
    const array<float> b = kiln::asarray(values);
    const csr<float> m = chain(500, -1.0F, 20);
    const auto solved = cg(m, b);
    BOOST_TEST(solved.converged);
    BOOST_TEST(relative_residual(m, solved.x, values) < 2e-5);

    // The count is exact, although the host looks only now and then.
    const auto just = cg(m, b, {.maxiter = solved.iterations});
    const auto short_of_it = cg(m, b, {.maxiter = solved.iterations - 1});
    BOOST_TEST(just.converged);
    BOOST_TEST(holds(just.x, kiln::to_vector(solved.x)));
    BOOST_TEST(!short_of_it.converged);
    BOOST_TEST(short_of_it.iterations == solved.iterations - 1);
    BOOST_TEST(short_of_it.residual > solved.residual);

    const auto plain = cg(m, b, {.jacobi = false});
    BOOST_TEST(plain.converged);
    BOOST_TEST(plain.iterations > 2 * solved.iterations);
    BOOST_TEST(cg(m, b, solved.x, {.rtol = 1e-3}).iterations == 0);
    BOOST_TEST(relative_residual(m, cg(m, b, short_of_it.x).x, values) < 2e-5);

    const kiln::forbid_compiles guard;
    const auto of_zero = cg(chain(3, -1.0F), kiln::zeros<float>({3}), kiln::ones<float>({3}));
    BOOST_TEST(of_zero.converged);
    BOOST_TEST(holds(of_zero.x, {0, 0, 0}));
    BOOST_TEST(cg(chain(0, -1.0F), array<float>{}).converged);
    BOOST_TEST(!cg(chain(2, -1.0F), array<float>{1, NAN}).converged);
    const csr<float> singular{floats{1}, ints{0}, ints{0, 1, 1}, {2, 2}};
    BOOST_TEST(!cg(singular, array<float>{1, 1}).converged);
    const csr<float> large = chain(70000, -1.0F);
    const array<float> ones = kiln::ones<float>({70000});
    kiln::batch([&] { BOOST_TEST(cg(large, ones).converged); });
}

BOOST_AUTO_TEST_CASE(a_graph_of_cg_gives_what_a_call_does) {
    const auto check = [](int size, int most) {
        const csr<float> m = chain(size, -1.0F, 20);
        array<float> b = kiln::zeros<float>({size});
        array<float> x = kiln::zeros<float>({size});
        array<bool> is_solved = kiln::zeros<bool>({});
        const kiln::graph solve = kiln::record([&] {
            auto found = cg(m, b, x, {.maxiter = most});
            x = found.x;
            is_solved = found.has_converged;
        });
        for (const int seed : {6, 7}) {
            b = kiln::asarray(small_numbers(size, seed)) * seed;
            const auto expected = cg(m, b, x, {.maxiter = most});
            solve.run();
            BOOST_TEST(holds(x, kiln::to_vector(expected.x)));
            BOOST_TEST(expected.converged == (most > 2));
            BOOST_TEST(expected.has_converged.item() == expected.converged);
            BOOST_TEST(is_solved.item() == expected.converged);
        }
    };
    check(50, 60);
    const kiln::forbid_compiles guard;
    check(71, 90);
    check(50, 2);
}

BOOST_AUTO_TEST_CASE(cg_takes_the_same_steps_at_any_scale) {
    const array<float> b = kiln::asarray(small_numbers(50, 6));
    const csr<float> m = chain(50, -1.0F, 20);
    const auto usual = cg(m, b);
    for (const float scale : {0x1p-90F, 0x1p90F}) {
        const auto solved = cg(m, b * scale);
        BOOST_TEST(solved.converged);
        BOOST_TEST(solved.residual == usual.residual * scale);
        BOOST_TEST(holds(solved.x / scale, kiln::to_vector(usual.x)));
        BOOST_TEST(cg(m, b * scale, solved.x, {.rtol = 1e-3}).iterations == 0);
    }
    BOOST_TEST(cg(m, b * 1e-18F, usual.x * 1e3F, {.atol = 1}).converged);
}

BOOST_AUTO_TEST_CASE(cg_keeps_its_last_good_iterate_at_the_ends_of_the_range) {
    const floats values = small_numbers(20, 6);
    const array<float> b = kiln::asarray(values);
    const csr<float> m = chain(20, -1.0F, 20);
    array<float> x = kiln::zeros_like(b);
    const auto in_a_graph = [&](const array<float>& side, const array<float>& guess) {
        kiln::record([&] { x = cg(m, side, guess, {.rtol = 0, .maxiter = 200}).x; }).run();
    };
    // With no tolerance, the residual shrinks until its products underflow.
    const auto endless = cg(m, b, {.rtol = 0});
    BOOST_TEST(relative_residual(m, endless.x, values) < 2e-5);
    BOOST_TEST(endless.iterations < 200);
    in_a_graph(b, kiln::zeros_like(b));
    BOOST_TEST(holds(x, kiln::to_vector(endless.x)));
    // The square of this guess's residual overflows.
    in_a_graph(b * 1e-25F, b);
    BOOST_TEST(holds(x, values));

    const array<float> huge = b / kiln::max(kiln::abs(b)) * 1e38F;
    BOOST_TEST(cg(m, huge, huge).converged);
    BOOST_TEST(cg(m, b * 1e30F, {.atol = INFINITY}).converged);
    BOOST_TEST(cg(m, b * 0, {.rtol = INFINITY}).converged);
    const auto tiny = kiln::asarray(small_numbers<std::complex<float>>(40, 3)) * 1e-40F;
    BOOST_TEST(cg(chain(40, std::complex{0.0F, 1.0F}), tiny).converged);
}

BOOST_AUTO_TEST_CASE(cg_solves_a_hermitian_system) {
    const auto b = small_numbers<std::complex<float>>(40, 3);
    const auto m = chain(40, std::complex{0.0F, 1.0F});
    const auto solved = cg(m, kiln::asarray(b));
    BOOST_TEST(solved.converged);
    BOOST_TEST(relative_residual(m, solved.x, b) < 2e-5);
}
