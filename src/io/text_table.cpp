#include "io/text_table.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

constexpr std::size_t most_title_lines = 1000;

bool is_blank(std::string_view field) { return field.empty() || field == "-"; }

/// Whether the first line of `text` has `delimiter` outside its quotes, whatever separates those.
bool has_unquoted(std::string_view text, char delimiter) {
    constexpr std::string_view before_a_quote = ";\t, \"";
    for (std::size_t at = 0; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
        if (text[at] == delimiter) {
            return true;
        }
        if (text[at] == '"' &&
            (at == 0 || before_a_quote.find(text[at - 1]) != std::string_view::npos)) {
            const std::size_t closing = text.find('"', at + 1);
            at = closing != std::string_view::npos ? closing : at;
        }
    }
    return false;
}

/// Whether some tab of `text` has only spaces between it and the previous tab or line break.
bool has_empty_field_before_tab(std::string_view text) {
    char previous = '\n';
    for (const char letter : text) {
        if (letter == '\t' && (previous == '\t' || previous == '\n' || previous == '\r')) {
            return true;
        }
        previous = letter == ' ' ? previous : letter;
    }
    return false;
}

bool has_space_after_comma(const text_cursor& line) {
    return line.rest.substr(0, line.rest.find_first_of("\r\n")).find(", ") !=
           std::string_view::npos;
}

/// Tries each possible delimiter on each line, until a line holds only numbers.
class table_finder {
public:
    table_finder(std::string_view where, const loadtxt_options& options)
        : where_{where}, options_{options} {
        // A comma comes late, since between semicolons or tabs it may be a decimal one.
        for (const char one : options.delimiter != 0   ? std::string{options.delimiter}
                              : options.decimal == ',' ? std::string{";\t "}
                                                       : std::string{";\t, "}) {
            splitters_.emplace_back(where, one, options.comments);
        }
    }

    table_start find(const text_cursor& top) {
        text_cursor at = top;
        std::vector<text_cursor> above;
        while (!at.rest.empty() && above.size() <= most_title_lines) {
            if (field_splitter* const found = splitter_for_numbers(at)) {
                return start_of_table(*found, top, std::move(above), at);
            }
            field_splitter& likeliest = likeliest_for(at);
            if (likeliest.filled() > 0) {
                above.push_back(at);
            }
            likeliest.split(at);
        }
        // Every row has a fault. The table starts at the first line that has the delimiter and the
        // width of the last one, and reading that line reports its fault.
        const auto layout_of = [&](const text_cursor& line) {
            const field_splitter& likeliest = likeliest_for(line);
            return std::pair{likeliest.delimiter(), likeliest.filled()};
        };
        for (const text_cursor& line : above) {
            if (layout_of(line) == layout_of(above.back()) && !holds_words(likeliest_for(line))) {
                return {line, layout_of(line).first};
            }
        }
        if (!above.empty()) {
            fail<io_error>(where_, ": there is text from line ", above[0].line, " to line ",
                           above.back().line, ", and no row of numbers");
        }
        return {at, ' '};
    }

private:
    /// Whether the line at `at` uses the delimiter of `splitter`, which then holds its fields. The
    /// last splitter accepts any line.
    bool is_delimited(field_splitter& splitter, text_cursor at) const {
        const bool is_last = &splitter == &splitters_.back();
        if (!is_last && !has_unquoted(at.rest, splitter.delimiter())) {
            return false;
        }
        splitter.split(at);
        const std::vector<std::string_view>& fields = splitter.fields();
        return is_last || splitter.filled() > 1 ||
               (fields.size() > 1 && fields[0].find(',') == std::string_view::npos);
    }

    /// The splitter that finds only numbers in the line, or null. Tabs may be just padding, so a
    /// comma is tried if tabs fail. Spaces are not, since they would split text such as "Room 1".
    field_splitter* splitter_for_numbers(const text_cursor& line) {
        bool has_tabs = false;
        for (field_splitter& splitter : splitters_) {
            if ((splitter.delimiter() == ' ' && has_tabs) || !is_delimited(splitter, line)) {
                continue;
            }
            has_tabs = splitter.delimiter() == '\t';
            if (has_tabs && mixes_white_space(splitter, line)) {
                return &tabs_or_spaces(splitter, line);
            }
            if (holds_numbers(splitter)) {
                return &splitter;
            }
            if (!has_tabs) {
                break;
            }
        }
        return nullptr;
    }

    /// Whether the line, which `tabs` holds, is only numbers, with spaces between some of them.
    bool mixes_white_space(const field_splitter& tabs, text_cursor line) {
        const auto has_space = [](std::string_view field) {
            return field.find(' ') != std::string_view::npos;
        };
        if (options_.delimiter != 0 || std::ranges::none_of(tabs.fields(), has_space)) {
            return false;
        }
        splitters_.back().split(line);
        return std::ranges::all_of(splitters_.back().fields(), [&](std::string_view field) {
            return complex_in(options_.decimal == ',' ? with_point(field) : std::string{field})
                .has_value();
        });
    }

    /// Chooses for a line that mixes white space, where `usecols` could count in two ways.
    field_splitter& tabs_or_spaces(field_splitter& tabs, const text_cursor& line) {
        field_splitter& spaces = splitters_.back();
        if (!holds_numbers(tabs)) {
            return spaces;
        }
        if (used(tabs) != used(spaces)) {
            fail<io_error>(where_, ", line ", line.line,
                           ": both tabs and spaces stand between numbers, so usecols could count "
                           "in two ways; set .delimiter = '\\t' or ' '");
        }
        return tabs;
    }

    field_splitter& likeliest_for(const text_cursor& line) {
        return *std::ranges::find_if(splitters_,
                                     [&](field_splitter& one) { return is_delimited(one, line); });
    }

    /// The fields that would be read, or all of them if the line lacks one of those.
    [[nodiscard]] std::vector<std::string_view> used(const field_splitter& line) const {
        const auto count = std::ssize(line.fields());
        std::vector<std::string_view> chosen;
        for (const std::int64_t column : options_.usecols) {
            if (column >= -count && column < count) {
                chosen.push_back(line.fields()[column < 0 ? column + count : column]);
            }
        }
        if (chosen.empty() || chosen.size() < options_.usecols.size()) {
            chosen.assign(line.fields().begin(), line.fields().begin() + line.filled());
        }
        return chosen;
    }

    [[nodiscard]] bool holds_numbers(const field_splitter& line) const {
        return line.filled() > 0 && std::ranges::all_of(used(line), [](std::string_view field) {
                   return complex_in(with_point(field)).has_value();
               });
    }

    [[nodiscard]] bool holds_words(const field_splitter& line) const {
        const std::vector<std::string_view> fields = used(line);
        return std::ranges::none_of(fields, resembles_value) &&
               !std::ranges::all_of(fields, is_blank);
    }

    /// `splitter` holds the line at `numbers`, and `above` has the lines of text from `top` to it.
    table_start start_of_table(field_splitter& splitter, text_cursor top,
                               std::vector<text_cursor> above, const text_cursor& numbers) {
        const std::size_t columns = splitter.filled();
        const text_cursor row = first_row(splitter, above, numbers);
        std::erase_if(above, [&](const text_cursor& line) { return line.line >= row.line; });
        // The table starts right below the header, so that an empty first row is not passed over.
        if (!above.empty()) {
            top = above.back();
            likeliest_for(above.back()).split(top);
        }
        // With spaces or one column, a title and a header look just like a header and a row.
        if (splitter.delimiter() != ' ' && columns > 1) {
            check_header_is_last(splitter, above, columns, top.line - 1);
        }
        // As in NumPy, tabs are plain white space, unless a field may be empty or hold spaces.
        const bool are_spaces = splitter.delimiter() == '\t' && options_.delimiter == 0 &&
                                options_.usecols.empty() && !has_empty_field_before_tab(top.rest);
        return {top, are_spaces ? ' ' : splitter.delimiter()};
    }

    /// Text right under a line that names every column could be units or a row of missing values.
    /// `titles` has the text above the table, in which only the lines after the last gap count.
    void check_header_is_last(field_splitter& splitter, const std::vector<text_cursor>& titles,
                              std::size_t columns, std::int64_t last_line) const {
        for (std::size_t count = titles.size(); count > 1; --count) {
            const text_cursor& upper = titles[count - 2];
            const text_cursor& lower = titles[count - 1];
            text_cursor next = upper;
            splitter.split(next);
            if (next.line != lower.line) {
                return;
            }
            // The comma of a title such as "Rain, Oslo" separates no columns.
            const bool is_prose = splitter.delimiter() == ',' && has_space_after_comma(upper) &&
                                  !has_space_after_comma(lower);
            if (splitter.filled() >= columns && holds_words(splitter) && !is_prose) {
                fail<io_error>(where_, ", line ", lower.line,
                               ": the text under the header of line ", upper.line,
                               " could be a row without numbers; if it is part of the "
                               "header, set .skiprows = ",
                               last_line);
            }
        }
    }

    /// The first line of `above` that is no title or header, or else the line at `numbers`.
    text_cursor first_row(field_splitter& splitter, const std::vector<text_cursor>& above,
                          text_cursor numbers) const {
        const std::size_t columns = splitter.filled();
        bool has_header_below = false;
        for (const text_cursor& line : above | std::views::reverse) {
            text_cursor next = line;
            splitter.split(next);
            if (splitter.filled() == 0 || holds_words(splitter)) {
                has_header_below = has_header_below || splitter.filled() > 0;
                continue;
            }
            // A title may hold numbers, as in "Run 7" or "2024 totals".
            const std::string_view first = used(splitter)[0];
            const bool starts_with_word = !is_blank(first) && !resembles_value(first);
            const bool is_title =
                (starts_with_word && (has_header_below || splitter.filled() != columns)) ||
                (has_header_below && splitter.filled() != columns && !real_in(first));
            numbers = is_title ? numbers : line;
        }
        return numbers;
    }

    std::string_view where_;
    const loadtxt_options& options_;
    std::vector<field_splitter> splitters_;
};

} // namespace

table_start find_table(std::string_view where, const loadtxt_options& options, text_cursor top) {
    return table_finder{where, options}.find(top);
}

} // namespace kiln::detail::io
