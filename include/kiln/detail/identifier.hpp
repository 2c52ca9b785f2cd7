// What counts as a name in OpenCL C.
#pragma once

#include <string_view>

namespace kiln::detail {

constexpr bool is_identifier_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

constexpr bool is_identifier(std::string_view name) {
    bool valid = !name.empty() && (name.front() < '0' || name.front() > '9');
    for (const char c : name) {
        valid = valid && is_identifier_character(c);
    }
    return valid;
}

} // namespace kiln::detail
