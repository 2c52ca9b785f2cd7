// PNG pictures. What goes wrong with a file is an `io_error`, as is a build without libpng.
#pragma once

#include <concepts>
#include <cstdint>

#include <kiln/array.hpp>
#include <kiln/detail/file_path.hpp>

namespace kiln {

namespace detail {

view_data load_png(file_path path, dtype type, std::int64_t max_pixels);
void save_png(file_path path, const operand& value);

} // namespace detail

/// The samples of a picture, in the current context. The shape is `{height, width}` for grey, and
/// otherwise has a last axis of 2 (grey and alpha), 3 (RGB) or 4 (RGBA). `T` must hold every value
/// of the file's 8 or 16 bits. More than `max_pixels` are refused before memory is taken. Waits.
template <detail::element T = std::uint8_t>
[[nodiscard]] array<T> load_png(detail::file_path path, std::int64_t max_pixels = 1 << 28) {
    return detail::access::make<array<T>>(detail::load_png(path, detail::dtype_of<T>, max_pixels));
}

/// Writes a picture of 8 or 16 bits. A shape other than those of `load_png`, or than one channel in
/// a last axis, is a `shape_error`. If it fails, an older file stays whole. Waits.
template <expression X>
void save_png(detail::file_path path, const X& x) {
    static_assert(std::same_as<detail::value_of<X>, std::uint8_t> ||
                      std::same_as<detail::value_of<X>, std::uint16_t>,
                  "a picture has uint8 or uint16 samples: scale it, and use astype<std::uint8_t>");
    detail::save_png(path, detail::operand_of(x));
}

} // namespace kiln
