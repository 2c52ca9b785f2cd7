// The Catch2 example of doc/cache.md.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <kiln/kiln.hpp>
#include <kiln/testing.hpp>

TEST_CASE("new scalars compile nothing") {
    const kiln::compile_counter whole_test;
    auto v = kiln::zeros<float>({3});
    v += 1;
    const auto update = [&] { v["::2"] += 0.5; };
    CHECK(kiln::check_compiles(whole_test, 0, update));
    CHECK(kiln::check_equal(v, {1.5, 1, 1.5}));
}
