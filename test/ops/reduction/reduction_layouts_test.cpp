// Seeded random shapes, axes and layouts: every value right, from one compile.
#include "ops/reduction/host_model.hpp"
#include "support/checks.hpp"

using kiln::keepdims;
using kiln_test::grouping;
using kiln_test::holds;
using kiln_test::random_inputs;

namespace {

constexpr auto larger = [](auto x, auto y) { return std::max(x, y); };

/// Calls `check` on many inputs, after which only `compiles` programs may be new.
template <class T, class Check>
void for_many_inputs(unsigned seed, bool may_be_empty, std::size_t compiles, const Check& check) {
    const kiln::array<T> two = kiln::zeros<T>({2});
    BOOST_REQUIRE(holds(two["::-1"], {0, 0})); // Reading a strided view takes the copy program.
    random_inputs random{seed};
    const kiln::compile_counter counter;
    const bool is_simulated = kiln::current_context().device().platform == "Oclgrind";
    const int plenty = is_simulated ? 400 : 6000;
    for (int round = 0; round < (is_simulated ? 10 : 150); ++round) {
        const kiln::shape extents = random.extents(
            round % 3 == 0 ? 7 : 3, round % 8 == 0 ? 25 * plenty : plenty, may_be_empty);
        const kiln::axes chosen = random.some_axes(extents);
        BOOST_TEST_CONTEXT("round " << round << ", shape " << extents << ", axes " << chosen) {
            check(random, extents, chosen, grouping{extents, chosen});
        }
    }
    BOOST_TEST(counter.compiles() == compiles);
}

} // namespace

BOOST_AUTO_TEST_CASE(a_fused_sum_compiles_once_for_any_axes_and_layouts) {
    for_many_inputs<float>(
        1, true, 1, [](auto& random, auto& extents, auto& chosen, const grouping& groups) {
            const auto a = random.template view<float>(extents, -4, 4);
            const auto b = random.template view<float>(extents, -4, 4);
            const auto s = static_cast<float>(random.between(1, 3));
            const auto total = kiln::sum(a.device * s + b.device, chosen);
            BOOST_TEST(total.shape() == groups.shape);
            BOOST_TEST(holds(
                total, groups.fold(
                           0.0F, [&](auto i) { return a.host[i] * s + b.host[i]; }, std::plus{})));
        });
}

BOOST_AUTO_TEST_CASE(the_maximum_of_bytes_goes_into_a_strided_destination) {
    using byte = std::uint8_t;
    for_many_inputs<byte>(
        2, false, 1, [](auto& random, auto& extents, auto& chosen, const grouping& groups) {
            const auto a =
                random.template view<byte>(extents, 0, static_cast<int>(random.between(1, 255)));
            kiln::array<byte> pairs = kiln::full<byte>({groups.outputs, 2}, 7);
            kiln::reshape(pairs["::-1, 1"], groups.shape) = kiln::max(a.device, chosen);
            const auto expected = groups.fold(
                byte{0}, [&](auto i) { return a.host[i]; }, larger);
            BOOST_TEST(holds(pairs["::-1, 1"], expected));
            BOOST_TEST(holds(pairs[":, 0"], std::vector<byte>(groups.outputs, 7)));
        });
}

BOOST_AUTO_TEST_CASE(argmax_finds_the_first_of_equals_in_any_layout) {
    for_many_inputs<float>(3, false, 1,
                           [](auto& random, auto& extents, auto& chosen, const grouping& groups) {
                               const auto a = random.template view<float>(extents, -40, 40);
                               std::vector<std::int64_t> seen(groups.outputs);
                               std::vector<std::int64_t> expected(groups.outputs);
                               std::vector<float> best(groups.outputs, -99);
                               for (std::size_t i = 0; i < a.host.size(); ++i) {
                                   const std::int64_t k = groups.output_of[i];
                                   expected[k] = a.host[i] > best[k] ? seen[k] : expected[k];
                                   best[k] = std::max(best[k], a.host[i]);
                                   ++seen[k];
                               }
                               BOOST_TEST(holds(kiln::argmax(a.device, chosen), expected));
                           });
}

BOOST_AUTO_TEST_CASE(a_row_wise_pattern_compiles_once_for_any_axes_and_layouts) {
    for_many_inputs<float>(
        4, false, 1, [](auto& random, auto& extents, auto& chosen, const grouping& groups) {
            const auto a = random.template view<float>(extents, -9, 9);
            const auto shifted = a.device - kiln::max(a.device, chosen, keepdims);
            const auto top = groups.fold(
                -99.0F, [&](auto i) { return a.host[i]; }, larger);
            const auto below = [&](std::size_t i) { return a.host[i] - top[groups.output_of[i]]; };
            const auto total = groups.fold(0.0F, below, std::plus{});
            std::vector<float> expected(a.host.size());
            for (std::size_t i = 0; i < expected.size(); ++i) {
                expected[i] = below(i) + total[groups.output_of[i]];
            }
            BOOST_TEST(holds(shifted + kiln::sum(shifted, chosen, keepdims), expected));
        });
}

BOOST_AUTO_TEST_CASE(siblings_compile_once_whether_or_not_their_axes_agree) {
    for_many_inputs<float>(
        5, true, 1, [](auto& random, auto& extents, auto& chosen, const grouping& groups) {
            const auto a = random.template view<float>(extents, -9, 9);
            const auto b = random.template view<float>(extents, -9, 9);
            const kiln::axes others =
                random.between(0, 1) == 0 ? chosen : random.some_axes(extents);
            kiln::array<float> first;
            kiln::array<float> second;
            kiln::assign(std::tie(first, second), kiln::sum(a.device, chosen),
                         2 * kiln::sum(-b.device, others));
            BOOST_TEST(holds(first, groups.fold(
                                        0.0F, [&](auto i) { return a.host[i]; }, std::plus{})));
            BOOST_TEST(
                holds(second, grouping{extents, others}.fold(
                                  0.0F, [&](auto i) { return -2 * b.host[i]; }, std::plus{})));
        });
}
