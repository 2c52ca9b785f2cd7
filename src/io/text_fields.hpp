// Cuts text into lines and fields, and reads the number in a field, whatever the locale.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail::io {

/// A place in a text. A copy can read the same line again.
struct text_cursor {
    std::string_view rest;
    std::int64_t line = 1;

    /// A line ends in LF, CRLF or CR.
    void skip_line() noexcept;
};

/// Splits lines as a spreadsheet does: a field in quotes may hold delimiters and line breaks.
class field_splitter {
public:
    /// A space as the `delimiter` stands for any run of spaces and tabs. `comment` may be 0.
    /// Messages start with `where`, which must outlive the splitter.
    field_splitter(std::string_view where, char delimiter, char comment);

    /// Reads one line. A quote that is never closed is an `io_error`.
    void split(text_cursor& at);

    [[nodiscard]] char delimiter() const noexcept { return delimiter_; }
    /// The fields of the last line read, without their quotes and the space around them.
    [[nodiscard]] const std::vector<std::string_view>& fields() const noexcept { return fields_; }
    /// The number of fields, without the empty ones at the end. It is 0 for a blank line.
    [[nodiscard]] std::size_t filled() const noexcept { return filled_; }
    /// Whether the line has several fields that are all empty, as in `,,`, and no comment.
    [[nodiscard]] bool is_empty_row() const noexcept { return is_empty_row_; }

private:
    [[nodiscard]] bool is_padding(char letter) const noexcept;
    [[nodiscard]] bool ends_line(std::string_view rest) const noexcept;
    std::string_view take_field(text_cursor& at) const;
    std::size_t quoted_length(text_cursor& at) const;

    std::string_view where_;
    char delimiter_;
    char comment_;
    std::array<bool, 256> ends_field_{};
    std::vector<std::string_view> fields_;
    std::size_t filled_ = 0;
    bool is_empty_row_ = false;
};

/// These three take all of `field`, or give nothing. A number too large for a double is infinite.
std::optional<double> real_in(std::string_view field) noexcept;
/// As Python writes one: `1.5`, `2j`, or `1.5-2j` with or without parentheses.
std::optional<std::complex<double>> complex_in(std::string_view field) noexcept;
/// A long double holds every 64-bit integer exactly. `1.5e3` is whole too.
std::optional<long double> whole_number_in(std::string_view field) noexcept;

/// Whether `field` could be a value, even a mistyped or a missing one, and so is no word of a
/// header.
bool resembles_value(std::string_view field) noexcept;

/// `field` with its first comma turned into a decimal point, unless the field ends in a comma.
std::string with_point(std::string_view field);

} // namespace kiln::detail::io
