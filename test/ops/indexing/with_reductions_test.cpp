// Gathers inside reductions, and reductions inside gathers and scatters.
#include "ops/indexing/host_model.hpp"

using namespace kiln_test;
using kiln::_;

BOOST_AUTO_TEST_CASE(a_reduction_fuses_with_a_gather_and_checks_only_real_indices) {
    std::mt19937 random{6};
    const kiln::compile_counter counter;
    std::size_t shapes = 0;
    for (const int64_t count : {1, 13, 1031}) {
        for (const int64_t width : {1, 3, 37}) {
            const numbered m{{5, width}, static_cast<int>(count + width) / 2 % layout_count};
            // A lane that held anything but a real element would be out of range.
            const auto rows = random_values<int>(random, count, 1000, 1004);
            const auto chosen = m.view()[kiln::asarray(rows) - 1000];
            const auto at = [&](int64_t row, int64_t column) {
                return (rows[row] - 1000) * width + column;
            };
            std::vector<int64_t> down(static_cast<std::size_t>(width));
            std::vector<int64_t> across(rows.size());
            for (int64_t i = 0; i < count * width; ++i) {
                down[i % width] += at(i / width, i % width);
                across[i / width] += at(i / width, i % width);
            }
            BOOST_TEST(holds(kiln::sum(chosen, 0), down));
            BOOST_TEST(holds(kiln::sum(chosen, 1), across));
            shapes = shapes == 0 ? counter.shapes() : shapes;
        }
    }
    BOOST_TEST(counter.shapes() == shapes);
    const kiln::array<int> m{{1, 2}};
    const auto bad = kiln::sum(m[kiln::array<int>{1000, 1001} - 1000], 0);
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::to_vector(bad); }, "index: 1 in"));
}

BOOST_AUTO_TEST_CASE(a_reduction_is_indexed_and_rolled_lazily) {
    const kiln::array<int> m{{1, 0}, {0, 20}, {300, 0}};
    const auto greatest = kiln::max(m, 1);
    const kiln::compile_counter counter;
    const auto e = kiln::roll(greatest["::-1"], 1, 0)[kiln::array<int>{2, 0, 1}]["::-1"] + greatest;
    BOOST_TEST(counter.launches() == 0);
    BOOST_TEST(kiln::explain(e).find("kernels: 2\n") != std::string::npos);
    BOOST_TEST(holds(e, {301, 21, 320}));
}

BOOST_AUTO_TEST_CASE(a_reduction_serves_as_an_index_and_as_a_value) {
    kiln::array<int> m{{1, 9, 3}, {8, 5, 6}};
    const auto places = kiln::argmax(m, 1, kiln::keepdims);
    BOOST_TEST(holds(kiln::take_along_axis(m, places, 1), {9, 8}));
    m(kiln::array<int>{0, 1}, kiln::argmax(m, 1)) = kiln::min(m, 1);
    BOOST_TEST(holds(m, {1, 1, 3, 5, 5, 6}));
    m[m > 4] = kiln::min(m);
    BOOST_TEST(holds(m, {1, 1, 3, 1, 1, 1}));
}

BOOST_AUTO_TEST_CASE(sibling_reductions_gather_only_their_own_elements) {
    const kiln::array<int> a{1, 2, 3};
    const kiln::array<int> none;
    const kiln::array<int> indices{1002, 1002};
    BOOST_TEST(holds(kiln::sum(a[none - 1000]) + kiln::sum(a[indices - 1000]), {6}));
    BOOST_TEST(holds(kiln::sum(none[none - 1000]) + kiln::sum(a[indices - 1000]), {6}));
}
