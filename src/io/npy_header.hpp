// The header of NumPy's .npy format, and the elements that follow it. These functions touch no file
// and no device. Each failure is an `io_error` that starts with `where`, such as `load: "a.npy"`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <kiln/detail/dtype.hpp>
#include <kiln/shape.hpp>

namespace kiln::detail::io {

struct npy_header {
    dtype type = dtype::boolean;
    shape extents;
    bool fortran_order = false;
    bool is_swapped = false;       ///< The byte order is not the host's.
    std::uint64_t data_offset = 0; ///< The size of the header, from the start of the file.
    std::uint64_t data_bytes = 0;  ///< At most 2^63.
};

/// So many bytes at the start of a file tell the size of its header.
inline constexpr std::size_t npy_prefix_bytes = 12;
inline constexpr std::size_t largest_npy_header = 1 << 20;

/// The size of the header, which is from `npy_prefix_bytes` to `largest_npy_header`. `start` is the
/// file's first `npy_prefix_bytes` or more, or else all of it.
std::size_t npy_header_size(std::string_view where, std::string_view start);

/// `start` is the file's first `npy_header_size` bytes or more, or else all of it.
npy_header parse_npy_header(std::string_view where, std::string_view start);

/// Throws unless a file of `file_bytes` holds all the elements. More may follow them.
void check_npy_size(std::string_view where, const npy_header& header, std::uint64_t file_bytes);

/// All that precedes elements in C order and in the host's byte order.
std::string format_npy_header(dtype type, const shape& extents);

/// Whether `to` holds every value of `from` exactly.
bool is_lossless(dtype from, dtype to);
/// Throws unless `is_lossless(from, to)`.
void check_lossless(std::string_view where, dtype from, dtype to);

/// Turns whole elements of the file, in place, into the host's: in its byte order, and with each
/// bool 0 or 1.
void make_native(const npy_header& header, std::span<std::byte> elements);

} // namespace kiln::detail::io
