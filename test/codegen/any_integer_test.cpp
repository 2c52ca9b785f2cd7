// Comparisons, add_sat, sub_sat and clip take integer scalars that the array's type cannot hold.
// The reference is exact arithmetic on the host.
#include <algorithm>
#include <functional>
#include <set>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>

#include "codegen/untyped.hpp"
#include "support/checks.hpp"

namespace {

using namespace kiln_test;
namespace ir = kiln::detail::ir;
using kiln::detail::wide_int;

wide_int exact(op code, wide_int x, wide_int y) {
    switch (code) {
    case op::equal:
        return x == y ? 1 : 0;
    case op::not_equal:
        return x != y ? 1 : 0;
    case op::less:
        return x < y ? 1 : 0;
    case op::less_equal:
        return x <= y ? 1 : 0;
    case op::greater:
        return x > y ? 1 : 0;
    case op::greater_equal:
        return x >= y ? 1 : 0;
    case op::add_sat:
        return x + y;
    default:
        return x - y;
    }
}

/// The numbers within `reach` of a landmark, that lie between `least` and `most`.
std::set<wide_int> near(std::initializer_list<wide_int> landmarks, int reach, wide_int least,
                        wide_int most) {
    std::set<wide_int> numbers;
    for (const wide_int landmark : landmarks) {
        for (wide_int n = std::max(landmark - reach, least); n <= std::min(landmark + reach, most);
             ++n) {
            numbers.insert(n);
        }
    }
    return numbers;
}

/// Runs every operation on one array and one scalar, on either side.
void check_scalar(const device_array& x, const std::vector<wide_int>& elements, wide_int number) {
    const wide_int lowest = ir::lowest_of(x.type);
    const wide_int highest = ir::highest_of(x.type);
    const operand given = weak(ir::integer_scalar(number));
    std::vector<lazy_value> values;
    std::vector<std::function<wide_int(wide_int)>> references;
    for (const op code : {op::equal, op::not_equal, op::less, op::less_equal, op::greater,
                          op::greater_equal, op::add_sat, op::sub_sat}) {
        values.push_back(call(code, {x, given}));
        references.emplace_back([=](wide_int element) { return exact(code, element, number); });
        values.push_back(call(code, {given, x}));
        references.emplace_back([=](wide_int element) { return exact(code, number, element); });
    }
    const wide_int low = std::min(number, highest);
    const wide_int high = std::max(number / 2 + 60, lowest);
    values.push_back(
        call(op::clip, {x, weak(ir::integer_scalar(low)), weak(ir::integer_scalar(high))}));
    references.emplace_back(
        [=](wide_int element) { return std::min(std::max(element, low), high); });

    const std::vector<host_array> results = evaluate_together(values);
    for (std::size_t k = 0; k < results.size(); ++k) {
        std::size_t i = 0;
        while (i < elements.size() && ir::integer_of(results[k].at(i)) ==
                                          std::clamp(references[k](elements[i]), lowest, highest)) {
            ++i;
        }
        if (i < elements.size()) {
            BOOST_FAIL("element " << i << " is wrong in " << kiln::detail::explain(values[k]));
        }
    }
}

void check_type(dtype type, int reach) {
    const wide_int lowest = ir::lowest_of(type);
    const wide_int highest = ir::highest_of(type);
    const std::set<wide_int> chosen =
        near({lowest, 0, highest / 2, highest}, reach, lowest, highest);
    const std::vector<wide_int> elements{chosen.begin(), chosen.end()};
    host_array host{type, {}};
    for (const wide_int element : elements) {
        host.push_back(ir::integer_scalar(element));
    }
    const device_array x = to_device(host);

    std::set<wide_int> numbers = near({2 * lowest, lowest - highest, lowest, 0, highest / 2,
                                       highest, highest - lowest, 2 * highest},
                                      reach, INT64_MIN, UINT64_MAX);
    numbers.merge(near({INT64_MIN, INT64_MAX, UINT64_MAX}, 1, INT64_MIN, UINT64_MAX));
    check_scalar(x, elements, 1);
    const kiln::compile_counter later;
    for (const wide_int number : numbers) {
        check_scalar(x, elements, number);
    }
    BOOST_TEST(later.compiles() == 0U);
}

} // namespace

BOOST_AUTO_TEST_SUITE(any_integer)

BOOST_AUTO_TEST_CASE(every_8_bit_element_meets_every_scalar_that_matters_with_no_new_compile) {
    check_type(dtype::uint8, 128);
    check_type(dtype::int8, 128);
}

BOOST_AUTO_TEST_CASE(wider_types_are_exact_at_their_extremes_with_no_new_compile) {
    for (const dtype type :
         {dtype::uint16, dtype::uint32, dtype::uint64, dtype::int16, dtype::int32, dtype::int64}) {
        check_type(type, 2);
    }
}

BOOST_AUTO_TEST_CASE(one_bound_of_clip_may_lie_beyond_the_type) {
    using kiln::_;
    const kiln::array<std::uint8_t> x{0, 7, 255};
    BOOST_TEST(holds(kiln::clip(x, 5, _), {5, 7, 255}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::clip(x, -1, _), {0, 7, 255}));
    BOOST_TEST(holds(kiln::clip(x, _, 300), {0, 7, 255}));
    BOOST_TEST(holds(kiln::clip(x, _, 6), {0, 6, 6}));
    BOOST_TEST(throws<kiln::value_error>([&] { return kiln::clip(x, 300, _); },
                                         "clip: 300 is out of range for uint8"));
    BOOST_TEST(throws<kiln::value_error>([&] { return kiln::clip(x, _, -1); },
                                         "clip: -1 is out of range for uint8"));
}

BOOST_AUTO_TEST_CASE(one_bound_of_clip_that_widens_the_type_is_maximum_or_minimum) {
    using kiln::_;
    const kiln::array<std::uint8_t> x{0, 7, 255};
    const kiln::array<int> wide{-1000, 0, 1000};
    BOOST_TEST(source(kiln::clip(x, wide, _)) == source(kiln::maximum(x, wide)));
    BOOST_TEST(source(kiln::clip(x, _, -0.5)) == source(kiln::minimum(x, -0.5)));
}

BOOST_AUTO_TEST_SUITE_END()
