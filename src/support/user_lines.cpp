#include "support/user_lines.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr std::string_view opening = "#line 1 \"";
// It starts with an empty line, in case the user's last line ends in a backslash.
constexpr std::string_view closing = "\n\n#line 1 \"generated code\"\n";

struct section {
    std::string_view whole;
    std::string_view title;
    std::string_view text;
};

std::vector<section> sections_of(std::string_view source) {
    std::vector<section> found;
    for (std::size_t start = source.find(opening); start != std::string_view::npos;
         start = source.find(opening, start)) {
        const std::size_t title = start + opening.size();
        const std::size_t title_end = source.find("\"\n", title);
        const std::size_t end = source.find(closing, title_end);
        if (end == std::string_view::npos || end < title_end + 2) {
            break;
        }
        found.push_back({source.substr(start, end + closing.size() - start),
                         source.substr(title, title_end - title),
                         source.substr(title_end + 2, end - title_end - 2)});
        start = end + closing.size();
    }
    return found;
}

/// The line number that follows "`file`:" in `message`, or 0 if there is none.
std::ptrdiff_t line_named(std::string_view message, std::string_view file) {
    const std::size_t at = message.find(concat(file, ':'));
    std::ptrdiff_t line = 0;
    if (at != std::string_view::npos) {
        std::from_chars(message.data() + at + file.size() + 1, message.data() + message.size(),
                        line);
    }
    return line;
}

/// The line that `message` is about, counted from the start of `part`; it may lie outside.
std::ptrdiff_t line_in(std::string_view source, const section& part, std::string_view message) {
    // NVIDIA's log ignores `#line`, and counts through the whole program.
    if (const std::ptrdiff_t line = line_named(message, "<kernel>"); line > 0) {
        return line - std::count(source.data(), part.text.data(), '\n');
    }
    return line_named(message, part.title);
}

} // namespace

std::string user_lines(std::string_view title, std::string_view text) {
    return concat(opening, title, "\"\n", text, closing);
}

std::string without_user_lines(std::string_view source) {
    std::string rest;
    const char* from = source.data();
    for (const section& one : sections_of(source)) {
        rest.append(from, one.whole.data());
        from = one.whole.data() + one.whole.size();
    }
    return rest.append(from, source.data() + source.size());
}

std::string point_at_user_line(std::string_view source, std::string_view log) {
    const std::vector<section> sections = sections_of(source);
    for (const std::string_view message : split(log, '\n')) {
        for (const section& one : sections) {
            const std::vector<std::string_view> lines = split(one.text, '\n');
            if (const std::ptrdiff_t line = line_in(source, one, message);
                line >= 1 && line <= std::ssize(lines)) {
                return concat(one.title, ", line ", line, ":\n    ", lines[line - 1], '\n');
            }
        }
    }
    std::vector<std::string_view> titles(sections.size());
    std::ranges::transform(sections, titles.begin(), &section::title);
    return titles.empty() ? ""
                          : concat(join(titles, ", "),
                                   ": look for a missing return, an unclosed bracket or comment, "
                                   "or a name that is defined twice or never\n");
}

} // namespace kiln::detail
