// Reductions beside the device's copy, and on a CPU beside Eigen and NumPy.
#include <algorithm>
#include <cmath>

#include <kiln/kiln.hpp>

#include "reductions/jobs.hpp"
#include "support/harness.hpp"

namespace {

using perf::job;
using perf::work;
using std::int64_t;

std::vector<job> jobs(int log2_size) {
    const int64_t count = int64_t{1} << log2_size;
    const int64_t side = int64_t{1} << (log2_size / 2);
    return {{"sum(a)", work::sum, count / side, side, job::all_axes},
            {"sum((a-b)*(a-b))", work::squared_distance, count / side, side, job::all_axes},
            {"sum(a, 0)", work::sum, count / side, side, 0},
            {"sum(a, 1)", work::sum, count / side, side, 1},
            {"softmax, rows of 4096", work::softmax, count / 4096, 4096, 1},
            {"N x 3, sum(a, 0)", work::sum, count / 3, 3, 0},
            {"N x 3, sum(a, 1)", work::sum, count / 3, 3, 1},
            {"3 x N, sum(a, 0)", work::sum, 3, count / 3, 0},
            {"3 x N, sum(a, 1)", work::sum, 3, count / 3, 1},
            {"max(a)", work::max, count / side, side, job::all_axes},
            {"argmax(a, 1)", work::argmax, count / side, side, 1}};
}

void run_with_kiln(const job& task, const kiln::view<float>& a, const kiln::view<float>& b,
                   kiln::array<float>& results) {
    const kiln::axes chosen = task.axis == job::all_axes ? kiln::axes{0, 1} : kiln::axes{task.axis};
    switch (task.what) {
    case work::sum:
        results = kiln::sum(a, chosen);
        break;
    case work::squared_distance:
        results = kiln::sum((a - b) * (a - b));
        break;
    case work::max:
        results = kiln::max(a, chosen);
        break;
    case work::argmax:
        results = kiln::argmax(a, chosen);
        break;
    case work::softmax: {
        const auto e = kiln::exp(a - kiln::max(a, chosen, kiln::keepdims));
        results = e / kiln::sum(e, chosen, kiln::keepdims);
    }
    }
}

/// The job's `count` reductions, by plain loops in double.
std::vector<double> reduce_on_host(const job& task, const std::vector<float>& a,
                                   const std::vector<float>& b, std::size_t count) {
    std::vector<double> expected(count);
    for (int64_t y = 0, i = 0; y < task.rows; ++y) {
        for (int64_t x = 0; x < task.columns; ++x, ++i) {
            double& total = expected[task.axis == job::all_axes ? 0 : task.axis == 0 ? x : y];
            if (task.what == work::max) {
                total = std::max<double>(total, a[i]);
            } else if (task.what == work::argmax) {
                total =
                    a[i] > a[i - x + static_cast<int64_t>(total)] ? static_cast<double>(x) : total;
            } else {
                total += task.what == work::sum       ? a[i]
                         : task.what == work::softmax ? std::exp(a[i])
                                                      : (a[i] - b[i]) * (a[i] - b[i]);
            }
        }
    }
    return expected;
}

/// Compares every result with the host's.
bool is_right(const job& task, const std::vector<float>& a, const std::vector<float>& b,
              const std::vector<float>& got) {
    const std::vector<double> expected =
        reduce_on_host(task, a, b, task.what == work::softmax ? task.rows : got.size());
    for (int64_t i = 0; i < std::ssize(got); ++i) {
        const double wanted =
            task.what == work::softmax ? std::exp(a[i]) / expected[i / task.columns] : expected[i];
        const bool is_near = std::abs(got[i] - wanted) <= 1e-6 * wanted;
        if (!is_near) {
            return false;
        }
    }
    return !got.empty();
}

void measure(perf::bench& bench) {
    const std::size_t count = std::size_t{1} << bench.log2_size();
    const std::vector<float> host_a = perf::random_floats(count, 1);
    const std::vector<float> host_b = perf::random_floats(count, 2);
    kiln::array<float> all_a = kiln::asarray(host_a);
    kiln::array<float> all_b = kiln::asarray(host_b);
    const perf::contender copy = bench.copy(4 * count);
    const perf::table table{{"work", 24}, {"GB/s"},  {"of copy"},         {"compiles"},
                            {"Eigen"},    {"NumPy"}, {"lead over Eigen"}, {"lead over NumPy"},
                            {"result"}};

    for (const job& task : jobs(bench.log2_size())) {
        if (!bench.wants(task.name)) {
            continue;
        }
        const kiln::slice used{task.rows * task.columns};
        const auto a = kiln::reshape(all_a(used), {task.rows, task.columns});
        const auto b = kiln::reshape(all_b(used), {task.rows, task.columns});
        kiln::array<float> results;
        const kiln::compile_counter counter;
        run_with_kiln(task, a, b, results);
        std::vector<float> on_host = kiln::to_vector(results);
        const bool right = is_right(task, host_a, host_b, on_host);

        std::vector contenders{perf::kiln_contender([&] { run_with_kiln(task, a, b, results); }),
                               copy};
#ifdef KILN_PERF_EIGEN
        if (bench.device().is_cpu) {
            contenders.push_back(
                {[&] { perf::run_with_eigen(task, host_a.data(), host_b.data(), on_host); }});
        }
#endif
        const std::vector<double> seconds = bench.time(contenders);
        const double numpy = bench.device().is_cpu ? perf::time_with_numpy(task).value_or(0) : 0;
        const auto bytes = static_cast<std::size_t>(
            4 * (a.size() * (task.what == work::squared_distance ? 2 : 1) + results.size()));
        const double share = static_cast<double>(bytes) / seconds[0] /
                             (8.0 * static_cast<double>(count) / seconds[1]);
        table.print({task.name, perf::rate(bytes, seconds[0]), perf::percent(share),
                     std::to_string(counter.compiles()),
                     seconds.size() > 2 ? perf::rate(bytes, seconds[2]) : "-",
                     numpy > 0 ? perf::rate(bytes, numpy) : "-",
                     seconds.size() > 2 ? perf::fixed(seconds[2] / seconds[0], 2) : "-",
                     numpy > 0 ? perf::fixed(numpy / seconds[0], 2) : "-", bench.verdict(right)});
    }
}

} // namespace

int main(int argc, char** argv) { return perf::run(argc, argv, measure); }
