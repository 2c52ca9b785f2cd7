// Tables of numbers as text. What goes wrong with a file is an `io_error`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/file_path.hpp>

namespace kiln {

/// The options of `loadtxt`, in NumPy's order: `{.skiprows = 1, .ndmin = 2}`.
struct loadtxt_options {
    char comments = '#';       ///< Starts a comment, unless it is 0.
    char delimiter = 0;        ///< A space stands for any white space. With 0, the data decide.
    char decimal = 0;          ///< A point or a comma. With 0, the data decide.
    std::int64_t skiprows = 0; ///< Lines to pass over, whatever they hold.
    std::vector<std::int64_t> usecols{};    ///< The columns to read, or else all; -1 is the last.
    int ndmin = 0;                          ///< Axes of extent 1 are dropped down to so many.
    std::optional<std::int64_t> max_rows{}; ///< The most rows of numbers to read.
};

/// The options of `savetxt`, in NumPy's order.
struct savetxt_options {
    /// `%`, an optional width and precision, and one of `d i e f g s`. With `s`, a number gets the
    /// fewest digits that read back exactly.
    std::string fmt = "%.18e";
    char delimiter = ' ';        ///< Goes between the numbers of a row.
    std::string header{};        ///< Lines before the table.
    std::string footer{};        ///< Lines after the table.
    std::string comments = "# "; ///< Goes before each line of the header and the footer.
};

namespace detail {

view_data load_text(file_path path, dtype type, const loadtxt_options& options);
void save_text(file_path path, const operand& value, const savetxt_options& options);

} // namespace detail

/// The numbers of a text file, with a row for each line, in the current context. The locale does
/// not affect it. It takes more than NumPy does: UTF-8 or UTF-16, any line ends, quoted fields,
/// blank lines, empty columns at the right, decimal commas, and up to 1000 lines of titles. Numbers
/// are as Python writes them, with `nan`, `inf` and `(1+2j)`. For a delimiter it looks for
/// semicolons, tabs, commas and spaces, in that order.
///
/// A header of numbers alone is read as a row, so it needs `skiprows`. Unless `decimal` is a comma,
/// a single column with decimal commas is read as two, and `1.250` as a fraction.
/// \throws io_error with the line, if the file is unreadable, ragged or ambiguous, or a column that
/// is read has text or an empty field.
/// \throws value_error if an option is impossible.
/// \uploads
template <detail::element T = double>
[[nodiscard]] array<T> loadtxt(detail::file_path path, const loadtxt_options& options = {}) {
    return detail::access::make<array<T>>(detail::load_text(path, detail::dtype_of<T>, options));
}

/// Writes a line for each row of `x`, whatever the locale. If it fails, an older file stays whole.
/// \throws shape_error unless `x` has one or two axes.
/// \throws value_error if the format is malformed, or does not fit the elements.
/// \unwritable \waits
template <expression X>
void savetxt(detail::file_path path, const X& x, const savetxt_options& options = {}) {
    detail::save_text(path, detail::operand_of(x), options);
}

} // namespace kiln
