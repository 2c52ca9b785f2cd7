// Statements that are too long or too wide for one kernel.
#include <cstdint>
#include <string>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using words = kiln::array<std::uint32_t>;

BOOST_AUTO_TEST_CASE(six_hundred_arrays_fit_in_one_statement) {
    kiln::expr<int> total = kiln::full<int>({4}, 0)["::2"];
    for (int i = 1; i < 600; ++i) {
        const auto term = kiln::full<int>({4}, i)["::2"];
        total = i < 300 ? total + term : total - term;
    }
    const kiln::compile_counter counter;
    BOOST_TEST(holds(total, {-90000, -90000}));
    BOOST_TEST(counter.shapes() <= 5U);
}

BOOST_AUTO_TEST_CASE(a_split_statement_reads_before_it_writes_and_is_compiled_once) {
    constexpr std::uint32_t steps = 700;
    const auto check = [&](std::int64_t size, std::uint32_t factor) {
        words x = counting<std::uint32_t>({size});
        words halfway;
        const auto backwards = x["::-1"];
        kiln::expr<std::uint32_t> value = x;
        kiln::expr<std::uint32_t> early;
        for (std::uint32_t step = 0; step < steps; ++step) {
            value = backwards * (factor + step) + value;
            early = step == steps / 2 ? value : early;
        }
        kiln::assign(std::tie(halfway, x), early, value + x);

        std::vector<std::uint32_t> expected_halfway(size);
        std::vector<std::uint32_t> expected(size);
        for (std::uint32_t i = 0; i < size; ++i) {
            expected[i] = i;
            for (std::uint32_t step = 0; step < steps; ++step) {
                expected[i] += static_cast<std::uint32_t>(size - 1 - i) * (factor + step);
                expected_halfway[i] = step == steps / 2 ? expected[i] : expected_halfway[i];
            }
            expected[i] += i;
        }
        BOOST_TEST(holds(halfway, expected_halfway));
        BOOST_TEST(holds(x, expected));
    };
    const kiln::compile_counter counter;
    check(5, 1);
    BOOST_TEST(counter.launches() > 1U);
    const kiln::forbid_compiles guard;
    check(1003, 77);
    check(0, 3);
}

BOOST_AUTO_TEST_CASE(a_very_deep_chain_is_built_sliced_run_and_destroyed) {
    constexpr std::uint32_t depth = 200000;
    const words x{1, 2, 3};
    kiln::expr<std::uint32_t> total = x;
    for (std::uint32_t i = 1; i < depth; ++i) {
        total = total + x;
    }
    const kiln::compile_counter counter;
    BOOST_TEST(holds(total["::-1"], {3 * depth, 2 * depth, depth}));
    BOOST_TEST(counter.shapes() <= 3U);
}

BOOST_AUTO_TEST_CASE(squaring_a_square_stays_small) {
    kiln::expr<std::uint32_t> power = words{3, 5};
    std::vector<std::uint32_t> expected{3, 5};
    for (int i = 0; i < 25; ++i) {
        power = power * power;
        expected = {expected[0] * expected[0], expected[1] * expected[1]};
    }
    const kiln::compile_counter counter;
    BOOST_TEST(holds(power["..."], expected));
    BOOST_TEST(counter.launches() == 1U);
    BOOST_TEST(kiln::source(power).size() < 20000U);
}
