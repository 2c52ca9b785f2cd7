// The OpenCL calls that kiln makes: each hazard has its event and its flush, and nothing else does.
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include <CL/cl.h>

#include "array/current.hpp"
#include "device/streams/order_spy.hpp"
#include "support/checks.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;
using kiln::detail::context_access;

namespace {

constexpr int size = 1000;

std::vector<int> all(int value) { return std::vector<int>(size, value); }

template <class Work>
void on(const kiln::stream& chosen, const Work& work) {
    const kiln::scope inside{chosen};
    work();
}

order::findings clean_findings() {
    order::findings found = order::take_findings();
    BOOST_TEST(found.faults == std::vector<std::string>{}, boost::test_tools::per_element());
    return found;
}

struct two_streams {
    two_streams() {
        kiln::finish();
        order::take_findings();
    }

    kiln::stream first;
    kiln::stream second;
    ints a = kiln::full<int>({size}, 2);
    ints b = kiln::full<int>({size}, 5);
    ints c = kiln::full<int>({size}, 7);
};

/// A queue and a buffer of foreign code, in the OpenCL context of kiln's default one.
struct foreign {
    explicit foreign(cl_command_queue_properties properties = 0) {
        auto& state = context_access::state_of(kiln::current_context());
        queue = clCreateCommandQueue(state.handle(), state.device().id, properties, nullptr);
        buffer = clCreateBuffer(state.handle(), 0, size * sizeof(int), nullptr, nullptr);
        BOOST_TEST_REQUIRE((queue != nullptr && buffer != nullptr));
    }
    foreign(const foreign&) = delete;
    foreign& operator=(const foreign&) = delete;
    ~foreign() {
        clFinish(queue);
        clReleaseMemObject(buffer);
        clReleaseCommandQueue(queue);
    }

    void fill(cl_mem target, int value, cl_event* event = nullptr) const {
        clEnqueueFillBuffer(queue, target, &value, sizeof value, 0, size * sizeof(int), 0, nullptr,
                            event);
    }

    [[nodiscard]] std::vector<int> read(cl_mem source) const {
        std::vector<int> values(size);
        clEnqueueReadBuffer(queue, source, CL_TRUE, 0, size * sizeof(int), values.data(), 0,
                            nullptr, nullptr);
        return values;
    }

    cl_command_queue queue;
    cl_mem buffer;
};

void check_sharing(cl_command_queue_properties properties) {
    const foreign theirs{properties};
    const kiln::context shared = context_access::on_queue(theirs.queue, {});
    auto& state = context_access::state_of(shared);
    kiln::detail::view_data data{state.adopt(theirs.buffer), {{size}, {1}}};
    BOOST_TEST(state.adopt(theirs.buffer).get() == data.memory.get());
    const auto adopted = kiln::detail::access::make<kiln::view<int>>(data);

    const kiln::stream other{shared};
    const kiln::scope inside{shared};
    ints own = kiln::zeros<int>({size});
    for (int i = 1; i <= 20; ++i) {
        theirs.fill(theirs.buffer, i);
        on(i % 2 == 0 ? other : kiln::current_stream(), [&] {
            adopted += 100;
            own += adopted;
        });
        BOOST_TEST_REQUIRE(theirs.read(theirs.buffer) == all(i + 100));
    }
    cl_mem handed =
        state.hand_over("test", *kiln::detail::data_of(kiln::detail::ref_of(own)).memory);
    BOOST_TEST(theirs.read(handed) == all(2210));
    BOOST_TEST(state.adopt(handed).get() ==
               kiln::detail::data_of(kiln::detail::ref_of(own)).memory.get());
    theirs.fill(handed, 3);
    on(other, [&] { BOOST_TEST(holds(own, all(3))); });
    clean_findings();
}

} // namespace

BOOST_AUTO_TEST_CASE(the_spy_finds_a_missing_wait_and_a_missing_flush) {
    const foreign one;
    const foreign other;
    cl_event filled = nullptr;
    one.fill(one.buffer, 1, &filled);
    other.fill(one.buffer, 1);
    clEnqueueBarrierWithWaitList(other.queue, 1, &filled, nullptr);
    clFlush(one.queue);
    clFinish(other.queue);
    clReleaseEvent(filled);
    const std::vector<std::string> expected{"write after write",
                                            "a wait for a queue that was not flushed"};
    BOOST_TEST(order::take_findings().faults == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(a_buffer_handed_over_behind_a_held_write_follows_what_is_enqueued) {
    const kiln::context own;
    const kiln::scope inside{own};
    auto& state = context_access::state_of(own);
    const kiln::stream first;
    const kiln::stream second;
    ints a;
    on(first, [&] { a = kiln::full<int>({size}, 2); });
    const kiln::user_event go;
    second.wait(go);
    on(second, [&] { a += 100; });

    cl_mem handed = state.hand_over("test", *kiln::detail::data_of(kiln::detail::ref_of(a)).memory);
    const auto read = [&] {
        std::vector<int> values(size);
        clEnqueueReadBuffer(state.shared_queue(), handed, CL_TRUE, 0, size * sizeof(int),
                            values.data(), 0, nullptr, nullptr);
        return values;
    };
    BOOST_TEST(read() == all(2));
    go.set();
    BOOST_TEST(read() == all(102));
    clean_findings();
}

BOOST_AUTO_TEST_CASE(one_stream_makes_no_events) {
    ints a = kiln::full<int>({size}, 2);
    const auto work = [&] {
        order::take_findings();
        a = kiln::asarray(all(2));
        for (int i = 0; i < 100; ++i) {
            a += 100;
        }
        BOOST_TEST(holds(a, all(10002)));
        kiln::finish();
        BOOST_TEST(clean_findings().events == 0);
    };
    work();
    on(kiln::stream{}, [&] { a += 100; });
    kiln::finish();
    work();
}

BOOST_FIXTURE_TEST_CASE(a_read_waits_for_a_write, two_streams) {
    on(first, [&] { b = a * 3; });
    on(second, [&] { c = b * 3; });
    BOOST_TEST(clean_findings().waits_across_queues == 1);
    BOOST_TEST(holds(c, all(18)));
}

BOOST_FIXTURE_TEST_CASE(a_write_waits_for_the_reads_of_every_stream, two_streams) {
    on(first, [&] { b = a * 3; });
    on(second, [&] { c = a * 4; });
    a += 100;
    BOOST_TEST(clean_findings().waits_across_queues == 2);
    BOOST_TEST(holds(b, all(6)));
    BOOST_TEST(holds(c, all(8)));
}

BOOST_FIXTURE_TEST_CASE(a_write_waits_for_a_write, two_streams) {
    on(first, [&] { b = a * 3; });
    on(second, [&] { b = a * 4; });
    BOOST_TEST(clean_findings().waits_across_queues == 1);
    BOOST_TEST(holds(b, all(8)));
}

BOOST_FIXTURE_TEST_CASE(three_streams_act_in_program_order, two_streams) {
    on(first, [&] { b = a * 3; });
    on(second, [&] { a["..."] = 1; });
    BOOST_TEST(kiln::sum(a + b).item() == 7 * size);
    clean_findings();
}

BOOST_FIXTURE_TEST_CASE(readers_of_one_array_do_not_wait_for_each_other, two_streams) {
    std::vector<kiln::array<std::int64_t>> results;
    const auto read_in_every_way = [&] {
        results.emplace_back(kiln::sum(a + a));
        results.emplace_back(kiln::cumsum(a));
        results.emplace_back(kiln::take(b, a));
    };
    on(first, read_in_every_way);
    on(second, read_in_every_way);
    const order::findings found = clean_findings();
    BOOST_TEST(found.waits_across_queues == 0);
    BOOST_TEST(found.queues_with_kernels == 2);
    BOOST_TEST(holds(results[3], {4 * size}));
}

BOOST_FIXTURE_TEST_CASE(a_wait_is_not_repeated, two_streams) {
    on(first, [&] { b = a * 3; });
    on(second, [&] {
        for (int i = 0; i < 10; ++i) {
            c = b * i;
        }
    });
    BOOST_TEST(clean_findings().waits_across_queues == 1);
}

BOOST_AUTO_TEST_CASE(work_from_before_the_second_stream_is_waited_for) {
    const ints a = kiln::full<int>({size}, 2);
    const ints b = a * 3;
    on(kiln::stream{}, [&] { BOOST_TEST(holds(b, all(6))); });
    BOOST_TEST(clean_findings().waits_across_queues >= 1);
}

BOOST_FIXTURE_TEST_CASE(the_pool_keeps_temporaries_on_their_streams, two_streams) {
    kiln::current_context().release_unused_memory();
    for (int i = 0; i < 20; ++i) {
        on(i % 2 == 0 ? first : second, [&] { const ints temporary = a * i; });
    }
    BOOST_TEST(clean_findings().waits_across_queues == 0);
}

BOOST_FIXTURE_TEST_CASE(a_pooled_buffer_that_changes_streams_is_waited_for, two_streams) {
    for (int i = 0; i < 50; ++i) {
        ints made;
        on(first, [&] { made = a * i; });
        on(second, [&] { c += made; });
    }
    BOOST_TEST(clean_findings().waits_across_queues > 50);
    BOOST_TEST(holds(c, all(7 + 49 * 50)));
}

BOOST_FIXTURE_TEST_CASE(a_stream_of_several_queues_gives_each_chain_its_own, two_streams) {
    kiln::current_context().release_unused_memory();
    const kiln::stream spread{"spread", {.queues = 3}};
    on(spread, [&] {
        for (int i = 0; i < 8; ++i) {
            a += 100;
            b += 100;
            c += 100;
        }
        const order::findings found = clean_findings();
        BOOST_TEST(found.queues_with_kernels == 3);
        BOOST_TEST(found.waits_across_queues == 0);
        c += a;
    });
    BOOST_TEST(holds(c, all(1609)));
    clean_findings();
}

BOOST_AUTO_TEST_CASE(a_context_can_spread_its_main_stream) {
    const kiln::scope inside{kiln::context{"", {.queues = 2}}};
    ints a = kiln::full<int>({size}, 2);
    ints b = kiln::full<int>({size}, 5);
    order::take_findings();
    a += 100;
    b += 100;
    BOOST_TEST(clean_findings().queues_with_kernels == 2);
    BOOST_TEST(holds(b, all(105)));
    BOOST_TEST(throws<kiln::value_error>(
        [] {
            kiln::context{"", {.queues = 0}};
        },
        "queues is 0, and must be from 1 to 64"));
}

BOOST_FIXTURE_TEST_CASE(a_profiler_coming_and_going_keeps_the_order, two_streams) {
    std::optional<kiln::profiler> profile;
    for (int i = 0; i < 12; ++i) {
        if (i % 3 == 0) {
            profile ? profile.reset() : void(profile.emplace());
        }
        on(i % 2 == 0 ? first : second, [&] { a += 100; });
    }
    BOOST_TEST(holds(a, all(1202)));
    clean_findings();
}

BOOST_AUTO_TEST_CASE(foreign_work_on_an_in_order_queue_keeps_its_place) { check_sharing(0); }

BOOST_AUTO_TEST_CASE(foreign_work_on_an_out_of_order_queue_keeps_its_place) {
    check_sharing(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

BOOST_FIXTURE_TEST_CASE(a_kernel_can_start_on_a_wider_grid_while_it_runs, two_streams) {
    const kiln::function<int(int)> slow{
        "slow", "uint h = x0; for (int i = 0; i < x0; ++i) { h = h * h + i; } return h | 1;"};
    const ints trips = kiln::full<int>({64}, 500000);
    const ints expected = slow(trips);
    ints narrow = trips;
    for (int width = 40000; width < 160000; width += 20000) {
        ints wide = kiln::zeros<int>({width});
        kiln::finish();
        on(first, [&] { narrow = slow(trips); });
        on(second, [&] { wide = slow(wide); });
        BOOST_TEST(holds(wide, std::vector<int>(width, 1)));
        BOOST_TEST(holds(narrow, kiln::to_vector(expected)));
    }
    clean_findings();
}
