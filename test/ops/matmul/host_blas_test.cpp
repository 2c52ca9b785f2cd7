// The products that a CPU device gives to OpenBLAS. On other devices, the same cases take the
// tiles.
#include <complex>
#include <tuple>

#include "structured.hpp"
#include "support/checks.hpp"

using kiln::array;
using kiln_test::holds;

using blas_types = std::tuple<float, double, std::complex<float>, std::complex<double>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(each_factor_may_be_transposed_or_a_part_of_an_array, T, blas_types) {
    const kiln_test::structured_product<float> given{131, 70, 95};
    const T turn = std::is_floating_point_v<T> ? T{2} : std::sqrt(T{-4});
    const array<T> x = given.x * turn;
    const array<T> y = given.y * turn;
    std::vector<T> expected(given.expected.begin(), given.expected.end());
    for (T& one : expected) {
        one *= turn * turn;
    }
    const array<T> x_turned = kiln::transpose(x);
    const array<T> y_turned = kiln::transpose(y);
    BOOST_TEST(holds(kiln::matmul(x, y), expected));
    BOOST_TEST(holds(kiln::matmul(kiln::transpose(x_turned), kiln::transpose(y_turned)), expected));
    expected.erase(expected.begin(), expected.begin() + 3 * 95);
    BOOST_TEST(holds(kiln::matmul(kiln::transpose(x_turned)["3:"], y), expected));
}

BOOST_AUTO_TEST_CASE(a_stack_that_is_both_factors_runs_in_a_graph_and_in_order) {
    array<double> x = kiln::ones<double>({2, 80, 80});
    x(1) = 2;
    const kiln::graph square = kiln::record([&] { x = kiln::matmul(x, x) / 80; });
    square.prepare();
    const kiln::profiler profile;
    square.run(3);
    BOOST_TEST(holds(x[":, -1, -1"], {1, 256}));
    const kiln::device_info device = kiln::current_context().device();
    if (device.is_cpu && !device.is_gpu) {
        BOOST_TEST(profile.table().find("library call") != std::string::npos);
    }
}

BOOST_AUTO_TEST_CASE(a_product_behind_an_unset_event_does_not_wait) {
    const array<float> x = kiln::ones<float>({100, 100});
    kiln::user_event gate;
    kiln::current_stream().wait(gate);
    const array<float> product = kiln::matmul(x, x);
    gate.set();
    BOOST_TEST(product(99, 99).item() == 100);
}
