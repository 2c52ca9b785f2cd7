// Between threads, a statement is atomic, and a batch keeps the order in which calls reached kiln.
#include <atomic>
#include <functional>
#include <thread>

#include "statement/allocations.hpp"
#include "support/checks.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

namespace {

void on_another_thread(const std::function<void()>& work) { std::thread{work}.join(); }

/// Calls `check` many times while another thread adds to all of `x`, and counts its failures.
int failures_beside_a_writer(ints& x, const std::function<bool()>& check) {
    int failures = check() ? 0 : 1;
    const std::jthread writer{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            x += 1;
            (void)x(0).item();
        }
    }};
    for (int turn = 0; turn < 300; ++turn) {
        failures += check() ? 0 : 1;
    }
    return failures;
}

} // namespace

BOOST_AUTO_TEST_CASE(work_of_several_launches_sees_one_version_of_an_array) {
    auto x = kiln::zeros<int>({50'000});
    BOOST_TEST(failures_beside_a_writer(x, [&] {
                   const ints gaps = x - kiln::max(x);
                   return gaps(0).item() == 0;
               }) == 0);
    BOOST_TEST(failures_beside_a_writer(x, [&] {
                   const auto totals = kiln::to_vector(kiln::cumsum(x));
                   return totals.back() == totals.front() * std::ssize(totals);
               }) == 0);
}

BOOST_AUTO_TEST_CASE(no_update_of_an_array_from_itself_is_lost) {
    auto reversed = kiln::zeros<int>({64});
    auto plain = kiln::zeros<int>({64});
    auto batched = kiln::zeros<int>({64});
    const auto work = [&] {
        for (int turn = 0; turn < 500; ++turn) {
            reversed = reversed["::-1"] + 1;
            plain = plain + 1;
            kiln::batch([&] { batched += 1, batched = batched + 1; });
        }
    };
    std::thread other{work};
    work();
    other.join();
    BOOST_TEST(holds(reversed, std::vector(64, 1000)));
    BOOST_TEST(holds(plain, std::vector(64, 1000)));
    BOOST_TEST(holds(batched, std::vector(64, 2000)));
}

BOOST_AUTO_TEST_CASE(a_name_keeps_its_value_against_another_thread) {
    ints x{1, 2};
    const auto doubled = x * 2;
    const auto snapshot = [&] {
        auto gaps = x["1:"] - x[":-1"];
        on_another_thread([&] { x = ints{10, 30}; });
        return gaps;
    };
    BOOST_TEST(holds(kiln::eval(snapshot()), {1}));
    x = doubled + x;
    BOOST_TEST(holds(x, {12, 34}));
}

BOOST_AUTO_TEST_CASE(another_thread_comes_after_what_a_batch_holds) {
    ints frame{1, 1};
    ints kept{0, 0};
    std::vector<int> seen;
    kiln::batch([&] {
        kept = frame * 2;
        on_another_thread([&] { frame = 50; });
        kept += 1;
        on_another_thread([&] { seen = kiln::to_vector(kept); });
        kept += frame;
        on_another_thread([&] { kiln::batch([&] { kept *= 2; }); });
    });
    BOOST_TEST(seen == (std::vector{3, 3}));
    BOOST_TEST(holds(kept, {106, 106}));
}

BOOST_AUTO_TEST_CASE(a_thread_that_only_shares_what_a_batch_reads_does_not_cut_it) {
    const ints weights{1, 2};
    ints own{0, 0};
    ints theirs{0, 0};
    const kiln::compile_counter counter;
    kiln::batch([&] {
        own += weights;
        on_another_thread([&] { theirs += weights; });
        own += weights;
    });
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(holds(own + theirs, {3, 6}));
}

BOOST_AUTO_TEST_CASE(assigning_a_new_array_of_the_same_shape_is_atomic) {
    ints x{1, 1};
    const std::jthread writer{[&](const std::stop_token& stop) {
        for (int turn = 0; !stop.stop_requested(); ++turn) {
            x = ints{2 * turn + 1, 1};
            x = ints{2 * turn, 1};
        }
    }};
    int mixed = 0;
    for (int turn = 0; turn < 3000; ++turn) {
        mixed += kiln::to_vector(ints{x + x})[0] % 2;
    }
    BOOST_TEST(mixed == 0);
}

BOOST_AUTO_TEST_CASE(a_bad_index_in_a_batch_is_the_fault_of_the_thread_that_wrote_it) {
    const ints v{1, 2};
    const ints bad{0, 99};
    ints spoiled{0, 0};
    ints fine{0, 0};
    kiln::batch([&] {
        spoiled = v[bad];
        fine = v + 1;
        on_another_thread([&] {
            BOOST_TEST(holds(fine, {2, 3}));
            BOOST_CHECK_NO_THROW(kiln::finish());
        });
    });
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "99"));
}

BOOST_AUTO_TEST_CASE(a_move_assignment_may_meet_the_first_read_of_another_thread) {
    int wrong = 0;
    for (int turn = 0; turn < 300; ++turn) {
        ints target{1, 2};
        ints source{10, 20};
        const auto part = turn % 2 == 0 ? source["1:"] : target["1:"];
        std::vector<int> seen;
        std::jthread reader{[&] { seen = kiln::to_vector(target); }};
        target = std::move(source);
        reader.join();
        wrong += seen[1] == 2 * seen[0] ? 0 : 1;
        // Whoever has read the target, a view stays with its own array.
        part(kiln::ellipsis) = 0;
        wrong += kiln::to_vector(target)[1] == (turn % 2 == 0 ? 20 : 0) ? 0 : 1;
    }
    BOOST_TEST(wrong == 0);
}

BOOST_AUTO_TEST_CASE(another_thread_may_be_the_first_to_write_an_array_of_a_batch) {
    const ints v{1, 2};
    const ints bad{0, 99};
    ints made;
    kiln::batch([&] {
        made = kiln::empty<int>({2});
        on_another_thread([&] { made = v[bad]; });
        made(0) = 1;
    });
    BOOST_TEST(throws<kiln::index_error>([&] { return kiln::to_vector(made); }, "99"));
}

BOOST_AUTO_TEST_CASE(a_write_in_the_middle_of_an_unnamed_expression_is_seen_whole_or_not_at_all) {
    ints x{1, 1};
    const auto gaps = [&] {
        auto highest = kiln::max(x);
        on_another_thread([&] { x += 1; });
        return x - std::move(highest);
    };
    ints assigned{9, 9};
    assigned = gaps();
    BOOST_TEST(holds(assigned, {0, 0}));
    BOOST_TEST(holds(ints{gaps()}, {0, 0}));
}

BOOST_AUTO_TEST_CASE(warm_statements_allocate_nothing_after_a_second_thread_has_used_kiln) {
    on_another_thread([] { BOOST_TEST(kiln::sum(kiln::ones<int>({3})).item() == 3); });
    auto v = kiln::zeros<float>({8});
    auto w = kiln::zeros<float>({8});
    const auto a = kiln::ones<float>({4, 8});
    const auto loop = [&] {
        for (int i = 0; i < 100; ++i) {
            v += 1;
            w["1:"] = 2 * v[":-1"];
            v = v + kiln::sum(a * a, 0);
        }
    };
    const auto allocations_in = [](const auto& work) {
        work();
        work();
        kiln::finish();
        const std::size_t before = perf::allocation_count();
        work();
        return perf::allocation_count() - before;
    };
    BOOST_TEST(allocations_in(loop) == 0U);
    BOOST_TEST(allocations_in([&] { kiln::batch(loop); }) == 0U);
    BOOST_TEST(holds(v, std::vector<float>(8, 3000)));
}
