// What the functions that open a file take as its name.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace kiln::detail {

/// Borrows a path from any string, or from a `std::filesystem::path`.
struct file_path {
    template <std::convertible_to<std::string_view> Text>
    file_path(const Text& given) : text{given} {}

    template <class Path>
        requires requires(const Path& given) {
            { given.native() } -> std::same_as<const std::string&>;
        }
    file_path(const Path& given) : text{given.native()} {}

    std::string_view text;
};

} // namespace kiln::detail
