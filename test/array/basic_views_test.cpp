// Basic indexing, transposing, broadcasting and reshaping, of arrays and of expressions.
#include <cstdint>
#include <optional>
#include <type_traits>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::ellipsis;
using kiln::newaxis;
using kiln::slice;

namespace {

using bound = std::optional<int>;

/// The indices that Python's `range(size)[start:stop:step]` has, found by walking.
std::vector<int> walked(int size, bound start, bound stop, int step) {
    const auto from_front = [&](int index) { return index < 0 ? index + size : index; };
    int index = step > 0 ? std::max(from_front(start.value_or(0)), 0)
                         : std::min(from_front(start.value_or(size)), size - 1);
    const int end = stop ? from_front(*stop) : step * 100;
    std::vector<int> indices;
    for (; index >= 0 && index < size && (step > 0 ? index < end : index > end); index += step) {
        indices.push_back(index);
    }
    return indices;
}

slice slice_of(bound start, bound stop, int step) {
    if (start) {
        return stop ? slice(*start, *stop, step) : slice(*start, _, step);
    }
    return stop ? slice(_, *stop, step) : slice(_, _, step);
}

template <class X>
boost::test_tools::predicate_result is(const X& x, const kiln::shape& extents,
                                       const std::vector<int>& elements) {
    if (x.shape() == extents) {
        return holds(x, elements);
    }
    boost::test_tools::predicate_result result{false};
    result.message() << "the shape is " << x.shape() << ", expected " << extents;
    return result;
}

template <class X, class Y>
boost::test_tools::predicate_result same(const X& x, const Y& y) {
    return is(x, y.shape(), kiln::to_vector(y));
}

/// A random shape with `count` elements.
kiln::shape random_factors(dice& random, std::int64_t count) {
    kiln::shape factors;
    while (count > 1 && factors.size() < 5) {
        const std::int64_t factor = std::gcd(count, random.roll(1, 12));
        factors.push_back(factor);
        count /= factor;
    }
    factors.push_back(count);
    return factors;
}

template <class Target>
concept takes_a_scalar = requires(Target target) { target["..."] = 2; };

} // namespace

BOOST_AUTO_TEST_CASE(every_slice_of_a_short_axis_is_as_in_python) {
    const kiln::compile_counter counter;
    std::vector<bound> bounds{std::nullopt};
    for (int i = -7; i <= 7; ++i) {
        bounds.emplace_back(i);
    }
    for (const int size : {0, 1, 5}) {
        const auto x = counting<int>({size});
        for (const bound start : bounds) {
            for (const bound stop : bounds) {
                for (const int step : {-7, -3, -1, 1, 2, 7}) {
                    BOOST_TEST_REQUIRE(
                        holds(x(slice_of(start, stop, step)), walked(size, start, stop, step)));
                }
            }
        }
    }
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(extreme_bounds_and_steps_are_clipped) {
    const auto x = counting<int>({4});
    BOOST_TEST(holds(x(slice(INT64_MIN, INT64_MAX)), {0, 1, 2, 3}));
    BOOST_TEST(holds(x(slice(INT64_MAX, INT64_MIN, -1)), {3, 2, 1, 0}));
    BOOST_TEST(holds(x(slice(1, _, INT64_MAX)), {1}));
    BOOST_TEST(holds(x(slice(_, _, INT64_MIN)), {3}));
    BOOST_TEST(holds(x(slice(2, SIZE_MAX)), {2, 3}));
    BOOST_TEST(holds(x["-99999999999999999999:99999999999999999999"], {0, 1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_negative_step_starts_at_its_start) {
    const kiln::array<int> x{10, 11, 12, 13, 14, 15, 16, 17, 18};
    BOOST_TEST(holds(x["7::-3"], {17, 14, 11}));
}

BOOST_AUTO_TEST_CASE(integers_new_axes_and_the_ellipsis_are_as_in_numpy) {
    const auto t = counting<int>({2, 3, 4});
    BOOST_TEST(is(t(1, -1, 2), {}, {22}));
    BOOST_TEST(is(t[1][0], {4}, {12, 13, 14, 15}));
    BOOST_TEST(is(t(ellipsis, 0), {2, 3}, {0, 4, 8, 12, 16, 20}));
    BOOST_TEST(is(t(1, ellipsis, -1), {3}, {15, 19, 23}));
    BOOST_TEST(is(t(1, 2, ellipsis, 3), {}, {23}));
    BOOST_TEST(is(t(_, newaxis, 1, slice(2)), {2, 1, 2}, {4, 5, 16, 17}));
    BOOST_TEST(is(t(newaxis, 0, 0, slice(), newaxis), {1, 4, 1}, {0, 1, 2, 3}));
    BOOST_TEST(is(t(_, slice(3, _), 1), {2, 0}, {}));
    BOOST_TEST(is(t(0, 0, 3)(newaxis), {1}, {3}));
    BOOST_TEST(t(std::size_t{1}, short{1}, 1LL).item() == 17);
}

BOOST_AUTO_TEST_CASE(a_literal_means_what_the_call_means) {
    const auto t = counting<int>({4, 5, 6});
    BOOST_TEST(same(t["1:-1, ::2"], t(slice(1, -1), slice(_, _, 2))));
    BOOST_TEST(same(t["-1"], t(-1)));
    BOOST_TEST(same(t["0,"], t[0]));
    BOOST_TEST(same(t["..."], t));
    BOOST_TEST(same(t["::"], t));
    BOOST_TEST(same(t["..., None, +2"], t(ellipsis, newaxis, 2)));
    BOOST_TEST(same(t[" : 3 , np.newaxis , 4 : 0 : - 2 "], t(slice(3), newaxis, slice(4, 0, -2))));
    BOOST_TEST(same(t["2:,:,-2::"], t(slice(2, _), _, slice(-2, _))));
}

BOOST_AUTO_TEST_CASE(transposing_and_broadcasting_rearrange_without_copying) {
    auto m = counting<int>({2, 3});
    const auto flipped = kiln::transpose(m);
    const auto repeated = kiln::broadcast_to(m(_, newaxis, slice(1)), {2, 2, 2});
    BOOST_TEST(is(flipped, {3, 2}, {0, 3, 1, 4, 2, 5}));
    m["..."] = m["::-1"];
    BOOST_TEST(is(flipped, {3, 2}, {3, 0, 4, 1, 5, 2}));
    BOOST_TEST(is(repeated, {2, 2, 2}, {3, 3, 3, 3, 0, 0, 0, 0}));
    BOOST_TEST(is(kiln::permute_dims(counting<int>({2, 1, 3}), {-1, 0, 1}), {3, 2, 1},
                  {0, 3, 1, 4, 2, 5}));
}

BOOST_AUTO_TEST_CASE(a_broadcast_or_const_view_cannot_be_written) {
    using broadcast = decltype(kiln::broadcast_to(kiln::zeros<int>({3}), {500, 3}));
    static_assert(std::is_same_v<broadcast, kiln::view<const int>>);
    BOOST_TEST(!takes_a_scalar<broadcast>);
    BOOST_TEST(!takes_a_scalar<const kiln::array<int>&>);
    BOOST_TEST(!takes_a_scalar<const kiln::expr<int>&>);
    BOOST_TEST(takes_a_scalar<const kiln::view<int>&>);
}

BOOST_AUTO_TEST_CASE(a_view_broadcasts_what_it_is_given) {
    auto m = kiln::zeros<int>({2, 3});
    m["..."] = kiln::array<int>{1, 2, 3};
    m(1, slice(1, _)) = kiln::array<int>{{{8, 9}}};
    BOOST_TEST(holds(m, {1, 2, 3, 1, 8, 9}));
}

BOOST_AUTO_TEST_CASE(an_extent_of_zero_wins_over_one) {
    const kiln::array<int> product = kiln::ones<int>({0, 4}) * kiln::ones<int>({1, 4});
    BOOST_TEST(is(product, {0, 4}, {}));
}

BOOST_AUTO_TEST_CASE(reshape_keeps_c_order_and_is_a_view_or_refuses_writes) {
    dice random{1};
    int views = 0;
    int copies = 0;
    for (int call = 0; call < 600; ++call) {
        const kiln::shape extents = random_shape(random, call % 5, 200);
        const placement where{random, extents};
        const integers inside = where.positions_as(extents);
        auto flat = counting<int>({where.span()});
        const kiln::shape target = random_factors(random, std::ssize(inside));
        const kiln::view<int> reshaped = kiln::reshape(where.view_of(flat), target);
        BOOST_TEST_REQUIRE(is(reshaped, target, {inside.begin(), inside.end()}));

        std::vector<int> expected = kiln::to_vector(flat);
        try {
            reshaped = kiln::full<int>({}, -1);
            for (const std::int64_t position : inside) {
                expected[position] = -1;
            }
            ++views;
        } catch (const kiln::value_error&) {
            ++copies;
        }
        BOOST_TEST_REQUIRE(holds(flat, expected));
    }
    BOOST_TEST(views > 100);
    BOOST_TEST(copies > 100);
}

BOOST_AUTO_TEST_CASE(reshape_copies_only_where_numpy_does) {
    auto m = counting<int>({4, 6});
    const kiln::compile_counter counter;
    BOOST_TEST(kiln::reshape(m, {3, -1}).shape() == (kiln::shape{3, 8}));
    BOOST_TEST(kiln::reshape(m[":, ::2"], {-1}).size() == 12);
    BOOST_TEST(kiln::reshape(m["::-1, ::-1"], {2, 12}).size() == 24);
    BOOST_TEST(kiln::reshape(m[":, :4"], {2, 2, 1, 2, 2}).size() == 16);
    BOOST_TEST(kiln::reshape(kiln::transpose(m), {2, 3, 4}).size() == 24);
    BOOST_TEST(kiln::reshape(kiln::broadcast_to(m(0), {2, 2, 6}), {4, 6}).size() == 24);
    BOOST_TEST(counter.launches() == 0U);
    BOOST_TEST(is(kiln::reshape(m[":2, :2"], {4}), {4}, {0, 1, 6, 7}));
    BOOST_TEST(counter.launches() == 1U);
}

BOOST_AUTO_TEST_CASE(a_part_of_an_expression_is_that_part_of_its_value) {
    const auto block = counting<int>({4, 5, 6});
    const auto row = counting<int>({12});
    const auto column = counting<int>({5, 1});
    const auto shared = block * 3 - row["::-2"];
    const kiln::expr<int> lazy = shared * column + shared;
    const kiln::array<int> value = lazy;
    BOOST_TEST(value(3, 4, 5).item() == (119 * 3 - 1) * 5);
    static_cast<void>(kiln::array<int>(value));

    const kiln::forbid_compiles guard;
    dice random{2};
    const auto any_slice = [&] {
        const auto step = static_cast<int>(random.roll(1, 3));
        return random.one_in(2) ? slice(random.roll(-7, 3), random.roll(2, 7), step)
                                : slice(random.roll(-3, 7), _, -step);
    };
    for (int call = 0; call < 100; ++call) {
        const std::array cuts{any_slice(), any_slice(), any_slice()};
        const std::int64_t index = random.roll(-5, 4);
        const kiln::axes order = random.permutation(3);
        const auto check = [&](const auto& part) {
            BOOST_TEST_REQUIRE(same(part(lazy), part(value)), "call " << call);
        };
        check([&](const auto& x) { return kiln::transpose(x(cuts[0], cuts[1], cuts[2]), order); });
        check([&](const auto& x) { return kiln::transpose(x)(cuts[0], index, newaxis, cuts[1]); });
        check([&](const auto& x) { return kiln::broadcast_to(x(_, index, slice(1)), {2, 4, 3}); });
    }
    BOOST_TEST(same(kiln::reshape(lazy, {-1, 8}), kiln::reshape(value, {15, 8})));
}

BOOST_AUTO_TEST_CASE(an_expression_of_scalars_alone_can_be_broadcast_and_sliced) {
    const kiln::expr<int> seven = 7;
    BOOST_TEST(is(seven, {}, {7}));
    BOOST_TEST(is(kiln::broadcast_to(seven, {3, 2})["1:"], {2, 2}, {7, 7, 7, 7}));
}
