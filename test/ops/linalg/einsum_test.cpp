// What `einsum` costs and refuses. with_numpy.py compares its values.
#include "support/checks.hpp"

using kiln::array, kiln::einsum, kiln::shape_error;
using kiln_test::holds, kiln_test::throws;

BOOST_AUTO_TEST_CASE(the_result_is_a_new_array_of_the_common_type) {
    const array<int> m{{1, 2}, {3, 4}};
    array<int> same = einsum("ij", m);
    same = 0;
    BOOST_TEST(holds(m, {1, 2, 3, 4}));
    static_assert(std::is_same_v<decltype(einsum("ii", m)), array<int>>);
    BOOST_TEST(holds(einsum("ij, j", m, array<float>{0.5, 1}), {2.5, 5.5}));
    BOOST_TEST(holds(einsum("ij,jk", m > 3, m > 2), {false, false, true, true}));
}

BOOST_AUTO_TEST_CASE(a_chain_is_contracted_from_its_thin_end) {
    // The product of the first two would have 2^40 elements.
    const array<float> x = kiln::full<float>({1 << 20, 2}, 0x1p-10);
    const array<float> y = einsum("ij,kj,kl->il", x, x, x);
    BOOST_TEST(y.shape() == x.shape());
    BOOST_TEST(holds(y(-1), {0x1p-9, 0x1p-9}));
}

BOOST_AUTO_TEST_CASE(no_size_or_stride_compiles) {
    const auto run = [](const kiln::view<const float>& x, const kiln::view<const float>& y) {
        return einsum("...ijs,...jk,...kl->...li", x, y, y);
    };
    const array<float> x = kiln::ones<float>({3, 40, 40, 2});
    const array<float> y = kiln::ones<float>({3, 40, 40});
    (void)run(x["0, 0:2, 0:2"], y["0, 0:2, 0:2"]);
    const kiln::forbid_compiles guard;
    BOOST_TEST(run(x, y)(2, 39, 39).item() == 3200);
    BOOST_TEST(run(x["0:1, 0:1, ::2"], y["::-1, ::-2, ::2"])(2, 19, 0).item() == 800);
    BOOST_TEST(holds(run(x["0:0"], y(0)), {}));
}

BOOST_AUTO_TEST_CASE(a_graph_replays_a_contraction) {
    array<float> x{{1, 2}, {3, 4}};
    array<float> trace = kiln::zeros<float>({});
    const kiln::graph replay = kiln::record([&] { trace = einsum("ij,ji", x, x); });
    x *= 2;
    replay.run();
    BOOST_TEST(trace.item() == 116);
}

BOOST_AUTO_TEST_CASE(shapes_that_do_not_fit_name_their_operand) {
    const array<float> x = kiln::zeros<float>({2, 3});
    BOOST_TEST(throws<shape_error>(
        [&] { (void)einsum("ij,jk", x, x); },
        R"(einsum: operand 1 of "ij,jk" has shape (2, 3), and its axis 0 must have 3)"));
    BOOST_TEST(throws<shape_error>([&] { (void)einsum("ii", x); }, "its axis 1 must have 2"));
    BOOST_TEST(throws<shape_error>([&] { (void)einsum("i", x); }, "its term names 1 axis"));
    BOOST_TEST(throws<shape_error>([&] { (void)einsum("...ijk", x); }, "its term names 3 axes"));
    BOOST_TEST(
        throws<shape_error>([&] { (void)einsum("...i->i", x); }, "the output needs one too"));
    BOOST_TEST(
        throws<shape_error>([&] { (void)einsum("...,...", x, kiln::transpose(x)); }, "axis 0"));
}
