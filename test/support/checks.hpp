// Checks that many tests share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>

namespace kiln_test {

/// Passes if `x` has exactly these elements, in C order. A NaN equals a NaN.
template <kiln::expression X>
boost::test_tools::predicate_result holds(const X& x,
                                          const std::vector<typename X::value_type>& expected) {
    const auto actual = kiln::to_vector(x);
    boost::test_tools::predicate_result result{actual.size() == expected.size()};
    if (!result) {
        result.message() << actual.size() << " elements, expected " << expected.size();
    }
    for (std::size_t i = 0; result && i < actual.size(); ++i) {
        const bool both_nan = actual[i] != actual[i] && expected[i] != expected[i];
        if (actual[i] != expected[i] && !both_nan) {
            result = false;
            result.message() << "element " << i << " of shape " << x.shape() << " is " << +actual[i]
                             << ", expected " << +expected[i];
        }
    }
    return result;
}

/// Passes if `action` throws `Error` with a message that contains `text`.
template <class Error, class Action>
boost::test_tools::predicate_result throws(const Action& action, std::string_view text) {
    boost::test_tools::predicate_result result{false};
    try {
        action();
        result.message() << "nothing was thrown";
    } catch (const Error& failure) {
        result = std::string_view{failure.what()}.find(text) != std::string_view::npos;
        result.message() << "the message is: " << failure.what();
    }
    return result;
}

} // namespace kiln_test
