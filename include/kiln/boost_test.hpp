// One-line checks for Boost.Test. Their verdicts depend neither on the order of the tests nor on
// the disk cache. Include it after Boost.Test's own header.
#pragma once

#include <optional>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>
#include <kiln/testing.hpp>

namespace kiln::detail {

/// Has a counter for the whole of each test case.
class test_case_watcher final : public boost::unit_test::global_configuration {
public:
    void test_unit_start(const boost::unit_test::test_unit& /*unit*/) override {
        counter_.emplace();
    }
    void test_unit_finish(const boost::unit_test::test_unit& /*unit*/,
                          unsigned long /*microseconds*/) override {
        counter_.reset();
    }

    const compile_counter& counter() { return counter_ ? *counter_ : counter_.emplace(); }

private:
    std::optional<compile_counter> counter_;
};

inline test_case_watcher running_test;

} // namespace kiln::detail

#define KILN_DETAIL_REPORT(tool, ...)                                                              \
    do {                                                                                           \
        const ::kiln::check_result kiln_detail_result = __VA_ARGS__;                               \
        tool(kiln_detail_result.passed, kiln_detail_result.message);                               \
    } while (false)

/// Reports a `kiln::check_result`. After a failure the test goes on. \usual \nowait
#define KILN_CHECK(...) KILN_DETAIL_REPORT(BOOST_CHECK_MESSAGE, __VA_ARGS__)
/// `KILN_CHECK`, but a failure ends the test. \usual \nowait
#define KILN_REQUIRE(...) KILN_DETAIL_REPORT(BOOST_REQUIRE_MESSAGE, __VA_ARGS__)

/// The statements that follow `count` use exactly so many distinct programs. They run once, in a
/// lambda that captures by reference. \runsblock
#define KILN_CHECK_SHAPES(count, ...) KILN_CHECK(::kiln::check_shapes(count, [&] { __VA_ARGS__; }))

/// The statements use exactly `count` programs that this test case has not used before. Its fixture
/// counts as a part of it. \runsblock
#define KILN_CHECK_COMPILES(count, ...)                                                            \
    KILN_CHECK(::kiln::check_compiles(::kiln::detail::running_test.counter(), count,               \
                                      [&] { __VA_ARGS__; }))

/// The statements enqueue exactly `count` kernels. \runsblock
#define KILN_CHECK_LAUNCHES(count, ...)                                                            \
    KILN_CHECK(::kiln::check_launches(count, [&] { __VA_ARGS__; }))

/// Reports kiln::check_equal() of `(actual, expected)`. \synonym
#define KILN_CHECK_EQUAL(...) KILN_CHECK(::kiln::check_equal(__VA_ARGS__))

/// Reports kiln::check_close() of `(actual, expected, rtol = 1e-5, atol = 1e-8)`. \synonym
#define KILN_CHECK_CLOSE(...) KILN_CHECK(::kiln::check_close(__VA_ARGS__))
