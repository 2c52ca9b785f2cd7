// `kiln cache list`, `show`, `prune` and `clear`. None of them starts a driver.
#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <optional>
#include <vector>

#include <kiln/error.hpp>

#include "cache/entry.hpp"
#include "cache/folder.hpp"
#include "cache/settings.hpp"
#include "support/text.hpp"
#include "tool/commands.hpp"

namespace kiln::detail::tool {

namespace {

using cache::cached_file;

struct request {
    std::string_view verb;
    std::string_view id;
    cache::disk_settings settings = cache::disk_settings::from_environment();
    std::optional<std::chrono::days> longest_unused;
};

void read_option(request& asked, std::string_view name, std::string_view value) {
    if (name == "--dir") {
        asked.settings.own = cache::anchored(value);
    } else if (name == "--limit") {
        const std::optional<std::uint64_t> bytes = cache::parse_size(value);
        if (!bytes) {
            fail<usage_error>("--limit is \"", value, "\", and must be a size such as 200M or 2G");
        }
        asked.settings.limit = *bytes;
    } else {
        std::uint16_t days = 0;
        const auto [end, failure] =
            std::from_chars(value.data(), value.data() + value.size(), days);
        if (failure != std::errc{} || end != value.data() + value.size()) {
            fail<usage_error>("--days is \"", value, "\", and must be a whole number up to 65535");
        }
        asked.longest_unused = std::chrono::days{days};
    }
}

request parse(std::span<const std::string_view> words) {
    constexpr std::array<std::string_view, 4> verbs{"list", "show", "prune", "clear"};
    if (words.empty() || std::ranges::find(verbs, words[0]) == verbs.end()) {
        fail<usage_error>("cache must be followed by list, show, prune or clear",
                          words.empty() ? "" : concat(", not \"", words[0], '"'));
    }
    request asked;
    asked.verb = words[0];
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string_view name = words[i].substr(0, words[i].find('='));
        if (name == "--dir" || (asked.verb == "prune" && (name == "--limit" || name == "--days"))) {
            std::string_view value;
            if (name != words[i]) {
                value = words[i].substr(name.size() + 1);
            } else if (i + 1 < words.size()) {
                value = words[++i];
            }
            if (value.empty()) {
                fail<usage_error>(name, " needs a value");
            }
            read_option(asked, name, value);
        } else if (asked.verb == "show" && asked.id.empty() && !name.starts_with('-')) {
            asked.id = words[i];
        } else {
            fail<usage_error>("cache ", asked.verb, " does not take \"", words[i], '"');
        }
    }
    if (asked.verb == "show" && asked.id.empty()) {
        throw usage_error{"cache show needs an ID from cache list"};
    }
    return asked;
}

/// `text` with nothing that a terminal would obey.
std::string printable(std::string text, std::string_view kept_controls = "") {
    for (char& c : text) {
        const bool is_control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
        c = is_control && kept_controls.find(c) == std::string_view::npos ? ' ' : c;
    }
    return text;
}

std::string last_use_of(const cached_file& file) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(file.last_use);
    std::tm parts{};
    localtime_r(&seconds, &parts);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &parts)};
}

std::string summary(std::size_t count, std::uint64_t bytes) {
    return concat(count, count == 1 ? " file, " : " files, ", readable_size(bytes));
}

/// The contents of a cache file, or why it is not a usable entry.
struct inspection {
    std::optional<cache::entry> contents;
    const char* state = "unfinished";
    bool is_damaged = false;
};

inspection inspect(const cache::folder& place, const cached_file& file) {
    if (file.is_temporary) {
        return {};
    }
    const std::string bytes = place.read(file.id()).value_or("");
    if (std::optional<cache::entry> contents = cache::decode(bytes)) {
        return {std::move(contents)};
    }
    const bool is_foreign = cache::is_of_other_format(bytes);
    return {std::nullopt, is_foreign ? "in another format" : "damaged", !is_foreign};
}

void list(const cache::folder& place, const std::vector<cached_file>& files) {
    constexpr std::size_t longest_device = 24;
    std::cout
        << "ID                      Size  Last used         Device                    Shape\n";
    for (const cached_file& file : files) {
        const inspection found = inspect(place, file);
        std::cout << file.id() << std::right << std::setw(12) << readable_size(file.bytes) << "  "
                  << last_use_of(file) << "  ";
        if (found.contents) {
            std::cout << std::left << std::setw(longest_device)
                      << printable(found.contents->key.device.substr(0, longest_device)) << "  "
                      << printable(found.contents->description) << '\n';
        } else {
            std::cout << '(' << found.state << ")\n";
        }
    }
}

const cached_file& file_named(const std::vector<cached_file>& files, const request& asked) {
    const auto matches = [&](const cached_file& file) {
        return !file.is_temporary && file.name.starts_with(asked.id);
    };
    if (const auto count = std::ranges::count_if(files, matches); count != 1) {
        fail<value_error>(count == 0 ? "no entry" : "more than one entry", " in ",
                          asked.settings.own.native(), " has an ID that starts with ", asked.id);
    }
    return *std::ranges::find_if(files, matches);
}

void show(const cache::folder& place, const cached_file& file) {
    const inspection found = inspect(place, file);
    if (!found.contents) {
        fail<io_error>("the entry ", file.id(), " is ", found.state);
    }
    const cache::entry& contents = *found.contents;
    const auto field = [](const char* name, const std::string& value) {
        std::cout << std::left << std::setw(11) << name << printable(value) << '\n';
    };
    field("ID:", file.id());
    field("Shape:", contents.description);
    field("Device:", contents.key.device);
    field("Driver:", contents.key.driver);
    field("Options:", contents.key.options);
    field("Last used:", last_use_of(file));
    field("Binary:", readable_size(contents.binary.size()));
    for (const std::string_view variant : split(contents.variants, '\n')) {
        if (!variant.empty()) {
            field("Variant:", std::string{variant});
        }
    }
    std::cout << '\n' << printable(contents.key.source, "\n\t");
}

void prune(const cache::folder& place, const std::vector<cached_file>& files,
           const request& asked) {
    const auto now = std::chrono::system_clock::now();
    for (const cached_file& file : files) {
        if ((asked.longest_unused && now - file.last_use > *asked.longest_unused) ||
            inspect(place, file).is_damaged) {
            place.remove(file);
        }
    }
    static_cast<void>(place.shrink_to(asked.settings.limit));
}

/// Returns the files that are left.
std::vector<cached_file> run_on(const cache::folder& place, const std::vector<cached_file>& files,
                                const request& asked) {
    if (asked.verb == "list") {
        list(place, files);
        return files;
    }
    place.check_writable();
    if (asked.verb == "prune") {
        prune(place, files, asked);
    } else {
        for (const cached_file& file : files) {
            place.remove(file);
        }
    }
    return place.list();
}

} // namespace

void run_cache_command(std::span<const std::string_view> words) {
    const request asked = parse(words);
    const std::filesystem::path& location = asked.settings.own;
    if (location.empty()) {
        throw io_error{cache::no_folder_is_named};
    }
    // Nothing here runs an entry's code, so any folder will do.
    std::optional<cache::folder> place;
    std::vector<cached_file> files;
    if (std::filesystem::exists(location)) {
        files = place.emplace(location, cache::folder::use::trusted).list();
    }
    if (asked.verb == "show") {
        const cached_file& file = file_named(files, asked);
        show(*place, file);
        return;
    }
    const std::vector<cached_file> left = files.empty() ? files : run_on(*place, files, asked);
    if (asked.verb != "list") {
        const auto is_left = [&](const cached_file& file) { return exists(location / file.name); };
        std::erase_if(files, is_left);
        std::cout << "Removed " << summary(files.size(), total_size(files)) << ".\n";
    }
    std::cout << location.native() << " holds " << summary(left.size(), total_size(left)) << ".\n";
}

} // namespace kiln::detail::tool
