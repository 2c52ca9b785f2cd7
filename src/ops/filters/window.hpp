// Folding the window around each element of an array, for the library's own use.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <kiln/ndimage.hpp>

#include "array/current.hpp"
#include "plan/library.hpp"

namespace kiln::detail {

struct window_request {
    shape window; ///< An extent for each axis of the input.
    shape before; ///< How many of those elements lie in front of the window's own.
    images::border edge{ndimage::mode::constant, 0};
    /// Contiguous, of the type of the sums. Without them, each weight is 1.
    const view_data* weights = nullptr;
    bool reverses = false;
    bool skips_zeros = false;
    /// For the mode `constant`, it leaves out the terms beyond the array, whatever their weights.
    bool skips_outside = false;
    double divisor = 1;
    /// For a vector, the result's length if that is not the input's.
    std::optional<std::int64_t> length{};
};

/// A window of `size` elements along `axis`, around the middle one or the later of the middle two.
window_request window_along(const shape& extents, int axis, std::int64_t size);

/// `cval` as an element of `type`. An integer is truncated and held at its limits, and for NaN that
/// is a `value_error`.
scalar border_value(const char* operation, double cval, dtype type);

class window_folder {
public:
    /// `program` is window_sum, window_minimum or window_maximum of window.cl. It is compiled now.
    window_folder(const char* operation, context_state& context, const char* program, dtype stored,
                  dtype folded)
        : operation_{operation}, program_{context, {program, {stored, folded}}}, stored_{stored},
          folded_{folded} {}

    /// A new array, from a contiguous `input`.
    [[nodiscard]] view_data run(const view_data& input, const window_request& wanted) const;
    /// The same for `size` elements along `axis`, with no weights.
    [[nodiscard]] view_data run_along(const view_data& input, int axis, std::int64_t size,
                                      images::border edge, double divisor) const;

private:
    const char* operation_;
    plan::library_program program_;
    dtype stored_;
    dtype folded_;
};

/// A new vector with these values, which waits for nothing.
template <class T>
view_data upload_table(const char* operation, context_state& context, std::span<const T> values) {
    view_data table = allocate_array(operation, context, dtype_of<T>, {values.size()});
    context.stream().write_in_pieces(*table.memory, std::as_bytes(values));
    return table;
}

} // namespace kiln::detail
