// Gathers, scatters and `add_at`, beside a copy of the same array and a plain loop on one core.
#include <algorithm>
#include <cmath>
#include <random>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

using std::size_t;

constexpr size_t width = 1024;

std::vector<int> random_indices(size_t count, size_t extent) {
    std::mt19937 random{7};
    std::vector<int> indices(count);
    std::ranges::generate(indices, [&] { return static_cast<int>(random() % extent); });
    return indices;
}

class measurer {
public:
    explicit measurer(perf::bench& bench)
        : bench_{bench}, count_{size_t{1} << std::max(bench.log2_size(26, 23), 12)},
          host_{perf::random_floats(count_, 1)},
          matrix_{kiln::asarray(host_, {count_ / width, width})} {}

    void gathers() {
        const size_t height = count_ / width;
        const std::vector<int> rows = random_indices(height, height);
        const std::vector<int> anywhere = random_indices(count_, count_);
        const auto up = [&](size_t i) { return i < width ? i + count_ - width : i - width; };
        const auto left = [](size_t i) { return i % width == 0 ? i + width - 1 : i - 1; };
        gather("roll, axis 0", kiln::roll(matrix_, 1, 0), up);
        gather("roll, axis 1", kiln::roll(matrix_, 1, 1), left);
        gather("roll, both axes", kiln::roll(matrix_, 1, {0, 1}),
               [&](size_t i) { return up(left(i)); });
        gather("roll, flat", kiln::roll(matrix_, 1),
               [&](size_t i) { return (i == 0 ? count_ : i) - 1; });
        gather("m[rows]", matrix_[kiln::asarray(rows)],
               [&](size_t i) { return static_cast<size_t>(rows[i / width]) * width + i % width; });
        gather("take, at random", kiln::take(matrix_, kiln::asarray(anywhere)),
               [&](size_t i) { return static_cast<size_t>(anywhere[i]); });
    }

    void scatters() {
        kiln::array<float> out = matrix_;
        std::vector<float> expected = host_;
        row(
            "m[m < 1] = 0.75", out, expected, [&] { out[out < 1] = 0.75F; },
            [&] {
                for (float& value : expected) {
                    value = value < 1 ? 0.75F : value;
                }
            });
        std::vector<int> order(count_ / width);
        std::ranges::generate(order, [next = 0]() mutable { return next++; });
        std::ranges::shuffle(order, std::mt19937{8});
        const kiln::array<int> rows = kiln::asarray(order);
        row(
            "m[rows] = x", out, expected, [&] { out[rows] = matrix_; },
            [&] {
                for (size_t i = 0; i < order.size(); ++i) {
                    std::copy_n(&host_[i * width], width,
                                &expected[static_cast<size_t>(order[i]) * width]);
                }
            });
    }

    /// Adds points of `columns` coordinates each into `bins` rows.
    void add_at(const std::string& name, size_t bins, size_t columns) {
        const std::vector<int> chosen = random_indices(count_ / columns, bins);
        const kiln::array<int> labels = kiln::asarray(chosen);
        const auto points = kiln::reshape(matrix_, {-1, columns});
        kiln::array<float> sums = kiln::empty<float>({bins, columns});
        std::vector<double> expected(bins * columns);
        row(
            name, sums, expected,
            [&] {
                sums = 0;
                kiln::add_at(sums, labels, points);
            },
            [&] {
                std::ranges::fill(expected, 0);
                for (size_t point = 0; point < chosen.size(); ++point) {
                    for (size_t column = 0; column < columns; ++column) {
                        expected[static_cast<size_t>(chosen[point]) * columns + column] +=
                            double{host_[point * columns + column]};
                    }
                }
            });
    }

    [[nodiscard]] size_t count() const noexcept { return count_; }

private:
    template <class SourceOf>
    void gather(const std::string& name, const kiln::expr<float>& values,
                const SourceOf& source_of) {
        kiln::array<float> out = kiln::empty<float>(values.shape());
        std::vector<float> expected(count_);
        row(
            name, out, expected, [&] { out = values; },
            [&] {
                for (size_t i = 0; i < count_; ++i) {
                    expected[i] = host_[source_of(i)];
                }
            });
    }

    template <class T>
    void row(const std::string& name, const kiln::array<float>& out, const std::vector<T>& expected,
             const std::function<void()>& statement, const std::function<void()>& loop) {
        if (!bench_.wants(name)) {
            return;
        }
        const auto seconds = bench_.time(
            {perf::kiln_contender(statement), bench_.copy(count_ * sizeof(float)), {loop}});
        const auto is_close = [](double got, double wanted) {
            return std::abs(got - wanted) <= 1e-6 * wanted;
        };
        table_.print(
            {name, perf::fixed(1e3 * seconds[0], 3), perf::fixed(1e3 * seconds[1], 3),
             perf::fixed(1e3 * seconds[2], 1), perf::percent(seconds[1] / seconds[0]),
             bench_.verdict(std::ranges::equal(kiln::to_vector(out), expected, is_close))});
    }

    perf::bench& bench_;
    size_t count_;
    std::vector<float> host_;
    kiln::array<float> matrix_;
    perf::table table_{{"work", 28}, {"kiln ms"}, {"copy ms"},
                       {"loop ms"},  {"of copy"}, {"result"}};
};

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        measurer measure{bench};
        measure.gathers();
        measure.scatters();
        measure.add_at("add_at, 1 bin", 1, 1);
        measure.add_at("add_at, 32 bins", 32, 1);
        measure.add_at("add_at, 32 rows of 8", 32, 8);
        measure.add_at("add_at, 65536 bins", 65536, 1);
        measure.add_at("add_at, more bins than values", 2 * measure.count(), 1);
    });
}
