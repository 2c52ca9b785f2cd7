// The GoogleTest example of doc/cache.md.
#include <gtest/gtest.h>
#include <kiln/kiln.hpp>
#include <kiln/testing.hpp>

TEST(Update, NewScalarsCompileNothing) {
    const kiln::compile_counter whole_test;
    auto v = kiln::zeros<float>({3});
    v += 1;
    const auto compiles = kiln::check_compiles(whole_test, 0, [&] { v["::2"] += 0.5; });
    EXPECT_TRUE(compiles) << compiles;
    const auto values = kiln::check_equal(v, {1.5, 1, 1.5});
    EXPECT_TRUE(values) << values;
}
