// Fetching the elements that printing shows, and no others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <kiln/detail/operand.hpp>

namespace kiln::detail::io {

/// How many entries are shown at each end of an abridged axis.
inline constexpr std::int64_t edge_items = 3;

/// Whether printing an array of these extents leaves out the middle of `axis`.
bool is_abridged(const shape& extents, int axis);

/// The shown elements of a non-empty `value`, in C order. An array or a view needs no program; an
/// expression is evaluated at its edges only.
std::vector<std::byte> download_edges(const operand& value);

} // namespace kiln::detail::io
