// How reductions inside larger statements run: launches, memory and overlap.
#include <cmath>
#include <numeric>

#include "ops/reduction/host_model.hpp"
#include "support/checks.hpp"

using kiln::_;
using kiln::array;
using kiln::keepdims;
using kiln::newaxis;
using kiln_test::holds;
using std::int64_t;

namespace {

template <class Action>
std::size_t launches_of(const Action& action) {
    const kiln::compile_counter counter;
    action();
    return counter.launches();
}

/// The figure that `explain` gives for the memory that a statement needs besides its arrays.
int64_t temporary_bytes(const std::string& report) {
    const std::string label = "bytes at most: ";
    if (report.find("temporaries: 0") != std::string::npos) {
        return 0;
    }
    BOOST_REQUIRE(report.find(label) != std::string::npos);
    return std::stoll(report.substr(report.find(label) + label.size()));
}

std::vector<int> small_numbers(int64_t count, unsigned seed) {
    kiln_test::random_inputs random{seed};
    std::vector<int> values(count);
    std::ranges::generate(values, [&] { return static_cast<int>(random.between(-20, 20)); });
    return values;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_reduction_inside_an_expression_runs_once) {
    const array<double> x = kiln::arange<double>(100001);
    const kiln::compile_counter counter;
    BOOST_TEST(kiln::max(x - kiln::mean(x)).item() == 50000);
    BOOST_TEST(counter.shapes() == 1U);
    BOOST_TEST(counter.launches() <= 4U);
}

BOOST_AUTO_TEST_CASE(softmax_is_one_launch_in_place_and_for_any_row_length) {
    for (const int64_t length : {3, 17, 1000, 4096, 5000}) {
        const int64_t rows = 1200000 / length;
        const std::vector<int> host = small_numbers(rows * length, 1);
        array<float> x =
            kiln::asarray(std::vector<float>(host.begin(), host.end()), {rows, length});
        const auto e = kiln::exp(x - kiln::max(x, -1, keepdims));
        BOOST_TEST(launches_of([&] { x = e / kiln::sum(e, -1, keepdims); }) == 1U);
        const std::vector<float> got = kiln::to_vector(x);
        double worst = 0;
        for (int64_t first = 0; first < rows * length; first += length) {
            const double total =
                std::accumulate(&host[first], &host[first] + length, 0.0,
                                [](double sum, int n) { return sum + std::exp(n); });
            for (int64_t i = first; i < first + length; ++i) {
                const double error = std::abs(got[i] * total / std::exp(host[i]) - 1);
                worst = error <= worst ? worst : error;
            }
        }
        BOOST_TEST(worst < 2e-6, "rows of " << length << " are off by " << worst);
    }
}

BOOST_AUTO_TEST_CASE(siblings_share_their_launches) {
    const array<int> x = kiln::asarray(small_numbers(1 << 20, 2));
    array<int> low;
    array<int> high;
    const std::size_t alone = launches_of([&] { low = kiln::min(x); });
    BOOST_TEST(launches_of([&] {
                   kiln::assign(std::tie(low, high), kiln::min(x), kiln::max(x));
               }) == alone);
    BOOST_TEST((low.item() == -20 && high.item() == 20));
}

BOOST_AUTO_TEST_CASE(results_can_be_sliced_and_transposed_with_no_new_program) {
    const array<int> x{{{1, 9}, {3, 4}}, {{5, 6}, {7, 0}}};
    const auto low = [&] { return kiln::min(x, 0); };
    BOOST_TEST(holds(low(), {1, 6, 3, 0}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::transpose(low()), {1, 3, 6, 0}));
    BOOST_TEST(holds(low()["::-1, 1"], {0, 6}));
    BOOST_TEST(holds(kiln::broadcast_to(low()[0], {2, 2}), {1, 6, 1, 6}));
}

BOOST_AUTO_TEST_CASE(a_reduction_reads_its_input_before_the_statement_writes) {
    array<int> m{{5, 2}, {3, 4}};
    m[0] = kiln::min(m, 1);
    BOOST_TEST(holds(m, {2, 3, 3, 4}));

    const int64_t n = 300;
    const std::vector<int> host = small_numbers(n * n, 3);
    std::vector<int> lows(n);
    std::vector<int> skewed(n * n);
    std::vector<int> by_row(n * n);
    std::vector<int> by_column(n * n);
    for (int64_t i = 0; i < n * n; ++i) {
        skewed[i] = host[i] + static_cast<int>(i / n);
        lows[i / n] = i % n == 0 ? skewed[i] : std::min(lows[i / n], skewed[i]);
    }
    for (int64_t i = 0; i < n * n; ++i) {
        by_row[i % n * n + i / n] = skewed[i] - lows[i / n];
        by_column[i] = skewed[i] - lows[i % n];
    }
    m = kiln::asarray(skewed, {n, n});
    kiln::transpose(m) = m - kiln::min(m, 1, keepdims);
    BOOST_TEST(holds(m, by_row));
    // Without keepdims, each row needs the results of all the others.
    m = kiln::asarray(skewed, {n, n});
    m = m - kiln::min(m, 1);
    BOOST_TEST(holds(m, by_column));
}

BOOST_AUTO_TEST_CASE(all_pairs_need_no_memory_for_each_pair) {
    const auto pull = [](const array<int>& p) {
        const auto d = p(newaxis, _, _) - p(_, newaxis, _);
        return std::pair{d, kiln::max(d * d, -1, keepdims)};
    };
    const int64_t n = 2503;
    const std::vector<int> host = small_numbers(n * 2, 4);
    std::vector<int64_t> forces(n * 2);
    int64_t energy = 0;
    for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j < n; ++j) {
            const int64_t dx = host[2 * j] - host[2 * i];
            const int64_t dy = host[2 * j + 1] - host[2 * i + 1];
            const int64_t reach = dx * dx > dy * dy ? dx * dx : dy * dy;
            forces[2 * i] += dx * reach;
            forces[2 * i + 1] += dy * reach;
            energy += (dx + 1) * reach + (dy + 1) * reach;
        }
    }
    const auto [d, reach] = pull(kiln::asarray(host, {n, 2}));
    BOOST_TEST(holds(kiln::sum((d + 0) * reach, 1), forces));
    {
        const auto [again, same_reach] = pull(kiln::asarray(host, {n, 2}));
        const kiln::forbid_compiles guard;
        BOOST_TEST(kiln::sum((again + 1) * same_reach).item() == energy);
    }

    // Whole, the distances would take 40 GB.
    const auto [far, far_reach] = pull(kiln::empty<int>({100000, 2}));
    BOOST_TEST(temporary_bytes(kiln::explain(kiln::sum(far * far_reach, 1))) < 64 << 20);
}

BOOST_AUTO_TEST_CASE(a_blocked_result_may_feed_another_and_their_common_reader) {
    const int64_t n = 2200;
    const std::vector<int> p = small_numbers(n, 6);
    std::vector<int> expected(n, INT32_MAX);
    for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j < n; ++j) {
            const int own = (2 * p[j] - p[i]) * 2 + (2 * p[i] - p[j]) * 5;
            expected[i] = own < expected[i] ? own : expected[i];
        }
    }
    const array<int> points = kiln::asarray(p, {n, 1});
    const auto d = kiln::min(2 * points(_, newaxis) - points, -1);
    const auto g = kiln::min(kiln::full<int>({2, 1, 1}, 2) * d, 0);
    BOOST_TEST(holds(kiln::min(kiln::transpose(g) + 5 * d, 1), expected));
}

BOOST_AUTO_TEST_CASE(all_pairs_stay_in_blocks_under_a_gather) {
    const array<int> p = kiln::empty<int>({100000, 2});
    const auto nearest = kiln::min(kiln::max(p(_, newaxis) - p, -1), 1);
    const array<int> chosen{3, 1};
    BOOST_TEST(temporary_bytes(kiln::explain(kiln::take(nearest, chosen))) < 64 << 20);

    const array<int> few{{0, 0}, {5, 1}, {2, 9}, {-4, 3}};
    const auto furthest = kiln::max(kiln::min(few(_, newaxis) - few, -1), 1);
    BOOST_TEST(holds(kiln::take(furthest, chosen), {0, 1}));
}

BOOST_AUTO_TEST_CASE(a_tag_inside_and_outside_a_reduction_survives_slicing) {
    const auto t = kiln::tag<"signal">(array<int>{4, 7, 5});
    BOOST_TEST(holds((t - kiln::min(t))["::-1"], {1, 3, 0}));
}

BOOST_AUTO_TEST_CASE(neither_the_printed_size_nor_the_axis_of_vecdot_is_part_of_the_shape) {
    const array<int> small = kiln::ones<int>({2, 2});
    const array<int> large = kiln::ones<int>({2, 2000});
    const kiln::compile_counter counter;
    BOOST_TEST(kiln::to_string(kiln::vecdot(small, small, 1) + small) == "[[3 3]\n [3 3]]");
    BOOST_TEST(kiln::to_string(kiln::vecdot(large, large, 0) + large) ==
               "[[3 3 3 ... 3 3 3]\n [3 3 3 ... 3 3 3]]");
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(more_reductions_than_one_program_holds_run_one_by_one) {
    const array<int> m = kiln::asarray(small_numbers(60, 5), {20, 3});
    const std::vector<int> host = kiln::to_vector(m);
    kiln::expr<int> total = 0;
    int expected = 0;
    for (int row = 0; row < 20; ++row) {
        total = total + kiln::min(m[row]);
        expected += *std::min_element(&host[3 * row], &host[3 * row] + 3);
    }
    BOOST_TEST(total.item() == expected);

    // The input of this one has more operands than any kernel can take.
    kiln::expr<int> wide = m[0];
    for (int i = 1; i < 140; ++i) {
        wide = wide + m[0];
    }
    BOOST_TEST(kiln::min(wide).item() == 140 * *std::min_element(host.begin(), host.begin() + 3));
}

BOOST_AUTO_TEST_CASE(the_source_and_the_explanation_show_the_reduction) {
    const array<float> a = kiln::ones<float>({4, 5});
    const kiln::forbid_compiles guard;
    const auto e = kiln::sum(a * kiln::tag<"gain">(0.5F), 1);
    BOOST_TEST(kiln::source(e).starts_with("// r0 = sum(x0 * gain)\n// out0 = r0\n"));
    BOOST_TEST(kiln::source(e).find("double") == std::string::npos);
    const std::string report = kiln::explain(e);
    BOOST_TEST(report.find("gain") != std::string::npos);
    BOOST_TEST(temporary_bytes(report) == 0);
}

BOOST_AUTO_TEST_CASE(stores_after_a_small_reduction_share_its_launch_in_the_cpu_form) {
    const auto check = [](int64_t rows, int64_t depth, int64_t columns) {
        const int64_t count = rows * depth * columns;
        const array<int> x = kiln::asarray(small_numbers(count, 1), {rows, depth, columns});
        array<int> y = kiln::asarray(small_numbers(rows * columns, 2), {columns, rows});
        const array<int> sums = kiln::astype<int>(kiln::sum(x, 1));
        const auto expected = kiln::to_vector(y["::-1"] - 3 * kiln::transpose(sums));
        const auto statement = [&] {
            y["::-1"] -= 3 * kiln::transpose(kiln::astype<int>(kiln::sum(x, 1)));
        };
        const bool is_cpu_form = kiln::explain(statement).find("reduce_tiles") != std::string::npos;
        const std::size_t launches = launches_of(statement);
        BOOST_TEST(holds(y["::-1"], expected), rows << ' ' << depth << ' ' << columns);
        return is_cpu_form ? launches : 1;
    };
    BOOST_TEST(check(1, 100, 1) == 1U);
    const kiln::forbid_compiles guard;
    BOOST_TEST(check(1, 7, 37) == 1U);
    BOOST_TEST(check(19, 40, 1) == 1U);
    for (const int64_t rows : {1, 2, 9, 300}) {
        for (const int64_t depth : {0, 1, 3, 21, 5000}) {
            for (const int64_t columns : {1, 3, 17}) {
                check(rows, rows * depth > 50000 ? 50 : depth, columns);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_small_reduction_reads_its_destination_before_the_stores_change_it) {
    array<int64_t> a = kiln::reshape(kiln::arange<int64_t>(12), {3, 4});
    a(1) = 2 * kiln::sum(a, 0) + a(1, kiln::slice(_, _, -1));
    BOOST_TEST(holds(a, {0, 1, 2, 3, 31, 36, 41, 46, 8, 9, 10, 11}));
    a(_, 0) -= kiln::max(a, 1) * kiln::arange<int64_t>(3);
    BOOST_TEST(holds(a, {0, 1, 2, 3, -15, 36, 41, 46, -14, 9, 10, 11}));
}
