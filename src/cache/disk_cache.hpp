// Entries by key, in the user's folder and the shipped ones.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>

#include "cache/entry.hpp"
#include "cache/settings.hpp"

namespace kiln::detail::cache {

/// Any thread may use a disk cache. A folder that fails counts as a miss, and the process warns of
/// that once.
class disk_cache {
public:
    explicit disk_cache(disk_settings settings) : settings_{std::move(settings)} {}

    [[nodiscard]] bool is_on() const noexcept { return settings_.is_on; }
    /// Whether `store` can write. It warns if writing is allowed but the folder cannot take it.
    [[nodiscard]] bool takes_entries() const;
    [[nodiscard]] bool may_write() const noexcept { return settings_.may_write; }

    /// An intact entry for exactly this key.
    [[nodiscard]] std::optional<entry> find(const entry_key& key) const;
    void store(const entry& contents);
    void forget(const entry_key& key) const;

private:
    template <class Action>
    bool with_own_folder(const Action& action) const;

    disk_settings settings_;
    std::mutex storing_;
    std::uint64_t bytes_ = 0; ///< The folder's size at the last count, plus what was stored since.
    int stores_until_count_ = 0;
};

/// Gives the one warning about the disk cache.
void warn_of_disk(const std::exception& failure);

} // namespace kiln::detail::cache
