// NumPy's rules for shapes and axes. `operation` names the caller in errors.
#pragma once

#include <cstdint>

#include <kiln/shape.hpp>

namespace kiln::detail::ir {

/// The element count, or -1 if the non-zero extents multiply past 2^59, where bytes overflow.
/// Throws `shape_error` for a negative extent.
std::int64_t checked_count(const char* operation, const shape& extents);

/// Grows `combined` to the shape that it and `other` broadcast to.
void broadcast_with(const char* operation, shape& combined, const shape& other);

/// Whether `source` broadcasts to exactly `target`.
bool broadcasts_to(const shape& source, const shape& target);

/// `target` with its -1, if it has one, replaced so that it holds the elements of `source`.
shape fit_shape(const char* operation, const shape& source, const shape& target);

/// `axis` counted from the front. Throws `index_error` if it is out of range.
int checked_axis(const char* operation, std::int64_t axis, const shape& extents);

/// A bit for each of the `chosen` axes, or every bit if `chosen` is null. Throws `value_error` if
/// an axis is named twice.
std::uint32_t checked_axes(const char* operation, const axes* chosen, const shape& extents);

} // namespace kiln::detail::ir
