#include "cache/settings.hpp"

#include <charconv>
#include <limits>
#include <string>
#include <system_error>

#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

std::filesystem::path own_folder() {
    if (const std::string named = environment("KILN_CACHE_DIR"); !named.empty()) {
        return anchored(named);
    }
    // The XDG specification says to ignore a relative path.
    if (const std::filesystem::path base = environment("XDG_CACHE_HOME"); base.is_absolute()) {
        return base / "kiln";
    }
    const std::filesystem::path home = environment("HOME");
    return home.is_absolute() ? home / ".cache" / "kiln" : std::filesystem::path{};
}

} // namespace

disk_settings disk_settings::from_environment() {
    disk_settings settings;
    const std::string mode = environment("KILN_CACHE");
    settings.may_write = mode.empty() || mode == "on" || mode == "1";
    settings.is_on = settings.may_write || mode == "read-only";
    if (!settings.is_on && mode != "off" && mode != "0") {
        warn_once("KILN_CACHE", concat("KILN_CACHE is \"", mode,
                                       "\", and must be on, off or read-only; taking it as off"));
    }
    settings.own = own_folder();
    const std::string shipped = environment("KILN_CACHE_SHIPPED");
    for (const std::string_view name : split(shipped, ':')) {
        if (!name.empty()) {
            settings.shipped.push_back(anchored(name));
        }
    }
    const std::string limit = environment("KILN_CACHE_LIMIT");
    if (const std::optional<std::uint64_t> bytes = parse_size(limit)) {
        settings.limit = *bytes;
    } else if (!limit.empty()) {
        warn_once("KILN_CACHE_LIMIT",
                  concat("KILN_CACHE_LIMIT is \"", limit, "\", and must be a size such as 200M or ",
                         "2G; taking it as ", settings.limit >> 20, 'M'));
    }
    return settings;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    std::uint64_t count = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), count);
    const std::string_view unit = text.substr(static_cast<std::size_t>(end - text.data()));
    const std::size_t place = std::string_view{"KMGkmg"}.find(unit);
    if (failure != std::errc{} || unit.size() > 1 || place == std::string_view::npos) {
        return std::nullopt;
    }
    const std::size_t shift = unit.empty() ? 0 : 10 * (place % 3 + 1);
    if (count > std::numeric_limits<std::uint64_t>::max() >> shift) {
        return std::nullopt;
    }
    return count << shift;
}

std::filesystem::path anchored(std::string_view name) {
    std::error_code failure;
    std::filesystem::path whole = std::filesystem::absolute(name, failure);
    return failure ? std::filesystem::path{name} : std::move(whole);
}

} // namespace kiln::detail::cache
