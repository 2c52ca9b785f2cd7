// Seeded random programs over 4 streams and 4 threads, against a serial model on the host.
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "device/streams/order_spy.hpp"
#include "support/checks.hpp"

using namespace kiln_test;
using kiln::slice, kiln::_;
using word = std::uint32_t;
using words = std::vector<word>;

namespace {

constexpr int size = 4096;
constexpr int thread_count = 4;

/// The last spreads its work, and the first is the main one.
std::array<kiln::stream, 4> make_streams() {
    return {kiln::current_stream(), kiln::stream{}, kiln::stream{},
            kiln::stream{"spread", {.queues = 3}}};
}

/// Arrays with their values on the host, which each step changes alike. One thread at a time.
class program {
public:
    explicit program(unsigned seed) : random_{seed} {
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            arrays_[i] = kiln::asarray(model_[i] = noise());
        }
    }

    /// `common` holds 1 everywhere, and other threads read it at the same time.
    void step(const std::array<kiln::stream, 4>& streams, const kiln::array<word>& common) {
        const kiln::stream& chosen = streams[pick(4)];
        const kiln::scope on{chosen};
        const std::size_t to = pick(arrays_.size());
        const std::size_t from = (to + 1 + pick(arrays_.size() - 1)) % arrays_.size();
        const auto factor = static_cast<word>(random_());
        kiln::array<word>& x = arrays_[to];
        const kiln::array<word>& y = arrays_[from];
        words& host_x = model_[to];
        const words& host_y = model_[from];
        const auto each = [&](const auto& value_at) {
            words next(size);
            for (int i = 0; i < size; ++i) {
                next[i] = value_at(i);
            }
            host_x = next;
        };
        switch (pick(12)) {
        case 0:
            x = kiln::eval(y * factor + common); // The old storage goes to the pool.
            return each([&](int i) { return host_y[i] * factor + 1; });
        case 1:
            x(slice(1, _)) = x(slice(_, -1)) * factor + y(slice(1, _));
            return each(
                [&](int i) { return i > 0 ? host_x[i - 1] * factor + host_y[i] : host_x[0]; });
        case 2: {
            x += kiln::astype<word>(kiln::sum(y));
            const word total = std::accumulate(host_y.begin(), host_y.end(), word{0});
            return each([&](int i) { return host_x[i] + total; });
        }
        case 3:
            x = kiln::take(y, x % size);
            return each([&](int i) { return host_y[host_x[i] % size]; });
        case 4:
            host_x = noise();
            kiln::upload(x, uploaded_.emplace_back(host_x));
            return;
        case 5:
            reads_.push_back({words(size), host_y});
            kiln::download(reads_.back().actual, y);
            return;
        case 6:
            if (pick(4) == 0) {
                reads_.push_back({kiln::to_vector(y), host_y});
            }
            return;
        case 7:
            // Holds this stream on the host until another has caught up.
            return chosen.wait(streams[pick(4)].mark().then([] {}));
        case 8:
            x = kiln::asarray(host_x = noise());
            return;
        default:
            x = y * factor + x;
            return each([&](int i) { return host_y[i] * factor + host_x[i]; });
        }
    }

    /// Only after `finish()`.
    void check() const {
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            BOOST_TEST(holds(arrays_[i], model_[i]));
        }
        BOOST_TEST(!reads_.empty());
        for (const read& one : reads_) {
            BOOST_TEST((one.actual == one.expected));
        }
    }

private:
    struct read {
        words actual;
        words expected;
    };

    std::size_t pick(std::size_t count) { return random_() % count; }

    words noise() {
        words values(size);
        std::generate(values.begin(), values.end(), std::ref(random_));
        return values;
    }

    std::mt19937 random_;
    std::array<kiln::array<word>, 6> arrays_;
    std::array<words, 6> model_;
    std::deque<words> uploaded_;
    std::deque<read> reads_;
};

void on_each_thread(const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int number = 0; number < thread_count; ++number) {
        threads.emplace_back(work, number);
    }
}

void check_calls() {
    const order::findings found = order::take_findings();
    BOOST_TEST(found.faults == std::vector<std::string>{}, boost::test_tools::per_element());
    BOOST_TEST(found.conflicts_across_queues > 100);
    BOOST_TEST(found.queues_with_kernels == 6);
}

} // namespace

BOOST_AUTO_TEST_CASE(threads_that_take_turns_on_the_same_arrays) {
    constexpr int steps = 400;
    const auto streams = make_streams();
    const auto common = kiln::ones<word>({size});
    for (unsigned seed = 1; seed <= 4; ++seed) {
        BOOST_TEST_INFO_SCOPE("seed " << seed);
        program shared{seed};
        std::atomic<int> turn{0};
        on_each_thread([&](int number) {
            std::mt19937 owners{seed};
            for (int i = 0; i < steps; ++i) {
                if (static_cast<int>(owners() % thread_count) == number) {
                    for (int now = turn; now != i; now = turn) {
                        turn.wait(now);
                    }
                    shared.step(streams, common);
                    ++turn;
                    turn.notify_all();
                }
            }
        });
        kiln::finish();
        shared.check();
        check_calls();
    }
}

BOOST_AUTO_TEST_CASE(threads_that_run_freely_on_the_same_streams) {
    constexpr int steps = 200;
    const auto streams = make_streams();
    const auto common = kiln::ones<word>({size});
    for (unsigned seed = 10; seed <= 30; seed += 10) {
        BOOST_TEST_INFO_SCOPE("seed " << seed);
        std::deque<program> programs;
        while (programs.size() < thread_count) {
            programs.emplace_back(seed + programs.size());
        }
        auto rows = kiln::zeros<word>({thread_count, size});
        on_each_thread([&](int number) {
            for (int i = 0; i < steps; ++i) {
                programs[number].step(streams, common);
                const kiln::scope on{streams[(i + number) % 4]};
                rows(number) = common * 1U + rows(number);
            }
        });
        kiln::finish();
        std::for_each(programs.begin(), programs.end(), std::mem_fn(&program::check));
        BOOST_TEST(holds(rows, words(thread_count * size, steps)));
        check_calls();
    }
}
