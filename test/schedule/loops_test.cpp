// A batch takes whole loops as NumPy's users write them, with no wait and few launches.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "support/checks.hpp"

#include <kiln/testing.hpp>

namespace {

using kiln::_, kiln::slice;
using kiln_test::holds;
using ints = kiln::array<std::int64_t>;
using doubles = kiln::array<double>;

/// Small whole numbers, whose sums are exact in any order.
doubles numbers(const kiln::shape& extents, unsigned seed) {
    std::mt19937 engine{seed};
    std::vector<double> values(static_cast<std::size_t>(kiln::detail::element_count(extents)));
    for (double& value : values) {
        value = static_cast<double>(engine() % 9) - 3;
    }
    return kiln::asarray(values, extents);
}

/// Runs `program` on a copy of `start` with and without a batch. Returns the batch's launches.
template <class Program>
std::size_t launches_of(const doubles& start, const Program& program) {
    doubles plain = start;
    doubles batched = start;
    program(plain);
    const kiln::compile_counter counter;
    kiln::batch([&] { program(batched); });
    const std::size_t launches = counter.launches();
    BOOST_TEST(holds(batched, kiln::to_vector(plain)));
    return launches;
}

void triangle(doubles& a) {
    for (std::int64_t i = 0; i < a.shape()[0]; ++i) {
        for (std::int64_t j = 0; j <= i; ++j) {
            a(i, j) = (a(i, j) - kiln::dot(a(i, slice(j)), a(j, slice(j)))) % 5;
        }
        a(i, slice(i + 1, _)) += a(slice(i + 1, _), i);
    }
}

} // namespace

BOOST_AUTO_TEST_CASE(empty_dots_and_slices_end_no_run) {
    BOOST_TEST(launches_of(numbers({1, 1}, 1), triangle) == 1U);
    const kiln::forbid_compiles guard;
    BOOST_TEST(launches_of(numbers({2, 2}, 2), triangle) == 1U);
    BOOST_TEST(launches_of(numbers({37, 37}, 3), triangle) == 1U);
}

BOOST_AUTO_TEST_CASE(a_few_reductions_along_any_axes_of_any_layout) {
    const auto check = [](const kiln::shape& extents, const kiln::axes& along, unsigned seed) {
        const doubles source = numbers(extents, seed);
        const auto x = seed % 2 == 0 ? source["..., ::-1"] : source["..., :"];
        const auto reduce = [&](std::vector<doubles>& into) {
            into[0] = kiln::sum(x * x, along);
            into[1] =
                kiln::prod(kiln::where(x > 4, 0x1p300, kiln::where(x < -2, 0x1p-300, 1.0)), along);
            if (x.size() > 0) {
                into[2] = kiln::astype<double>(kiln::argmax(x, along[0]));
            }
            into[3] = kiln::sum(x, along, kiln::keepdims) - x;
        };
        std::vector<doubles> plain(4);
        std::vector<doubles> batched(4);
        reduce(plain);
        const kiln::compile_counter counter;
        kiln::batch([&] { reduce(batched); });
        BOOST_TEST(counter.launches() == 1U);
        for (std::size_t i = 0; i < plain.size(); ++i) {
            BOOST_TEST(kiln::check_equal(batched[i], plain[i]),
                       "result " << i << " for " << extents << " along " << along);
        }
    };
    check({700}, {0}, 0);
    const kiln::forbid_compiles guard;
    check({1, 1}, {1}, 1);
    check({19, 40}, {0}, 2);
    check({19, 40}, {1}, 3);
    check({200, 3}, {0}, 5);
    check({200, 3}, {1}, 4);
    check({5, 6, 17}, {0, 2}, 6);
    check({3, 4, 2, 5}, {1, 3}, 8);
}

BOOST_AUTO_TEST_CASE(scatters_and_small_sums_at_indices_scans_and_products_end_no_run) {
    const auto program = [](const ints& order, const ints& labels) {
        return [&](doubles& a) {
            for (int trip = 0; trip < 4; ++trip) {
                const doubles next = a(1) + trip;
                a(0)[order] = next;
                kiln::add_at(a(2), labels, a(0));
                kiln::add_at(a, labels, 1);
                a(1) = kiln::cumsum(a(0)) + kiln::cumulative_max(a(2));
                a = kiln::matmul(a, a) % 7;
            }
        };
    };
    const auto check = [&](std::int64_t side) {
        const ints order = kiln::arange<std::int64_t>(side)["::-1"];
        const ints labels = order > 2;
        return launches_of(numbers({side, side}, 4), program(order, labels));
    };
    BOOST_TEST(check(5) == 1U);
    const kiln::forbid_compiles guard;
    BOOST_TEST(check(11) == 1U);
}

BOOST_AUTO_TEST_CASE(a_sum_at_indices_in_a_batch_checks_them_and_keeps_other_elements) {
    doubles sums{-0.0, 1, 2};
    const ints labels{1, 2, 1};
    const doubles addends{0.5, std::numeric_limits<double>::infinity(), 1};
    kiln::batch([&] { kiln::add_at(sums, labels, addends); });
    const std::vector found = kiln::to_vector(sums);
    BOOST_TEST((std::signbit(found[0]) && found[1] == 2.5 && std::isinf(found[2])));
    const ints wrong{1, 3};
    kiln::batch([&] { kiln::add_at(sums, wrong, 1); });
    BOOST_CHECK_THROW(static_cast<void>(kiln::to_vector(sums)), kiln::index_error);
}

BOOST_AUTO_TEST_CASE(an_index_may_be_a_param_or_a_value_on_the_device) {
    doubles a{{3, 9, 4}, {1, 2, 8}};
    kiln::param<int> row{0};
    const kiln::graph step = kiln::record([&] {
        const ints best = kiln::argmax(a(row));
        a(row, best) = -1;
    });
    step.run();
    row = -1;
    const kiln::forbid_compiles guard;
    step.run(2);
    BOOST_TEST(holds(a, {3, -1, 4, 1, -1, -1}));
    row = 2;
    step.run();
    BOOST_CHECK_THROW(static_cast<void>(kiln::to_vector(a)), kiln::index_error);
}

BOOST_AUTO_TEST_CASE(bounds_from_a_param_or_an_unchanged_array_end_no_run) {
    ints ends{0, 2, 2, 7, 40};
    const auto rows = [&](doubles& a) {
        kiln::param<int> last{39};
        for (int i = 0; i < 4; ++i) {
            a(slice(last, _)) += kiln::sum(a(slice(ends(i), ends(i + 1))));
        }
    };
    BOOST_TEST(launches_of(numbers({40}, 5), rows) == 1U);

    // Every kind of write reaches the next read.
    ends(1) = 1;
    BOOST_TEST(ends(1).item() == 1);
    kiln::batch([&] {
        ends += 1;
        BOOST_TEST(ends(1).item() == 2);
    });
    const std::vector<std::int64_t> others{5, 6, 7, 8, 9};
    kiln::upload(ends, others).wait();
    BOOST_TEST(ends(1).item() == 6);
    kiln::map_to_host(ends)[1] = 3;
    BOOST_TEST(ends(1).item() == 3);

    doubles a = numbers({4}, 6);
    const kiln::param<int> stop{2};
    BOOST_CHECK_THROW(static_cast<void>(kiln::record([&] { a(slice(stop)) = 0; })),
                      kiln::value_error);
    BOOST_CHECK_THROW(static_cast<void>(kiln::record([&] { a(slice(ends(1))) = 0; })),
                      kiln::value_error);
}

BOOST_AUTO_TEST_CASE(iterating_under_one_mask_needs_no_count) {
    const auto check = [](const kiln::shape& extents) {
        const doubles c = numbers(extents, 7) / 4;
        doubles z = kiln::zeros<double>(extents);
        doubles expected = z;
        const auto step = [&] {
            const auto m = kiln::abs(z) < 2;
            z[m] = z[m] * z[m] + c[m];
            z[m] -= kiln::astype<float>(c[m] > 0) / 8;
        };
        const kiln::graph recorded = kiln::record(step); // A count would throw.
        recorded.run(2);
        BOOST_TEST(kiln::check_launches(2, step));
        for (int trip = 0; trip < 3; ++trip) {
            expected =
                kiln::where(kiln::abs(expected) < 2,
                            expected * expected + c - kiln::astype<float>(c > 0) / 8, expected);
        }
        BOOST_TEST(holds(z, kiln::to_vector(expected)));
    };
    check({9});
    const kiln::forbid_compiles guard;
    check({13, 7});
}

BOOST_AUTO_TEST_CASE(sums_and_moments_under_a_mask_need_no_count) {
    const auto check = [](const auto& a, double limit) {
        doubles found = kiln::zeros<double>({4});
        const auto step = [&] {
            const auto picked = a[a > limit];
            found(0) = kiln::sum(picked);
            found(1) = kiln::mean(2 * picked);
            found(2) = kiln::var(a[a > limit], kiln::correction{1});
            found(3) = kiln::std(a[a > limit]);
        };
        kiln::record(step).run(); // A count would throw.
        std::vector<double> chosen = kiln::to_vector(a);
        std::erase_if(chosen, [&](double one) { return !(one > limit); });
        const auto count = static_cast<double>(chosen.size());
        const double sum = std::accumulate(chosen.begin(), chosen.end(), 0.0);
        double squares = 0;
        for (const double one : chosen) {
            squares += (one - sum / count) * (one - sum / count);
        }
        const std::vector expected{sum, 2 * sum / count, squares / std::max(count - 1, 0.0),
                                   std::sqrt(squares / count)};
        for (std::size_t i = 0; i < expected.size(); ++i) {
            const double one = found(i).item();
            BOOST_TEST(
                (std::isnan(expected[i]) ? std::isnan(one) : std::abs(one - expected[i]) < 1e-9));
        }
    };
    doubles a = numbers({40}, 3);
    a(5) = std::numeric_limits<double>::quiet_NaN();
    check(a, 0);
    const doubles wide = numbers({13, 7}, 4);
    static_cast<void>(kiln::to_vector(a["::2"])); // Reading a strided view takes a copy.
    const kiln::forbid_compiles guard;
    check(wide, 2);
    check(wide["::-1, ::2"], -9);
    check(wide, 9); // It chooses nothing.
}

BOOST_AUTO_TEST_CASE(a_sum_under_a_mask_has_the_type_and_the_axes_of_any_other) {
    const kiln::array<std::int8_t> small{{100, -3}, {100, 100}};
    BOOST_TEST(holds(kiln::sum(small[small > 0]), {300}));
    BOOST_TEST(holds(kiln::mean(small[small > 0]), {100.0}));
    BOOST_TEST(kiln::sum(small[small > 0], kiln::keepdims).shape() == kiln::shape{1});
    BOOST_TEST(holds(kiln::sum(small[small(_, 1) < 0]), {97}));
    BOOST_TEST(holds(kiln::sum(small[small(_, 0) > 0], 0), {200, 97}));
    using complex = std::complex<float>;
    const kiln::array<complex> z{complex{1, 2}, complex{9, 9}, complex{3, -2}};
    const auto picked = z[kiln::real(z) < 5];
    for (int use = 0; use < 4; ++use) {
        BOOST_TEST(holds(kiln::var(picked), {5.0F}));
    }
}

BOOST_AUTO_TEST_CASE(any_other_use_of_a_masked_expression_counts_it) {
    doubles a{1, -2, 3, -4};
    const doubles b{10, 20, 30, 40};
    kiln::array<bool> m = a > 0;
    const kiln::array<bool> other = a < 0;
    auto kept = a[m] * 2 + b[m];
    const auto mixed = a[m] + b[other];
    a[other] = b[m] * 1;
    m = other;
    BOOST_TEST(holds(a, {1, 10, 3, 30}));
    BOOST_TEST(kept.shape() == kiln::shape{2});
    BOOST_TEST(holds(mixed, {21, 43}));
    kept += doubles{1, 2};
    BOOST_TEST(holds(kept, {13, 38}));
    BOOST_TEST(holds((b[m] - doubles{1, 2})["::-1"], {38, 19}));
    BOOST_CHECK_THROW(static_cast<void>(b[m] + b), kiln::shape_error);

    // The mask has changed between the two uses.
    const auto earlier = b[m] + 1;
    m = !m;
    a[m] = earlier;
    BOOST_TEST(holds(a, {21, 10, 41, 30}));

    doubles rows{{1, 2}, {3, 4}, {5, 6}};
    const kiln::array<bool> chosen{true, false, true};
    rows[chosen] = rows[chosen] * doubles{10, 100};
    BOOST_TEST(holds(rows, {10, 200, 3, 4, 50, 600}));

    const auto older = b[m] * 2;
    doubles twice = kiln::zeros<double>({2});
    kiln::record([&] { twice += older; }).run(2);
    BOOST_TEST(holds(twice, {40, 120}));
}
