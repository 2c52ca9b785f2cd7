// What it costs to overwrite an array that is still being read: by the statement's own stencil, or
// by a live expression. Each statement has to read the array once and write it once, as a copy
// does.
#include <functional>
#include <iostream>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace perf {

namespace {

using floats = kiln::array<float>;

struct job {
    const char* name;
    std::function<void(floats&)> in_place;
    std::function<void(floats&, const floats&)> into_another;
};

template <class U>
auto smoothed(const U& u) {
    return 0.25F * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1));
}

void measure_all(bench& session) {
    const std::int64_t side = std::int64_t{1} << (session.log2_size(28, 24) / 2);
    const auto count = static_cast<std::size_t>(side * side);
    const floats start = kiln::asarray(random_floats(count, 1), {side, side});
    const contender copy = session.copy(count * sizeof(float));
    const auto negate = [](floats& out, const floats& u) { out = -u; };
    const std::vector<job> jobs{{"u = stencil of rolls of u", [](floats& u) { u = smoothed(u); },
                                 [](floats& out, const floats& u) { out = smoothed(u); }},
                                {"u = -u[::-1]", [](floats& u) { u = -u["::-1"]; },
                                 [](floats& out, const floats& u) { out = -u["::-1"]; }},
                                {"u = -u", [](floats& u) { u = -u; }, negate},
                                {"the same, under a live 2 * u",
                                 [](floats& u) {
                                     [[maybe_unused]] const auto live = 2 * u;
                                     u = -u;
                                 },
                                 negate}};

    std::cout << "Milliseconds for " << side << " x " << side << " floats.\n";
    const table results{{"statement", 30}, {"in place"}, {"to another", 10},
                        {"copy"},          {"of copy"},  {"result", 6}};
    for (const job& one : jobs) {
        if (!session.wants(one.name)) {
            continue;
        }
        floats u = start;
        floats other = kiln::empty_like(start);
        one.in_place(u);
        one.into_another(other, start);
        const bool is_right = kiln::array_equal(u, other);
        const std::vector<double> seconds =
            session.time({kiln_contender([&] { one.in_place(u); }),
                          kiln_contender([&] { one.into_another(other, start); }), copy});
        results.print({one.name, fixed(1e3 * seconds[0], 3), fixed(1e3 * seconds[1], 3),
                       fixed(1e3 * seconds[2], 3), percent(seconds[2] / seconds[0]),
                       session.verdict(is_right)});
    }
}

} // namespace

} // namespace perf

int main(int argc, char** argv) { return perf::run(argc, argv, perf::measure_all); }
