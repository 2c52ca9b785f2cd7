// A failure belongs to the array that it spoiled, and follows the data.
#include <filesystem>
#include <functional>
#include <thread>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

namespace {

template <class Error = kiln::index_error>
auto is_spoiled(const ints& x, std::string_view text = "99") {
    return throws<Error>([&] { return kiln::to_vector(x); }, text);
}

using way = std::function<void(const std::function<void()>&)>;

/// Plainly, in a batch, and replayed twice.
std::vector<way> every_way() {
    return {[](const auto& body) { body(); }, [](const auto& body) { kiln::batch(body); },
            [](const auto& body) { kiln::record(body).run(2); }};
}

struct indexed {
    ints a{10, 20, 30};
    ints good{2, 0};
    ints bad{1, 99};
};

/// An array whose write was cancelled, after that has been reported.
ints cancelled() {
    ints y{1, 2, 3};
    const kiln::stream held;
    const kiln::user_event input;
    held.wait(input);
    {
        const kiln::scope on{held};
        y *= 2;
    }
    input.fail("no input");
    BOOST_TEST(throws<kiln::event_error>([] { kiln::finish(); }, "no input"));
    return y;
}

} // namespace

BOOST_FIXTURE_TEST_CASE(a_bad_index_spoils_what_is_computed_from_it_and_nothing_else, indexed) {
    for (const way& run : every_way()) {
        ints picked{0, 0};
        ints derived{0, 0};
        ints sorted{0, 0};
        ints sound{0, 0};
        ints mended{0, 0};
        run([&] {
            mended = a[bad];
            picked = a[bad];
            sound = a[good];
            derived = picked + sound;
            mended = sound + 1;
            sorted = kiln::sort(derived);
        });
        BOOST_TEST(holds(sound, {30, 10}));
        BOOST_TEST(holds(mended, {31, 11}));
        BOOST_TEST(holds(a, {10, 20, 30}));
        for (int time = 0; time < 2; ++time) {
            BOOST_TEST(is_spoiled(picked));
            BOOST_TEST(is_spoiled(derived));
            BOOST_TEST(is_spoiled(sorted));
        }
        BOOST_TEST(throws<kiln::index_error>([&] { return kiln::sum(picked).item(); }, "99"));
    }
}

BOOST_FIXTURE_TEST_CASE(a_temporary_passes_no_failure_on_to_the_next_in_its_memory, indexed) {
    for (const way& run : every_way()) {
        ints first{0, 0};
        ints second{0, 0};
        run([&] {
            first = kiln::eval(a[bad]) + 1;
            second = kiln::concat({a[":1"], a["2:"]}) + kiln::eval(a[good]);
        });
        BOOST_TEST(holds(second, {40, 40}));
        BOOST_TEST(is_spoiled(first));
    }
}

BOOST_FIXTURE_TEST_CASE(only_overwriting_the_whole_array_ends_a_failure, indexed) {
    const std::vector<std::function<void(ints&)>> overwrites{
        [](ints& x) { x = 7; },
        [](ints& x) { x["::-1"] = 7; },
        [](ints& x) {
            x = kiln::sum<int>(kiln::ones<int>({7, 3}), 0);
        },
        [](ints& x) { kiln::batch([&] { x = 3, x += 4; }); },
        [](ints& x) { kiln::record([&] { x = 7; }).run(); },
        [](ints& x) {
            const std::vector sevens{7, 7, 7};
            kiln::upload(x, sevens).wait();
        }};
    for (const auto& overwrite : overwrites) {
        ints scattered{1, 2, 3};
        scattered[bad] = 5;
        ints unwritten = cancelled();
        for (ints* const x : {&scattered, &unwritten}) {
            (*x)(0) = 0;
            *x += 1;
        }
        BOOST_TEST(is_spoiled(scattered));
        BOOST_TEST(is_spoiled<kiln::event_error>(unwritten, "no input"));
        for (ints* const x : {&scattered, &unwritten}) {
            overwrite(*x);
            BOOST_TEST(holds(*x, {7, 7, 7}));
        }
    }
}

BOOST_FIXTURE_TEST_CASE(every_kind_of_read_meets_it_on_any_thread, indexed) {
    ints picked;
    std::thread{[&] { picked = a[bad]; }}.join();
    const scratch_folder folder;
    const std::filesystem::path file = folder.path() / "picked.npy";
    std::vector<int> host(2);
    const std::vector<std::function<void()>> reads{
        [&] { kiln::save(file, picked); }, [&] { kiln::download(host, picked).wait(); },
        [&] { (void)kiln::map_to_host(picked); }, [&] { (void)kiln::to_string(picked); },
        [&] { (void)kiln::nonzero(picked); }};
    for (const auto& read : reads) {
        BOOST_TEST(throws<kiln::index_error>(read, "99"));
    }
    BOOST_TEST(!std::filesystem::exists(file));
}

BOOST_FIXTURE_TEST_CASE(finish_tells_only_the_issuer_of_a_failure_that_still_stands, indexed) {
    (void)kiln::eval(a[bad]);
    BOOST_CHECK_NO_THROW(kiln::finish());
    const ints kept = a[bad];
    bool has_thrown = true;
    std::thread{[&] { has_thrown = !!throws<kiln::error>([] { kiln::finish(); }, ""); }}.join();
    BOOST_TEST(!has_thrown);
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "99"));
    BOOST_CHECK_NO_THROW(kiln::finish());
    BOOST_TEST(is_spoiled(kept));
}

BOOST_FIXTURE_TEST_CASE(one_bad_turn_of_a_long_loop_is_remembered, indexed) {
    for (const way& run : {every_way()[0], every_way()[1]}) {
        ints early{0, 0};
        ints sound{0, 0};
        run([&] {
            for (int turn = 0; turn < 3000; ++turn) {
                early += a[turn == 5 ? bad : good];
                sound += a[good];
            }
        });
        BOOST_TEST(holds(sound, {90'000, 30'000}));
        BOOST_TEST(is_spoiled(early));
    }
}

BOOST_FIXTURE_TEST_CASE(a_graph_recovers_once_its_indices_are_good, indexed) {
    ints out{0, 0};
    const kiln::graph lookup = kiln::record([&] { out = kiln::cumsum(a[bad]); });
    lookup.run();
    BOOST_TEST(is_spoiled(out));
    bad = good;
    lookup.run();
    BOOST_TEST(holds(out, {30, 40}));
}

BOOST_AUTO_TEST_CASE(a_batch_cancels_only_the_statements_that_need_a_lost_value) {
    const ints lost = cancelled();
    ints needy{0, 0, 0};
    ints free{0, 0, 0};
    kiln::batch([&] {
        needy = lost + 1;
        free += 2;
    });
    BOOST_TEST(holds(free, {2, 2, 2}));
    BOOST_TEST(is_spoiled<kiln::event_error>(needy, "no input"));
}

BOOST_AUTO_TEST_CASE(an_array_made_in_a_recording_has_no_values_until_the_graph_runs) {
    ints made;
    ints joined;
    const auto body = [&] {
        made = kiln::full<int>({2}, 4);
        joined = kiln::concat({made, made + 1});
    };
    const kiln::graph recorded = kiln::record(body);
    recorded.prepare();
    BOOST_TEST(is_spoiled<kiln::value_error>(made, "made inside record"));
    BOOST_TEST(is_spoiled<kiln::value_error>(joined, "made inside record"));
    BOOST_CHECK_NO_THROW(kiln::finish());
    recorded.run();
    BOOST_TEST(holds(joined, {4, 4, 5, 5}));

    ints abandoned;
    const auto failing = [&] {
        abandoned = kiln::ones<int>({2});
        (void)abandoned(0).item();
    };
    BOOST_TEST(throws<kiln::value_error>([&] { return kiln::record(failing); }, "use batch"));
    BOOST_TEST(is_spoiled<kiln::value_error>(abandoned, "made inside record"));
}

BOOST_AUTO_TEST_CASE(a_cancelled_input_spoils_only_its_own_results_in_a_launch_of_several) {
    for (const way& issue : every_way()) {
        ints x{1, 2, 3};
        const ints v{1, 2, 3};
        ints needy = v;
        ints free = v;
        const kiln::stream held;
        const kiln::user_event input;
        held.wait(input);
        {
            const kiln::scope on{held};
            x *= 2;
        }
        issue([&] {
            needy = x + 1;
            free = v + 1;
        });
        input.fail("no input");
        BOOST_TEST(holds(free, {2, 3, 4}));
        BOOST_TEST(is_spoiled<kiln::event_error>(needy, "no input"));
        kiln::finish();
    }
}

BOOST_FIXTURE_TEST_CASE(an_empty_array_inherits_no_failure_with_its_storage, indexed) {
    for (const way& issue : every_way()) {
        ints spoiled{0, 0};
        ints out{0, 0};
        const ints order{1, 0};
        issue([&] {
            spoiled = ints{a[bad]} + 1;
            auto scattered = kiln::empty<int>({2});
            scattered[order] = good;
            out = scattered + 1;
        });
        BOOST_TEST(holds(out, {1, 3}));
        BOOST_TEST(is_spoiled(spoiled));
    }
    ints spoiled{0, 0};
    ints later;
    kiln::batch([&] {
        spoiled = ints{a[bad]} + 1;
        later = kiln::empty<int>({2});
    });
    later(0) = later(1) = 7;
    BOOST_TEST(holds(later, {7, 7}));
    BOOST_TEST(is_spoiled(spoiled));
}

BOOST_AUTO_TEST_CASE(statements_that_a_batch_drops_leave_older_arrays_as_they_were) {
    const kiln::function<int(int)> broken{"broken", "return x0 +;"};
    ints first{1, 2, 3};
    ints second{4, 5, 6};
    ints other{0, 0, 0};
    ints made;
    const auto doubled = first * 2;
    const auto move_both = [&] {
        for (int turn = 0; turn < 3; ++turn) {
            first = first["::-1"] * 3 - 7;
            second = second["::-1"] * 3 - 7;
        }
        second = kiln::eval(second + 1);
        made = first + 1;
    };
    const auto with_broken_function = [&] {
        kiln::batch([&] {
            other = broken(other);
            move_both();
        });
    };
    BOOST_TEST(throws<kiln::build_error>(with_broken_function, "broken"));
    BOOST_TEST(is_spoiled<kiln::build_error>(made, "broken"));
    BOOST_TEST(holds(first, {1, 2, 3}));
    BOOST_TEST(holds(second, {4, 5, 6}));

    made = {};
    {
        const kiln::forbid_compiles none;
        BOOST_CHECK_THROW(kiln::batch(move_both), kiln::unexpected_compile);
    }
    BOOST_CHECK_THROW((void)kiln::to_vector(made), kiln::unexpected_compile);
    BOOST_TEST(holds(first, {1, 2, 3}));
    BOOST_TEST(holds(second, {4, 5, 6}));
    BOOST_TEST(holds(doubled, {2, 4, 6}));
}

BOOST_FIXTURE_TEST_CASE(an_empty_array_may_be_filled_in_any_way, indexed) {
    const kiln::kernel copy{"copy", "kernel void copy(global int* to, global const int* from) {"
                                    " to[get_global_id(0)] = from[get_global_id(0)]; }"};
    const ints nowhere = kiln::zeros<int>({0});
    const ints everywhere{0, 1};
    const ints one{5};
    const std::vector<std::function<void(ints&)>> fillers{[&](ints& x) {
                                                              x[good > 1] = 5;
                                                              x[good <= 1] = 5;
                                                          },
                                                          [&](ints& x) {
                                                              x[":0"] = 0;
                                                              x(0) = x(1) = 5;
                                                          },
                                                          [&](ints& x) {
                                                              x[nowhere] = 0;
                                                              x[everywhere] = 5;
                                                          },
                                                          [&](ints& x) {
                                                              copy.launch({1}, x["::-1"], one);
                                                              x(0) = 5;
                                                          },
                                                          [&](ints& x) {
                                                              x = kiln::concat({nowhere, one, one});
                                                          }};
    for (const way& issue : every_way()) {
        for (const auto& fill : fillers) {
            ints spoiled{0, 0};
            ints out{0, 0};
            issue([&] {
                spoiled = ints{a[bad]} + 1;
                auto filled = kiln::empty<int>({2});
                fill(filled);
                out = filled + 1;
            });
            BOOST_TEST(holds(out, {6, 6}));
            BOOST_TEST(is_spoiled(spoiled));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_cancelled_statement_never_calls_a_users_function) {
    // It would not end on the old values, which are odd.
    const kiln::function<int(int)> halve{
        "halve", "volatile int n = 0; while (n + n != x0) { n = (n + 1) % 8; } return n;"};
    const ints lost = cancelled();
    ints needy{0, 0, 0};
    ints other{0, 0, 0};
    kiln::record([&] {
        needy = halve(lost);
        other += 1;
    }).run();
    BOOST_TEST(is_spoiled<kiln::event_error>(needy, "no input"));
}
