// Streams, user events, callbacks, and what a failure does to the work behind it.
#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/checks.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

namespace {

/// `b = a * 3` on a stream that waits for `go`.
struct gated {
    gated() {
        held.wait(*go);
        const kiln::scope on{held};
        b = a * 3;
    }
    gated(const gated&) = delete;
    gated& operator=(const gated&) = delete;
    ~gated() {
        go.reset();
        BOOST_CHECK_NO_THROW(kiln::finish());
    }

    ints a{1, 2, 3};
    ints b{0, 0, 0};
    ints c{0, 0, 0};
    std::vector<int> host{0, 0, 0};
    kiln::stream held;
    std::optional<kiln::user_event> go{std::in_place};
};

struct tracked_error : std::exception {
    explicit tracked_error(std::shared_ptr<int> own) : token{std::move(own)} {}

    std::shared_ptr<int> token;
};

} // namespace

BOOST_AUTO_TEST_CASE(a_scope_chooses_a_stream_and_its_context_for_one_thread) {
    const kiln::stream main = kiln::current_stream();
    const kiln::context other;
    const kiln::stream first{"first"};
    const kiln::stream second{other};
    BOOST_TEST(main.name() == "main");
    BOOST_TEST(second.name() == "stream 1");
    {
        const kiln::scope outer{first};
        BOOST_TEST((kiln::current_stream() == first));
        bool is_on_main = false;
        std::thread{[&] { is_on_main = kiln::current_stream() == main; }}.join();
        BOOST_TEST(is_on_main);
        const kiln::scope inner{second};
        BOOST_TEST((kiln::current_context() == other && kiln::current_stream() == second));
        const kiln::scope innermost{first.context()};
        BOOST_TEST((kiln::current_stream() == first));
    }
    BOOST_TEST((kiln::current_stream() == main));
}

BOOST_FIXTURE_TEST_CASE(a_user_event_holds_its_stream_and_what_depends_on_that, gated) {
    const kiln::stream other;
    kiln::event done;
    {
        const kiln::scope on{other};
        done = kiln::download(host, b * 2);
        a = kiln::asarray({7, 7, 7}) * 1;
    }
    BOOST_TEST(holds(c * 1, {0, 0, 0})); // Independent work goes ahead.
    BOOST_TEST(!go->ready());
    BOOST_TEST(!done.ready());
    BOOST_TEST(!held.mark().ready());
    go->set();
    done.wait();
    BOOST_TEST(done.ready());
    BOOST_TEST(host == (std::vector{6, 12, 18}));
    BOOST_TEST(holds(a, {7, 7, 7}));
}

BOOST_FIXTURE_TEST_CASE(a_host_read_waits_for_another_thread_to_set_the_event, gated) {
    const std::jthread setter{[copy = *go] { copy.set(); }};
    BOOST_TEST(holds(b, {3, 6, 9}));
}

BOOST_FIXTURE_TEST_CASE(a_held_stream_takes_more_than_the_depth_and_large_arrays, gated) {
    const kiln::scope on{held};
    std::vector<int> values(100000);
    std::iota(values.begin(), values.end(), 0);
    const ints large = kiln::asarray(std::vector{values});
    std::vector<ints> small;
    for (int i = 0; i < 3000; ++i) {
        small.push_back(kiln::asarray(std::vector<int>(100, i)));
        c += small.back()[":3"];
        held.wait(held.mark());
    }
    go->set();
    BOOST_TEST(holds(large, values));
    BOOST_TEST(holds(c, std::vector<int>(3, 2999 * 1500)));
}

BOOST_FIXTURE_TEST_CASE(a_gather_that_is_held_does_not_hold_an_unrelated_read, gated) {
    {
        const kiln::scope on{held};
        c = kiln::take(b, a);
    }
    BOOST_TEST(holds(a, {1, 2, 3}));
    go->set();
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "3 in an index array"));
}

BOOST_FIXTURE_TEST_CASE(a_failed_event_cancels_its_dependants_and_nothing_else, gated) {
    c = b * 2;
    const kiln::event done = kiln::download(host, c);
    bool has_run = false;
    const kiln::event after = done.then([&] { has_run = true; });
    a += 1;
    go->fail("no signal");
    go->set();
    BOOST_TEST(throws<kiln::event_error>([&] { go->wait(); }, "no signal"));
    BOOST_TEST(throws<kiln::event_error>([&] { done.wait(); }, "no signal"));
    BOOST_TEST(throws<kiln::event_error>([&] { after.wait(); }, "no signal"));
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(c); }, "no signal"));
    BOOST_TEST(done.ready());
    BOOST_TEST(!has_run);
    BOOST_TEST(host == (std::vector{0, 0, 0}));
    BOOST_TEST(holds(a, {2, 3, 4}));

    const kiln::scope on{held};
    c = a * 2;
    BOOST_TEST(holds(c, {4, 6, 8}));
}

BOOST_FIXTURE_TEST_CASE(finish_reports_an_abandoned_event_once_and_its_arrays_stay_spoiled, gated) {
    const kiln::event watcher = *go;
    go.reset();
    {
        const kiln::scope on{held};
        c = a * 2;
    }
    BOOST_TEST(watcher.ready());
    BOOST_TEST(throws<kiln::event_error>([] { kiln::finish(); }, "destroyed before it was set"));
    kiln::finish();
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(b); }, "destroyed"));
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(c); }, "destroyed"));
    BOOST_TEST(holds(a, {1, 2, 3}));
}

BOOST_FIXTURE_TEST_CASE(a_reported_failure_still_cancels_what_was_issued_before_the_report, gated) {
    const kiln::event first = held.mark();
    const kiln::user_event later;
    held.wait(later);
    const kiln::scope on{held};
    const kiln::event second = kiln::upload(c, host);
    go->fail("first");
    BOOST_TEST(throws<kiln::event_error>([&] { first.wait(); }, "first"));
    later.set();
    BOOST_TEST(throws<kiln::event_error>([&] { second.wait(); }, "first"));
}

BOOST_AUTO_TEST_CASE(a_failure_reaches_every_queue_of_a_spread_stream) {
    const kiln::stream spread{"spread", {.queues = 3}};
    const kiln::user_event go;
    go.fail("early");
    std::vector<ints> arrays(3, ints{1, 2, 3});
    spread.wait(go);
    const kiln::scope on{spread};
    for (ints& one : arrays) {
        one += 1;
    }
    BOOST_TEST(throws<kiln::event_error>([&] { spread.finish(); }, "early"));
    kiln::finish();
    for (ints& one : arrays) {
        BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(one); }, "early"));
        one = 4;
        BOOST_TEST(holds(one, {4, 4, 4}));
    }
}

BOOST_AUTO_TEST_CASE(finish_reports_the_failure_of_each_context_in_turn) {
    const auto cancel_work = [](const char* reason) {
        const kiln::scope on{kiln::context{}};
        ints x{1, 2, 3};
        const kiln::user_event go;
        kiln::current_stream().wait(go);
        x = 0;
        go.fail(reason);
        return x;
    };
    const ints first = cancel_work("first");
    const ints second = cancel_work("second");
    BOOST_TEST(throws<kiln::event_error>([] { kiln::finish(); }, "first"));
    BOOST_TEST(throws<kiln::event_error>([] { kiln::finish(); }, "second"));
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(first); }, "first"));
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(second); }, "second"));
    BOOST_CHECK_NO_THROW(kiln::finish());
}

BOOST_AUTO_TEST_CASE(callbacks_run_in_order_on_another_thread_and_finish_waits_for_them) {
    const ints a{1, 2, 3};
    std::vector<std::vector<int>> hosts(50, std::vector<int>(3));
    std::vector<int> seen;
    bool ran_here = false;
    for (int i = 0; i < 50; ++i) {
        kiln::download(hosts[i], a * i).then([&, i, here = std::this_thread::get_id()] {
            seen.push_back(hosts[i][0]);
            ran_here = ran_here || std::this_thread::get_id() == here;
        });
    }
    kiln::finish();
    std::vector<int> expected(50);
    std::iota(expected.begin(), expected.end(), 0);
    BOOST_TEST(seen == expected);
    BOOST_TEST(!ran_here);
}

BOOST_AUTO_TEST_CASE(a_callback_may_compile_read_finish_and_add_callbacks) {
    const ints a{1, 2, 3};
    std::vector<int> first;
    std::vector<int> second(3);
    std::atomic<bool> has_run{false};
    kiln::event{}.then([&, own = std::make_unique<int>(4)] {
        first = kiln::to_vector(a * a - *own);
        kiln::finish();
        kiln::download(second, a).then([&] { has_run = true; });
    });
    kiln::finish();
    BOOST_TEST(first == (std::vector{-3, 0, 5}));
    BOOST_TEST(has_run.load());
}

BOOST_AUTO_TEST_CASE(a_callback_may_wait_for_a_later_one) {
    const kiln::user_event go;
    const kiln::event waiter = kiln::event{}.then([go] { go.wait(); });
    kiln::event{}.then([go] { go.set(); });
    waiter.wait();
    BOOST_TEST(go.ready());
}

BOOST_AUTO_TEST_CASE(finish_does_not_wait_for_a_callback_that_is_not_due) {
    const kiln::user_event go;
    const kiln::event after = go.then([] {});
    kiln::finish();
    BOOST_TEST(!after.ready());
    go.set();
    after.wait();
}

BOOST_AUTO_TEST_CASE(a_callbacks_exception_reaches_its_event_or_else_finish) {
    const kiln::stream other;
    const auto fail = [] { throw std::out_of_range{"the disk is full"}; };
    const kiln::event failed = other.mark().then(fail);
    BOOST_TEST(throws<std::out_of_range>([&] { failed.then([] {}).wait(); }, "disk is full"));
    kiln::finish();

    other.mark().then(fail);
    BOOST_TEST(throws<std::out_of_range>([] { kiln::finish(); }, "disk is full"));
    kiln::finish();

    other.wait(other.mark().then(fail));
    BOOST_TEST(throws<std::out_of_range>([&] { other.finish(); }, "disk is full"));
    kiln::finish();
}

BOOST_AUTO_TEST_CASE(a_stream_waits_for_an_event_of_another_context) {
    const ints a{1, 2, 3};
    std::vector<int> host(3);
    const kiln::user_event go;
    kiln::current_stream().wait(go);
    const kiln::event arrived = kiln::download(host, a);

    const kiln::stream elsewhere{kiln::context{}};
    const kiln::scope on{elsewhere};
    ints b = kiln::zeros<int>({3});
    elsewhere.wait(arrived);
    kiln::upload(b, host);
    go.set();
    BOOST_TEST(holds(b, {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(work_outlives_its_arrays_its_stream_and_its_context) {
    constexpr int size = 1 << 18;
    for (const bool is_held : {false, true}) {
        std::vector<int> host(size);
        const kiln::user_event go;
        kiln::event done;
        {
            const kiln::stream only{kiln::context{}};
            const kiln::scope on{only};
            only.wait(is_held ? kiln::event{go} : kiln::event{});
            kiln::pinned_buffer<int> pinned(size);
            pinned[size - 1] = 9;
            ints a = kiln::empty<int>({size});
            kiln::upload(a, pinned);
            done = kiln::download(host, a);
        }
        go.set();
        done.then([] {}).wait();
        BOOST_TEST(host.back() == 9);
    }
}

BOOST_FIXTURE_TEST_CASE(a_batch_leaves_each_statement_on_its_stream, gated) {
    ints d{0, 0, 0};
    kiln::event done;
    kiln::batch([&] {
        c = a * 2;
        {
            const kiln::scope on{held};
            d = a * 5;
        }
        done = kiln::download(host, c * 2);
    });
    done.wait();
    BOOST_TEST(host == (std::vector{4, 8, 12}));
    go->fail("late");
    BOOST_TEST(throws<kiln::event_error>([&] { return kiln::to_vector(d); }, "late"));
}

BOOST_FIXTURE_TEST_CASE(a_graph_replays_on_the_current_stream_and_holds_no_transfer, gated) {
    kiln::graph add = kiln::record([&] { c += b; });
    {
        const kiln::scope on{kiln::stream{}};
        add.run(2);
        BOOST_TEST(!kiln::current_stream().mark().ready());
    }
    go->set();
    BOOST_TEST(holds(c, {6, 12, 18}));
    BOOST_TEST(throws<kiln::value_error>(
        [&] { return kiln::record([&] { kiln::upload(a, host); }).run(); }, "upload"));
}

BOOST_FIXTURE_TEST_CASE(a_new_stream_does_not_inherit_a_dead_ones_wait, gated) {
    held = kiln::stream{};
    {
        const kiln::scope on{kiln::stream{}};
        BOOST_TEST(holds(a * 2, {2, 4, 6}));
    }
    go->set();
    BOOST_TEST(holds(b, {3, 6, 9}));
}

BOOST_AUTO_TEST_CASE(failures_do_not_pile_up_and_the_first_unreported_one_stays) {
    ints x{1};
    std::vector<std::weak_ptr<int>> errors;
    for (int request = 0; request < 300; ++request) {
        const auto token = std::make_shared<int>(request);
        errors.push_back(token);
        const kiln::stream own;
        const kiln::event failed = kiln::event{}.then([token] { throw tracked_error{token}; });
        BOOST_CHECK_THROW(failed.wait(), tracked_error);
        own.wait(failed);
        if (request < 100) {
            const kiln::scope on{own};
            x += 1;
            BOOST_CHECK_THROW(own.finish(), tracked_error);
            x = 1;
        }
    }
    BOOST_TEST(std::ranges::count(errors, false, &std::weak_ptr<int>::expired) < 30);
    BOOST_CHECK_EXCEPTION(kiln::finish(), tracked_error,
                          [](const tracked_error& first) { return *first.token == 100; });
    BOOST_CHECK_NO_THROW(kiln::finish());
}
