#include "inspect/profile_report.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <map>

#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

using runtime::sample;

std::string fixed(double value, int decimals) {
    std::array<char, 64> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                         std::chars_format::fixed, decimals)
                               .ptr};
}

std::string microseconds(std::int64_t nanoseconds) {
    return fixed(static_cast<double>(nanoseconds) / 1e3, 3);
}

/// The length of the character of several bytes that `text` starts with; 0 if that is not UTF-8.
std::size_t wide_character_length(std::string_view text) noexcept {
    const auto at = [&](std::size_t i) {
        return i < text.size() ? unsigned{static_cast<unsigned char>(text[i])} : 0U;
    };
    const unsigned lead = at(0);
    const std::size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    // The second byte's range rules out long forms, surrogates and what is past Unicode.
    const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    bool is_valid = lead <= 0xF4 && at(1) >= lowest && at(1) <= highest;
    for (std::size_t i = 2; i < length; ++i) {
        is_valid = is_valid && (at(i) & 0xC0U) == 0x80;
    }
    return is_valid ? length : 0;
}

std::string json_string(std::string_view text) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string result = "\"";
    while (!text.empty()) {
        const auto first = static_cast<unsigned char>(text.front());
        const std::size_t length = first < 0x80 ? 1 : wide_character_length(text);
        if (length == 0) {
            result += "\\ufffd";
        } else if (first < 0x20 || first == '"' || first == '\\') {
            result += concat("\\u00", hex[first / 16U], hex[first % 16U]);
        } else {
            result += text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result + '"';
}

} // namespace

std::vector<profile_row> rows_of(std::span<const sample> samples) {
    std::vector<profile_row> rows;
    std::map<std::string_view, std::size_t> places;
    for (const sample& one : samples) {
        if (one.what == sample::kind::host) {
            continue;
        }
        const auto [place, is_new] = places.try_emplace(one.name, rows.size());
        if (is_new) {
            rows.push_back({.name = one.name});
        }
        profile_row& row = rows[place->second];
        const double seconds = static_cast<double>(one.end - one.begin) / 1e9;
        if (one.what == sample::kind::compile) {
            row.compile_seconds += seconds;
        } else {
            ++row.launches;
            row.seconds += seconds;
            row.bytes += one.bytes;
        }
    }
    std::ranges::stable_sort(rows, std::greater{}, &profile_row::seconds);
    return rows;
}

std::string table_of(std::span<const profile_row> rows, std::span<const sample> samples) {
    constexpr std::size_t longest_name = 80;
    std::string text;
    const auto add_line = [&](const std::array<std::string, 5>& numbers, const std::string& name) {
        for (const std::string& number : numbers) {
            constexpr std::size_t width = 10;
            text += concat(std::string(width - std::min(width, number.size()), ' '), number, "  ");
        }
        text += name + '\n';
    };
    add_line({"launches", "device ms", "MB", "GB/s", "compile ms"}, "shape");
    for (const profile_row& row : rows) {
        add_line({concat(row.launches), fixed(row.seconds * 1e3, 3),
                  fixed(static_cast<double>(row.bytes) / 1e6, 3),
                  fixed(row.gigabytes_per_second(), 1), fixed(row.compile_seconds * 1e3, 1)},
                 concat(row.name.size() > longest_name
                            ? row.name.substr(0, longest_name - 3) + "..."
                            : row.name,
                        row.place.empty() ? "" : " at ", row.place));
    }
    if (std::ranges::any_of(samples, [](const sample& one) {
            return one.what == sample::kind::launch && !one.is_device_time;
        })) {
        text += "The driver gives no times, so the host timed each launch, and none overlapped.\n";
    }
    return text;
}

std::string trace_of(std::span<const sample> samples, std::string_view device,
                     std::int64_t origin) {
    constexpr std::array kinds{"launch", "transfer", "compile", "host"};
    std::string text = concat(R"({"displayTimeUnit":"ms","traceEvents":[)", '\n',
                              R"({"ph":"M","pid":1,"name":"process_name","args":{"name":)",
                              json_string(device), "}}");
    struct track {
        std::size_t number;
        std::int64_t end = 0;
    };
    std::map<const std::string*, track> tracks;
    std::vector<std::reference_wrapper<const sample>> ordered{samples.begin(), samples.end()};
    std::ranges::stable_sort(ordered, {}, [](const sample& one) { return one.begin; });
    for (const sample& one : ordered) {
        // A viewer drops a slice that straddles another's end, so such a one starts later.
        const auto [entry, is_new] = tracks.try_emplace(one.track.get(), track{tracks.size() + 1});
        track& row = entry->second;
        if (is_new) {
            text +=
                concat(",\n", R"({"ph":"M","pid":1,"tid":)", row.number,
                       R"(,"name":"thread_name","args":{"name":)", json_string(*one.track), "}}");
        }
        const std::int64_t begin = std::max(one.begin - origin, row.end);
        row.end = std::max(one.end - origin, begin);
        text += concat(",\n", R"({"ph":"X","pid":1,"tid":)", row.number, R"(,"cat":")",
                       kinds[static_cast<std::size_t>(one.what)], R"(","name":)",
                       json_string(one.name), R"(,"ts":)", microseconds(begin), R"(,"dur":)",
                       microseconds(row.end - begin), R"(,"args":{"bytes":)", one.bytes, "}}");
    }
    return text + "\n]}\n";
}

} // namespace kiln::detail::io
