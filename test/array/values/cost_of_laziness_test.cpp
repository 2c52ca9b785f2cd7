// Laziness costs at most a constant times what evaluating each step would.
#include <algorithm>
#include <cmath>
#include <optional>

#include "array/values/traffic.hpp"
#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using floats = kiln::array<float>;

namespace {

template <class U>
auto slope(const U& u) {
    return kiln::roll(u, 1) + kiln::roll(u, -1) - 2 * u;
}

void runge_kutta_step(floats& u, float h) {
    const auto k1 = slope(u);
    const auto k2 = slope(u + h / 2 * k1);
    const auto k3 = slope(u + h / 2 * k2);
    const auto k4 = slope(u + h * k3);
    u += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
}

/// Each stage is the slope at a point that the one before it gives.
template <class Stage>
floats after_stages(const floats& u, const Stage& latest, int left) {
    return left == 0 ? floats{latest} : after_stages(u, slope(u + 0.125F * latest), left - 1);
}

std::size_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

} // namespace

BOOST_AUTO_TEST_CASE(a_step_of_runge_kutta_compiles_few_programs_and_is_right) {
    const kiln::compile_counter counter;
    // The alternating mode decays at the rate 4.
    floats u{1, -1, 1, -1, 1, -1};
    runge_kutta_step(u, 0.125F);
    BOOST_TEST(counter.shapes() <= 6U);
    BOOST_TEST(u(0).item() == 1 - 0.5 + 0.125 - 0.125 / 6 + 0.0625 / 24,
               boost::test_tools::tolerance(1e-6));
    floats longer = kiln::ones<float>({301});
    const kiln::forbid_compiles guard;
    runge_kutta_step(longer, 0.01F);
    runge_kutta_step(longer, 0.02F);
    BOOST_TEST(longer(300).item() == 1);
}

BOOST_AUTO_TEST_CASE(each_further_stage_adds_one_launch_and_no_program) {
    const floats u{1, -1, 1, -1};
    const traffic few = traffic_of([&] { after_stages(u, slope(u), 4); });
    const kiln::forbid_compiles guard;
    const traffic many = traffic_of([&] { after_stages(u, slope(u), 40); });
    BOOST_TEST(few.launches == 5U);
    BOOST_TEST(many.launches == 41U);
    BOOST_TEST(many.kernel_bytes <= 10 * few.kernel_bytes);
}

BOOST_AUTO_TEST_CASE(repeated_stencils_of_slices_do_not_multiply) {
    kiln::expr<float> u = kiln::ones<float>({100});
    const kiln::compile_counter counter;
    for (int step = 0; step < 40; ++step) {
        u = (u["1:"] + u[":-1"]) * 0.5;
    }
    BOOST_TEST(lines_in(kiln::explain(u)) < 200U);
    BOOST_TEST(holds(u, std::vector<float>(60, 1)));
    BOOST_TEST(counter.shapes() <= 3U);
}

BOOST_AUTO_TEST_CASE(a_stencil_that_holds_a_param_stays_lazy_and_does_not_multiply) {
    kiln::param<float> gain{0};
    kiln::expr<float> u = floats{1, 1, 1};
    const kiln::compile_counter counter;
    for (int step = 0; step < 24; ++step) {
        u = (kiln::roll(u, 1) + kiln::roll(u, -1)) * gain;
    }
    BOOST_TEST(counter.launches() == 0U);
    gain = 0.5F;
    BOOST_TEST(holds(u, {1, 1, 1}));
    BOOST_TEST(counter.launches() <= 100U);
}

BOOST_AUTO_TEST_CASE(a_named_reduction_is_computed_at_most_twice) {
    const floats m = kiln::ones<float>({20, 5000});
    const std::uint64_t pass = sizeof(float) * 20 * 5000;
    floats out = kiln::zeros<float>({20});
    const auto sums = kiln::sum(m, 1);
    const auto scaled = kiln::sum(m, 1) * 2;
    const auto total = kiln::sqrt(kiln::sum(m) / 10);
    const auto bytes_for = [](const auto& use) {
        return traffic_of([&] {
                   for (int i = 0; i < 20; ++i) {
                       use(i);
                   }
               })
            .kernel_bytes;
    };
    BOOST_TEST(bytes_for([&](int i) { BOOST_TEST(sums(i).item() == 5000); }) < 2.1 * pass);
    BOOST_TEST(bytes_for([&](int /*i*/) { out += scaled; }) < 2.1 * pass);
    BOOST_TEST(bytes_for([&](int /*i*/) { BOOST_TEST(total.item() == 100); }) < 1.1 * pass);
    BOOST_TEST(out(19).item() == 200000);
}

BOOST_AUTO_TEST_CASE(a_reduction_that_was_used_is_not_computed_again_for_a_write) {
    floats x = kiln::ones<float>({300});
    const auto pairs =
        kiln::sum(x(kiln::_, kiln::newaxis, kiln::newaxis) * x(kiln::_, kiln::newaxis), -1);
    floats pull = kiln::sum(pairs, 1);
    const traffic seen = traffic_of([&] { x += pull; });
    BOOST_TEST(seen.launches == 1U);
    BOOST_TEST(seen.copies == 0U);
    BOOST_TEST(pairs(7, 9).item() == 1);
}

BOOST_AUTO_TEST_CASE(a_history_of_results_does_not_keep_every_turns_arrays) {
    floats u = kiln::ones<float>({1000});
    std::vector<kiln::expr<float>> history;
    for (int turn = 0; turn < 100; ++turn) {
        history.emplace_back(kiln::sum(kiln::full<float>({1000}, turn)));
        history.emplace_back(kiln::sum(u));
        u += 1;
    }
    // Whatever still held its operand would have to read that now.
    const traffic seen = traffic_of([&] {
        for (std::size_t i = 0; i < history.size(); ++i) {
            const std::size_t turn = i / 2;
            BOOST_TEST(history[i].item() == static_cast<float>(1000 * (turn + i % 2)));
        }
    });
    BOOST_TEST(seen.kernel_bytes < 10 * 1000 * sizeof(float));
}

BOOST_AUTO_TEST_CASE(a_long_named_expression_is_not_computed_at_each_use) {
    const floats x{1, 1, 1};
    kiln::expr<float> total = x;
    for (int i = 0; i < 130; ++i) {
        total += x;
    }
    floats out{0, 0, 0};
    out = total;
    out = total;
    const kiln::compile_counter counter;
    out = total;
    BOOST_TEST(holds(out, {131, 131, 131}));
    BOOST_TEST_REQUIRE(counter.sources().size() == 1U);
    BOOST_TEST(counter.sources()[0] == kiln::source(x));
}

BOOST_AUTO_TEST_CASE(a_few_elements_move_within_an_array_without_a_copy_of_it) {
    const kiln::array<int> i{0, 1};
    const kiln::array<int> j{1, 0};
    std::optional<kiln::forbid_compiles> guard;
    for (const int rows : {2, 5, 50'000}) {
        kiln::array<int> x = kiln::arange<int>(rows);
        kiln::array<int> m = kiln::reshape(kiln::arange<int>(3 * rows), {rows, 3});
        const kiln_test::traffic moved = kiln_test::traffic_of([&] {
            x[i] = x[j];
            x[x[i]] = x[i] * 10 + 1;
            x["1::-1"] = x[i] + 1;
            m[i] = m[j];
            m[":2, 1:"] = m(j, kiln::slice(2));
        });
        BOOST_TEST(moved.copied_bytes < 1000U);
        BOOST_TEST(holds(x[":2"], {12, 2}));
        BOOST_TEST(holds(m[":2"], {3, 0, 1, 0, 3, 4}));
        BOOST_TEST(kiln::sum(m["2:"]).item() == 3LL * rows * (3 * rows - 1) / 2 - 15);
        guard.emplace();
    }
}

BOOST_AUTO_TEST_CASE(a_few_elements_move_between_views_of_a_large_array_without_a_copy_of_it) {
    const kiln::array<int> i{0, 1};
    const kiln::array<int> j{1, 0};
    kiln::array<int> x = kiln::arange<int>(2'000'000);
    BOOST_TEST(traffic_of([&] { x["1:"][i] = x[":-1"][j]; }).copied_bytes < 1000U);
    BOOST_TEST(holds(x[":4"], {0, 1, 0, 3}));
}
