// The environment variables of the disk cache.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace kiln::detail::cache {

struct disk_settings {
    bool is_on = true;
    bool may_write = true;
    std::filesystem::path own; ///< Empty if no variable says where it is.
    std::vector<std::filesystem::path> shipped;
    std::uint64_t limit = std::uint64_t{512} << 20; ///< In bytes.

    /// A wrong value gets a warning.
    static disk_settings from_environment();
};

inline constexpr const char* no_folder_is_named =
    "none of KILN_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder";

/// A count of bytes, with an optional K, M or G for a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// `name` as an absolute path, so that a later change of the working folder has no effect.
std::filesystem::path anchored(std::string_view name);

} // namespace kiln::detail::cache
