// Scans, sorts and searches of float32, each beside a device-to-device copy of its input.
// compare.py runs this program, and times the same rows in CuPy or NumPy.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

/// An array of shape (outer, length, inner), worked on along its middle axis.
struct slabs {
    std::size_t outer;
    std::size_t length;
    std::size_t inner;

    [[nodiscard]] std::size_t count() const { return outer * length * inner; }
};

struct layout_row {
    std::string name;
    slabs shape;
};

std::vector<layout_row> layouts(int log2_size) {
    const std::size_t count = std::size_t{1} << log2_size;
    const std::size_t side = std::size_t{1} << log2_size / 2;
    std::vector<layout_row> rows{{"flat", {1, count, 1}},
                                 {"flat, a tenth", {1, count / 10, 1}},
                                 {"square, axis 1", {count / side, side, 1}},
                                 {"square, axis 0", {1, side, count / side}},
                                 {"N x 3, axis 0", {1, count / 3, 3}}};
    for (const std::size_t length : {3, 32, 1000}) {
        rows.push_back({"rows of " + std::to_string(length), {count / length, length, 1}});
    }
    return rows;
}

bool are_running_sums(const std::vector<float>& sums, const std::vector<float>& x,
                      const slabs& shape) {
    bool is_right = sums.size() == shape.count();
    std::vector<double> exact(shape.inner);
    for (std::size_t row = 0, i = 0; is_right && row < shape.outer * shape.length; ++row) {
        for (double& sum : exact) {
            sum = (row % shape.length == 0 ? 0 : sum) + x[i];
            is_right = is_right && std::abs(sums[i] - sum) <= 1.2e-7 * sum;
            ++i;
        }
    }
    return is_right;
}

/// Whether each line ascends, and the hashes of its elements still have the same sum.
bool is_sorted_copy(const std::vector<float>& sorted, const std::vector<float>& x,
                    const slabs& shape) {
    const auto hash = [](float value) {
        const std::uint64_t bits = std::bit_cast<std::uint32_t>(value) * 0x9e3779b97f4a7c15U;
        return bits ^ bits >> 29;
    };
    bool is_right = sorted.size() == shape.count();
    std::vector<std::uint64_t> balances(shape.inner);
    for (std::size_t row = 0, i = 0; is_right && row < shape.outer * shape.length; ++row) {
        const std::size_t along = row % shape.length;
        for (std::uint64_t& balance : balances) {
            balance += hash(sorted[i]) - hash(x[i]);
            is_right = is_right && (along == 0 || sorted[i - shape.inner] <= sorted[i]) &&
                       (along + 1 < shape.length || balance == 0);
            ++i;
        }
    }
    return is_right;
}

bool is_stable_order(const std::vector<std::int64_t>& order, const std::vector<float>& x) {
    const auto is_index = [&](std::int64_t i) { return i >= 0 && i < std::ssize(x); };
    const auto is_out_of_order = [&](std::int64_t first, std::int64_t second) {
        return std::pair{x[first], first} >= std::pair{x[second], second};
    };
    return order.size() == x.size() && std::ranges::all_of(order, is_index) &&
           std::ranges::adjacent_find(order, is_out_of_order) == order.end();
}

class sorting_bench {
public:
    explicit sorting_bench(perf::bench& bench)
        : bench_{bench}, log2_size_{bench.log2_size(28, 24)},
          host_{perf::random_floats(std::size_t{1} << log2_size_, 1)},
          copy_{bench.copy(host_.size() * sizeof(float))} {}

    void scans() {
        const kiln::array<float> x = kiln::asarray(host_);
        for (const layout_row& row : layouts(log2_size_)) {
            measure(
                "cumsum, " + row.name, row.shape.count(),
                [&] { return kiln::cumsum(viewed(x, row.shape), 1); },
                [&](const auto& sums) { return are_running_sums(sums, host_, row.shape); });
        }
    }

    void sorts() {
        // Both signs and many exponents, so that every byte of the key varies.
        std::mt19937 random{2};
        for (float& value : host_) {
            value = static_cast<float>(static_cast<std::int32_t>(random())) * 0x1p-31F;
        }
        const kiln::array<float> x = kiln::asarray(host_);
        for (const layout_row& row : layouts(log2_size_)) {
            measure(
                "sort, " + row.name, row.shape.count(),
                [&] { return kiln::sort(viewed(x, row.shape), 1); },
                [&](const auto& sorted) { return is_sorted_copy(sorted, host_, row.shape); });
        }
        measure(
            "argsort, flat", host_.size(), [&] { return kiln::argsort(x); },
            [&](const auto& order) { return is_stable_order(order, host_); });
    }

    void searches() {
        const kiln::array<float> x = kiln::asarray(host_);
        measure(
            "nonzero, half true", host_.size(), [&] { return std::move(kiln::nonzero(x > 0)[0]); },
            [&](const auto& found) {
                std::vector<std::int64_t> expected;
                for (std::int64_t i = 0; i < std::ssize(host_); ++i) {
                    if (host_[i] > 0) {
                        expected.push_back(i);
                    }
                }
                return found == expected;
            });
        const kiln::array<float> edges = kiln::linspace<float>(-1, 1, 1000);
        const std::vector<float> line = kiln::to_vector(edges);
        const auto is_place_of = [&](std::int64_t place, float value) {
            return place >= 0 && place < std::ssize(line) && value <= line[place] &&
                   (place == 0 || line[place - 1] < value);
        };
        measure(
            "searchsorted, 1000 edges", host_.size(), [&] { return kiln::searchsorted(edges, x); },
            [&](const auto& places) { return std::ranges::equal(places, host_, is_place_of); });
    }

private:
    static kiln::view<const float> viewed(const kiln::array<float>& x, const slabs& shape) {
        return kiln::reshape(x(kiln::slice(0, shape.count())),
                             {shape.outer, shape.length, shape.inner});
    }

    template <class Compute, class Check>
    void measure(const std::string& name, std::size_t count, const Compute& compute,
                 const Check& check) {
        if (!bench_.wants(name)) {
            return;
        }
        const auto seconds = bench_.time({perf::kiln_contender([&] { (void)compute(); }), copy_});
        table_.print({name, perf::fixed(1e3 * seconds[0], 3), perf::rate(8 * count, seconds[0]),
                      perf::rate(8 * host_.size(), seconds[1]),
                      bench_.verdict(check(kiln::to_vector(compute())))});
    }

    perf::bench& bench_;
    int log2_size_;
    std::vector<float> host_;
    perf::contender copy_;
    perf::table table_{{"work", 28}, {"ms"}, {"GB/s at 8 bytes each"}, {"copy"}, {"result"}};
};

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        sorting_bench rows{bench};
        rows.scans();
        rows.sorts();
        rows.searches();
    });
}
