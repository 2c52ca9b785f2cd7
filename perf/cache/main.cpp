// How soon a new process reaches the last result of 50 shapes. Each row is a process of its own,
// and starts with the driver's own cache empty. Creating the context is not timed.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "cache/child.hpp"
#include "support/harness.hpp"

namespace {

constexpr int shape_count = 50;
constexpr std::size_t size = 4096;

/// Shape `number`, of floats on the host or of expressions. No two are alike.
template <class T>
T formula(int number, const T& x, const T& y) {
    using std::exp, std::log, std::sin, std::sqrt;
    const auto unary = [](int which, const T& v) -> T {
        switch (which) {
        case 0:
            return v * 3.0F;
        case 1:
            return sqrt(v);
        case 2:
            return exp(v);
        case 3:
            return log(v + 1.0F);
        default:
            return sin(v);
        }
    };
    const T left = unary(number % 5, x);
    const T right = unary(number / 5 % 5, y);
    return number < 25 ? T{left + right} : T{left / right};
}

/// Every fifth shape is a reduction.
bool is_summed(int number) { return (number + number / 5) % 5 == 0; }

std::vector<float> on_host(int number, const std::vector<float>& x, const std::vector<float>& y) {
    std::vector<float> values(size);
    std::ranges::transform(x, y, values.begin(), [&](float first, float second) {
        return formula(number, first, second);
    });
    if (is_summed(number)) {
        return {static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0))};
    }
    return values;
}

/// Prints its seconds, its builds from source, and whether all was right.
int run_shapes() {
    const std::vector<float> x = perf::random_floats(size, 1);
    const std::vector<float> y = perf::random_floats(size, 2);
    const kiln::expr<float> first = kiln::asarray(x);
    const kiln::expr<float> second = kiln::asarray(y);
    kiln::finish();

    const kiln::compile_counter counter;
    std::array<std::vector<float>, shape_count> results;
    const auto start = std::chrono::steady_clock::now();
    for (int number = 0; number < shape_count; ++number) {
        const kiln::expr<float> value = formula(number, first, second);
        results[number] = is_summed(number) ? to_vector(kiln::sum(value)) : to_vector(value);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    bool is_right = counter.shapes() == shape_count;
    for (int number = 0; number < shape_count; ++number) {
        is_right = is_right && std::ranges::equal(results[number], on_host(number, x, y),
                                                  [](float actual, float expected) {
                                                      return std::abs(actual - expected) <=
                                                             1e-5F * std::abs(expected);
                                                  });
    }
    std::cout << taken.count() << ' ' << counter.source_builds() << ' ' << is_right << '\n';
    return 0;
}

struct measurement {
    double seconds = 0;
    unsigned long source_builds = 0;
    bool is_right = false;
};

measurement measure(const char* mode, const std::filesystem::path& cache) {
    measurement one;
    perf::run_child("shapes", mode, cache) >> one.seconds >> one.source_builds >> one.is_right;
    return one;
}

} // namespace

int main(int argc, char** argv) {
    if (argc == 3 && std::string{argv[1]} == "--child") {
        return run_shapes();
    }
    return perf::run(argc, argv, [](perf::bench& bench) {
        const kiln_test::scratch_folder cache;
        const perf::table table{{"50 shapes", 28}, {"seconds"}, {"from source"}, {"result"}};
        const auto print = [&](const char* name, const measurement& one, unsigned long builds) {
            table.print({name, perf::fixed(one.seconds, 3), std::to_string(one.source_builds),
                         bench.verdict(one.is_right && one.source_builds == builds)});
            return one.seconds;
        };
        double cold = 0;
        if (bench.wants("cold, with no disk cache")) {
            cold = print("cold, with no disk cache", measure("off", cache.path()), shape_count);
        }
        if (bench.wants("warm")) {
            const double filling =
                print("cold, filling the cache", measure("on", cache.path()), shape_count);
            std::array<double, 3> warm{};
            for (double& seconds : warm) {
                seconds = print("warm", measure("on", cache.path()), 0);
            }
            std::ranges::sort(warm);
            cold = cold > 0 ? std::min(cold, filling) : filling;
            std::cout << "\nThe median warm run is " << perf::fixed(cold / warm[1], 1)
                      << " times as quick as the quickest cold one.\n";
        }
    });
}
