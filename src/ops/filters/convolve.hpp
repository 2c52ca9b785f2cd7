// Convolving the lines of an array with a vector, for the library's own use.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/filters/window.hpp"

namespace kiln::detail {

/// Chooses between direct sums and Fourier transforms, and compiles both when it is made.
class line_convolver {
public:
    /// `type` is float, double, a complex type or uint64.
    line_convolver(const char* operation, context_state& context, dtype type);

    /// A new array with `count` elements of each line's full convolution along `axis`, from `start`
    /// on. Both arrays are contiguous and have elements. Only a vector may change its length.
    [[nodiscard]] view_data run(const view_data& input, int axis, const view_data& taps,
                                std::int64_t start, std::int64_t count) const;

private:
    [[nodiscard]] view_data overlap_save(const plan::library_program& program,
                                         const view_data& input, int axis, const view_data& taps,
                                         std::int64_t start, std::int64_t count) const;

    const char* operation_;
    dtype type_;
    window_folder direct_;
    std::optional<plan::library_program> transforms_; ///< Integers have none, and stay exact.
};

} // namespace kiln::detail
