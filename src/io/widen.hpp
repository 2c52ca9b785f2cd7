// Lossless conversion on the host, which needs no program and nothing from the device.
#pragma once

#include <cstddef>
#include <span>

#include <kiln/detail/dtype.hpp>

namespace kiln::detail::io {

/// Fills `wide` with the same number of elements as `narrow` has. `is_lossless(from, to)` must
/// hold.
void widen(dtype from, std::span<const std::byte> narrow, dtype to, std::span<std::byte> wide);

} // namespace kiln::detail::io
