// Just enough reading of OpenCL C to find names and brackets in a user's text.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// A word, a number, a literal in quotes or one other character.
struct c_token {
    std::string_view text; ///< Points into the source.
    int line;              ///< Counts from 1.
    int directive;         ///< The line on which its preprocessor directive starts, or 0.
};

/// Leaves out comments and white space. Any text can be read, valid or not.
std::vector<c_token> tokens_of(std::string_view source);

bool mentions(std::span<const c_token> tokens, std::string_view word) noexcept;

/// Whether `word` is in a list such as " one two ".
bool is_among(std::string_view word, std::string_view spaced_list);

/// Throws `value_error`, naming `operation`, if `name` is not an identifier or `source` has a null
/// character.
void check_user_code(const char* operation, std::string_view name, std::string_view source);

} // namespace kiln::detail
