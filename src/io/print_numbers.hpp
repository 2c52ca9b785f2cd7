// Spelling elements as NumPy does, independently of any locale.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <kiln/detail/dtype.hpp>

namespace kiln::detail::io {

/// A value on its own, with all the digits that it needs: `0.1`, `1e+16`, `True`.
std::string spell_alone(dtype type, std::span<const std::byte> element);

/// An array's elements, in one notation and padded to one width.
std::vector<std::string> spell_aligned(dtype type, std::span<const std::byte> elements);

} // namespace kiln::detail::io
