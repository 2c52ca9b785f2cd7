// Building messages and kernel text, independently of any locale.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kiln/detail/dtype.hpp>
#include <kiln/shape.hpp>

namespace kiln::detail {

template <class Part>
void append_part(std::string& text, const Part& part) {
    if constexpr (std::is_same_v<Part, char> || std::is_convertible_v<Part, std::string_view>) {
        text += part;
    } else if constexpr (std::is_same_v<Part, dtype>) {
        text += name_of(part);
    } else if constexpr (std::is_arithmetic_v<Part>) {
        std::array<char, 32> digits{};
        text.append(digits.data(), std::to_chars(digits.data(), digits.data() + 32, part).ptr);
    } else {
        text += kiln::to_string(part);
    }
}

/// Joins text, numbers, element types and shapes.
template <class... Parts>
std::string concat(const Parts&... parts) {
    std::string text;
    (append_part(text, parts), ...);
    return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
    std::string text;
    std::string_view before;
    for (const auto& part : parts) {
        text += before;
        append_part(text, part);
        before = separator;
    }
    return text;
}

/// The parts between separators; at least one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; end != std::string_view::npos;
         text.remove_prefix(std::min(text.size(), end + 1))) {
        end = text.find(separator);
        parts.push_back(text.substr(0, end));
    }
    return parts;
}

/// Throws `Error` with the parts as its message.
template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
    throw Error{concat(parts...)};
}

/// `text` and at least one space, as a column of a table.
inline std::string padded(std::string text, std::size_t width) {
    text.resize(std::max(text.size() + 1, width), ' ');
    return text;
}

} // namespace kiln::detail
