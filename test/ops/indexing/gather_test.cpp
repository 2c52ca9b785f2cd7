// Reading by index: `take`, `roll`, fusion, overlap and mistakes.
#include <limits>
#include <thread>

#include "ops/indexing/host_model.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::slice;

namespace {

const std::vector<kiln::shape> shapes{{1},       {7},        {1031},          {5, 3},
                                      {67, 131}, {3, 1, 19}, {2, 3, 4, 2, 3}, {4, 0, 2}};

int64_t wrapped(int64_t value, int64_t extent) { return (value % extent + extent) % extent; }

/// Calls `check(view)` on numbered arrays of every shape and layout, which takes so many programs.
template <class Check>
void for_each_array(std::size_t shape_count, const Check& check) {
    std::vector<numbered> arrays;
    for (const kiln::shape& extents : shapes) {
        for (int layout = 0; layout < layout_count; ++layout) {
            arrays.emplace_back(extents, layout);
        }
    }
    const kiln::compile_counter counter;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        BOOST_TEST_CONTEXT(arrays[i].view().shape() << " in layout " << i % layout_count) {
            check(arrays[i].view());
        }
    }
    BOOST_TEST(counter.shapes() == shape_count);
}

/// What rolling a numbered array by `by[axis]` along each axis gives.
std::vector<int> rolled(const kiln::shape& extents, const coordinates& by) {
    return tabulate<int>(extents, [&](coordinates at) {
        for (std::size_t axis = 0; axis < at.size(); ++axis) {
            at[axis] = wrapped(at[axis] - by[axis], extents[axis]);
        }
        return number_of(at, extents);
    });
}

template <class T>
void check_element_type() {
    std::mt19937 random{sizeof(T)};
    const auto values = random_values<T>(random, 37, 0, 2);
    const auto order = random_values<int>(random, 101, 0, 36);
    kiln::array<T> a = kiln::asarray(values);
    std::vector<T> expected;
    expected.reserve(order.size());
    for (const int index : order) {
        expected.push_back(values[index]);
    }
    BOOST_TEST(holds(a[kiln::asarray(order)], expected));
}

} // namespace

BOOST_AUTO_TEST_CASE(roll_along_any_axis_is_one_program) {
    for_each_array(1, [](const kiln::view<int>& x) {
        for (int axis = 0; axis < x.ndim(); ++axis) {
            for (const int64_t shift : {0, 1, -2, 1000}) {
                coordinates by(x.shape().size());
                by[axis] = shift;
                const int named = shift < 0 ? axis - x.ndim() : axis;
                BOOST_TEST(holds(kiln::roll(x, shift, named), rolled(x.shape(), by)));
            }
        }
    });
}

BOOST_AUTO_TEST_CASE(roll_along_up_to_three_axes_is_one_program) {
    std::mt19937 random{1};
    for_each_array(1, [&](const kiln::view<int>& x) {
        for (int count = 0; count <= 3; ++count) {
            const auto shifts = random_values<int64_t>(random, count, -9, 9);
            const auto axes = random_values<int64_t>(random, count, 0, x.ndim() - 1);
            coordinates by(x.shape().size());
            for (int i = 0; i < count; ++i) {
                by[axes[i]] += shifts[i];
            }
            BOOST_TEST(holds(kiln::roll(x, shifts, axes), rolled(x.shape(), by)));
        }
    });
}

BOOST_AUTO_TEST_CASE(roll_pairs_one_shift_or_one_axis_with_many) {
    const numbered x{{2, 3, 4, 2, 3}, 2};
    const kiln::shape extents = x.view().shape();
    BOOST_TEST(holds(kiln::roll(x.view(), 1, {0, 1, 2, 4}), rolled(extents, {1, 1, 1, 0, 1})));
    BOOST_TEST(holds(kiln::roll(x.view(), {1, 2}, 2), rolled(extents, {0, 0, 3, 0, 0})));
    BOOST_TEST(holds(kiln::roll(x.view(), INT64_MIN, 1), rolled(extents, {0, 1, 0, 0, 0})));
}

BOOST_AUTO_TEST_CASE(flat_roll_is_one_program) {
    for_each_array(1, [](const kiln::view<int>& x) {
        for (const int64_t shift : {0, 1, -5, 2000}) {
            const auto flat = kiln::roll(x, shift);
            BOOST_TEST(flat.shape() == x.shape());
            BOOST_TEST(holds(flat, rolled({x.size()}, {shift})));
        }
    });
}

BOOST_AUTO_TEST_CASE(take_is_one_program_flat_and_one_along_any_axis) {
    std::mt19937 random{2};
    for_each_array(2, [&](const kiln::view<int>& x) {
        const kiln::shape extents = x.shape();
        for (int axis = 0; axis < x.ndim(); ++axis) {
            const int64_t extent = extents[axis];
            kiln::shape result = extents;
            result[axis] = extent == 0 ? 0 : 11;
            const auto order = random_values<int>(random, result[axis], -extent, extent - 1);
            const auto taken = kiln::take(x, kiln::asarray(order), axis);
            BOOST_TEST(taken.shape() == result);
            BOOST_TEST(holds(taken, tabulate<int>(result, [&](coordinates at) {
                                 at[axis] = wrapped(order[at[axis]], extent);
                                 return number_of(at, extents);
                             })));
        }
        const kiln::shape result{x.size() == 0 ? 0 : 3, 13};
        auto numbers = random_values<int>(random, size_of(result), -x.size(), x.size() - 1);
        const auto taken = kiln::take(x, kiln::asarray(numbers, result));
        for (int& number : numbers) {
            number = static_cast<int>(wrapped(number, x.size()));
        }
        BOOST_TEST(taken.shape() == result);
        BOOST_TEST(holds(taken, numbers));
    });
}

BOOST_AUTO_TEST_CASE(take_along_axis_broadcasts_and_is_one_program) {
    std::mt19937 random{3};
    for_each_array(1, [&](const kiln::view<int>& x) {
        const kiln::shape extents = x.shape();
        for (int axis = 0; axis < x.ndim(); ++axis) {
            kiln::shape given;
            kiln::shape result;
            for (int other = 0; other < x.ndim(); ++other) {
                const int64_t own = extents[other];
                result.push_back(own == 0 || (own != 1 && other != axis) ? own : 5);
                given.push_back(other != axis && own > 1 && random() % 2 == 0 ? 1 : result[other]);
            }
            const int64_t extent = extents[axis];
            const auto order = random_values<int>(random, size_of(given), -extent, extent - 1);
            const auto taken = kiln::take_along_axis(x, kiln::asarray(order, given), axis);
            BOOST_TEST(taken.shape() == result);
            BOOST_TEST(holds(taken, tabulate<int>(result, [&](coordinates at) {
                                 at[axis] = wrapped(order[number_of(at, given)], extent);
                                 return number_of(at, extents);
                             })));
        }
    });
}

BOOST_AUTO_TEST_CASE(elements_of_every_size_are_gathered) {
    check_element_type<bool>();
    check_element_type<std::int16_t>();
    check_element_type<double>();
}

BOOST_AUTO_TEST_CASE(gathers_are_lazy_and_fuse_with_each_other_and_with_views) {
    kiln::array<int> a{{1, 2, 3}, {4, 5, 6}};
    const kiln::array<int> row{10, 20, 30};
    const kiln::array<int> order{2, 0};
    const kiln::compile_counter counter;
    const auto e = kiln::transpose(kiln::roll(a + row, 1, 1)(_, order))["::-1"] * 2;
    BOOST_TEST(counter.launches() == 0);
    const kiln::compile_counter reading;
    BOOST_TEST(holds(e, {66, 72, 44, 50}));
    BOOST_TEST(reading.launches() == 1);
    BOOST_TEST(kiln::explain(e).find("temporaries: 0") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_broadcast_source_is_rolled_and_indexed) {
    const kiln::array<int> row{1, 2, 3};
    const auto wide = kiln::broadcast_to(row, {2, 3});
    BOOST_TEST(holds(kiln::roll(wide, 1, 0), {1, 2, 3, 1, 2, 3}));
    BOOST_TEST(holds(kiln::roll(wide, 1), {3, 1, 2, 3, 1, 2}));
    BOOST_TEST(holds(kiln::take(wide, kiln::array<int>{5, 0, 4}), {3, 1, 2}));
}

BOOST_AUTO_TEST_CASE(a_gather_from_the_destination_reads_first_and_compiles_nothing_more) {
    const int count = 70001;
    const numbered other{{count}, 0};
    kiln::array<int> a = other.view();
    const kiln::array<int> backwards = other.view()["::-1"];
    kiln::array<int> elsewhere = kiln::roll(a, 1);
    elsewhere = a[backwards];

    const kiln::forbid_compiles guard;
    a = kiln::roll(a, 1);
    BOOST_TEST(holds(a, rolled({count}, {1})));
    a = a[backwards];
    BOOST_TEST(holds(a, tabulate<int>({count}, [&](const coordinates& at) {
                         return wrapped(count - 2 - at[0], count);
                     })));
    const numbered m{{3, 50}, 1};
    m.view()(1) = kiln::roll(m.view()(1), 7);
    BOOST_TEST(holds(m.view(), tabulate<int>({3, 50}, [](const coordinates& at) {
                         return 50 * at[0] + wrapped(at[1] - (at[0] == 1 ? 7 : 0), 50);
                     })));
}

BOOST_AUTO_TEST_CASE(destinations_of_two_shapes_each_gather_the_old_values) {
    kiln::array<int> a{1, 2, 3};
    kiln::array<int> b{4, 5};
    kiln::assign(std::tie(a, b), b[kiln::array<int>{1, 0, 1}], a[kiln::array<int>{2, 0}]);
    BOOST_TEST(holds(a, {5, 4, 5}));
    BOOST_TEST(holds(b, {3, 1}));
}

BOOST_AUTO_TEST_CASE(an_index_out_of_range_is_thrown_by_the_read) {
    const kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    const auto read = [](const auto& x) { return [x] { (void)kiln::to_vector(x); }; };
    BOOST_TEST(throws<kiln::index_error>(
        read(m(_, kiln::array<int>{0, 3})),
        "index: 3 in an index array is out of range for axis 1 of extent 3"));
    BOOST_TEST(throws<kiln::index_error>(read(kiln::take(m, kiln::array<int>{-3}, 0)),
                                         "take: -3 in an index array is out of range for axis 0"));
    BOOST_TEST(throws<kiln::index_error>(read(kiln::take(m, kiln::array<int>{INT32_MAX})),
                                         "for the flattened array of extent 6"));
    BOOST_TEST(throws<kiln::index_error>(
        read(kiln::take_along_axis(m, kiln::array<int>{{0}, {INT32_MIN}})),
        "take_along_axis: -2147483648"));
    BOOST_TEST(throws<kiln::index_error>(read(m[kiln::array<std::uint64_t>{UINT64_MAX}]),
                                         "18446744073709551615"));
    BOOST_TEST(throws<kiln::index_error>(
        read(kiln::broadcast_to(kiln::expr<int>{1}, {3})[kiln::array<int>{3}]), "of extent 3"));
    BOOST_TEST(holds(m[kiln::array<int>{-2}], {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(mistakes_of_shape_are_thrown_where_they_are_written) {
    kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    const kiln::array<int> two{0, 1};
    const kiln::array<int> three{0, 1, 0};
    const kiln::array<bool> mask{true, false, true};
    using kiln::index_error;
    BOOST_TEST(throws<index_error>([&] { m(two, three); }, "shapes (2,) and (3,) do not"));
    BOOST_TEST(throws<index_error>([&] { m(two, two, two); }, "3 indices are too many"));
    BOOST_TEST(throws<index_error>([&] { m(two, 3); }, "3 is out of range for axis 1"));
    BOOST_TEST(throws<index_error>([&] { m[mask]; }, "mask of shape (3,) does not match"));
    BOOST_TEST(throws<index_error>([&] { m[":0"][two]; }, "every index is out of range"));
    BOOST_TEST(throws<index_error>([&] { (void)kiln::take(m, two, 2); }, "take: axis 2"));
    BOOST_TEST(throws<index_error>([&] { (void)kiln::roll(m, 1, -3); }, "roll: axis -3"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] {
            (void)kiln::roll(m, {1, 2, 3}, {0, 1});
        },
        "roll: 3 shifts"));
    BOOST_TEST(
        throws<kiln::shape_error>([&] { (void)kiln::take_along_axis(m, two); }, "as many axes"));
    BOOST_TEST(throws<kiln::shape_error>(
        [&] { (void)kiln::take_along_axis(m, three(_, kiln::newaxis)); }, "apart from axis 1"));
}

using ints = kiln::array<int>;
static_assert(!std::is_invocable_v<ints&, kiln::array<float>>);
static_assert(std::is_same_v<std::invoke_result_t<ints&, ints>, kiln::selection<int>>);
static_assert(!std::is_assignable_v<std::invoke_result_t<const ints&, ints>, int>);
static_assert(!std::is_assignable_v<std::invoke_result_t<kiln::view<const int>, ints>, int>);
static_assert(!std::is_swappable_v<kiln::selection<int>>);
