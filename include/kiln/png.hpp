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

/// The samples of a picture, as they are stored, in the current context. The shape is
/// `{height, width}` for grey, and otherwise has a last axis of 2 (grey and alpha), 3 (RGB or a
/// palette) or 4 (RGBA). Fewer than 8 bits are scaled to 8, and a transparent colour becomes an
/// alpha channel. Gamma and colour profiles are ignored.
/// \throws io_error if the file is unreadable or malformed, `T` cannot hold its 8 or 16 bits, or it
/// has more than `max_pixels`. That is checked before memory is taken.
/// \uploads
template <detail::element T = std::uint8_t>
[[nodiscard]] array<T> load_png(detail::file_path path, std::int64_t max_pixels = 1 << 28) {
    return detail::access::make<array<T>>(detail::load_png(path, detail::dtype_of<T>, max_pixels));
}

/// Writes a picture of 8 bits for uint8, or 16 for uint16. If it fails, an older file stays whole.
/// \throws shape_error unless the shape is one that `load_png` gives, or has a last axis of 1.
/// \unwritable \waits
template <expression X>
void save_png(detail::file_path path, const X& x) {
    static_assert(std::same_as<detail::value_of<X>, std::uint8_t> ||
                      std::same_as<detail::value_of<X>, std::uint16_t>,
                  "a picture has uint8 or uint16 samples: scale it, and use astype<std::uint8_t>");
    detail::save_png(path, detail::operand_of(x));
}

} // namespace kiln
