// Layouts that are large enough for the planner to give them a launch shape of their own.
#include <cstddef>
#include <numeric>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>

namespace {

using kiln::_, kiln::slice;

/// A matrix whose element (y, x) is `y * width + x`.
kiln::array<int> counting(int height, int width) {
    std::vector<int> values(static_cast<std::size_t>(height) * width);
    std::iota(values.begin(), values.end(), 0);
    return kiln::asarray(values, {height, width});
}

template <class Element>
void check_matrix(const kiln::array<int>& actual, const Element& element) {
    std::vector<int> expected;
    for (int y = 0; y < actual.shape()[0]; ++y) {
        for (int x = 0; x < actual.shape()[1]; ++x) {
            expected.push_back(element(y, x));
        }
    }
    BOOST_TEST(kiln::to_vector(actual) == expected, boost::test_tools::per_element());
}

} // namespace

BOOST_AUTO_TEST_CASE(long_rows_may_start_anywhere_in_a_cache_line) {
    const kiln::compile_counter counter;
    for (const int left : {1, 17, 31, 32}) {
        // The lead before a row of 512 takes it into a third work-group.
        kiln::array<int> a = counting(11, 544);
        a(_, slice(left, left + 512)) += counting(11, 512);
        check_matrix(a, [&](int y, int x) {
            return y * 544 + x + (x >= left && x < left + 512 ? y * 512 + x - left : 0);
        });
    }
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(so_may_a_single_row_alone_or_in_a_batch) {
    for (const int width : {257, 2047, 4100}) {
        for (const int left : {1, 31}) {
            kiln::array<int> a = counting(1, width + 40);
            const kiln::view<int> part = a(0, slice(left, left + width));
            part += 1;
            kiln::batch([&] {
                part += 2;
                part += 4;
            });
            check_matrix(a,
                         [&](int, int x) { return x + (x >= left && x < left + width ? 7 : 0); });
        }
    }
}

BOOST_AUTO_TEST_CASE(long_rows_may_be_reversed_or_broadcast) {
    const kiln::compile_counter counter;
    for (const int width : {128, 141, 8203}) {
        const kiln::array<int> b = counting(3, width);
        kiln::array<int> a = counting(3, width);
        a += b[":, ::-1"];
        a += b[":, -1:"];
        check_matrix(a, [&](int y, int /*x*/) { return 3 * y * width + 2 * (width - 1); });
    }
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(a_transpose_may_have_few_rows_or_few_columns) {
    const kiln::compile_counter counter;
    for (const int rows : {3, 13, 33, 601}) {
        const int columns = 4000 / rows;
        kiln::array<int> a = counting(rows, columns);
        a += kiln::transpose(counting(columns, rows));
        check_matrix(a, [&](int y, int x) { return y * columns + x + x * rows + y; });
    }
    BOOST_TEST(counter.shapes() == 1U);
}
