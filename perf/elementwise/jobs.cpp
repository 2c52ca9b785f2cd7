#include "elementwise/jobs.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <thread>

namespace perf {

namespace {

std::size_t side_for(int log2_size) {
    if (log2_size < 16 || log2_size > 28 || log2_size % 2 != 0) {
        throw std::invalid_argument{"--log2-size must be even, and from 16 to 28"};
    }
    return std::size_t{1} << (log2_size / 2);
}

/// Compares every `T` in `c` with `expected(index)`, on all the host's cores.
template <class T, class Expected>
bool matches(std::span<const std::byte> c, const Expected& expected, T tolerance = 0) {
    const std::size_t count = c.size() / sizeof(T);
    const std::size_t shares = std::max(std::thread::hardware_concurrency(), 1U);
    std::atomic<bool> all_match = true;
    std::vector<std::thread> threads;
    threads.reserve(shares);
    for (std::size_t share = 0; share < shares; ++share) {
        threads.emplace_back(
            [&, first = count * share / shares, last = count * (share + 1) / shares] {
                for (std::size_t i = first; i < last; ++i) {
                    T actual{};
                    std::memcpy(&actual, &c[i * sizeof(T)], sizeof(T));
                    if (!(std::abs(actual - expected(i)) <= tolerance)) {
                        all_match = false;
                        return;
                    }
                }
            });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    return all_match;
}

float expected_float(job which, const inputs& data, std::size_t i) {
    const std::vector<float>& a = data.a;
    const std::vector<float>& b = data.b;
    const std::size_t side = data.side;
    const std::size_t y = i / side;
    const std::size_t x = i % side;
    switch (which) {
    case job::contiguous:
        return a[i] + scale * b[i];
    case job::odd_offsets:
        return i < 1 || i >= data.count - 2 ? a[i] : a[i + 1] + scale * b[i + 2];
    case job::reversed:
        return a[i] + scale * b[data.count - 1 - i];
    case job::row:
        return a[i] + scale * b[x];
    case job::column:
        return a[i] + scale * b[y];
    case job::transposed:
        return a[i] + b[x * side + y];
    case job::narrow_rows:
        return i < data.count / 3 * 3 ? a[i] + b[i % 3] : a[i];
    case job::transcendental:
        return std::exp(-a[i] * a[i]) * std::sin(b[i]) + std::log(a[i]);
    case job::stencil:
    case job::heat_in_place:
        if (x == 0 || y == 0 || x == side - 1 || y == side - 1) {
            return a[i];
        }
        return a[i] + diffusion * (a[i + side] + a[i - side] + a[i + 1] + a[i - 1] - 4 * a[i]);
    case job::permute: {
        const std::size_t n = data.permuted_side;
        const std::size_t m = data.count / (n * n * n);
        return a[((i / n % n * m + i / (n * n) % m) * n + i % n) * n + i / (n * n * m)];
    }
    case job::saturate:
    case job::saturate_odd:
        break;
    }
    throw std::logic_error{"this job is not on floats"};
}

} // namespace

inputs::inputs(int log2_size)
    : side{side_for(log2_size)}, count{side * side},
      permuted_side{std::size_t{1} << (log2_size / 4)}, a{random_floats(count, 1)},
      b{random_floats(count, 2)}, pixels{random_bytes(count * sizeof(float), 3)} {}

std::size_t bytes_moved(job which, const inputs& data) {
    const bool reads_all_of_b = which == job::contiguous || which == job::odd_offsets ||
                                which == job::reversed || which == job::transposed ||
                                which == job::transcendental;
    return (reads_all_of_b ? 3 : 2) * data.count * sizeof(float);
}

bool is_right(job which, const inputs& data, std::span<const std::byte> c) {
    if (c.size() != data.pixels.size()) {
        return false;
    }
    if (!is_on_bytes(which)) {
        // Results are below 6. The other libraries may fuse a multiplication with an addition.
        constexpr float tolerance = 2e-6F;
        return matches<float>(
            c, [&](std::size_t i) { return expected_float(which, data, i); }, tolerance);
    }
    const std::size_t shift = which == job::saturate_odd ? 1 : 0;
    return matches<std::uint8_t>(c, [&](std::size_t i) {
        const bool untouched = i < shift || i + shift >= c.size();
        return untouched ? data.pixels[i] : std::min(data.pixels[i + shift] + brightening, 255);
    });
}

} // namespace perf
