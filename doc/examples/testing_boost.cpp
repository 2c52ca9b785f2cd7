// The Boost.Test example of doc/cache.md.
#include <kiln/boost_test.hpp>

BOOST_AUTO_TEST_CASE(new_scalars_compile_nothing) {
    auto v = kiln::zeros<float>({3});
    KILN_CHECK_SHAPES(1, for (int i = 0; i < 100; ++i) v += i);
    KILN_CHECK_COMPILES(0, v["::2"] += 0.5);
    KILN_CHECK_LAUNCHES(1, v = 2 * v - 9900);
    KILN_CHECK_EQUAL(v, {1, 0, 1});
}
