// A statement behaves as if its right side were read whole before any write.
#include <algorithm>
#include <tuple>

#include <kiln/testing.hpp>

#include "support/checks.hpp"
#include "support/layouts.hpp"
#include "support/opencl_spy.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::slice;

BOOST_AUTO_TEST_CASE(shifts_and_reversals_read_the_old_values) {
    auto x = counting<int>({8});
    x["1:"] = x[":-1"];
    BOOST_TEST(holds(x, {0, 0, 1, 2, 3, 4, 5, 6}));
    x = counting<int>({8});
    x[":-1"] = x["1:"];
    BOOST_TEST(holds(x, {1, 2, 3, 4, 5, 6, 7, 7}));
    x = counting<int>({8});
    x[":"] = x["::-1"];
    BOOST_TEST(holds(x, {7, 6, 5, 4, 3, 2, 1, 0}));
    x = x["::-2"];
    BOOST_TEST(holds(x, {0, 2, 4, 6}));
}

BOOST_AUTO_TEST_CASE(an_array_takes_away_its_own_transpose) {
    auto a = counting<int>({300, 300});
    a -= kiln::transpose(a);
    std::vector<int> expected(90000);
    for (int i = 0; i < 90000; ++i) {
        expected[i] = 299 * (i / 300 - i % 300);
    }
    BOOST_TEST(holds(a, expected));
}

BOOST_AUTO_TEST_CASE(an_array_takes_away_its_own_row_and_element) {
    auto m = counting<int>({3, 3});
    m -= m(1);
    BOOST_TEST(holds(m, {-3, -3, -3, 0, 0, 0, 3, 3, 3}));
    m -= m(0, 0);
    BOOST_TEST(holds(m, {0, 0, 0, 3, 3, 3, 6, 6, 6}));
}

BOOST_AUTO_TEST_CASE(a_column_of_long_rows_shifts_in_place) {
    constexpr int rows = 9;
    constexpr int columns = 700;
    for (const int column : {0, 333, columns - 2}) {
        auto m = counting<int>({rows, columns});
        std::vector<int> expected = kiln::to_vector(m);
        const slice pair{column, column + 2};
        m(slice(3, _), pair) = m(slice(2, -1), pair);
        for (int row = 3; row < rows; ++row) {
            expected[row * columns + column] -= columns;
            expected[row * columns + column + 1] -= columns;
        }
        BOOST_TEST(holds(m, expected));
    }
}

BOOST_AUTO_TEST_CASE(a_stencil_updates_in_place) {
    constexpr int n = 70;
    dice random{1};
    const std::vector<float> before = varied<float>(random, std::int64_t{n} * n);
    auto u = kiln::asarray(before, {n, n});
    u["1:-1, 1:-1"] += 0.25 * (u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] + u["1:-1, :-2"] -
                               4 * u["1:-1, 1:-1"]);
    std::vector<float> expected = before;
    for (int i = n; i < n * (n - 1); ++i) {
        if (i % n != 0 && i % n != n - 1) {
            expected[i] += 0.25F * (before[i + n] + before[i - n] + before[i + 1] + before[i - 1] -
                                    4 * before[i]);
        }
    }
    BOOST_TEST(holds(u, expected));
}

BOOST_AUTO_TEST_CASE(random_views_of_one_array_match_the_host_and_compile_nothing_further) {
    const auto other = counting<int>({2, 4});
    const kiln::array<int> warm = other(0) - other(1);
    const kiln::forbid_compiles guard;
    dice random{2};
    const int copies_before = spy::buffer_copies();
    for (int call = 0; call < 1200; ++call) {
        const kiln::shape extents = random_shape(random, call % 5, call % 40 == 1 ? 40000 : 1500);
        const placement of_a{random, random_source_shape(random, extents)};
        const placement of_c{random, extents};
        const placement of_b =
            random.one_in(3) ? of_c : placement{random, random_source_shape(random, extents)};
        const std::vector<int> before =
            varied<int>(random, std::max({of_a.span(), of_b.span(), of_c.span()}));
        auto x = kiln::asarray(before);

        of_c.view_of(x) = of_a.view_of(x) - of_b.view_of(x);

        const integers in_a = of_a.positions_as(extents);
        const integers in_b = of_b.positions_as(extents);
        const integers in_c = of_c.positions_as(extents);
        std::vector<int> expected = before;
        for (std::size_t i = 0; i < in_c.size(); ++i) {
            expected[in_c[i]] = before[in_a[i]] - before[in_b[i]];
        }
        BOOST_TEST_REQUIRE(holds(x, expected), "call " << call << ", of shape " << extents);
    }
    BOOST_TEST(spy::buffer_copies() - copies_before > 400);
}

BOOST_AUTO_TEST_CASE(views_that_share_no_element_need_no_copy) {
    auto m = counting<int>({4, 4});
    auto x = counting<int>({6});
    const int copies_before = spy::buffer_copies();
    m(_, 0) = m(_, 1);
    m[":, 2:"] -= m[":, :2"];
    x["::2"] = x["1::2"];
    x[":3"] -= x[":2:-1"];
    BOOST_TEST(spy::buffer_copies() == copies_before);
    BOOST_TEST(holds(m, {1, 1, 1, 2, 5, 5, 1, 2, 9, 9, 1, 2, 13, 13, 1, 2}));
    BOOST_TEST(holds(x, {-4, -4, 0, 3, 5, 5}));
}

BOOST_AUTO_TEST_CASE(several_outputs_are_one_kernel_whose_reads_come_first) {
    kiln::array<int> p{5, 7, 9};
    kiln::array<int> q{1, 2, 3};
    const kiln::compile_counter counter;
    kiln::assign(std::tie(p, q), p + q, p - q);
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(holds(p, {6, 9, 12}));
    BOOST_TEST(holds(q, {4, 5, 6}));

    // The same shape, with each destination under the other's operands.
    const auto backwards_p = p["::-1"];
    const auto backwards_q = q["::-1"];
    kiln::assign(std::tie(q, p), backwards_p + backwards_q, backwards_p - backwards_q);
    BOOST_TEST(holds(q, {18, 14, 10}));
    BOOST_TEST(holds(p, {6, 4, 2}));

    kiln::array<int> sum;
    kiln::array<int> difference;
    kiln::assign(std::tie(sum, difference), q + p, q - p);
    BOOST_TEST(holds(sum, {24, 18, 12}));
    BOOST_TEST(holds(difference, {12, 10, 8}));
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(interleaved_views_swap_in_one_statement) {
    auto x = counting<int>({5000});
    kiln::assign(std::tuple{x["::2"], x["1::2"]}, x["1::2"], x["::2"]);
    std::vector<int> expected(5000);
    for (int i = 0; i < 5000; ++i) {
        expected[i] = i ^ 1;
    }
    BOOST_TEST(holds(x, expected));
}

BOOST_AUTO_TEST_CASE(outputs_of_different_shapes_still_read_the_old_values) {
    auto m = counting<int>({2, 3});
    kiln::array<int> row{10, 20, 30};
    kiln::assign(std::tie(row, m), row - m(1), m - row);
    BOOST_TEST(holds(row, {7, 16, 25}));
    BOOST_TEST(holds(m, {-10, -19, -28, -7, -16, -25}));

    kiln::assign(std::tie(row, m), m, row);
    BOOST_TEST(row.shape() == (kiln::shape{2, 3}));
    BOOST_TEST(holds(row, {-10, -19, -28, -7, -16, -25}));
    BOOST_TEST(holds(m, {7, 16, 25}));
}

BOOST_AUTO_TEST_CASE(a_large_stencil_in_place_keeps_its_border_and_its_views) {
    const auto check = [](const kiln::shape& extents, bool is_batched) {
        auto u = counting<int>(extents);
        const auto first_plane = u(0);
        const kiln::array<int> before = u;
        kiln::array<int> expected = u;
        const auto step = [](const kiln::array<int>& from, kiln::array<int>& to) {
            to["..., 1:-2, -3:0:-1"] = from["..., :-3, 3:"] - 3 * from["..., 3:, :-3"];
        };
        step(before, expected);
        const kiln::compile_counter counter;
        if (is_batched) {
            kiln::batch([&] { step(u, u); });
        } else {
            step(u, u);
        }
        BOOST_TEST(counter.launches() == 1U);
        BOOST_TEST(kiln::check_equal(u, expected));
        BOOST_TEST(kiln::check_equal(first_plane, expected(0)));
    };
    check({2100, 2051}, false);
    check({2100, 2051}, true);
    const kiln::forbid_compiles guard;
    check({5, 900, 1001}, false);
    check({400, 512}, false);
}

BOOST_AUTO_TEST_CASE(narrow_elements_are_right_from_any_offset_to_any_other) {
    const auto check = [](auto zero, int from, int to, int count) {
        using narrow = decltype(zero);
        const auto source = counting<std::uint8_t>({from + count});
        auto target = kiln::zeros<narrow>({to + count + 3});
        target(slice(to, to + count)) += source(slice(from, _));
        std::vector<narrow> expected(static_cast<std::size_t>(target.size()));
        for (int i = 0; i < count; ++i) {
            expected[to + i] = static_cast<std::uint8_t>(from + i);
        }
        BOOST_TEST(holds(target, expected), from << " to " << to << ", " << count);
    };
    for (int turn = 0; turn < 60; ++turn) {
        const int count = turn % 3 == 0 ? turn + 1 : 8192 * (turn % 4) + 9 * turn;
        check(std::uint8_t{}, turn % 19, turn % 17, count);
        check(std::int16_t{}, turn % 7, turn % 9, count);
    }
}
