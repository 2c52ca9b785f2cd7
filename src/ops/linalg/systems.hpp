// The shapes of a system `a x = b`.
#pragma once

#include <kiln/shape.hpp>

namespace kiln::detail::algebra {

/// The axes of both stacks, broadcast together. A `b` with one axis is a vector. Throws
/// `shape_error` unless `b` has a row for each row of `a`.
shape stack_of_system(const char* operation, const shape& a, const shape& b, bool must_be_square);

} // namespace kiln::detail::algebra
