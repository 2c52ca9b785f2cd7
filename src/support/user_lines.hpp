// A user's own lines inside a program, and the way back to them from a compiler's log.
#pragma once

#include <string>
#include <string_view>

namespace kiln::detail {

/// `text` between two directives, so that a compiler counts its lines from 1 and names `title`.
std::string user_lines(std::string_view title, std::string_view text);

/// `source` with what `user_lines` put there left out.
std::string without_user_lines(std::string_view source);

/// Lines that quote the first of the user's own that `log` complains of. If there is none they
/// name the user's code, and if `source` has none of that the result is empty.
std::string point_at_user_line(std::string_view source, std::string_view log);

} // namespace kiln::detail
