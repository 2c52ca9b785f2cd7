// Finding a user's line in the logs of different compilers.
#include <string>

#include <boost/test/unit_test.hpp>

#include "support/user_lines.hpp"

using kiln::detail::point_at_user_line;
using kiln::detail::user_lines;

namespace {

/// "three" is line 8 of the whole.
std::string program() {
    return "generated\n" + user_lines("function f", "one") +
           user_lines("function ff", "two\nthree");
}

} // namespace

BOOST_AUTO_TEST_CASE(a_log_may_count_from_the_directive_or_through_the_whole_program) {
    const std::string quoted = "function ff, line 2:\n    three\n";
    BOOST_TEST(point_at_user_line(program(), "error: function ff:2:1: oops") == quoted);
    BOOST_TEST(point_at_user_line(program(), "<kernel>:8:1: error: oops") == quoted);
    BOOST_TEST(point_at_user_line(program(), "<kernel>:1:1: error\n<kernel>:3:1: note") ==
               "function f, line 1:\n    one\n");
}

BOOST_AUTO_TEST_CASE(any_other_log_names_the_users_code_if_there_is_some) {
    BOOST_TEST(point_at_user_line(program(), "<kernel>:5:1: error")
                   .starts_with("function f, function ff: "));
    BOOST_TEST(point_at_user_line("generated", "<kernel>:1:1: error").empty());
}
