#include "cache/disk_cache.hpp"

#include <kiln/error.hpp>

#include "cache/folder.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

std::optional<entry> find_in(const folder& place, const entry_key& key, std::string_view id) {
    const std::optional<std::string> bytes = place.read(id);
    std::optional<entry> found = bytes ? decode(*bytes) : std::nullopt;
    return found && found->key == key ? std::move(found) : std::nullopt;
}

} // namespace

void warn_of_disk(const std::exception& failure) {
    warn_once("disk cache", concat("programs may have to be compiled again in each run, because "
                                   "the disk cache failed: ",
                                   failure.what()));
}

template <class Action>
bool disk_cache::with_own_folder(const Action& action) const {
    try {
        if (settings_.own.empty()) {
            throw io_error{no_folder_is_named};
        }
        action(folder{settings_.own, folder::use::own});
        return true;
    } catch (const io_error& failure) {
        warn_of_disk(failure);
        return false;
    }
}

bool disk_cache::takes_entries() const {
    return may_write() && with_own_folder([](const folder& own) { own.check_writable(); });
}

std::optional<entry> disk_cache::find(const entry_key& key) const {
    const std::string id = key.id();
    std::optional<entry> found;
    // The user's own entry comes first, because it can hold more variants.
    if (std::error_code ignored; std::filesystem::exists(settings_.own, ignored)) {
        with_own_folder([&](const folder& own) { found = find_in(own, key, id); });
    }
    for (auto next = settings_.shipped.begin(); !found && next != settings_.shipped.end(); ++next) {
        try {
            found = find_in({*next, folder::use::trusted}, key, id);
        } catch (const io_error& failure) {
            warn_of_disk(failure);
        }
    }
    return found;
}

void disk_cache::store(const entry& contents) {
    // Other processes write too, so the folder is counted again now and then.
    constexpr int stores_between_counts = 32;
    const std::string bytes = encode(contents);
    if (contents.binary.empty() || bytes.size() > settings_.limit) {
        return;
    }
    const std::lock_guard lock{storing_};
    with_own_folder([&](const folder& own) {
        own.write(contents.key.id(), bytes);
        bytes_ += bytes.size();
        if (--stores_until_count_ < 0 || bytes_ > settings_.limit) {
            bytes_ = own.shrink_to(settings_.limit);
            stores_until_count_ = stores_between_counts;
        }
    });
}

void disk_cache::forget(const entry_key& key) const {
    with_own_folder([&](const folder& own) { own.remove(key.id()); });
}

} // namespace kiln::detail::cache
