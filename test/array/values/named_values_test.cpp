// What writing to a name does: to an expression, an element, a selection or an array.
#include <algorithm>
#include <complex>
#include <utility>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;
using kiln::_;
using kiln::ellipsis;
using kiln::slice;

namespace {

void double_array(ints& x) { x *= 2; }
// NOLINTNEXTLINE(performance-unnecessary-value-param): users pass views by value.
void double_view(kiln::view<int> x) { x *= 2; }
void double_reference(const kiln::view<int>& x) { x["..."] *= 2; }
template <class T>
void double_any(const kiln::view<T>& x) {
    x *= 2;
}
template <class T>
T first_of(const kiln::expr<T>& x) {
    return x(0).item();
}

} // namespace

BOOST_AUTO_TEST_CASE(writing_to_a_named_expression_makes_it_an_array) {
    const ints a{1, 2, 3};
    auto x = a * 2;
    x *= 2;
    BOOST_TEST(holds(x, {4, 8, 12}));
    x = x * a;
    BOOST_TEST(holds(x, {4, 16, 36}));
    auto y = a * 2;
    y[y > 2] = 0;
    BOOST_TEST(holds(y, {2, 0, 0}));
    auto z = kiln::roll(a, 1);
    z(1) = a(2);
    BOOST_TEST(holds(z, {3, 3, 2}));
    z = ints{5};
    BOOST_TEST(holds(z, {5}));
    auto counts = a * 2;
    kiln::add_at(counts, ints{0, 0}, 1);
    BOOST_TEST(holds(counts, {4, 4, 6}));
    BOOST_TEST(holds(a, {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_name_that_is_written_in_a_loop_compiles_on_the_first_turn_only) {
    kiln::random::generator rng{7};
    for (const int count : {4, 33}) {
        const ints g = kiln::ones<int>({count});
        auto w = rng.integers<int>(5, 6, {count});
        auto v = g * 2;
        auto u = g * 2;
        auto m = g * 2;
        std::optional<kiln::forbid_compiles> guard;
        for (int turn = 0; turn < 4; ++turn) {
            if (turn > 0 || count > 4) {
                guard.emplace();
            }
            w -= g * turn;
            v = v * 2;
            u = u["::-1"] + u(0);
            m[m > turn] = turn;
        }
        BOOST_TEST(w(-1).item() == -1);
        BOOST_TEST(v(-1).item() == 32);
        BOOST_TEST(u(-1).item() == 32);
        BOOST_TEST(m(-1).item() == 0);
    }
}

BOOST_AUTO_TEST_CASE(a_slice_of_a_named_expression_is_a_lazy_view_of_it) {
    const ints a{1, 2, 3, 4};
    const kiln::compile_counter counter;
    auto u = a * 2;
    auto inner = u["1:-1"];
    const auto backwards = kiln::flip(inner);
    const auto element = u(1);
    const auto copy = u;
    auto v = a * 2;
    const auto tail = std::as_const(v)["2:"];
    BOOST_TEST(counter.launches() == 0U);

    inner = 9;
    BOOST_TEST(holds(u, {2, 9, 9, 8}));
    u(2) = 7;
    BOOST_TEST(holds(backwards, {7, 9}));
    BOOST_TEST(holds(element, {4}));
    BOOST_TEST(holds(copy, {2, 4, 6, 8}));
    v *= 2;
    BOOST_TEST(holds(tail, {12, 16}));
    kiln::reshape(v, {2, 2})(0) = 9;
    BOOST_TEST(holds(v, {9, 9, 12, 16}));
}

BOOST_AUTO_TEST_CASE(a_copy_of_a_name_is_independent) {
    const ints a{1, 2};
    auto x = a * 2;
    auto lazy_copy = x;
    x *= 2;
    auto later_copy = x;
    x *= 2;
    lazy_copy = 9;
    BOOST_TEST(holds(x, {8, 16}));
    BOOST_TEST(holds(later_copy, {4, 8}));
    later_copy = 9;
    BOOST_TEST(holds(x, {8, 16}));
}

BOOST_AUTO_TEST_CASE(only_an_expr_grows) {
    const ints a{1, 2};
    kiln::expr<int> grown = a;
    const kiln::compile_counter counter;
    grown = grown * 2;
    grown *= 2;
    BOOST_TEST(counter.launches() == 0U);
    grown(0) = 9;
    BOOST_TEST(holds(grown, {9, 8}));
    BOOST_TEST(holds(a, {1, 2}));
}

BOOST_AUTO_TEST_CASE(a_graph_follows_a_named_expression_that_becomes_an_array) {
    const ints a{1, 2};
    auto in = a * 2;
    auto total = a * 2;
    const kiln::graph step = kiln::record([&] { total += in; });
    BOOST_TEST(holds(total, {2, 4}));
    step.run();
    in = ints{100, 100};
    step.run();
    BOOST_TEST(holds(total, {104, 108}));
}

BOOST_AUTO_TEST_CASE(a_named_element_keeps_its_value_and_refuses_writes) {
    ints a{4, 9, 1};
    auto kept = a[0];
    auto literal = a["0"];
    a[0] = a[1];
    a[1] = kept;
    a(2) += literal;
    BOOST_TEST(holds(a, {9, 4, 5}));
    const auto is_refused = [](const auto& write) {
        return throws<kiln::value_error>(write, "a(i, ellipsis)") &&
               throws<kiln::value_error>(write, "eval(a(i))");
    };
    auto fresh = a(2);
    BOOST_TEST(is_refused([&] { kept += 1; }));
    BOOST_TEST(is_refused([&] { fresh = 0; }));
    BOOST_TEST(is_refused([&] { fresh = a[1]; }));
    BOOST_TEST(is_refused([&] { fresh["..."] = 0; }));
    BOOST_TEST(is_refused([&] { kiln::assign(fresh, 0); }));
    BOOST_TEST(is_refused([&] { literal = 0; }));
    BOOST_TEST(is_refused([&] { double_view(fresh); }));
    BOOST_TEST(holds(a, {9, 4, 5}));
    BOOST_TEST(holds(kept, {4}));
}

BOOST_AUTO_TEST_CASE(views_with_axes_and_explicit_views_of_elements_are_live) {
    ints m{{1, 2}, {3, 4}};
    auto row = m[0];
    const auto live = m(1, 1, ellipsis);
    row *= 2;
    live *= 2;
    m *= 2;
    BOOST_TEST(holds(m, {4, 8, 6, 16}));
    BOOST_TEST(holds(row, {4, 8}));
    BOOST_TEST(holds(live, {16}));
    BOOST_TEST(throws<kiln::value_error>([&] { row = m[1]; }, "row(ellipsis) = other"));
    row(ellipsis) = m[1];
    BOOST_TEST(holds(m, {6, 16, 6, 16}));
}

BOOST_AUTO_TEST_CASE(helpers_take_slices_elements_and_expressions) {
    ints a{1, 2, 3};
    double_view(a[0]);
    double_reference(a(1));
    double_any(a(2));
    double_view(a["1:"]);
    BOOST_TEST(holds(a, {2, 8, 12}));
    auto x = a * 2;
    double_view(x);
    double_array(x);
    double_view(x["1:"]);
    double_view(a * 2);
    BOOST_TEST(holds(x, {16, 128, 192}));
    BOOST_TEST(holds(a, {2, 8, 12}));
    BOOST_TEST(first_of(a * 2) == 4);
}

BOOST_AUTO_TEST_CASE(swap_exchanges_elements_rows_and_names) {
    ints m{{1, 2}, {3, 4}};
    swap(m[0], m[1]);
    swap(m(0, 0), m(1, 1));
    swap(m(0, 1), m(0, 1));
    BOOST_TEST(holds(m, {2, 4, 1, 3}));
    BOOST_TEST(throws<kiln::shape_error>([&] { swap(m[0], m(1, 0)); }, "swap: shapes (2,) and ()"));
    auto x = m * 2;
    ints y{7};
    swap(x, y);
    BOOST_TEST(holds(x, {7}));
    BOOST_TEST(holds(y, {4, 8, 2, 6}));
    auto p = m * 2;
    auto q = m * 3;
    std::swap(p, q);
    BOOST_TEST(holds(p, {6, 12, 3, 9}));
    BOOST_TEST(holds(q, {4, 8, 2, 6}));
}

BOOST_AUTO_TEST_CASE(a_new_array_of_the_same_shape_is_written_in_place) {
    ints a{3, 1, 2};
    ints out{0, 0, 0};
    const auto head = a[":2"];
    a = kiln::sort(a);
    BOOST_TEST(holds(head, {1, 2}));
    const kiln::graph twice = kiln::record([&] { out = a * 2; });
    a = ints{5, 6, 7};
    twice.run();
    BOOST_TEST(holds(out, {10, 12, 14}));
    BOOST_TEST(holds(head, {5, 6}));

    const kiln::graph sorted = kiln::record([&] { out = kiln::sort(a); });
    a = ints{9, 8, 7};
    sorted.run();
    BOOST_TEST(holds(out, {7, 8, 9}));
}

BOOST_AUTO_TEST_CASE(a_move_leaves_its_source_empty_and_its_views_apart) {
    ints a{1, 2};
    ints b{3, 4};
    const kiln::view<int> of_a = a;
    const kiln::view<int> of_b = b;
    a = std::move(b);
    // NOLINTNEXTLINE(bugprone-use-after-move): it is specified.
    BOOST_TEST(b.shape() == kiln::shape{0});
    a *= 2;
    BOOST_TEST(holds(of_a, {6, 8}));
    BOOST_TEST(holds(of_b, {3, 4}));
}

BOOST_AUTO_TEST_CASE(containers_of_arrays_erase_sort_and_rotate_with_no_launch) {
    std::vector<ints> all;
    for (const int value : {3, 0, 4, 1, 2}) {
        all.push_back(ints{value, value});
    }
    const kiln::profiler watch;
    all.erase(all.begin() + 1);
    std::ranges::sort(all, {}, [](const ints& one) { return one(0).item(); });
    std::ranges::rotate(all, all.begin() + 1);
    for (const kiln::profile_row& row : watch.rows()) {
        BOOST_TEST(row.name == "download");
    }
    BOOST_TEST(holds(kiln::concat(all), {2, 2, 3, 3, 4, 4, 1, 1}));
}

BOOST_AUTO_TEST_CASE(a_value_with_no_axes_is_an_index_a_bound_or_a_condition) {
    ints a{5, 9, 7, 1};
    const auto place = kiln::argmax(a);
    BOOST_TEST(holds(a[place], {9}));
    BOOST_TEST(holds(a(slice(place, _)), {9, 7, 1}));
    BOOST_TEST(holds(a(slice(a(3), place + 2)), {9, 7}));
    a(place) = 0;
    int turns = 0;
    for (; turns < 10 && turns < a(0); ++turns) {
    }
    BOOST_TEST(turns == 5);
    BOOST_TEST((a(1) > 0 ? 1 : 2) == 2);
    BOOST_TEST(throws<kiln::value_error>([&] { static_cast<void>(slice(a)); }, "one element"));
}

BOOST_AUTO_TEST_CASE(expressions_of_different_types_meet_in_a_choice_or_a_list) {
    const ints a{1, 2};
    for (const bool adds : {true, false}) {
        auto chosen = adds ? a + a : a * a;
        chosen *= 2;
        BOOST_TEST(holds(chosen, {adds ? 4 : 2, 8}));
        BOOST_TEST(holds(adds ? a * a : kiln::roll(a, 1), {adds ? 1 : 2, adds ? 4 : 1}));
        BOOST_TEST(holds(adds ? a : a * a, {1, adds ? 2 : 4}));
    }
    BOOST_TEST(holds(kiln::stack({a + a, a * a}), {2, 4, 1, 4}));
    const std::vector<kiln::expr<int>> several{a + a, a * a};
    BOOST_TEST(holds(several[1], {1, 4}));
}

BOOST_AUTO_TEST_CASE(complex_values_become_real_only_when_asked) {
    const kiln::array<std::complex<float>> z{std::complex<float>{1, 2}};
    const kiln::array<float> part = kiln::astype<float>(z);
    BOOST_TEST(holds(part, {1}));
}

BOOST_AUTO_TEST_CASE(a_broadcast_of_a_named_expression_sees_its_writes) {
    auto x = ints{1, 2} * 2;
    const auto wide = kiln::broadcast_to(x, {2, 2});
    const auto [same, other] = kiln::broadcast_arrays(x, ints{{0}, {0}});
    x += 1;
    BOOST_TEST(holds(wide, {3, 5, 3, 5}));
    BOOST_TEST(holds(same, {3, 5, 3, 5}));
}

BOOST_AUTO_TEST_CASE(an_array_that_the_host_may_write_gives_no_expression) {
    ints a{1, 2};
    {
        const auto host = kiln::map_to_host(a);
        BOOST_TEST(throws<kiln::value_error>([&] { return a * 2; }, "mapped for writing"));
    }
    const auto host = kiln::map_to_host(std::as_const(a));
    BOOST_TEST(holds(a * 2, {2, 4}));
}
