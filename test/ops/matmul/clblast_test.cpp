// The products that go to CLBlast. It compiles for many seconds on a CPU, so one case has them all.
#include <limits>

#include "ops/matmul/structured.hpp"
#include "support/checks.hpp"

using kiln::_;
using kiln::slice;
using kiln_test::holds;
using kiln_test::throws;

BOOST_AUTO_TEST_CASE(clblast_takes_large_products_and_its_one_compile_is_counted) {
    const kiln::scope gpu_form{kiln::context{"", {.form = kiln::kernel_form::gpu}}};
    const kiln_test::structured_product<float> product{1630, 1620, 1640};
    const kiln::array<float> turned = kiln::transpose(product.y);
    // The same x, at an offset in wider rows, among values that would spoil the result.
    auto wide = kiln::full<float>({1631, 1627}, std::numeric_limits<float>::quiet_NaN());
    const auto inner = wide(slice(1, _), slice(3, 1623));
    inner["..."] = product.x;

    (void)kiln::matmul(product.x[":3"], product.y);
    {
        const kiln::forbid_compiles guard;
        BOOST_TEST(throws<kiln::unexpected_compile>(
            [&] { (void)kiln::matmul(product.x, product.y); }, "CLBlast's gemm for float32"));
    }
    const kiln::compile_counter counter;
    BOOST_TEST(holds(kiln::matmul(product.x, product.y), product.expected));
    BOOST_TEST(counter.compiles() == 1U);
    BOOST_TEST(counter.source_builds() == 1U);

    const kiln::forbid_compiles guard;
    const kiln::compile_counter later;
    auto result = kiln::full<float>({1630, 1640}, std::numeric_limits<float>::quiet_NaN());
    kiln::record([&] { result = kiln::dot(inner, kiln::transpose(turned)); }).run();
    BOOST_TEST(holds(result, product.expected));
    BOOST_TEST(later.sources().back() == "// CLBlast's gemm for float32\n");
}
