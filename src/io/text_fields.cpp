#include "io/text_fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

/// What spreadsheets write for a failed formula. As comments, these would drop rows unnoticed.
bool starts_with_error_value(std::string_view text) noexcept {
    constexpr std::array values{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
    return std::ranges::any_of(values, [&](const char* one) { return text.starts_with(one); });
}

/// Whether a digit follows whatever signs, bounds and currencies stand at the front, in UTF-8.
bool has_digit_first(std::string_view text) noexcept {
    constexpr std::array<std::string_view, 24> marks{
        "+",      "-",      ".",      ",",      "(",      "<",      ">",      "=",
        "~",      "'",      " ",      "$",      "\u00a0", "\u00a3", "\u00a5", "\u00b1",
        "\u2013", "\u202f", "\u20ac", "\u2212", "\u2248", "\u2264", "\u2265", "\ufeff"};
    for (;;) {
        const auto* const mark = std::ranges::find_if(
            marks, [&](std::string_view one) { return text.starts_with(one); });
        if (mark == marks.end()) {
            return !text.empty() && text[0] >= '0' && text[0] <= '9';
        }
        text.remove_prefix(mark->size());
    }
}

std::string_view trimmed(std::string_view text) noexcept {
    const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

/// Removes the number at the front of `text`, which unlike for `from_chars` may have a plus sign.
template <class Number>
std::optional<Number> take_number(std::string_view& text) noexcept {
    const char* const first =
        text.data() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    Number value{};
    const auto [end, problem] = std::from_chars(first, text.data() + text.size(), value);
    if constexpr (std::is_same_v<Number, double>) {
        if (problem == std::errc::result_out_of_range) {
            return take_number<long double>(text); // It rounds to zero or to infinity.
        }
    }
    if (problem != std::errc{}) {
        return std::nullopt;
    }
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return value;
}

template <class Number>
std::optional<Number> only_number(std::string_view field) noexcept {
    const std::optional<Number> value = take_number<Number>(field);
    return field.empty() ? value : std::nullopt;
}

} // namespace

void text_cursor::skip_line() noexcept {
    const auto ends = [](char letter) { return letter == '\n' || letter == '\r'; };
    rest = {std::ranges::find_if(rest, ends), rest.end()};
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
    ++line;
}

field_splitter::field_splitter(std::string_view where, char delimiter, char comment)
    : where_{where}, delimiter_{delimiter}, comment_{comment} {
    for (const char letter : {'\n', '\r', delimiter, delimiter == ' ' ? '\t' : delimiter,
                              comment != 0 ? comment : delimiter}) {
        ends_field_[static_cast<unsigned char>(letter)] = true;
    }
}

bool field_splitter::is_padding(char letter) const noexcept {
    return letter == ' ' || (letter == '\t' && delimiter_ != '\t');
}

bool field_splitter::ends_line(std::string_view rest) const noexcept {
    return rest.empty() || rest[0] == '\n' || rest[0] == '\r' ||
           (comment_ != 0 && rest[0] == comment_ && !starts_with_error_value(rest));
}

/// The length of the quoted text at `at`, with both quotes. A doubled quote does not end it.
std::size_t field_splitter::quoted_length(text_cursor& at) const {
    std::size_t length = 0;
    while (at.rest.substr(length).starts_with('"')) {
        length = at.rest.find('"', length + 1) + 1;
        if (length == 0) {
            fail<io_error>(where_, ", line ", at.line, ": a quote is never closed");
        }
    }
    at.line += std::ranges::count(at.rest.substr(0, length), '\n');
    return length;
}

std::string_view field_splitter::take_field(text_cursor& at) const {
    const std::size_t quoted = at.rest[0] == '"' ? quoted_length(at) : 0;
    std::size_t length = at.rest[0] == comment_ ? 1 : quoted;
    while (length < at.rest.size() && !ends_field_[static_cast<unsigned char>(at.rest[length])]) {
        ++length;
    }
    const std::string_view field = trimmed(at.rest.substr(0, length));
    at.rest.remove_prefix(length);
    return quoted > 0 && quoted == field.size() ? trimmed(field.substr(1, quoted - 2)) : field;
}

void field_splitter::split(text_cursor& at) {
    fields_.clear();
    filled_ = 0;
    for (bool has_more = true; has_more;) {
        while (!at.rest.empty() && is_padding(at.rest[0])) {
            at.rest.remove_prefix(1);
        }
        if (ends_line(at.rest)) {
            fields_.resize(fields_.size() + (delimiter_ != ' ' ? 1 : 0));
            break;
        }
        // A line of just `""` is how pandas writes a missing value in a single column.
        const bool is_lone_quote = fields_.empty() && at.rest[0] == '"';
        fields_.push_back(take_field(at));
        has_more = !at.rest.empty() && (at.rest[0] == delimiter_ || is_padding(at.rest[0]));
        at.rest.remove_prefix(has_more ? 1 : 0);
        filled_ =
            !fields_.back().empty() || (is_lone_quote && !has_more) ? fields_.size() : filled_;
    }
    is_empty_row_ = filled_ == 0 && fields_.size() > 1 && !at.rest.starts_with(comment_);
    at.skip_line();
}

std::optional<double> real_in(std::string_view field) noexcept {
    return only_number<double>(field);
}

std::optional<std::complex<double>> complex_in(std::string_view field) noexcept {
    if (field.starts_with('(') && field.ends_with(')')) {
        field = field.substr(1, field.size() - 2);
    }
    const std::optional<double> first = take_number<double>(field);
    if (!first) {
        return std::nullopt;
    }
    if (field.empty() || field == "j") {
        return field.empty() ? std::complex{*first, 0.0} : std::complex{0.0, *first};
    }
    const bool has_sign = field[0] == '+' || field[0] == '-';
    const std::optional<double> second = take_number<double>(field);
    return has_sign && second && field == "j" ? std::optional{std::complex{*first, *second}}
                                              : std::nullopt;
}

std::optional<long double> whole_number_in(std::string_view field) noexcept {
    if (const std::optional<std::int64_t> plain = only_number<std::int64_t>(field)) {
        return static_cast<long double>(*plain);
    }
    const std::optional<long double> value = only_number<long double>(field);
    return value && std::trunc(*value) == *value ? value : std::nullopt;
}

bool resembles_value(std::string_view field) noexcept {
    constexpr std::array<std::string_view, 12> missing{
        "NA", "N/A", "n/a", "n.a.", "<NA>", "NaT", "null", "NULL", "None", "\\N", "?", "."};
    return has_digit_first(field) || real_in(field) || starts_with_error_value(field) ||
           std::ranges::find(missing, field) != missing.end();
}

std::string with_point(std::string_view field) {
    std::string text{field};
    if (const std::size_t comma = text.find(','); !text.ends_with(',') && comma < text.size()) {
        text[comma] = '.';
    }
    return text;
}

} // namespace kiln::detail::io
