// What the tables of NumPy's results cannot show: spellings, types, sharing, laziness and size.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <list>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::array;
using kiln::shape;
using std::int64_t;

namespace {

template <class T, class X>
constexpr bool is(const X& /*unused*/) {
    return std::is_base_of_v<T, X>;
}

/// The index that `pad` reads at `place`, found by walking there one step at a time; -1 for none.
int64_t padded_index(int64_t place, int64_t length, kiln::pad_mode mode) {
    while (place < 0 || place >= length) {
        const bool is_before = place < 0;
        switch (mode) {
        case kiln::pad_mode::constant:
            return -1;
        case kiln::pad_mode::edge:
            return is_before ? 0 : length - 1;
        case kiln::pad_mode::wrap:
            place += is_before ? length : -length;
            break;
        case kiln::pad_mode::reflect:
            place = length == 1 ? 0 : is_before ? -place : 2 * length - 2 - place;
            break;
        case kiln::pad_mode::symmetric:
            place = is_before ? -1 - place : 2 * length - 1 - place;
            break;
        }
    }
    return place;
}

/// The elements of `counting<int>(source)` at `index_of(axis, place)`, or 0 where one is negative.
template <class IndexOf>
std::vector<int> numbers_at(const shape& source, const shape& result, const IndexOf& index_of) {
    std::vector<int> numbers{0};
    for (std::size_t axis = 0; axis < source.size(); ++axis) {
        std::vector<int> longer;
        for (const int outer : numbers) {
            for (int64_t place = 0; place < result[axis]; ++place) {
                const int64_t index = index_of(axis, place);
                longer.push_back(
                    outer < 0 || index < 0 ? -1 : static_cast<int>(outer * source[axis] + index));
            }
        }
        numbers = std::move(longer);
    }
    std::ranges::replace(numbers, -1, 0);
    return numbers;
}

} // namespace

BOOST_AUTO_TEST_CASE(writes_to_rearranged_views_reach_the_array) {
    array<int> m = kiln::zeros<int>({2, 3});
    kiln::flip(m, 1)(0, 0) = 1;
    kiln::swapaxes(m, 0, 1)(0, 1) = 2;
    kiln::squeeze(kiln::expand_dims(m, {0, -1}))(1, 2) = 3;
    kiln::diagonal(m) = 4;
    kiln::ravel(m)(1) = 5;
    BOOST_TEST(holds(m, {4, 5, 1, 2, 4, 3}));
    kiln::unstack(m, 1)[2] = 6;
    kiln::split(m, {1})[1](_, 0) = 7;
    kiln::reshape(m, {3, 2}, kiln::no_copy)(0, 0) = 8;
    kiln::flatten(m)(0) = 9;
    BOOST_TEST(holds(m, {8, 5, 6, 7, 4, 6}));
    static_assert(std::is_same_v<decltype(kiln::flip(std::as_const(m))), kiln::view<const int>>);
    static_assert(std::is_base_of_v<kiln::expr<int>, decltype(kiln::flip(m + 1))>);
}

BOOST_AUTO_TEST_CASE(grids_are_values_and_broadcasts_are_views) {
    array<int> xs{1, 2, 3};
    const array<int> ys{10, 20};
    const kiln::compile_counter counter;
    const auto [x, y] = kiln::meshgrid(xs, ys + 1);
    const auto [i, j] = kiln::meshgrid(xs, ys, kiln::indexing::ij);
    const auto [row, column] = kiln::broadcast_arrays(xs, ys(_, kiln::newaxis));
    BOOST_TEST(counter.launches() == 0U);
    BOOST_TEST((is<kiln::view<const int>>(row) && is<kiln::expr<int>>(x)));
    xs(0) = 0;
    BOOST_TEST(holds(x, {1, 2, 3, 1, 2, 3}));
    BOOST_TEST(holds(y, {11, 11, 11, 21, 21, 21}));
    BOOST_TEST(holds(i, {1, 1, 2, 2, 3, 3}));
    BOOST_TEST(holds(j, {10, 20, 10, 20, 10, 20}));
    BOOST_TEST(holds(row, {0, 2, 3, 0, 2, 3}));
    BOOST_TEST(holds(column, {10, 10, 10, 20, 20, 20}));
    BOOST_TEST(kiln::broadcast_shapes({2, 1}, {3}, {}, shape{4, 1, 1}) == (shape{4, 2, 3}));
    BOOST_TEST(kiln::broadcast_shapes() == shape{});
}

BOOST_AUTO_TEST_CASE(pieces_come_in_braces_in_a_tuple_or_in_a_range) {
    const array<int> a{1, 2};
    const array<float> f{0.5};
    BOOST_TEST(holds(kiln::concat({a, a + 10, a["::-1"], a[a > 1]}), {1, 2, 11, 12, 2, 1, 2}));
    BOOST_TEST(holds(kiln::hstack({0, a, 9}), {0, 1, 2, 9}));
    BOOST_TEST(holds(kiln::stack({a, a + 10}, -1), {1, 11, 2, 12}));
    const auto mixed = kiln::concat(std::tie(a, f));
    BOOST_TEST(is<array<double>>(mixed));
    BOOST_TEST(holds(mixed, {1, 2, 0.5}));
    BOOST_TEST(holds(kiln::vstack(std::list<array<int>>{a, a}), {1, 2, 1, 2}));
    BOOST_TEST(holds(kiln::append(a, 3), {1, 2, 3}));

    const kiln::forbid_compiles guard;
    const std::vector<kiln::view<const int>> many(500, a);
    const array<int> all = kiln::stack(many, 1);
    std::vector<int> expected(500, 1);
    expected.resize(1000, 2);
    BOOST_TEST(holds(all, expected));
}

BOOST_AUTO_TEST_CASE(lazy_forms_run_nothing_and_then_fuse_into_one_launch) {
    array<int> v{1, 2};
    const kiln::compile_counter counter;
    const auto e = kiln::tril(kiln::outer(kiln::tile(v, 2), kiln::repeat(v, 2))) + kiln::pad(v, 1);
    BOOST_TEST(counter.launches() == 0U);
    const array<int> first = e;
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(holds(first, {1, 1, 2, 0, 2, 3, 2, 0, 1, 2, 4, 0, 2, 3, 6, 4}));
    v = 1;
    BOOST_TEST(holds(e["-1, ::-1"], {4, 6, 3, 2}));
}

BOOST_AUTO_TEST_CASE(tables_take_widths_in_each_spelling) {
    const array<int> m{{1, 2}};
    BOOST_TEST(kiln::pad(m, 1).shape() == (shape{3, 4}));
    BOOST_TEST(kiln::pad(m, {1, 2}).shape() == (shape{4, 5}));
    BOOST_TEST(kiln::pad(m, {{1, 2}}).shape() == (shape{4, 5}));
    BOOST_TEST(holds(kiln::pad(m, {{0}, {2}}, 7), {7, 7, 1, 2, 7, 7}));
    BOOST_TEST(kiln::pad(m, {{3}}).shape() == (shape{7, 8}));
    BOOST_TEST(holds(kiln::pad(m, {{0, 0}, {1, 2}}, 7), {7, 1, 2, 7, 7}));
    BOOST_TEST(holds(kiln::pad(kiln::asarray<int>(5), 3), {5}));
    BOOST_TEST(holds(kiln::pad(array<int>{}, 1, 7), {7, 7}));
}

BOOST_AUTO_TEST_CASE(tables_read_gathers_reductions_and_their_own_destination) {
    array<int> v{1, 2, 3};
    const array<int> order{2, 0};
    BOOST_TEST(holds(kiln::pad(kiln::flip(v)[order], 2, 9), {9, 9, 1, 3, 9, 9}));
    BOOST_TEST(holds(kiln::tile(kiln::sum<int>(kiln::diag(v), 0), 2), {1, 2, 3, 1, 2, 3}));
    BOOST_TEST(holds(kiln::pad(kiln::broadcast_to(kiln::expr<int>{4}, {2}), 1), {0, 4, 4, 0}));
    v = kiln::pad(v["1:"], {0, 1}, kiln::pad_mode::wrap);
    BOOST_TEST(holds(v, {2, 3, 2}));
}

BOOST_AUTO_TEST_CASE(large_tables_agree_with_a_walk_on_the_host) {
    dice random{21};
    for (int turn = 0; turn < 60; ++turn) {
        const shape extents = random_shape(random, 1 + turn % 4, 3000);
        const placement place{random, extents};
        array<int> flat = kiln::empty<int>({place.span()});
        const kiln::view<int> x = place.view_of(flat);
        x = counting<int>(extents);
        const auto mode = static_cast<kiln::pad_mode>(x.size() == 0 ? 0 : turn % 5);
        const auto along = static_cast<std::size_t>(random.roll(0, x.ndim() - 1));
        const int64_t times = random.roll(1, 7);
        kiln::pad_widths widths;
        shape before;
        shape copies;
        for (int axis = 0; axis < x.ndim(); ++axis) {
            before.push_back(random.roll(0, 40 >> x.ndim()));
            widths.push_back({before[-1], random.roll(0, 40 >> x.ndim())});
            copies.push_back(random.roll(1, 3));
        }
        BOOST_TEST_CONTEXT("turn " << turn << ", shape " << extents) {
            const auto padded = kiln::pad(x, widths, mode);
            BOOST_TEST(holds(padded, numbers_at(extents, padded.shape(), [&](auto axis, auto at) {
                                 return padded_index(at - before[axis], extents[axis], mode);
                             })));
            const auto tiled = kiln::tile(x, copies);
            BOOST_TEST(holds(tiled, numbers_at(extents, tiled.shape(), [&](auto axis, auto at) {
                                 return at % extents[axis];
                             })));
            const auto repeated = kiln::repeat(x, times, along);
            BOOST_TEST(
                holds(repeated, numbers_at(extents, repeated.shape(), [&](auto axis, auto at) {
                          return axis == along ? at / times : at;
                      })));
        }
    }
}

BOOST_AUTO_TEST_CASE(padding_may_be_shorter_or_longer_than_a_period) {
    for (int turn = 0; turn < 5 * 4 * 6 * 6; ++turn) {
        const auto mode = static_cast<kiln::pad_mode>(turn % 5);
        const shape extents{1 + turn / 5 % 4};
        const int64_t before = turn / 20 % 6;
        kiln::pad_widths widths;
        widths.push_back({before, turn / 120});
        const auto padded = kiln::pad(counting<int>(extents), widths, mode);
        BOOST_TEST_INFO("turn " << turn);
        BOOST_TEST(holds(padded, numbers_at(extents, padded.shape(), [&](auto /*axis*/, auto at) {
                             return padded_index(at - before, extents[0], mode);
                         })));
    }
}

BOOST_AUTO_TEST_CASE(tables_divide_exactly_on_both_sides_of_two_to_the_31) {
    const array<int> v = counting<int>({7});
    for (const int64_t copies : {int64_t{306783378}, int64_t{306783379}, int64_t{1} << 50}) {
        BOOST_TEST(holds(kiln::tile(v, copies)["-9:"], {5, 6, 0, 1, 2, 3, 4, 5, 6}));
        BOOST_TEST(
            holds(kiln::repeat(v, copies)(kiln::slice(6 * copies - 2, 6 * copies + 1)), {5, 5, 6}));
        BOOST_TEST(holds(kiln::pad(v, 7 * copies, kiln::pad_mode::wrap)["-2:"], {5, 6}));
    }
}

BOOST_AUTO_TEST_CASE(tables_hold_sixteen_axes) {
    const shape twos(std::vector<int>(16, 2));
    const kiln::expr<int> x = kiln::transpose(counting<int>(twos));
    const auto corner = [](kiln::expr<int> e, int index) {
        while (e.ndim() > 1) {
            e = e(index);
        }
        return e;
    };
    BOOST_TEST(holds(corner(kiln::tile(x, twos), 3), {32767, 65535, 32767, 65535}));
    BOOST_TEST(
        holds(corner(kiln::pad(x, 1, kiln::pad_mode::edge), 3), {32767, 32767, 65535, 65535}));
}

BOOST_AUTO_TEST_CASE(padding_and_joining_can_be_batched_and_recorded) {
    array<int> v{1, 2, 4};
    const auto step = [&] {
        const auto around = kiln::pad(v, 1, kiln::pad_mode::wrap);
        v["..."] = around[":-2"] + kiln::concat({v["1:"], v[":1"]});
    };
    kiln::batch([&] {
        step();
        step();
    });
    BOOST_TEST(holds(v, {8, 9, 11}));
    kiln::record(step).run(2);
    BOOST_TEST(holds(v, {36, 37, 39}));
}

BOOST_AUTO_TEST_CASE(a_named_result_type_is_the_one_computed_in) {
    const array<std::uint8_t> bytes{200, 100, 0};
    BOOST_TEST(kiln::sum<std::uint8_t>(bytes).item() == 44);
    BOOST_TEST(!kiln::prod<bool>(bytes).item());
    BOOST_TEST(kiln::sum<bool>(bytes).item());
    BOOST_TEST(is<kiln::expr<float>>(kiln::mean<float>(bytes, 0, kiln::keepdims)));
    BOOST_TEST(is<kiln::expr<float>>(kiln::nanvar<float>(bytes)));
    BOOST_TEST(holds(kiln::cumsum<std::uint8_t>(bytes), {200, 44, 44}));
    const array<float> halves{1.5, 2.5};
    BOOST_TEST(holds(kiln::cumulative_sum<std::uint8_t>(halves, kiln::include_initial), {0, 1, 3}));
}

BOOST_AUTO_TEST_CASE(scalars_stand_in_for_arrays_in_the_options) {
    const array<int> v{1, 4, 9};
    BOOST_TEST(holds(kiln::diff(v, 1, -1, 0), {1, 3, 5}));
    BOOST_TEST(holds(kiln::diff(v, 1, -1, _, 10), {3, 5, 1}));
    BOOST_TEST(holds(kiln::diff(v, 0, -1, 0, 10), {1, 4, 9}));
    BOOST_TEST(is<kiln::expr<float>>(kiln::diff(v, 0, -1, 0.5F)));
    BOOST_TEST(holds(kiln::isin(v, 4), {false, true, false}));
    BOOST_TEST(holds(kiln::isin(v, 4, true), {true, false, true}));
    BOOST_TEST(holds(kiln::clip(v), {1, 4, 9}));
}

BOOST_AUTO_TEST_CASE(the_middle_of_extreme_values_does_not_overflow) {
    constexpr float most = std::numeric_limits<float>::max();
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const array<float> v{most, infinity, -most};
    BOOST_TEST(kiln::median(v).item() == most);
    BOOST_TEST(kiln::quantile(v, 0.5).item() == most);
    BOOST_TEST(kiln::quantile(v, 1).item() == infinity);
    BOOST_TEST(kiln::median(array<std::uint8_t>{255, 254}).item() == 254.5);
}

BOOST_AUTO_TEST_CASE(numpy_spellings_are_the_same_programs_as_the_standard_ones) {
    const array<float> x{0.5};
    const array<int> n{3};
    const auto text = [](const auto&... each) { return (kiln::source(each) + ...); };
    BOOST_TEST(text(arcsin(x), arccos(x), arctan(x), arcsinh(x), arccosh(x), arctanh(x),
                    arctan2(x, 2), absolute(x),
                    conjugate(x)) == text(asin(x), acos(x), atan(x), asinh(x), acosh(x), atanh(x),
                                          atan2(x, 2), abs(x), conj(x)));
    BOOST_TEST(text(power(x, 2), mod(x, 2), true_divide(x, 2), invert(n), left_shift(n, 1),
                    right_shift(n, 1)) == text(pow(x, 2), x % 2, x / 2, ~n, n << 1, n >> 1));
}

BOOST_AUTO_TEST_CASE(numpy_shorthands_give_its_values) {
    using limits = std::numeric_limits<float>;
    const array<int> m{{0, 2}, {3, 0}};
    BOOST_TEST(holds(kiln::flipud(m), {3, 0, 0, 2}));
    BOOST_TEST(holds(kiln::fliplr(m), {2, 0, 0, 3}));
    BOOST_TEST(holds(kiln::copy(m), {0, 2, 3, 0}));
    BOOST_TEST(holds(kiln::flatnonzero(m), {1, 2}));
    BOOST_TEST(holds(kiln::identity<int>(2), {1, 0, 0, 1}));
    BOOST_TEST(kiln::atleast_1d(m(0, 0)).shape() == shape{1});
    BOOST_TEST(kiln::atleast_2d(m(0)).shape() == (shape{1, 2}));
    BOOST_TEST(kiln::deg2rad(array<float>{180}).item() == 3.14159274F);
    BOOST_TEST(kiln::rad2deg(array<float>{1}).item() == 57.29578F);
    const array<float> odd{limits::quiet_NaN(), -limits::infinity(), 2};
    BOOST_TEST(holds(kiln::nan_to_num(odd, 7), {7, limits::lowest(), 2}));
}
