// Text from a file or a user, made safe for a message.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kiln::detail::io {

/// `text` in quotes, with control characters as `\xNN`. Given a `limit`, `text` may be any bytes:
/// only so many are shown, and those outside ASCII are escaped too.
inline std::string in_quotes(std::string_view text, std::size_t limit = std::string_view::npos) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result{'"'};
    for (const char letter : text.substr(0, limit)) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x20 || code == 0x7f || (code > 0x7f && limit != std::string_view::npos)) {
            result.append({'\\', 'x', digits[code / 16], digits[code % 16]});
        } else {
            result += letter;
        }
    }
    return result += text.size() > limit ? "\"..." : "\"";
}

} // namespace kiln::detail::io
