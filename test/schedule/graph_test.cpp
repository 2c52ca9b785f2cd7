// Recording, replaying and explaining graphs, and the params that they follow.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "statement/allocations.hpp"
#include "support/checks.hpp"
#include "support/opencl_spy.hpp"

namespace {

using kiln_test::holds, kiln_test::throws;
using floats = std::vector<float>;
using bytes = std::vector<std::uint8_t>;

/// Too many elements for one work-group.
constexpr std::int64_t large = 4'200'000; // Too many for a resident run.

bool mentions(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_param_is_weak_and_is_read_when_a_statement_is_issued) {
    const auto a = kiln::asarray(floats{1, 2});
    kiln::param<double> gain{2};
    const auto scaled = a * gain + gain;
    static_assert(std::is_same_v<decltype(scaled)::value_type, float>);
    BOOST_TEST(!mentions(kiln::source(scaled), "s1"));
    BOOST_TEST(mentions(kiln::source(a * kiln::tag<"gain">(gain)), "float gain"));
    BOOST_TEST(holds(scaled, {4, 6}));
    gain = 10;
    BOOST_TEST(holds(scaled[1], {30}));

    kiln::param<double> copy = gain;
    copy = 0;
    kiln::param<double> moved = std::move(gain);
    BOOST_TEST(moved.value() == 10);
    moved = 3;
    BOOST_TEST(holds(scaled, {6, 9}));
}

BOOST_AUTO_TEST_CASE(a_batch_reads_a_param_at_each_statement) {
    auto v = kiln::zeros<float>({2});
    kiln::param<float> step;
    kiln::batch([&] {
        for (int i = 1; i <= 3; ++i) {
            step = static_cast<float>(i);
            v += step;
        }
    });
    BOOST_TEST(holds(v, {6, 6}));
}

BOOST_AUTO_TEST_CASE(recording_runs_nothing_and_replays_follow_params) {
    const auto a = kiln::asarray(floats{1, 2, 3});
    auto c = kiln::zeros<float>({3});
    kiln::param<float> gain{1.0F};
    float frozen = 1;

    const kiln::compile_counter counter;
    const kiln::graph g = kiln::record([&] { c += a * gain + frozen; });
    static_cast<void>(kiln::explain(g));
    BOOST_TEST(counter.shapes() == 0U);
    g.prepare();
    BOOST_TEST(counter.launches() == 0U);
    BOOST_TEST(holds(c, {0, 0, 0}));

    const kiln::forbid_compiles guard;
    frozen = 100;
    g.run();
    gain = 0.5F;
    g.run(1024);
    g.run(0);
    BOOST_TEST(counter.launches() == 2U);
    BOOST_TEST(holds(c, {1538, 2051, 2564}));
    gain = 0;
    g.run(10'000);
    BOOST_TEST(holds(c, {11538, 12051, 12564}));
    BOOST_TEST(throws<kiln::value_error>([&] { g.run(-1); }, "-1 times"));

    const kiln::compile_counter replaying;
    g.run();
    BOOST_TEST(replaying.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(a_prepared_graph_of_every_kind_of_part_neither_allocates_nor_compiles) {
    kiln::param<float> gain{2.0F};
    const kiln::array<std::int64_t> order{2, 0, 1};
    const auto statements = [&](kiln::array<float>& big, kiln::array<float>& small) {
        big += gain;
        big["1:"] = big[":-1"] * gain;
        small(0) = kiln::max(big) - gain;
        small = small[order] * gain;
        small["1:"] += small[":-1"];
        small["..."] = kiln::sort(small);
    };
    auto big = kiln::arange<float>(large);
    auto small = kiln::ones<float>({3});
    auto expected_big = big;
    auto expected_small = small;
    const kiln::graph g = kiln::record([&] { statements(big, small); });
    g.prepare();
    for (const float value : {0.5F, -1.0F, 0.25F}) {
        gain = value;
        {
            const kiln::forbid_compiles guard;
            const int buffers = kiln_test::spy::buffers_created();
            const std::size_t allocations = perf::allocation_count();
            g.run(2);
            const std::size_t made = perf::allocation_count() - allocations;
            BOOST_TEST(made == 0U);
            BOOST_TEST(kiln_test::spy::buffers_created() == buffers);
        }
        statements(expected_big, expected_small);
        statements(expected_big, expected_small);
        BOOST_TEST(holds(big, kiln::to_vector(expected_big)));
        BOOST_TEST(holds(small, kiln::to_vector(expected_small)));
    }
    const std::string text = kiln::explain(g);
    for (const char* part :
         {"fused: 1 statement", "plain launches", "it reduces", "a launch of its own",
          "resident: ", "it gathers", "a kernel that is no statement"}) {
        BOOST_TEST(mentions(text, part), text << " lacks " << part);
    }
}

BOOST_AUTO_TEST_CASE(a_graph_shares_the_memory_of_its_temporaries) {
    auto u = kiln::zeros<float>({large});
    const int buffers = kiln_test::spy::buffers_created();
    const kiln::graph g = kiln::record([&] {
        for (int i = 0; i < 50; ++i) {
            const kiln::array<float> raised = u + 1;
            u["::-1"] = raised;
            u["1:"] = u[":-1"] * 1;
        }
    });
    g.run();
    BOOST_TEST(kiln_test::spy::buffers_created() - buffers < 8);
    BOOST_TEST(holds(u, floats(large, 50)));
}

BOOST_AUTO_TEST_CASE(a_graph_keeps_its_storage_and_its_results_alive) {
    kiln::graph g;
    g.run();
    kiln::array<float> result;
    {
        const kiln::context own;
        const kiln::scope on{own};
        const auto a = kiln::asarray(floats{1, 2});
        const kiln::param<float> gain{3};
        g = kiln::record([&] { result = a * gain + kiln::array<float>{10, 20}; });
    }
    g.run();
    BOOST_TEST(holds(result, {13, 26}));
}

BOOST_AUTO_TEST_CASE(integer_params_of_any_value_replay) {
    const kiln::array<std::uint8_t> pixels{0, 100, 250};
    auto brighter = kiln::zeros<std::uint8_t>({3});
    auto below = kiln::zeros<std::uint8_t>({3});
    kiln::param<int> level{1};
    const kiln::graph g = kiln::record([&] {
        brighter = kiln::add_sat(pixels, level);
        below = pixels < level;
    });
    const auto check = [&](int value, const bytes& sums, const bytes& answers) {
        level = value;
        g.run();
        BOOST_TEST(holds(brighter, sums));
        BOOST_TEST(holds(below, answers));
    };
    check(10, {10, 110, 255}, {1, 0, 0});
    check(-120, {0, 0, 130}, {0, 0, 0});
    check(300, {255, 255, 255}, {1, 1, 1});

    level = 1;
    const kiln::graph wrapping = kiln::record([&] { brighter += level; });
    level = 300;
    BOOST_TEST(throws<kiln::value_error>([&] { wrapping.run(); }, "300"));
    level = 2;
    wrapping.run();
    BOOST_TEST(holds(brighter, {1, 1, 1}));
}

BOOST_AUTO_TEST_CASE(each_replay_draws_what_the_statements_would_have) {
    const auto walk = [](kiln::random::generator& rng, kiln::array<float>& x) {
        const auto step = rng.uniform<float>({5});
        x += step;
        x += step * rng.uniform<float>({5});
    };
    kiln::random::generator direct{7};
    kiln::random::generator replayed{7};
    auto expected = kiln::zeros<float>({5});
    auto x = kiln::zeros<float>({5});
    const kiln::graph g = kiln::record([&] { walk(replayed, x); });
    for (int i = 0; i < 21; ++i) {
        walk(direct, expected);
    }
    g.run();
    g.run(20);
    BOOST_TEST(holds(x, kiln::to_vector(expected)));
    BOOST_TEST(replayed.draws() == direct.draws());
}

BOOST_AUTO_TEST_CASE(a_hand_written_kernel_follows_its_param) {
    const kiln::kernel raise{
        "raise", "kernel void raise(global float* v, float by) { v[get_global_id(0)] += by; }"};
    auto v = kiln::zeros<float>({2});
    kiln::param<float> by{1};
    const kiln::graph g = kiln::record([&] { raise.launch({2}, v, by); });
    by = 5;
    g.run(2);
    BOOST_TEST(holds(v, {10, 10}));
    const auto search = [&] { static_cast<void>(kiln::searchsorted(v, by)); };
    BOOST_TEST(
        throws<kiln::value_error>([&] { static_cast<void>(kiln::record(search)); }, "param"));
}

BOOST_AUTO_TEST_CASE(a_kernel_with_no_arrays_is_recorded) {
    const kiln::kernel idle{"idle", "kernel void idle(int n) {}"};
    const kiln::graph g = kiln::record([&] { idle.launch({1}, 3); });
    const kiln::compile_counter counter;
    g.run(2);
    BOOST_TEST(counter.launches() == 2U);
}

BOOST_AUTO_TEST_CASE(a_bad_index_is_reported_after_the_replay_that_met_it) {
    auto v = kiln::asarray(floats{1, 2});
    kiln::array<std::int64_t> where{1, 0};
    const kiln::graph g = kiln::record([&] { v = v[where]; });
    g.run();
    BOOST_TEST(holds(v, {2, 1}));
    where(0) = 9;
    g.run();
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "9 in an index array"));
    where(0) = 1;
    g.run();
    BOOST_CHECK_NO_THROW(kiln::finish());
}

BOOST_AUTO_TEST_CASE(what_cannot_be_replayed_is_refused_and_loses_nothing) {
    auto a = kiln::asarray(floats{1, 2});
    auto b = kiln::asarray(floats{3, 4});
    const kiln::graph inner = kiln::record([&] { a += 1; });
    const kiln::context second;
    const auto refuses = [&](const auto& body, const char* advice) {
        BOOST_TEST(
            throws<kiln::value_error>([&] { static_cast<void>(kiln::record(body)); }, advice));
        BOOST_TEST(holds(a, {1, 2}));
        BOOST_TEST(holds(b, {3, 4}));
    };
    refuses([&] { return kiln::sum(a).item(); }, "after graph::run");
    refuses([&] { kiln::finish(); }, "finish");
    refuses([&] { inner.run(); }, "another graph");
    refuses([&] { std::swap(a, b); }, "a[\"...\"] = b");
    refuses([&] { a.swap(b); }, "a[\"...\"] = b");
    kiln::param<float> gain;
    refuses([&] { a *= kiln::param<float>{gain}; }, "by reference");
    refuses([&] { gain = 2; }, "set it before graph::run");
    refuses([&] { a = b(0) + 1; }, "shape (2,)");
    refuses(
        [&] {
            a += 1;
            const kiln::scope on{second};
            return kiln::ones<float>({1});
        },
        "two contexts");
}

BOOST_AUTO_TEST_CASE(a_cancelled_replay_leaves_the_graph_usable) {
    auto v = kiln::zeros<float>({2});
    const kiln::graph g = kiln::record([&] { v += 1; });
    const kiln::user_event go;
    kiln::current_stream().wait(go);
    g.run(8);
    go.fail("no input");
    BOOST_TEST(throws<kiln::event_error>([] { kiln::finish(); }, "no input"));
    v = 0;
    g.run(8);
    BOOST_TEST(holds(v, {8, 8}));
}

BOOST_AUTO_TEST_CASE(graphs_and_batches_nest) {
    auto v = kiln::ones<float>({2});
    kiln::batch([&] {
        v += 1;
        const kiln::graph g = kiln::record([&] {
            kiln::array<float> first = v + 1;
            kiln::array<float> second = v + 2;
            std::swap(first, second);
            kiln::batch([&] { v += first; });
        });
        v += 1;
        g.run();
        v += 1;
    });
    BOOST_TEST(holds(v, {9, 9}));
}
