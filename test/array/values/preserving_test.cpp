// An expression has the value that its operands had when it was written.
#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "array/values/traffic.hpp"
#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;
using kiln::_;

namespace {

/// Each changes the first element of {1, 2, 3, 4}.
const std::map<std::string, std::function<void(ints&)>>& ways_to_write() {
    static const std::map<std::string, std::function<void(ints&)>> all{
        {"fill", [](ints& a) { a = 9; }},
        {"expression", [](ints& a) { a = a * 2; }},
        {"update", [](ints& a) { a *= 2; }},
        {"view", [](ints& a) { a[":2"] = 9; }},
        {"element", [](ints& a) { a(0) *= 2; }},
        {"own stencil", [](ints& a) { a = a["::-1"] * 2; }},
        {"several",
         [](ints& a) {
             kiln::assign(std::tuple{a[":2"], a["2:"]}, 8, 9);
         }},
        {"new array",
         [](ints& a) {
             a = ints{9, 9, 9, 9};
         }},
        {"new array under a view",
         [](ints& a) {
             const auto head = a[":2"];
             a = ints{9, 9, 9, 9};
         }},
        {"scatter",
         [](ints& a) {
             a[ints{0, 2}] = 9;
         }},
        {"mask", [](ints& a) { a[a < 3] = 9; }},
        {"add_at",
         [](ints& a) {
             kiln::add_at(a, ints{0, 0}, 1);
         }},
        {"swap", [](ints& a) { swap(a[0], a[3]); }},
        {"upload",
         [](ints& a) {
             static const std::vector nines(4, 9);
             kiln::upload(a, nines);
         }},
        {"mapping", [](ints& a) { kiln::map_to_host(a)[0] = 9; }},
        {"kernel",
         [](ints& a) {
             static const kiln::kernel nine{
                 "nine", "kernel void nine(global int* a) { a[get_global_id(0)] = 9; }"};
             nine.launch({4}, a);
         }},
        {"stream",
         [](ints& a) {
             const kiln::stream side;
             const kiln::scope on{side};
             a *= 2;
         }},
        {"thread", [](ints& a) { std::thread{[&] { a *= 2; }}.join(); }},
    };
    return all;
}

void check_values_survive(const std::function<void(ints&)>& write) {
    ints a{1, 2, 3, 4};
    const auto typed = a * 2;
    const kiln::expr<int> erased = a;
    const auto total = kiln::sum<int>(a);
    const auto rolled = kiln::roll(a, 1);
    const auto first = a[0];
    const auto picked = a[ints{3, 0}];
    const auto small = a[a < 3];
    const auto ends = a["::3"] * 2;
    write(a);
    BOOST_TEST(a(0).item() != 1);
    BOOST_TEST(holds(typed, {2, 4, 6, 8}));
    BOOST_TEST(holds(erased, {1, 2, 3, 4}));
    BOOST_TEST(holds(total, {10}));
    BOOST_TEST(holds(rolled, {4, 1, 2, 3}));
    BOOST_TEST(holds(first, {1}));
    BOOST_TEST(holds(picked, {4, 1}));
    BOOST_TEST(holds(small, {1, 2}));
    BOOST_TEST(holds(ends, {2, 8}));
}

} // namespace

BOOST_AUTO_TEST_CASE(every_kind_of_value_survives_every_kind_of_write) {
    for (const auto& [name, write] : ways_to_write()) {
        BOOST_TEST_CONTEXT(name) { check_values_survive(write); }
    }
}

BOOST_AUTO_TEST_CASE(values_from_before_a_batch_survive_its_writes) {
    for (const char* const name : {"update", "view", "new array under a view", "scatter"}) {
        BOOST_TEST_CONTEXT(name) {
            check_values_survive(
                [&](ints& a) { kiln::batch([&] { ways_to_write().at(name)(a); }); });
        }
    }
}

BOOST_AUTO_TEST_CASE(values_survive_a_replay) {
    ints a{1, 2, 3, 4};
    const kiln::graph twice = kiln::record([&] { a *= 2; });
    const auto before = a * 2;
    twice.run();
    const auto between = a * 2;
    twice.run(2);
    BOOST_TEST(holds(before, {2, 4, 6, 8}));
    BOOST_TEST(holds(between, {4, 8, 12, 16}));
    BOOST_TEST(holds(a, {8, 16, 24, 32}));
}

BOOST_AUTO_TEST_CASE(an_old_and_a_new_use_of_one_array_are_two_operands) {
    for (const bool is_whole : {true, false}) {
        ints a{1, 2};
        const auto old = a * 10;
        a(kiln::slice(is_whole ? 2 : 1)) = 5;
        BOOST_TEST(holds(old + a, {15, is_whole ? 25 : 22}));
    }
}

BOOST_AUTO_TEST_CASE(textbook_conjugate_gradient_converges) {
    const kiln::array<double> a{{4, 1, 0}, {1, 3, 1}, {0, 1, 2}};
    const kiln::array<double> b{6, 10, 8};
    auto x = kiln::zeros<double>({3});
    auto r = b - kiln::dot(a, x);
    auto p = kiln::copy(r);
    auto old_size = kiln::dot(r, r);
    for (int turn = 0; turn < 3; ++turn) {
        const auto ap = kiln::dot(a, p);
        const auto alpha = old_size / kiln::dot(p, ap);
        x = x + alpha * p;
        r = r - alpha * ap;
        const auto size = kiln::dot(r, r);
        p = r + size / old_size * p;
        old_size = size;
    }
    BOOST_TEST(kiln::allclose(x, kiln::array<double>{1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_param_is_still_read_late) {
    ints a{1, 2};
    kiln::param<int> gain{2};
    const auto scaled = a * gain;
    const auto total = kiln::sum<int>(a * gain);
    BOOST_TEST(holds(total, {6}));
    BOOST_TEST(holds(total, {6}));
    a = 0;
    gain = 10;
    BOOST_TEST(holds(scaled, {10, 20}));
    BOOST_TEST(holds(total, {30}));
}

BOOST_AUTO_TEST_CASE(a_statements_own_temporaries_are_never_preserved) {
    ints a = counting<int>({64});
    const ints order = counting<int>({8});
    const auto is_one_launch = [](const auto& statement) {
        const traffic seen = traffic_of(statement);
        return seen.launches == 1 && seen.copies == 0;
    };
    BOOST_TEST(is_one_launch([&] { a[":8"] = a[":8"] * 2; }));
    BOOST_TEST(is_one_launch([&] { a(3) += a(3) * 2; }));
    BOOST_TEST(is_one_launch([&] { a[":8"] = kiln::where(a[":8"] > 3, kiln::abs(a[":8"]), 0); }));
    BOOST_TEST(is_one_launch([&] { a[":8"][a[":8"] < 3] = 9; }));
    BOOST_TEST(is_one_launch([&] { a[order] = 9; }));
    BOOST_TEST(traffic_of([&] { a[":8"] -= kiln::sum<int>(a[":8"] * 2); }).copies == 0U);
}

BOOST_AUTO_TEST_CASE(a_reduction_is_preserved_by_evaluating_it) {
    ints a = kiln::ones<int>({1000});
    const auto total = kiln::sum<int>(a);
    BOOST_TEST(traffic_of([&] { a(0) = 9; }).copies == 0U);
    BOOST_TEST(traffic_of([&] { BOOST_TEST(total.item() == 1000); }).kernel_bytes <= 8U);
}

BOOST_AUTO_TEST_CASE(an_array_that_is_overwritten_whole_moves_and_its_views_follow) {
    ints a{1, 2, 3, 4};
    const auto tail = a["2:"];
    const auto old = a * 2;
    const traffic seen = traffic_of([&] { a *= 2; });
    BOOST_TEST(seen.launches == 1U);
    BOOST_TEST(seen.copies == 0U);
    BOOST_TEST(holds(tail, {6, 8}));
    tail = 9;
    BOOST_TEST(holds(a, {2, 4, 9, 9}));
    BOOST_TEST(holds(old, {2, 4, 6, 8}));
}

BOOST_AUTO_TEST_CASE(a_stencil_onto_its_whole_array_is_one_pass) {
    ints a{1, 2, 3, 4};
    const auto head = a[":2"];
    const traffic seen = traffic_of([&] {
        a = a["::-1"] * 2;
        a += kiln::roll(a, 1);
    });
    BOOST_TEST(seen.launches == 2U);
    BOOST_TEST(seen.copies == 0U);
    BOOST_TEST(holds(a, {10, 14, 10, 6}));
    BOOST_TEST(holds(head, {10, 14}));
}

BOOST_AUTO_TEST_CASE(only_what_is_read_and_overwritten_is_copied) {
    ints m = counting<int>({50, 1000});
    const auto column = m(_, 7)["::-1"] * 2;
    const auto corner = m(49, 999);
    BOOST_TEST(traffic_of([&] { m(_, 8) = 9; }).copies == 0U);
    const traffic seen = traffic_of([&] { m = 9; });
    BOOST_TEST(seen.copied_bytes <= 2 * 51 * sizeof(int));
    BOOST_TEST(holds(column["::49"], {2 * 49007, 2 * 7}));
    BOOST_TEST(holds(corner, {49999}));
}

BOOST_AUTO_TEST_CASE(a_few_selected_elements_do_not_copy_their_array) {
    ints a = counting<int>({100000});
    const ints where{5, 99999};
    const auto picked = a[where];
    const traffic seen = traffic_of([&] { a[where] = 9; });
    BOOST_TEST(seen.copied_bytes + seen.kernel_bytes < 200U);
    BOOST_TEST(holds(picked, {5, 99999}));
}

BOOST_AUTO_TEST_CASE(many_named_elements_all_keep_their_values) {
    ints a = counting<int>({300});
    std::vector<decltype(a(0))> elements;
    for (int i = 0; i < 299; ++i) {
        elements.push_back(a(i));
        a(i + 1) = 9;
    }
    a = 0;
    BOOST_TEST(holds(kiln::stack(elements)[":3"], {0, 9, 9}));
    BOOST_TEST(elements.back().item() == 9);
}

BOOST_AUTO_TEST_CASE(preserving_compiles_nothing_for_new_sizes_strides_or_overlaps) {
    const auto turn = [](int count, int step, int written) {
        ints a = counting<int>({count});
        const auto part = a(kiln::slice(_, _, step));
        const auto old = part * 2;
        a(kiln::slice(written, _)) = 0;
        const ints both = old + part;
        return both(0).item();
    };
    turn(10, 1, 0);
    const kiln::forbid_compiles guard;
    BOOST_TEST(turn(1000, -300, 0) == 2 * 999);
    BOOST_TEST(turn(1000, -1, 1000) == 3 * 999);
    BOOST_TEST(turn(7, -2, 6) == 2 * 6);
    BOOST_TEST(turn(8, 2, 7) == 0);
}

BOOST_AUTO_TEST_CASE(a_value_from_before_a_batch_does_not_change_its_program) {
    ints a = kiln::ones<int>({100});
    ints b = kiln::ones<int>({100});
    const auto step = [&] {
        a += 2;
        b *= a;
    };
    kiln::batch(step);
    const auto before = a * 10;
    {
        const kiln::forbid_compiles guard;
        kiln::batch(step);
    }
    BOOST_TEST(holds(before[":2"], {30, 30}));
    BOOST_TEST(holds(b[":2"], {15, 15}));
}

BOOST_AUTO_TEST_CASE(a_value_from_before_a_batch_lets_the_array_move_for_one_inside_it) {
    ints a = kiln::ones<int>({100});
    ints b = kiln::ones<int>({100});
    const auto step = [&] {
        const auto old = a * 2;
        a += 1;
        b += old;
    };
    kiln::batch(step);
    const auto before = a * 10;
    {
        const kiln::forbid_compiles guard;
        kiln::batch(step);
    }
    BOOST_TEST(holds(before[":2"], {20, 20}));
    BOOST_TEST(holds(a[":2"], {3, 3}));
    BOOST_TEST(holds(b[":2"], {7, 7}));
}

BOOST_AUTO_TEST_CASE(preserving_does_not_end_the_run_of_a_batch) {
    ints a = counting<int>({100});
    ints b = kiln::zeros<int>({100});
    const auto before = a * 2;
    const kiln::compile_counter counter;
    kiln::batch([&] {
        for (int i = 0; i < 50; ++i) {
            const auto kept = a[i];
            a[i] = a[99 - i];
            a[99 - i] = kept;
        }
        for (int i = 0; i < 4; ++i) {
            const auto old = a * 2;
            a += 1;
            b += old;
        }
    });
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(holds(a["::99"], {103, 4}));
    BOOST_TEST(holds(b["::99"], {2 * (99 + 100 + 101 + 102), 2 * (0 + 1 + 2 + 3)}));
    BOOST_TEST(holds(before["::99"], {0, 198}));
}

BOOST_AUTO_TEST_CASE(a_graph_repeats_the_preserving_that_was_recorded) {
    ints a{1, 2};
    ints total{0, 0};
    const auto head = a[":1"];
    const kiln::graph step = kiln::record([&] {
        for (int i = 0; i < 3; ++i) {
            const auto old = a * 2;
            a += 1;
            total += old;
        }
    });
    BOOST_TEST(holds(a, {1, 2}));
    step.run(2);
    BOOST_TEST(holds(a, {7, 8}));
    BOOST_TEST(holds(head, {7}));
    BOOST_TEST(holds(total, {42, 54}));
}

BOOST_AUTO_TEST_CASE(a_graph_reads_an_older_expression_as_it_was) {
    ints a{1, 2};
    ints out{0, 0};
    kiln::param<int> gain{1};
    const auto plain = a * 2;
    const auto with_param = a * gain;
    const auto first = a[0];
    const kiln::graph step = kiln::record([&] { out = plain + with_param + first + a; });
    a = 100;
    gain = 10;
    step.run();
    BOOST_TEST(holds(out, {113, 125}));
}

BOOST_AUTO_TEST_CASE(one_thread_may_read_a_value_while_another_overwrites_its_operand) {
    ints a = kiln::ones<int>({256});
    for (int round = 0; round < 40; ++round) {
        a = 1;
        const auto twice = a * 2;
        const auto total = kiln::sum<int>(a);
        const auto first = a[0];
        std::atomic<int> wrong{0};
        const auto read = [&] {
            for (int i = 0; i < 3; ++i) {
                wrong += kiln::to_vector(twice["::-255"]) == std::vector{2, 2} ? 0 : 1;
                wrong += kiln::eval(twice)(0).item() == 2 && first.item() == 1 ? 0 : 1;
                wrong += kiln::eval(total).item() == 256 ? 0 : 1;
            }
        };
        std::jthread one{read};
        std::jthread other{read};
        std::jthread writer{[&] { a["128:"] = 9; }};
        a[":128"] = 9;
        one.join();
        other.join();
        BOOST_TEST_REQUIRE(wrong == 0);
    }
}
