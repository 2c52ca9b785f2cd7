// Listing the non-zero elements of an array, for the library's own use.
#pragma once

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// A new one-dimensional int64 array with the C-order positions of the non-zero elements of
/// `value`, in ascending order. Waits for their count.
view_data flat_nonzero(const operand& value, const char* operation = "nonzero");

} // namespace kiln::detail
