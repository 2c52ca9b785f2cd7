// Filling an array with random numbers, beside a copy of it; and a Monte Carlo sum.
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

class measurer {
public:
    explicit measurer(perf::bench& bench)
        : bench_{bench}, count_{std::int64_t{1} << bench.log2_size(28, 24)} {}

    /// `draw` makes values with this mean and variance.
    template <class Draw>
    void fill(const std::string& name, const Draw& draw, double mean, double variance) {
        if (!bench_.wants(name)) {
            return;
        }
        auto out = kiln::eval(draw(rng_, count_));
        const std::size_t bytes = count_ * sizeof(typename decltype(out)::value_type);
        const auto seconds = bench_.time(
            {perf::kiln_contender([&] { out = draw(rng_, count_); }), bench_.copy(bytes)});
        const bool is_right = is_near(kiln::mean(out).item(), mean, variance) &&
                              is_near(kiln::var(out).item() / variance, 1, 2);
        // The copy moves its bytes twice.
        table_.print({name, billions_a_second(seconds[0]), perf::rate(bytes, seconds[0]),
                      perf::percent(seconds[1] / 2 / seconds[0]), bench_.verdict(is_right)});
    }

    void estimate_pi() {
        if (!bench_.wants("pi")) {
            return;
        }
        kiln::array<std::int64_t> hits;
        const auto seconds = bench_.time({perf::kiln_contender([&] {
            const auto x = rng_.uniform<float>({count_ / 2});
            const auto y = rng_.uniform<float>({count_ / 2});
            hits = kiln::sum(x * x + y * y < 1);
        })});
        const double pi = 8 * static_cast<double>(hits.item()) / static_cast<double>(count_);
        table_.print({"pi, fused into a sum", billions_a_second(seconds[0]), "", "",
                      bench_.verdict(is_near(pi, std::numbers::pi, 5.4))});
    }

private:
    /// Within six standard errors.
    [[nodiscard]] bool is_near(double found, double expected, double variance) const {
        return std::abs(found - expected) < 6 * std::sqrt(variance / static_cast<double>(count_));
    }

    [[nodiscard]] std::string billions_a_second(double seconds) const {
        return perf::fixed(static_cast<double>(count_) / seconds / 1e9, 2);
    }

    perf::bench& bench_;
    std::int64_t count_;
    kiln::random::generator rng_{1};
    perf::table table_{{"work", 24}, {"10^9/s"}, {"GB/s"}, {"of copy"}, {"result"}};
};

} // namespace

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& bench) {
        using generator = kiln::random::generator;
        using std::int64_t;
        measurer measure{bench};
        measure.fill(
            "uniform float32", [](generator& rng, int64_t n) { return rng.uniform<float>(n); }, 0.5,
            1.0 / 12);
        measure.fill(
            "normal float32", [](generator& rng, int64_t n) { return rng.normal<float>(n); }, 0, 1);
        if (bench.device().has_double) {
            measure.fill(
                "uniform float64", [](generator& rng, int64_t n) { return rng.uniform(n); }, 0.5,
                1.0 / 12);
            measure.fill(
                "normal float64", [](generator& rng, int64_t n) { return rng.normal(n); }, 0, 1);
            measure.fill(
                "integers int32",
                [](generator& rng, int64_t n) { return rng.integers<int>(1, 7, n); }, 3.5,
                35.0 / 12);
        }
        measure.estimate_pi();
    });
}
