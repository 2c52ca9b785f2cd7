// Tables of numbers as text. What goes wrong with a file is an `io_error`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/file_path.hpp>

namespace kiln {

/// The options of `loadtxt`, in NumPy's order: `{.delimiter = ',', .skiprows = 1}`.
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
    char delimiter = ' ';
    std::string header{};
    std::string footer{};
    std::string comments = "# "; ///< Goes before each line of the header and the footer.
};

namespace detail {

view_data load_text(file_path path, dtype type, const loadtxt_options& options);
void save_text(file_path path, const operand& value, const savetxt_options& options);

} // namespace detail

/// The numbers of a text file, with a row for each line, in the current context. It passes over
/// titles and a header. A ragged or ambiguous file is an `io_error` that names the line, and an
/// impossible option a `value_error`. Waits.
template <detail::element T = double>
[[nodiscard]] array<T> loadtxt(detail::file_path path, const loadtxt_options& options = {}) {
    return detail::access::make<array<T>>(detail::load_text(path, detail::dtype_of<T>, options));
}

/// Writes a line for each row of `x`, which must have one or two axes or is a `shape_error`. A
/// format that does not fit is a `value_error`. If it fails, an older file stays whole. Waits.
template <expression X>
void savetxt(detail::file_path path, const X& x, const savetxt_options& options = {}) {
    detail::save_text(path, detail::operand_of(x), options);
}

} // namespace kiln
