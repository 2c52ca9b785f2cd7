// Joining, tiling and padding, beside a copy of as many bytes as each writes.
#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

using std::int64_t;

constexpr int64_t width = 4096;

void measure(perf::bench& bench) {
    const int64_t height = (int64_t{1} << std::max(bench.log2_size(25, 24), 14)) / width;
    const std::vector<float> host =
        perf::random_floats(static_cast<std::size_t>(height * width), 1);
    const kiln::array<float> m = kiln::asarray(host, {height, width});
    const auto at = [&](int64_t y, int64_t x) {
        return host[static_cast<std::size_t>(y * width + x)];
    };
    const perf::table table{{"work", 28}, {"kiln ms"}, {"copy ms"}, {"of copy"}, {"result"}};

    const auto row = [&](const std::string& name, const auto& make,
                         const std::function<float(int64_t, int64_t)>& expected) {
        if (!bench.wants(name)) {
            return;
        }
        kiln::array<float> out = make();
        const auto seconds =
            bench.time({perf::kiln_contender([&] { out = make(); }),
                        bench.copy(static_cast<std::size_t>(out.size()) * sizeof(float))});
        const int64_t columns = out.shape()[1];
        bool is_right = true;
        int64_t number = 0;
        for (const float value : kiln::to_vector(out)) {
            is_right = is_right && value == expected(number / columns, number % columns);
            ++number;
        }
        table.print({name, perf::fixed(1e3 * seconds[0], 3), perf::fixed(1e3 * seconds[1], 3),
                     perf::percent(seconds[1] / seconds[0]), bench.verdict(is_right)});
    };

    row(
        "concat, axis 0",
        [&] {
            return kiln::concat({m, m});
        },
        [&](int64_t y, int64_t x) { return at(y % height, x); });
    row(
        "concat, axis 1",
        [&] {
            return kiln::concat({m, m}, 1);
        },
        [&](int64_t y, int64_t x) { return at(y, x % width); });
    row(
        "flip", [&] { return kiln::flip(m); },
        [&](int64_t y, int64_t x) { return at(height - 1 - y, width - 1 - x); });
    // Rows of an odd length start anywhere in a cache line.
    const kiln::array<float> odd = m["1:, 1:"];
    row(
        "transpose, odd sides", [&] { return kiln::transpose(odd) * 1; },
        [&](int64_t y, int64_t x) { return at(x + 1, y + 1); });
    row(
        "tril", [&] { return kiln::tril(m); },
        [&](int64_t y, int64_t x) { return x <= y ? at(y, x) : 0; });
    row(
        "tile, axis 0",
        [&] {
            return kiln::tile(m, {2, 1});
        },
        [&](int64_t y, int64_t x) { return at(y % height, x); });
    row(
        "tile, both axes",
        [&] {
            return kiln::tile(m, {2, 2});
        },
        [&](int64_t y, int64_t x) { return at(y % height, x % width); });
    row(
        "repeat, axis 1", [&] { return kiln::repeat(m, 2, 1); },
        [&](int64_t y, int64_t x) { return at(y, x / 2); });
    row(
        "pad, constant", [&] { return kiln::pad(m, 1); },
        [&](int64_t y, int64_t x) {
            return y == 0 || y > height || x == 0 || x > width ? 0 : at(y - 1, x - 1);
        });
    row(
        "pad, wrap", [&] { return kiln::pad(m, 1, kiln::pad_mode::wrap); },
        [&](int64_t y, int64_t x) {
            return at((y + height - 1) % height, (x + width - 1) % width);
        });
}

} // namespace

int main(int argc, char** argv) { return perf::run(argc, argv, measure); }
