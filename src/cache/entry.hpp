// One file of the disk cache. doc/cache.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail::cache {

inline constexpr int format_version = 1;

/// All that a binary depends on.
struct entry_key {
    std::string device;
    std::string driver;
    std::string options;
    std::string source;

    /// Sixteen hexadecimal digits, which name the file. A hit still compares whole keys.
    [[nodiscard]] std::string id() const;

    friend bool operator==(const entry_key&, const entry_key&) = default;
};

struct entry {
    entry_key key;
    std::string description;
    /// The variants of kernels that PoCL has compiled into the binary, each ended by a newline.
    std::string variants;
    std::string binary;
};

std::string encode(const entry& contents);

/// Nothing unless `bytes` is a whole and unchanged entry of this format.
std::optional<entry> decode(std::string_view bytes);

/// Whether `bytes` is an intact entry of another format, which another kiln may be using.
bool is_of_other_format(std::string_view bytes);

} // namespace kiln::detail::cache
