// Choosing devices, the life of a context, and threads.
#include <array>
#include <cstdint>
#include <functional>
#include <future>
#include <latch>
#include <sstream>

#include "support/checks.hpp"
#include "support/decimal_comma.hpp"
#include "support/environment.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

namespace {

constexpr int thread_count = 4;

/// Starts `work(0)`, `work(1)` and so on together, and adds up what they return.
int sum_over_threads(const std::function<int(int)>& work) {
    std::latch start{thread_count};
    std::array<std::future<int>, thread_count> results;
    for (int number = 0; number < thread_count; ++number) {
        results[number] = std::async(std::launch::async, [&, number] {
            start.arrive_and_wait();
            return work(number);
        });
    }
    int total = 0;
    for (std::future<int>& result : results) {
        total += result.get();
    }
    return total;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_device_is_chosen_by_index_kind_or_name) {
    const std::vector<kiln::device_info> all = kiln::devices();
    const kiln::device_info& last = all.at(all.size() - 1);
    BOOST_TEST(kiln::context{std::to_string(all.size() - 1)}.device().name == last.name);
    BOOST_TEST(kiln::context{all.size() - 1}.device().name == last.name);
    BOOST_TEST(kiln::context{0}.device().name == all[0].name);
    BOOST_TEST(kiln::context{last.name.substr(1)}.device().name == last.name);
    BOOST_TEST(kiln::context{last.platform}.device().platform == last.platform);
    const kiln::context by_kind{last.is_gpu ? "GPU" : "cpu"};
    BOOST_TEST((last.is_gpu ? by_kind.device().is_gpu : by_kind.device().is_cpu));

    const with_variable unset{"KILN_DEVICE", nullptr};
    BOOST_TEST(kiln::context{}.device().is_gpu ==
               std::ranges::any_of(all, &kiln::device_info::is_gpu));
}

BOOST_AUTO_TEST_CASE(a_wrong_choice_lists_the_devices) {
    using kiln::device_error;
    const std::string listing = "The devices are 0: " + kiln::devices().at(0).name;
    BOOST_TEST(throws<device_error>([] { kiln::context{"abacus"}; }, "\"abacus\". " + listing));
    BOOST_TEST(throws<device_error>([] { kiln::context{"99"}; }, listing));
    BOOST_TEST(throws<device_error>([] { kiln::context{-1}; }, listing));
    BOOST_TEST(throws<device_error>([] { kiln::context{100}; }, listing));

    const with_variable device{"KILN_DEVICE", "abacus"};
    BOOST_TEST(throws<device_error>([] { kiln::context{}; }, "KILN_DEVICE=\"abacus\""));
    BOOST_CHECK_NO_THROW(kiln::context{"0"});
    const with_variable form{"KILN_KERNEL_FORM", "fast"};
    BOOST_TEST(throws<kiln::value_error>([] { kiln::context{"0"}; }, "must be cpu or gpu"));
}

BOOST_AUTO_TEST_CASE(options_reach_the_kernels) {
    const auto source_with = [](const kiln::context_options& options) {
        const kiln::scope on{kiln::context{"", options}};
        return kiln::source(kiln::array<float>{1} + 1);
    };
    const auto npos = std::string::npos;
    BOOST_TEST(source_with({.form = kiln::kernel_form::cpu}).find("void tiled(") != npos);
    BOOST_TEST(source_with({.form = kiln::kernel_form::gpu}).find("void strided(") != npos);
    BOOST_TEST(source_with({}).find("FP_CONTRACT OFF") != npos);
    BOOST_TEST(source_with({.fast_math = true}).find("FP_CONTRACT OFF") == npos);
}

BOOST_AUTO_TEST_CASE(scopes_nest_and_belong_to_their_thread) {
    const kiln::context by_default = kiln::current_context();
    const kiln::context first;
    const kiln::context second;
    {
        const kiln::scope outer{first};
        {
            const kiln::scope inner{second};
            BOOST_TEST((kiln::current_context() == second));
            BOOST_TEST((std::async(std::launch::async, kiln::current_context).get() == by_default));
        }
        BOOST_TEST((kiln::current_context() == first));
    }
    BOOST_TEST((kiln::current_context() == by_default));
}

BOOST_AUTO_TEST_CASE(statements_run_in_their_operands_context_and_never_mix_two) {
    ints here{1, 2};
    ints there = [] {
        const kiln::scope on{kiln::context{}};
        return ints{10, 20};
    }();
    const ints result = there + 1;
    there = result + 1;
    BOOST_TEST(holds(there, {12, 22}));

    using kiln::value_error;
    BOOST_TEST(throws<value_error>([&] { here += result; }, "add: the arrays belong to different"));
    BOOST_TEST(throws<value_error>([&] { here = result + 1; }, "assign: the arrays belong to"));
    BOOST_TEST(throws<value_error>([&] { kiln::assign(std::tie(here, there), 1, 2); }, "contexts"));
    BOOST_TEST(holds(here, {1, 2}));
    BOOST_TEST(holds(there, {12, 22}));
}

BOOST_AUTO_TEST_CASE(a_context_can_be_destroyed_with_work_queued_and_made_again) {
    const kiln::compile_counter counter;
    for (int round = 0; round < 3; ++round) {
        const kiln::scope on{kiln::context{}};
        ints x{1, 2, 3};
        x += round;
        BOOST_TEST(holds(x, {1 + round, 2 + round, 3 + round}));
        auto unread = kiln::zeros<int>({1 << 20});
        unread += 1;
    }
    BOOST_TEST(counter.compiles() == 3U);
}

BOOST_AUTO_TEST_CASE(too_large_an_allocation_leaves_the_context_working) {
    const kiln::scope on{kiln::context{}};
    ints x{1, 2};
    const std::uint64_t too_many = kiln::current_context().device().max_allocation_bytes + 1;
    using kiln::out_of_memory;
    BOOST_TEST(throws<out_of_memory>([&] { return kiln::zeros<std::uint8_t>({too_many}); },
                                     "zeros: " + std::to_string(too_many) + " bytes"));
    BOOST_TEST(throws<out_of_memory>(
        [] {
            return kiln::empty<int>({INT64_MAX, INT64_MAX});
        },
        "empty: no device can hold"));
    x += 1;
    BOOST_TEST(holds(x, {2, 3}));
}

// The arrays are never touched, so the system has to find no memory for them.
BOOST_AUTO_TEST_CASE(running_out_of_room_leaves_the_context_working) {
    const kiln::context context;
    const kiln::scope on{context};
    const std::uint64_t each = context.device().max_allocation_bytes / 2;
    std::vector<kiln::array<std::uint8_t>> hoard;
    const auto take_more_than_there_is = [&] {
        while (hoard.size() * each <= context.device().memory_bytes) {
            hoard.push_back(kiln::empty<std::uint8_t>({each}));
        }
    };
    BOOST_TEST(throws<kiln::out_of_memory>(take_more_than_there_is, "empty: no room for"));
    hoard.clear();
    BOOST_TEST(holds(ints{1, 2} + 1, {2, 3}));
}

BOOST_AUTO_TEST_CASE(four_threads_on_a_cold_cache_compile_once) {
    const kiln::context context;
    std::array<std::vector<int>, thread_count> results;
    const int compiles = sum_over_threads([&](int number) {
        const kiln::scope on{context};
        const kiln::compile_counter counter;
        ints x = kiln::zeros<int>({1000 + number});
        for (int i = 0; i < 1000; ++i) {
            x += number * i;
        }
        results[number] = kiln::to_vector(x);
        return static_cast<int>(counter.compiles());
    });
    BOOST_TEST(compiles == 1);
    for (int number = 0; number < thread_count; ++number) {
        BOOST_TEST(results[number] == std::vector(1000 + number, number * 499500));
    }
}

BOOST_AUTO_TEST_CASE(threads_share_an_expression_and_write_to_disjoint_views) {
    constexpr int rows = 500;
    constexpr int rounds = 200;
    auto table = kiln::zeros<int>({rows, thread_count});
    const kiln::expr<int> shared = counting<int>({rows});
    sum_over_threads([&](int number) {
        for (int i = 0; i < rounds; ++i) {
            const auto column = table(kiln::_, number);
            column = column["::-1"] + (i % 2 == 0 ? shared["::-1"] : shared) * (number + 1);
        }
        return 0;
    });
    std::vector<int> expected;
    expected.reserve(rows * thread_count);
    for (int i = 0; i < rows * thread_count; ++i) {
        expected.push_back(rounds * (i / thread_count) * (i % thread_count + 1));
    }
    BOOST_TEST(holds(table, expected));
}

BOOST_AUTO_TEST_CASE(the_global_locale_reaches_no_kernel_or_message) {
    const auto x = counting<float>({1234});
    const auto describe = [&] {
        std::ostringstream text;
        text << kiln::source(x * 0.5) << kiln::explain(x * 1234.5) << x.shape();
        return text.str();
    };
    const std::string plain = describe();
    // Groups of one digit show in every number from 10 up.
    const kiln_test::with_decimal_comma locale{1};
    BOOST_TEST(describe() == plain);
}

BOOST_AUTO_TEST_CASE(a_program_compiles_and_runs_under_a_decimal_comma) {
    const kiln_test::with_decimal_comma locale{3};
    const kiln::scope on{kiln::context{}};
    BOOST_TEST(holds(kiln::array<float>{3} * 1234.5, {3703.5}));
}
