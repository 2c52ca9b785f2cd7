#include "support/c_text.hpp"

#include <algorithm>

#include <kiln/detail/identifier.hpp>
#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The length of the backslash and line break at the front of `text`, or 0.
std::size_t splice_length(std::string_view text) {
    return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

/// The length of the comment or the white space at the front of `text`, or 0.
std::size_t gap_length(std::string_view text) {
    if (text.starts_with("/*")) {
        return std::min(text.find("*/", 2), text.size() - 2) + 2;
    }
    if (text.starts_with("//")) {
        std::size_t end = 2;
        while (end < text.size() && text[end] != '\n') {
            end += std::max<std::size_t>(splice_length(text.substr(end)), 1);
        }
        return end;
    }
    return std::string_view{" \t\r\n\v\f"}.find(text.front()) != std::string_view::npos
               ? 1
               : splice_length(text);
}

std::size_t token_length(std::string_view text) {
    const char first = text.front();
    std::size_t end = 1;
    if (first == '"' || first == '\'') {
        while (end < text.size() && text[end] != first && text[end] != '\n') {
            end +=
                text[end] == '\\' ? std::max<std::size_t>(splice_length(text.substr(end)), 2) : 1;
        }
        return std::min(end + (end < text.size() && text[end] == first ? 1 : 0), text.size());
    }
    const bool is_number =
        text.substr(0, 2).find_first_of("0123456789") == (first == '.' ? 1U : 0U);
    const auto goes_on = [&](char before, char next) {
        const bool is_exponent = (before == 'e' || before == 'E') && (next == '+' || next == '-');
        return is_identifier_character(next) || (is_number && (next == '.' || is_exponent));
    };
    while ((is_number || is_identifier_character(first)) && end < text.size() &&
           goes_on(text[end - 1], text[end])) {
        ++end;
    }
    return end;
}

} // namespace

std::vector<c_token> tokens_of(std::string_view source) {
    std::vector<c_token> tokens;
    int line = 1;
    int directive = 0;
    while (!source.empty()) {
        const std::size_t gap = gap_length(source);
        const std::string_view piece = source.substr(0, gap > 0 ? gap : token_length(source));
        if (piece == "\n") {
            directive = 0;
        } else if (piece == "#" && directive == 0) {
            directive = line;
        }
        if (gap == 0) {
            tokens.push_back({piece, line, directive});
        }
        line += static_cast<int>(std::ranges::count(piece, '\n'));
        source.remove_prefix(piece.size());
    }
    return tokens;
}

bool mentions(std::span<const c_token> tokens, std::string_view word) noexcept {
    return std::ranges::find(tokens, word, &c_token::text) != tokens.end();
}

bool is_among(std::string_view word, std::string_view spaced_list) {
    return spaced_list.find(concat(' ', word, ' ')) != std::string_view::npos;
}

void check_user_code(const char* operation, std::string_view name, std::string_view source) {
    if (!is_identifier(name)) {
        constexpr std::size_t longest_shown = 60;
        std::string shown{name.substr(0, longest_shown)};
        std::ranges::replace_if(
            shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
        fail<value_error>(operation, ": the name \"", shown,
                          name.size() > shown.size() ? "..." : "",
                          "\" is not an identifier: letters, digits and _, with no digit first");
    }
    if (source.find('\0') != std::string_view::npos) {
        fail<value_error>(operation, ": the text of ", name, " has a null character at position ",
                          source.find('\0'));
    }
}

} // namespace kiln::detail
