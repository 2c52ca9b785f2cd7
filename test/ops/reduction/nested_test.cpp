// A short reduction inside another one, against the same work done in two statements. A named
// reduction is stored at its second use, so each use here makes the inner one anew.
#include <cmath>

#include "ops/reduction/host_model.hpp"
#include "support/checks.hpp"

using kiln::array;
using kiln::keepdims;
using kiln_test::holds;
using kiln_test::random_inputs;
using std::int64_t;

namespace {

/// As a force between bodies: a result for each pair scales each of its components.
void check_scaled(random_inputs& random, const kiln::shape& extents, int inner,
                  const kiln::axes& outer) {
    const auto x = random.view<int>(extents, -9, 9).device;
    const auto y = random.view<int>(extents, -9, 9).device;
    const auto w = random.view<int>(extents, -3, 3).device;
    const auto d = x - y;
    const auto reach = [&] { return kiln::max(d * d, inner, keepdims); };
    const array<int> stored = reach();
    BOOST_TEST(
        holds(kiln::sum(d * w * reach(), outer), kiln::to_vector(kiln::sum(d * w * stored, outer))),
        "shape " << extents << ", inside along " << inner);
}

/// As the nearest of some points, where ties are common.
void check_nearest(random_inputs& random, int64_t points, int64_t centres, int64_t depth) {
    const auto gap = random.view<float>({points, 1, depth}, -4, 4).device -
                     random.view<float>({centres, depth}, -4, 4).device;
    const auto distances = [&] { return kiln::sum(gap * gap, -1); };
    const array<float> stored = distances();
    for (const int axis : {0, 1}) {
        BOOST_TEST(
            holds(kiln::argmin(distances(), axis), kiln::to_vector(kiln::argmin(stored, axis))),
            points << " by " << centres << " by " << depth << " along " << axis);
    }
}

} // namespace

BOOST_AUTO_TEST_CASE(small_inputs_take_every_way_through_the_kernel) {
    random_inputs random{1};
    check_scaled(random, {5, 19, 3}, 2, {1});
    check_scaled(random, {2, 2700}, 0, {1});
    check_nearest(random, 21, 5, 6);
}

BOOST_AUTO_TEST_CASE(any_axes_sizes_and_strides_agree_and_compile_nothing) {
    random_inputs random{2};
    check_scaled(random, {4, 5, 3}, 2, {1});
    check_nearest(random, 4, 5, 3);
    const kiln::compile_counter counter;
    for (int trial = 0; trial < 150; ++trial) {
        const kiln::shape others = random.extents(4, 20000, false);
        std::vector<int64_t> extents(others.begin(), others.end());
        const auto inner = static_cast<int>(random.between(0, std::ssize(extents)));
        extents.insert(extents.begin() + inner, random.between(1, trial % 4 == 0 ? 9 : 4));
        check_scaled(random, extents, inner, random.some_axes(extents));
    }
    for (int trial = 0; trial < 30; ++trial) {
        check_nearest(random, random.between(1, 3000), random.between(1, 70), random.between(1, 9));
    }
    check_nearest(random, 2100, 2100, 17);
    // Only the copy that reads a strided input back may be new.
    BOOST_TEST(counter.compiles() <= 2U);
}

BOOST_AUTO_TEST_CASE(an_operand_that_the_two_reductions_walk_differently_is_read_rightly) {
    random_inputs random{3};
    const auto x = random.view<int>({3, 3, 3}, -9, 9).device;
    const auto m = random.view<int>({3, 3}, -9, 9).device;
    const array<int> stored = kiln::max(x * m, -1);
    BOOST_TEST(
        holds(kiln::min(kiln::max(x * m, -1) + m, 0), kiln::to_vector(kiln::min(stored + m, 0))));
    const auto inner = kiln::max(x * m, -1);
    BOOST_TEST(holds(kiln::min(kiln::transpose(inner) + inner, 0),
                     kiln::to_vector(kiln::min(kiln::transpose(stored) + stored, 0))));
}

BOOST_AUTO_TEST_CASE(siblings_and_earlier_results_join_a_nest) {
    const auto x = random_inputs{4}.view<int>({700, 3}, -99, 99).device;
    const auto make_span = [&] {
        const auto centred = x - kiln::min(x);
        return kiln::max(centred, 1) - kiln::argmin(centred, 1);
    };
    const array<int64_t> stored = make_span();
    const auto span = make_span();
    BOOST_TEST((kiln::sum(span) + 1000000 * kiln::max(span)).item() ==
               kiln::sum(stored).item() + 1000000 * kiln::max(stored).item());
}

BOOST_AUTO_TEST_CASE(points_in_space_give_the_bits_of_the_stored_sum) {
    for (const int64_t depth : {3, 8}) {
        const array<float> x = kiln::random::generator{5}.normal<float>({90, 70, depth});
        const auto squares = [&] { return kiln::sum(x * x, -1, keepdims); };
        const array<float> stored = squares();
        BOOST_TEST(holds(kiln::min(squares(), 1), kiln::to_vector(kiln::min(stored, 1))));
        BOOST_TEST(holds(kiln::max(x * squares(), 1), kiln::to_vector(kiln::max(x * stored, 1))));
    }
}

BOOST_AUTO_TEST_CASE(a_long_outer_sum_does_not_drift) {
    const int64_t count = 3000000;
    const auto x = kiln::broadcast_to(array<float>{0.1F, 0.3F}, {count, 2});
    const double exact = static_cast<double>(count) * 0.3F;
    BOOST_TEST(std::abs(kiln::sum(kiln::max(x, 1)).item() / exact - 1) < 5e-7);
}
