// Arrays are values; views and expressions bind storage and keep it alive.
#include <type_traits>
#include <utility>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

static_assert(std::is_nothrow_move_constructible_v<ints> && std::is_nothrow_swappable_v<ints>);
static_assert(!std::is_assignable_v<kiln::view<int>&, kiln::view<int>>);
static_assert(!std::is_assignable_v<kiln::view<int>&, kiln::view<const int>>);
static_assert(!std::is_swappable_v<kiln::view<int>>);
static_assert(!std::is_constructible_v<kiln::view<int>, const ints&>);
static_assert(!std::is_constructible_v<kiln::view<int>, kiln::view<const int>>);

BOOST_AUTO_TEST_CASE(each_level_of_braces_is_an_axis) {
    BOOST_TEST((ints{1, 2}.shape() == kiln::shape{2}));
    BOOST_TEST((ints{{1}, {2}}.shape() == kiln::shape{2, 1}));
    BOOST_TEST((ints{{1, 2}}.shape() == kiln::shape{1, 2}));
    BOOST_TEST((ints{{}, {}}.shape() == kiln::shape{2, 0}));
    BOOST_TEST(holds(ints{{{1, 2}}, {{3, 4}}}, {1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(copies_are_deep) {
    ints original{1, 2, 3};
    const ints constructed = original;
    ints assigned;
    assigned = original;
    const ints of_a_view = original["..."];
    original = 0;
    BOOST_TEST(holds(original, {0, 0, 0}));
    BOOST_TEST(holds(constructed, {1, 2, 3}));
    BOOST_TEST(holds(assigned, {1, 2, 3}));
    BOOST_TEST(holds(of_a_view, {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(moves_and_swaps_launch_nothing_and_take_the_storage_along) {
    ints first{1, 2, 3};
    ints second{{4}};
    const kiln::view<int> of_first = first;
    const kiln::compile_counter counter;
    ints moved = std::move(first);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): it is specified.
    BOOST_TEST(first.shape() == kiln::shape{0});
    std::swap(moved, second);
    BOOST_TEST(counter.launches() == 0U);
    BOOST_TEST(holds(moved, {4}));
    second = 9;
    BOOST_TEST(holds(of_first, {9, 9, 9}));
}

BOOST_AUTO_TEST_CASE(a_default_array_is_an_ordinary_empty_one) {
    ints none;
    BOOST_TEST(none.shape() == kiln::shape{0});
    none = 5;
    none["::-1"] = none;
    BOOST_TEST(holds(none, {}));
    BOOST_TEST(kiln::eval(none + counting<int>({2, 1})).shape() == (kiln::shape{2, 0}));
    BOOST_TEST(kiln::reshape(none, {3, 0}).shape() == (kiln::shape{3, 0}));
    BOOST_TEST(holds(kiln::expr<int>{}, {}));
    BOOST_TEST(holds(kiln::view<int>{}, {}));
}

BOOST_AUTO_TEST_CASE(assigning_the_same_shape_writes_in_place) {
    ints a{1, 2, 3};
    const ints b{4, 5, 6};
    const kiln::view<const int> watcher = a;
    a = b;
    BOOST_TEST(holds(watcher, {4, 5, 6}));
    a = a + b;
    BOOST_TEST(holds(watcher, {8, 10, 12}));
    a += b;
    BOOST_TEST(holds(watcher, {12, 15, 18}));
    a["..."] = ints{7};
    BOOST_TEST(holds(watcher, {7, 7, 7}));
}

BOOST_AUTO_TEST_CASE(only_another_shape_replaces_the_storage) {
    ints a{1, 2, 3};
    const kiln::view<const int> first_storage = a;
    a = a + ints{{10}, {20}};
    BOOST_TEST(holds(a, {11, 12, 13, 21, 22, 23}));
    const kiln::view<const int> second_storage = a;
    a = counting<int>({2, 3});
    BOOST_TEST(holds(first_storage, {1, 2, 3}));
    BOOST_TEST(holds(second_storage, {0, 1, 2, 3, 4, 5}));
}

BOOST_AUTO_TEST_CASE(assignment_converts_to_the_destination) {
    ints a{0, 0, 0};
    a = kiln::array<float>{1.9, -1.9, 3};
    BOOST_TEST(holds(a, {1, -1, 3}));
    a = 2.7;
    BOOST_TEST(holds(a, {2, 2, 2}));
}

BOOST_AUTO_TEST_CASE(views_and_expressions_outlive_their_locals) {
    const auto expression = [] {
        const ints t{1, 2, 3, 4, 5, 6};
        return t * t + t;
    }();
    const auto view = ints{1, 2, 3}["::-1"];
    // These would take over the locals' buffers, had those been released.
    const ints first = kiln::zeros<int>({6});
    const ints second = kiln::zeros<int>({3});
    BOOST_TEST(holds(expression["::2"], {2, 12, 30}));
    BOOST_TEST(holds(view, {3, 2, 1}));
}

BOOST_AUTO_TEST_CASE(assigning_to_a_named_expression_writes_no_array) {
    const ints a{1, 2};
    kiln::expr<int> total = a;
    total += ints{10, 20};
    BOOST_TEST(holds(total, {11, 22}));
    BOOST_TEST(holds(a, {1, 2}));
}

BOOST_AUTO_TEST_CASE(host_data_may_change_as_soon_as_it_is_uploaded) {
    dice random{1};
    std::vector<std::vector<int>> sent;
    std::vector<ints> uploaded;
    for (int i = 0; i < 120; ++i) {
        std::vector<int> host = varied<int>(random, random.roll(0, 20000));
        sent.push_back(host);
        uploaded.push_back(kiln::asarray(host));
        std::ranges::fill(host, -1);
    }
    for (std::size_t i = 0; i < sent.size(); ++i) {
        BOOST_TEST_REQUIRE(holds(uploaded[i], sent[i]));
    }
}
