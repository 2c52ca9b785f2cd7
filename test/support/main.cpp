// Boost.Test's runner, compiled once from its headers.
#define BOOST_TEST_MODULE kiln
#include <boost/test/included/unit_test.hpp>
