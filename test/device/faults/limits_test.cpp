// Work at each stated limit is done, and one step past it is refused by name. The tests of each
// area hold the other limits: of shapes, new axes, parts, sorted rows and damaged files.
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "io/made_files.hpp"
#include "support/checks.hpp"

using namespace kiln_test;
using kiln::shape_error;
using words = kiln::array<std::uint32_t>;
using chain = kiln::expr<std::uint32_t>;

namespace {

/// `ndim` axes: a last one of `last`, and the others of 1.
kiln::array<int> ones_of_rank(int ndim, int last = 1) {
    std::vector<int> extents(ndim, 1);
    extents.back() = last;
    return kiln::ones<int>(extents);
}

template <class Step>
chain repeated(chain value, int count, const Step& step) {
    for (int i = 0; i < count; ++i) {
        value = step(value);
    }
    return value;
}

} // namespace

BOOST_AUTO_TEST_SUITE(rank)

BOOST_AUTO_TEST_CASE(sixteen_axes_that_cannot_merge_are_computed_and_reduced) {
    constexpr int count = 1 << 16;
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto x = kiln::asarray(numbers, std::vector<int>(16, 2));
    std::vector<int> expected(count);
    for (int i = 0; i < count; ++i) {
        int reversed = 0;
        for (int bit = 0; bit < 16; ++bit) {
            reversed = 2 * reversed + (i >> bit & 1);
        }
        expected[i] = i + reversed;
    }
    BOOST_TEST(holds(x + kiln::transpose(x), expected));
    expected.erase(expected.begin(), expected.begin() + count / 2);
    BOOST_TEST(holds(kiln::max(x + kiln::transpose(x), 0), expected));
}

BOOST_AUTO_TEST_CASE(a_product_may_have_sixteen_axes_and_no_more) {
    const auto nine = ones_of_rank(9, 3);
    const auto ten = ones_of_rank(10, 3);
    const auto product = kiln::tensordot(nine, nine, {-1}, {-1});
    BOOST_TEST((product.ndim() == 16 && holds(product, {3})));

    const kiln::compile_counter counter;
    BOOST_TEST(throws<shape_error>([&] { return kiln::tensordot(nine, ten, {-1}, {-1}); },
                                   "would give 17 axes, and an array has at most 16"));
    // A dot is a lazy sum, and so also needs room for the axis that it sums.
    BOOST_TEST(kiln::dot(ones_of_rank(9), ones_of_rank(8)).ndim() == 15);
    BOOST_TEST(throws<shape_error>([] { return kiln::dot(ones_of_rank(9), ones_of_rank(9)); },
                                   "need 17 axes with the one that is summed, and the most is 16"));
    BOOST_TEST(counter.shapes() == 0U);
}

BOOST_AUTO_TEST_CASE(so_may_the_result_of_an_index_array) {
    const auto x = ones_of_rank(9, 2);
    BOOST_TEST(x[ones_of_rank(8)].ndim() == 16);
    BOOST_TEST(throws<kiln::index_error>([&] { return x[ones_of_rank(9)].ndim(); },
                                         "the result would have 17 axes, and the most is 16"));
    BOOST_TEST(throws<kiln::index_error>([&] { return kiln::take(x, ones_of_rank(9), 0); },
                                         "take: the result would have 17 axes"));
}

BOOST_AUTO_TEST_SUITE_END()

// An expression has no limit but memory. A walk that recursed would overflow the stack here, and
// one that took quadratic time would not end.
BOOST_AUTO_TEST_SUITE(expression_size)

BOOST_AUTO_TEST_CASE(a_million_nodes_are_built_and_destroyed) {
    const words x{1, 2, 3};
    const chain leaf = x;
    const chain deep = repeated(leaf, 500'000, [&](const chain& e) { return leaf - (e + leaf); });
    BOOST_TEST(deep.shape() == x.shape());
    BOOST_TEST(throws<shape_error>(
        [&] {
            return deep + words{1, 2};
        },
        "add: shapes (3,) and (2,)"));
}

BOOST_AUTO_TEST_CASE(a_deep_chain_is_gathered_reduced_batched_and_recorded) {
    constexpr std::uint32_t depth = 50'000;
    const words x{1, 2, 3};
    const chain deep = repeated(x, depth - 1, [&](const chain& e) { return x + e; });
    BOOST_TEST(holds(deep[kiln::array<int>{2, 0}], {3 * depth, depth}));
    BOOST_TEST(kiln::max(deep).item() == 3 * depth);

    words batched = kiln::zeros_like(x);
    kiln::batch([&] { batched += deep; });
    BOOST_TEST(holds(batched, {depth, 2 * depth, 3 * depth}));
    kiln::record([&] { batched += deep; }).run(2);
    BOOST_TEST(holds(batched, {3 * depth, 6 * depth, 9 * depth}));
}

BOOST_AUTO_TEST_CASE(thousands_of_reductions_nest) {
    constexpr std::uint32_t depth = 5000;
    const words x{1, 2, 3};
    const chain deep = repeated(x, depth, [&](const chain& e) { return kiln::max(e) + x; });
    const kiln::compile_counter counter;
    BOOST_TEST(holds(deep, {3 * depth + 1, 3 * depth + 2, 3 * depth + 3}));
    BOOST_TEST(counter.shapes() <= 3U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(more_than_one_buffer_holds_is_refused_before_anything_is_compiled) {
    const auto count =
        static_cast<std::int64_t>(kiln::current_context().device().max_allocation_bytes / 4 + 1);
    const words one{1};
    const auto endless = kiln::broadcast_to(one, {count});
    const auto is_refused = [](const auto& action, const std::string& operation) {
        return throws<kiln::out_of_memory>(action, operation + ": ") &&
               throws<kiln::out_of_memory>(action, "largest allocation");
    };
    const kiln::compile_counter counter;
    BOOST_TEST(is_refused([&] { return kiln::empty<int>({count}); }, "empty"));
    BOOST_TEST(is_refused([&] { return kiln::eval(endless + 1); }, "eval"));
    BOOST_TEST(is_refused([&] { return kiln::to_vector(endless); }, "to_vector"));
    BOOST_TEST(counter.shapes() == 0U);
    BOOST_TEST(holds(one, {1}));
}

BOOST_AUTO_TEST_CASE(a_stream_has_up_to_64_queues) {
    const kiln::scope on{kiln::stream{"widest", {.queues = 64}}};
    BOOST_TEST(holds(words{1, 2}, {1, 2}));
    BOOST_TEST(throws<kiln::value_error>(
        [] {
            return kiln::stream{"wider", {.queues = 65}};
        },
        "queues is 65, and must be from 1 to 64"));
}

BOOST_FIXTURE_TEST_CASE(a_header_may_have_a_mebibyte_and_sixteen_axes, with_file) {
    constexpr std::size_t preamble = 12;
    std::string text = "{'descr': '|u1', 'fortran_order': False, "
                       "'shape': (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)}";
    text.resize((1 << 20) - preamble, ' ');
    const auto load = [&] { return kiln::load<std::uint8_t>(file); };
    holding(npy_start(text, 2) + "ab");
    BOOST_TEST((load().ndim() == 16 && holds(load(), {'a', 'b'})));
    holding(npy_start(text + ' ', 2) + "ab");
    BOOST_TEST(throws<kiln::io_error>(load, "the header claims 1048577 bytes"));
}
