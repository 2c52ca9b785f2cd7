#include <cstdint>
#include <limits>
#include <random>

#include "support/checks.hpp"

using kiln::_, kiln::slice;
using kiln_test::holds, kiln_test::throws;

BOOST_AUTO_TEST_CASE(nonzero_lists_every_true_element_at_any_size_and_density) {
    std::mt19937 random{1};
    for (const int count : {0, 1, 15, 3840, 3841, 4097, 200'003}) {
        for (const unsigned percent : {0U, 3U, 50U, 100U}) {
            std::vector<float> values;
            std::vector<std::int64_t> expected;
            for (int i = 0; i < count; ++i) {
                values.push_back(random() % 100 < percent ? 1.5F : 0.0F);
                if (values.back() != 0) {
                    expected.push_back(i);
                }
            }
            BOOST_TEST(holds(kiln::nonzero(kiln::asarray(values)).at(0), expected));
        }
    }
}

BOOST_AUTO_TEST_CASE(nonzero_gives_one_index_array_for_each_axis) {
    const kiln::array<float> x{{0, std::numeric_limits<float>::quiet_NaN(), -0.0F}, {2, 0, 3}};
    const auto found = kiln::nonzero(x);
    BOOST_TEST(found.size() == 2U);
    BOOST_TEST(holds(found[0], {0, 1, 1}));
    BOOST_TEST(holds(found[1], {1, 0, 2}));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::nonzero(x(0, 0)); }, "nonzero: "));
}

BOOST_AUTO_TEST_CASE(nonzero_compiles_nothing_for_a_new_layout) {
    const kiln::array<bool> mask{{true, false, false}, {false, true, true}};
    (void)kiln::nonzero(mask(0));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::nonzero(mask(1))[0], {1, 2}));
    BOOST_TEST(holds(kiln::nonzero(kiln::transpose(mask))[0], {0, 1, 2}));
    BOOST_TEST(holds(kiln::nonzero(mask(_, slice(_, _, -1)))[1], {2, 0, 1}));
}
