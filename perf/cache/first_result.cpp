// How soon a new process with every cache empty has its first result. The unit is the time that the
// same process takes to build and launch a kernel of one line in raw OpenCL.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "cache/child.hpp"
#include "softmax.hpp"
#include "support/harness.hpp"

namespace {

using timer = std::chrono::steady_clock;
using floats = std::vector<float>;

constexpr std::size_t side = 64;

double seconds_since(timer::time_point start) {
    return std::chrono::duration<double>(timer::now() - start).count();
}

/// The median of three kernels that differ in a constant, after one that loads the compiler.
double unit_seconds(const floats& values) {
    const perf::raw_device raw{kiln::current_context().device()};
    const perf::raw_buffer buffer = raw.upload(values);
    std::array<double, 4> seconds{};
    for (std::size_t i = 0; i < seconds.size(); ++i) {
        const std::string source =
            "kernel void add(global float* x) { x[get_global_id(0)] += " + std::to_string(i + 1) +
            "; }";
        const auto start = timer::now();
        const perf::raw_kernel kernel = raw.build(source, "add");
        kernel.set_arguments(buffer);
        raw.launch(kernel, side, side);
        raw.finish();
        seconds[i] = seconds_since(start);
    }
    std::sort(seconds.begin() + 1, seconds.end());
    return seconds[2];
}

floats with_kiln(const std::string& work, const kiln::array<float>& a,
                 const kiln::array<float>& b) {
    if (work == "sum") {
        return kiln::to_vector(kiln::sum(a));
    }
    return work == "softmax" ? kiln::to_vector(examples::softmax(a)) : kiln::to_vector(a + 2 * b);
}

std::vector<double> on_host(const std::string& work, const floats& a, const floats& b) {
    double total = 0;
    std::array<double, side> row_totals{};
    for (std::size_t i = 0; i < a.size(); ++i) {
        total += a[i];
        row_totals[i / side] += std::exp(a[i]);
    }
    if (work == "sum") {
        return {total};
    }
    std::vector<double> values(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
        values[i] = work == "softmax" ? std::exp(a[i]) / row_totals[i / side] : a[i] + 2 * b[i];
    }
    return values;
}

/// Prints the unit, the seconds to the result, whether it is right, and the seconds to the exit.
int run_work(const std::string& work) {
    static timer::time_point start;
    // kiln may save a program as late as the exit. This handler is the first, so it runs last.
    if (std::atexit([] { std::cout << seconds_since(start) << '\n'; }) != 0) {
        return 1;
    }
    const floats host_a = perf::random_floats(side * side, 1);
    const floats host_b = perf::random_floats(side * side, 2);
    const double unit = unit_seconds(host_a);
    const kiln::array<float> a = kiln::asarray(host_a, {side, side});
    const kiln::array<float> b = kiln::asarray(host_b, {side, side});
    kiln::finish();

    start = timer::now();
    const floats result = with_kiln(work, a, b);
    const double seconds = seconds_since(start);
    const bool is_right =
        std::ranges::equal(result, on_host(work, host_a, host_b), [](double got, double wanted) {
            return std::abs(got - wanted) <= 1e-5 * wanted;
        });
    std::cout << unit << ' ' << seconds << ' ' << is_right << ' ';
    return 0;
}

void measure(perf::bench& bench) {
    const perf::table table{{"work", 22},         {"unit, s"},        {"result, s"},
                            {"result, in units"}, {"exit, in units"}, {"result"}};
    for (const std::string work : {"a + 2*b", "sum", "softmax"}) {
        for (const char* mode : {"on", "off"}) {
            const std::string name = work + ", cache " + mode;
            if (!bench.wants(name)) {
                continue;
            }
            const kiln_test::scratch_folder cache;
            double unit = 0;
            double to_result = 0;
            bool is_right = false;
            double to_exit = 0;
            perf::run_child(work, mode, cache.path()) >> unit >> to_result >> is_right >> to_exit;
            table.print({name, perf::fixed(unit, 3), perf::fixed(to_result, 3),
                         perf::fixed(to_result / unit, 1), perf::fixed(to_exit / unit, 1),
                         bench.verdict(is_right && to_exit >= to_result)});
        }
    }
}

} // namespace

int main(int argc, char** argv) {
    if (argc == 3 && std::string{argv[1]} == "--child") {
        return run_work(argv[2]);
    }
    return perf::run(argc, argv, measure);
}
