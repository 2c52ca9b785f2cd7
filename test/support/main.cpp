// Boost.Test's runner, compiled once from its headers.
#define BOOST_TEST_MODULE kiln
#include <boost/test/included/unit_test.hpp>

#include <cstdlib>

namespace {

// A test that is run by hand stays out of the user's disk cache too, unless the variable is set.
// NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
[[maybe_unused]] const int cache_is_off = setenv("KILN_CACHE", "off", 0);

} // namespace
