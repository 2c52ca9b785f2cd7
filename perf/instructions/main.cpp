// Warm statements on 1024 floats, for count.py to run under callgrind. Each loop dumps one profile,
// and prints its title and its calls of operator new.
#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

#include <valgrind/callgrind.h>

#include <kiln/kiln.hpp>

#include "statement/allocations.hpp"

namespace {

constexpr int turns = 1000;

using floats = kiln::array<float>;

/// `statement(i)` must leave the same values in `result` whether or not it is in a batch.
template <class Statement>
bool count(const char* title, floats& result, const Statement& statement) {
    const auto loop = [&] {
        for (int i = 0; i < turns; ++i) {
            statement(i);
        }
    };
    const floats before = result;
    std::vector<floats> results;
    for (const bool is_batched : {false, true}) {
        const auto run = [&] { is_batched ? kiln::batch(loop) : loop(); };
        result = before;
        run();
        run();
        kiln::finish();
        const std::size_t allocations = perf::allocation_count();
        CALLGRIND_START_INSTRUMENTATION;
        run();
        CALLGRIND_DUMP_STATS;
        CALLGRIND_STOP_INSTRUMENTATION;
        std::cout << title << '\t' << turns << '\t' << perf::allocation_count() - allocations
                  << '\n';
        results.push_back(result);
    }
    return kiln::allclose(results[0], results[1]);
}

} // namespace

int main() {
    const floats ramp = kiln::linspace<float>(1, 2, 1024);
    floats v = ramp;
    floats u = ramp;
    floats n = ramp;
    floats w = ramp;
    const floats a = kiln::reshape(ramp, {32, 32});
    const floats b = a * a;
    floats r = a(0);
    const std::array agree{
        count("v += 0.5*i", v, [&](int i) { v += 0.5 * i; }),
        count("n[1:-1] = 0.5 * (u[:-2] + u[2:]), and a swap", u,
              [&](int /*i*/) {
                  n["1:-1"] = 0.5 * (u[":-2"] + u["2:"]);
                  std::swap(u, n);
              }),
        count("w = 2*u + v*n - 0.5*i", w, [&](int i) { w = 2 * u + v * n - 0.5 * i; }),
        count("r = sum(a * b, 0)", r, [&](int /*i*/) { r = kiln::sum(a * b, 0); })};
    return std::ranges::count(agree, false) == 0 ? 0 : 1;
}
