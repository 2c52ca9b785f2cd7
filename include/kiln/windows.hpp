// Sliding windows, and the convolution and correlation of vectors. Either vector may also be a host
// range, and the second one a braced list of doubles.
#pragma once

#include <cstdint>

#include <kiln/detail/listed.hpp>
#include <kiln/manipulation.hpp>

namespace kiln {

/// Which part of the convolution of `n` and `m` elements to give, where `n >= m`.
enum class convolve_mode : std::uint8_t {
    full,  ///< Every overlap: `n + m - 1` elements.
    same,  ///< The middle `n` of those.
    valid, ///< The complete overlaps: `n - m + 1` elements.
};

namespace detail {

/// `along` is null for every axis.
axis_map sliding_window_map(const shape& source, const shape& window, const axes* along);
view_data convolution(const operand& x, const operand& y, convolve_mode mode);
view_data correlation(const operand& x, const operand& y, convolve_mode mode);

} // namespace detail

/// Every window of shape `window` in `x`, as a read-only view. The first axes of the result give a
/// window's place, and the last ones the place within it.
/// \throws value_error unless `window` has an extent for each axis, and fits.
/// \isview
template <expression X>
[[nodiscard]] detail::read_only_part_of<X> sliding_window_view(X&& x, const shape& window) {
    return detail::make_part<detail::read_only_part_of<X>>(
        std::forward<X>(x), detail::sliding_window_map(x.shape(), window, nullptr));
}

/// The same with an extent of `window` for each of the axes `along`. \badaxis \likewise
template <expression X>
[[nodiscard]] detail::read_only_part_of<X> sliding_window_view(X&& x, const shape& window,
                                                               const axes& along) {
    return detail::make_part<detail::read_only_part_of<X>>(
        std::forward<X>(x), detail::sliding_window_map(x.shape(), window, &along));
}

/// A new array with the convolution of two vectors, in their promoted type. Either may be the
/// longer one. Integers are exact.
///
/// Floating vectors go through Fourier transforms if the shorter has more than 2048 elements, or in
/// a large job more than 80 on a GPU and 160 on a CPU. The rounding error is then in proportion to
/// the largest values nearby. A NaN reaches only the results that it does in NumPy.
/// \throws shape_error unless both are vectors.
/// \throws value_error if one is empty.
/// \uploads
template <detail::listed X, detail::listed Y = detail::braced>
[[nodiscard]] auto convolve(const X& x, const Y& y, convolve_mode mode = convolve_mode::full) {
    return detail::access::make<array<detail::type_of<detail::promoted_type<X, Y>>>>(
        detail::convolution(detail::operand_of(detail::on_device(x)),
                            detail::operand_of(detail::on_device(y)), mode));
}

/// The sums of `x[n + k] * conj(y[n])` for each shift `k`, computed as by convolve(). \synonym
template <detail::listed X, detail::listed Y = detail::braced>
[[nodiscard]] auto correlate(const X& x, const Y& y, convolve_mode mode = convolve_mode::valid) {
    return detail::access::make<array<detail::type_of<detail::promoted_type<X, Y>>>>(
        detail::correlation(detail::operand_of(detail::on_device(x)),
                            detail::operand_of(detail::on_device(y)), mode));
}

} // namespace kiln
