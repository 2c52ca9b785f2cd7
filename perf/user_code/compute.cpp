// Two functions on Boost.Compute's vectors, written with kiln and with Boost.Compute alone. Times
// include the compiles, which are the point. Boost.Compute gets fewer calls, since each one is
// slow.
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <boost/compute/utility/program_cache.hpp>

#include <kiln/compute.hpp>

#include "support/harness.hpp"

namespace {

namespace bc = boost::compute;
using device_floats = bc::vector<float>;

struct with_kiln {
    static constexpr const char* name = "kiln";

    static void add_scalar(device_floats& values, float scalar, bc::command_queue& queue) {
        kiln::as_view(values, queue) += scalar;
    }

    template <class Iterator>
    static void take(const Iterator& first, int count, const bc::buffer_iterator<float>& to,
                     bc::command_queue& queue) {
        kiln::as_view(to, to + count, queue) = kiln::as_view(first, first + count, queue);
    }
};

struct with_boost_compute {
    static constexpr const char* name = "Boost.Compute";

    static void add_scalar(device_floats& values, float scalar, bc::command_queue& queue) {
        bc::transform(values.begin(), values.end(), values.begin(), bc::lambda::_1 + scalar, queue);
    }

    template <class Iterator>
    static void take(const Iterator& first, int count, const bc::buffer_iterator<float>& to,
                     bc::command_queue& queue) {
        bc::copy(first, first + count, to, queue);
    }
};

/// Times calls on a queue that is new to both libraries, and counts their compiles.
class trial {
public:
    explicit trial(const perf::bench& bench)
        : context_{bc::device{bench.raw().id()}}, queue{context_, context_.get_device()} {}

    void time(const std::function<void()>& calls) {
        queue.finish();
        const auto start = std::chrono::steady_clock::now();
        calls();
        queue.finish();
        elapsed_ += std::chrono::steady_clock::now() - start;
    }

    /// Boost.Compute keeps 64 programs, so that the count is taken before it can forget any.
    void count_programs() {
        const auto cache = bc::program_cache::get_global_cache(context_);
        programs_ += cache->size();
        cache->clear();
    }

    std::vector<std::string> cells(const char* work, const char* library, int calls,
                                   const std::string& verdict) {
        return {work,
                library,
                std::to_string(calls),
                std::to_string(programs_ + counter_.compiles()),
                perf::fixed(elapsed_.count(), 3),
                perf::fixed(1e6 * elapsed_.count() / calls, 1),
                verdict};
    }

    std::vector<float> download(const device_floats& values) {
        std::vector<float> host(values.size());
        bc::copy(values.begin(), values.end(), host.begin(), queue);
        return host;
    }

private:
    bc::context context_;
    kiln::compile_counter counter_;
    std::size_t programs_ = 0;
    std::chrono::duration<double> elapsed_{};

public:
    bc::command_queue queue;
};

template <class Library>
std::vector<std::string> add_scalars(perf::bench& bench, int calls) {
    trial run{bench};
    std::vector<float> expected = perf::random_floats(10000, 1);
    device_floats values{expected.begin(), expected.end(), run.queue};
    run.time([&] {
        for (int i = 1; i <= calls; ++i) {
            Library::add_scalar(values, 0.5F * static_cast<float>(i), run.queue);
        }
    });
    run.count_programs();
    for (float& value : expected) {
        for (int i = 1; i <= calls; ++i) {
            value += 0.5F * static_cast<float>(i);
        }
    }
    return run.cells("add_scalar", Library::name, calls,
                     bench.verdict(run.download(values) == expected));
}

/// Every row and then every column of square matrices, from 3 x 3 up.
template <class Library>
std::vector<std::string> take_lines(perf::bench& bench, int sizes) {
    trial run{bench};
    int calls = 0;
    bool is_right = true;
    for (int n = 3; n < 3 + sizes; ++n) {
        std::vector<float> expected = perf::random_floats(static_cast<std::size_t>(n) * n, n);
        device_floats matrix{expected.begin(), expected.end(), run.queue};
        device_floats lines(2 * expected.size(), run.queue.get_context());
        run.time([&] {
            for (int i = 0; i < n; ++i) {
                Library::take(matrix.begin() + i * n, n, lines.begin() + i * n, run.queue);
                Library::take(bc::make_strided_iterator(matrix.begin() + i, n), n,
                              lines.begin() + (n + i) * n, run.queue);
            }
        });
        run.count_programs();
        calls += 2 * n;
        for (int i = 0; i < n * n; ++i) {
            expected.push_back(expected[i % n * n + i / n]);
        }
        is_right = is_right && run.download(lines) == expected;
    }
    return run.cells("rows and columns", Library::name, calls, bench.verdict(is_right));
}

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        const perf::table table{{"work", 18}, {"library", 14},   {"calls"}, {"compiles"},
                                {"seconds"},  {"us a call", 11}, {"result"}};
        if (bench.wants("add_scalar")) {
            table.print(add_scalars<with_kiln>(bench, 1000));
            table.print(add_scalars<with_boost_compute>(bench, 20));
        }
        if (bench.wants("rows and columns")) {
            table.print(take_lines<with_kiln>(bench, 100));
            table.print(take_lines<with_boost_compute>(bench, 4));
        }
    });
}
