// Arrays past 2^32 elements. These need 9 GiB on the device, so they run only on request.
#include <algorithm>
#include <cstdint>

#include "support/checks.hpp"
#include "support/environment.hpp"

using namespace kiln_test;
using kiln::_;
using kiln::slice;
using bytes = kiln::array<std::uint8_t>;

namespace {

constexpr std::int64_t rows = 65539;
constexpr std::int64_t columns = 65543;
static_assert(rows * columns > std::int64_t{1} << 32);

boost::test_tools::assertion_result is_wanted(boost::unit_test::test_unit_id /*test*/) {
    boost::test_tools::assertion_result result{wants_huge_tests()};
    result.message() << "set KILN_HUGE_TESTS=1, on a device that can allocate over 4 GiB";
    return result;
}

std::vector<std::uint8_t> cycle(std::int64_t count, int period) {
    std::vector<std::uint8_t> values(count);
    for (std::int64_t i = 0; i < count; ++i) {
        values[i] = static_cast<std::uint8_t>(i % period);
    }
    return values;
}

} // namespace

BOOST_AUTO_TEST_CASE(every_element_past_32_bits_is_reached,
                     *boost::unit_test::precondition(is_wanted)) {
    const std::vector<std::uint8_t> across = cycle(columns, 251);
    const std::vector<std::uint8_t> down = cycle(rows, 241);
    const bytes one = kiln::ones<std::uint8_t>({});
    bytes m = kiln::full<std::uint8_t>({rows, columns}, 3);
    const kiln::compile_counter counter;
    m += kiln::asarray(across);
    m["::-1"] += kiln::asarray(down, {rows, 1});
    kiln::reshape(m, {-1}) += one;
    // Overlap, with a snapshot of over 4 GiB: each element adds its mirror image.
    m += m["::-1, ::-1"];
    // One stride that spans the whole array.
    m(slice(_, _, rows - 1), -1) += one;
    BOOST_TEST(counter.shapes() == 1U);

    // A row depends on its number only through one byte, so 256 host rows cover them all.
    std::vector<std::vector<std::uint8_t>> by_shift(256, across);
    for (std::size_t shift = 0; shift < by_shift.size(); ++shift) {
        for (std::int64_t i = 0; i < columns; ++i) {
            by_shift[shift][i] =
                static_cast<std::uint8_t>(8 + across[i] + across[columns - 1 - i] + shift);
        }
    }
    for (std::int64_t row = 0; row < rows; ++row) {
        std::vector<std::uint8_t> expected = by_shift[(down[row] + down[rows - 1 - row]) % 256];
        if (row == 0 || row == rows - 1) {
            ++expected.back();
        }
        BOOST_TEST_REQUIRE((kiln::to_vector(m(row)) == expected), "row " << row);
    }
}

BOOST_AUTO_TEST_CASE(shapes_past_32_bits_need_no_memory_until_they_are_evaluated) {
    const bytes row = kiln::asarray(cycle(columns, 251));
    const auto lazy = kiln::broadcast_to(row, {rows, columns}) + row(1);
    BOOST_TEST(lazy.size() == rows * columns);
    BOOST_TEST(holds(lazy(rows - 1, slice(250, 253)), {251, 1, 2}));
}
