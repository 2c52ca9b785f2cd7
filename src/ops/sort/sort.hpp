// Sorting rows, for the library's own use.
#pragma once

#include <cstdint>

#include <kiln/sorting.hpp>

#include "plan/context_state.hpp"

namespace kiln::detail {

struct sort_request {
    sort_order direction = ascending;
    bool values = false;
    bool order = false;
};

/// New arrays in the shape of the input. One that was not requested has no storage.
struct sorted_rows {
    view_data values;
    view_data order; ///< int64 indices within the row.
};

/// Sorts every `length` elements of `value`, taken in C order. A length past 2^32 - 1 is a
/// `value_error`.
sorted_rows sort_rows(const char* operation, context_state& context, const operand& value,
                      std::int64_t length, const sort_request& wanted);

} // namespace kiln::detail
