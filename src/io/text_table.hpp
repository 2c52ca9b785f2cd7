// Finds where the table of a text file starts, below any titles and header, and its delimiter.
#pragma once

#include <string_view>

#include <kiln/text_files.hpp>

#include "io/text_fields.hpp"

namespace kiln::detail::io {

/// Where the table starts, and how its fields are separated.
struct table_start {
    text_cursor at;
    char delimiter;
};

/// The table includes the first line from `top` on that holds only numbers. A line above that one
/// belongs to the table too, so that reading it fails, unless it is plainly a title or a header.
/// Text with no row of numbers, or with text right under its header, is an `io_error` that starts
/// with `where`.
table_start find_table(std::string_view where, const loadtxt_options& options, text_cursor top);

} // namespace kiln::detail::io
