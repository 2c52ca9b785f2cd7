// Pieces for building an `axis_map`.
#pragma once

#include <cstdint>

#include <kiln/detail/layout.hpp>

namespace kiln::detail {

/// Appends an axis that moves `step` at a time along axis `source`; with a step of 0, along none.
void add_axis(axis_map& map, std::int64_t extent, int source, std::int64_t step);

/// Sets `result` to `source` indexed by `index`. It is quicker than applying an `index_map`, since
/// it builds no map. `result` must start with no axes.
void apply_index(const layout& source, std::span<const subscript> index, layout& result);

/// The map that leaves an array of this shape as it is, for the caller to alter.
axis_map identity_map(const shape& extents);

} // namespace kiln::detail
