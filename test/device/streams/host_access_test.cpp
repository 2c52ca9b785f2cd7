// The host's reads and mappings, against another thread that writes just as they begin; and
// handing over a buffer that kiln's own threads are still filling.
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "support/checks.hpp"
#include "support/opencl_calls.hpp"
#include "support/staging_context.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;
using kiln::detail::context_access;

namespace {

constexpr int small = 1000;
constexpr int staged = 1 << 20;

/// Runs before the next read or wait that this thread asks of the driver.
thread_local std::function<void()> interruption;

template <auto Function, class... Arguments>
cl_int interrupted(Arguments... arguments) {
    if (interruption) {
        std::exchange(interruption, nullptr)();
    }
    return spy::driver<Function>()(arguments...);
}

constexpr int plenty = 1 << 30;
std::atomic<int> buffers_left{plenty};

cl_mem create_if_any_left(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                          cl_int* status) {
    if (buffers_left <= 0) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    --buffers_left;
    return spy::driver<clCreateBuffer>()(context, flags, size, host, status);
}

cl_int release_and_count(cl_mem buffer) {
    ++buffers_left;
    return spy::driver<clReleaseMemObject>()(buffer);
}

[[maybe_unused]] const bool stands_in = [] {
    spy::stand_in<clCreateBuffer> = create_if_any_left;
    spy::stand_in<clReleaseMemObject> = release_and_count;
    spy::stand_in<clEnqueueReadBuffer> = interrupted<clEnqueueReadBuffer>;
    spy::stand_in<clFinish> = interrupted<clFinish>;
    return true;
}();

/// An array of ones, and a thread that will fill it with twos.
class contested {
public:
    contested(int size, const kiln::stream& writer)
        : x{kiln::ones<int>({size})}, twos_(size, 2), writer_{writer} {
        kiln::finish();
    }

    /// The write gets a tenth of a second in which to overtake the read.
    void write_at_next_read() {
        interruption = [this] {
            write = std::async(std::launch::async, [this] {
                const kiln::scope on{writer_};
                kiln::upload(x, twos_).wait();
            });
            write.wait_for(std::chrono::milliseconds{100});
        };
    }

    void check_that_the_read_comes_first() {
        write_at_next_read();
        BOOST_TEST((kiln::to_vector(x) == std::vector<int>(twos_.size(), 1)));
        write.get();
        BOOST_TEST((kiln::to_vector(x) == twos_));
    }

    ints x;
    std::future<void> write;

private:
    std::vector<int> twos_;
    kiln::stream writer_;
};

std::vector<int> read_as_foreign_code(const ints& x) {
    auto& state = context_access::state_of(kiln::current_context());
    cl_mem buffer = state.hand_over("test", *kiln::detail::data_of(kiln::detail::ref_of(x)).memory);
    std::vector<int> values(x.size());
    clEnqueueReadBuffer(state.shared_queue(), buffer, CL_TRUE, 0, values.size() * sizeof(int),
                        values.data(), 0, nullptr, nullptr);
    return values;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_later_write_on_any_stream_waits_for_a_read) {
    const kiln::scope on{staging_context()};
    for (const int size : {small, staged}) {
        contested{size, kiln::stream{}}.check_that_the_read_comes_first();
        contested{size, kiln::current_stream()}.check_that_the_read_comes_first();
    }
}

BOOST_AUTO_TEST_CASE(so_it_does_beside_foreign_code) {
    const kiln::scope on{kiln::context{}};
    contested array{small, kiln::stream{}};
    BOOST_TEST(read_as_foreign_code(array.x) == std::vector<int>(small, 1));
    array.check_that_the_read_comes_first();
}

BOOST_AUTO_TEST_CASE(so_it_does_for_a_read_that_was_held) {
    contested array{small, kiln::stream{}};
    kiln::current_stream().wait(
        kiln::event{}.then([] { std::this_thread::sleep_for(std::chrono::milliseconds{50}); }));
    array.check_that_the_read_comes_first();
}

BOOST_AUTO_TEST_CASE(the_host_runs_only_so_far_ahead_of_a_read) {
    constexpr int statements = 5000;
    constexpr int depth = 2048;
    ints x = kiln::zeros<int>({small});
    x += 1;
    std::atomic<int> issued{0};
    std::future<void> writes;
    interruption = [&] {
        writes = std::async(std::launch::async, [&] {
            for (; issued < statements; ++issued) {
                x += 1;
            }
        });
        writes.wait_for(std::chrono::milliseconds{500});
        BOOST_TEST(issued.load() <= depth);
    };
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1)));
    writes.get();
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1 + statements)));
}

BOOST_AUTO_TEST_CASE(a_callback_that_gets_so_far_ahead_lets_no_other_in) {
    constexpr int statements = 3000;
    ints x = kiln::zeros<int>({small});
    x += 1;
    std::atomic<int> issued{0};
    std::atomic<int> seen_by_next{0};
    interruption = [&] {
        kiln::event{}.then([&] {
            for (; issued < statements; ++issued) {
                x += 1;
            }
        });
        kiln::event{}.then([&] { seen_by_next = issued.load(); });
        std::this_thread::sleep_for(std::chrono::milliseconds{500});
    };
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1)));
    kiln::finish();
    BOOST_TEST(seen_by_next.load() == statements);
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1 + statements)));
}

BOOST_AUTO_TEST_CASE(no_statement_waits_for_a_callbacks_read) {
    constexpr int statements = 3000;
    ints x = kiln::zeros<int>({small});
    x += 1;
    std::future_status writing = std::future_status::deferred;
    std::future<void> writes;
    std::vector<int> read;
    const auto read_x = [&] {
        interruption = [&] {
            writes = std::async(std::launch::async, [&] {
                for (int i = 0; i < statements; ++i) {
                    x += 1;
                }
            });
            writing = writes.wait_for(std::chrono::minutes{1});
        };
        read = kiln::to_vector(x);
    };
    kiln::event{}.then(read_x).wait();
    writes.get();
    BOOST_TEST((writing == std::future_status::ready));
    BOOST_TEST((read == std::vector<int>(small, 1)));
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1 + statements)));
}

BOOST_AUTO_TEST_CASE(an_allocation_waits_for_the_arrays_of_statements_behind_a_read) {
    constexpr int statements = 20;
    ints x = kiln::zeros<int>({small});
    x += 1;
    ints y = x + 1;
    kiln::finish();
    kiln::current_context().release_unused_memory();
    std::future<void> writes;
    interruption = [&] {
        writes = std::async(std::launch::async, [&] {
            x += 1;
            for (int i = 0; i < statements; ++i) {
                y = kiln::eval(y + 1);
            }
        });
        writes.wait_for(std::chrono::milliseconds{100});
    };
    buffers_left = 3;
    BOOST_TEST((kiln::to_vector(x) == std::vector<int>(small, 1)));
    BOOST_CHECK_NO_THROW(writes.get());
    buffers_left = plenty;
    BOOST_TEST((kiln::to_vector(y) == std::vector<int>(small, 2 + statements)));
}

BOOST_AUTO_TEST_CASE(a_mapping_refuses_writes_while_it_still_waits) {
    contested array{small, kiln::stream{}};
    array.write_at_next_read();
    const auto mapped = kiln::map_to_host(std::as_const(array.x));
    BOOST_TEST(throws<kiln::value_error>([&] { array.write.get(); }, "while it is mapped"));
    BOOST_TEST(std::vector(mapped.begin(), mapped.end()) == std::vector<int>(small, 1));
}

BOOST_AUTO_TEST_CASE(foreign_code_comes_after_a_staged_upload) {
    const std::vector<int> twos(staged, 2);
    for (const bool is_held : {false, true}) {
        const kiln::scope on{staging_context()};
        ints x = kiln::ones<int>({staged});
        const kiln::user_event go;
        if (is_held) {
            kiln::current_stream().wait(go);
        }
        kiln::upload(x, twos);
        BOOST_TEST((read_as_foreign_code(x) == std::vector<int>(staged, is_held ? 1 : 2)));
        go.set();
        BOOST_TEST((read_as_foreign_code(x) == twos));
    }
}
