// Time and temporary memory of nested reductions, each beside itself with ten times the work.
#include <cmath>
#include <functional>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"

namespace {

using kiln::_;
using kiln::newaxis;
using std::int64_t;

struct problem {
    std::function<kiln::expr<float>()> value; ///< A named one would be computed only twice.
    double expected;                          ///< The last element.
};

problem centred_maximum(int64_t count) {
    const std::vector<float> host = perf::random_floats(count, 1);
    double sum = 0;
    double top = 0;
    for (const double value : host) {
        sum += value;
        top = std::fmax(top, value);
    }
    return {[x = kiln::asarray(host)] { return kiln::max(x - kiln::mean(x)); },
            top - sum / static_cast<double>(count)};
}

/// The squared distance from each of `count` points to the nearest of `others`.
problem nearest(int64_t count, int64_t others) {
    const std::vector<float> host_p = perf::random_floats(3 * count, 2);
    const std::vector<float> host_q = perf::random_floats(3 * others, 3);
    const float* const last = &host_p[3 * (count - 1)];
    double least = HUGE_VAL;
    for (int64_t i = 0; i < 3 * others; i += 3) {
        least = std::fmin(least, std::pow(std::hypot(last[0] - host_q[i], last[1] - host_q[i + 1],
                                                     last[2] - host_q[i + 2]),
                                          2));
    }
    return {[p = kiln::asarray(host_p, {count, 3}), q = kiln::asarray(host_q, {others, 3})] {
                const auto d = p(_, newaxis) - q;
                return kiln::min(kiln::sum(d * d, -1), 1);
            },
            least};
}

std::string temporary_megabytes(const problem& one) {
    const std::string label = "bytes at most: ";
    const std::string report = kiln::explain(one.value());
    return perf::fixed(std::stod(report.substr(report.find(label) + label.size())) / 1e6, 1);
}

void measure(perf::bench& bench) {
    const perf::table table{{"work", 28}, {"ms"},      {"10x: ms"}, {"ratio"},
                            {"MB"},       {"10x: MB"}, {"result"}};
    const auto compare = [&](const std::string& name, const problem& small, const problem& large) {
        kiln::array<float> first;
        kiln::array<float> second;
        const auto seconds = bench.time({perf::kiln_contender([&] { first = small.value(); }),
                                         perf::kiln_contender([&] { second = large.value(); })});
        const bool right = std::abs(kiln::to_vector(first).back() / small.expected - 1) < 1e-4 &&
                           std::abs(kiln::to_vector(second).back() / large.expected - 1) < 1e-4;
        table.print({name, perf::fixed(1e3 * seconds[0], 2), perf::fixed(1e3 * seconds[1], 2),
                     perf::fixed(seconds[1] / seconds[0], 1), temporary_megabytes(small),
                     temporary_megabytes(large), bench.verdict(right)});
    };
    const int64_t count = (int64_t{1} << bench.log2_size()) / 10;
    const auto side = [&](int64_t pairs) { return static_cast<int64_t>(std::sqrt(pairs)); };
    compare("max(x - mean(x))", centred_maximum(count), centred_maximum(10 * count));
    compare("nearest of 64 centroids", nearest(count / 64, 64), nearest(10 * (count / 64), 64));
    compare("nearest of all pairs", nearest(side(count), side(count)),
            nearest(side(10 * count), side(10 * count)));
}

} // namespace

int main(int argc, char** argv) { return perf::run(argc, argv, measure); }
