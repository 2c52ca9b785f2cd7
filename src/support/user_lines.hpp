// A user's own lines inside a program, and the way back to them from a compiler's log.
#pragma once

#include <string>
#include <string_view>

namespace kiln::detail {

/// `text` between two directives, so that a compiler counts its lines from 1 and names `title`.
std::string user_lines(std::string_view title, std::string_view text);

/// `source` without the sections that `user_lines` made.
std::string without_user_lines(std::string_view source);

/// A note that quotes the first of the user's lines that `log` complains of. If the log names no
/// such line, the note lists the titles of the user's sections. It is empty if `source` has none.
std::string point_at_user_line(std::string_view source, std::string_view log);

} // namespace kiln::detail
