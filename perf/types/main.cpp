// Statements on halves and complex numbers, beside floats and a copy of as many bytes.
#include <algorithm>
#include <cmath>
#include <complex>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

using std::size_t;
using exact = std::complex<double>;

/// Values repeat after this many, which keeps the check short. It is no multiple of a vector.
constexpr size_t period = 1021;

/// Arrays of every type are as large as one of floats.
size_t bytes_each(const perf::bench& bench) {
    return sizeof(float) << std::max(bench.log2_size(26, 24), 12);
}

template <class T>
exact exactly(T value) {
    return static_cast<kiln::result_type<T, double>>(value);
}

template <class T>
std::vector<T> random_values(std::uint32_t seed) {
    const std::vector<float> parts = perf::random_floats(2 * period, seed);
    std::vector<T> values(period);
    for (size_t i = 0; i < period; ++i) {
        if constexpr (kiln::isdtype<T>("complex floating")) {
            values[i] = {parts[i], parts[period + i]};
        } else {
            values[i] = parts[i];
        }
    }
    return values;
}

template <class T>
kiln::array<T> repeated(const std::vector<T>& values, size_t count) {
    std::vector<T> all(count);
    for (size_t i = 0; i < count; ++i) {
        all[i] = values[i % period];
    }
    return kiln::asarray(all);
}

template <class T>
void measure(perf::bench& bench, const perf::table& table, const perf::contender& copy,
             const std::string& type, T s) {
    const size_t bytes = bytes_each(bench);
    const size_t count = bytes / sizeof(T);
    const std::vector<T> host_a = random_values<T>(1);
    const std::vector<T> host_b = random_values<T>(2);
    const kiln::array<T> a = repeated(host_a, count);
    const kiln::array<T> b = repeated(host_b, count);
    kiln::array<T> out;

    const auto row = [&](const char* work, size_t arrays, auto value, auto wanted) {
        const std::string name = type + ": " + work;
        if (!bench.wants(name)) {
            return;
        }
        const auto seconds = bench.time({perf::kiln_contender([&] { out = value(); }), copy});
        std::vector<exact> expected(period);
        std::ranges::transform(host_a, host_b, expected.begin(),
                               [&](T x, T y) { return wanted(exactly(x), exactly(y)); });
        const double tolerance = 16 * kiln::finfo<T>().eps;
        const auto is_right = [&, i = size_t{0}](T got) mutable {
            const exact one = expected[i++ % period];
            return std::norm(exactly(got) - one) <= tolerance * tolerance * std::norm(one);
        };
        table.print({name, perf::rate(arrays * bytes, seconds[0]),
                     perf::percent(static_cast<double>(arrays) * seconds[1] / (2 * seconds[0])),
                     bench.verdict(std::ranges::all_of(kiln::to_vector(out), is_right))});
    };
    row(
        "a + s * b", 3, [&] { return a + s * b; },
        [&](exact x, exact y) { return x + exactly(s) * y; });
    row(
        "a / b", 3, [&] { return a / b; }, [](exact x, exact y) { return x / y; });
    row(
        "exp(a)", 2, [&] { return kiln::exp(a); },
        [](exact x, exact /*y*/) { return std::exp(x); });

    std::complex<long double> total = 0;
    for (size_t i = 0; i < period; ++i) {
        const size_t repeats = count / period + (i < count % period ? 1 : 0);
        total += exactly(host_a[i]) * static_cast<double>(repeats);
    }
    row(
        "mean(a)", 1, [&] { return kiln::mean(a); },
        [&](exact /*x*/, exact /*y*/) {
            return static_cast<exact>(total) / static_cast<double>(count);
        });
}

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        const perf::table table{{"work", 24}, {"GB/s"}, {"of copy"}, {"result"}};
        const perf::contender copy = bench.copy(bytes_each(bench));
        measure(bench, table, copy, "float", 0.75F);
        measure(bench, table, copy, "half", kiln::half{0.75});
        measure(bench, table, copy, "complex64", std::complex{0.75F, 0.25F});
        if (bench.device().has_double) {
            measure(bench, table, copy, "complex128", std::complex{0.75, 0.25});
        }
    });
}
