// Filters and interpolation of images with any number of axes, as in `scipy.ndimage`. Each runs at
// once, and gives a new array with the image's element type. `cval` is the value around the image
// in the mode `constant`. A size or a sigma is one number, or one for each axis; any other count of
// them is a `value_error`, as is a window of more than `max_window` elements.
//
// As in SciPy, integers are summed as doubles, and each pass truncates and wraps its result. Unlike
// in SciPy, floats are summed in float, and there is no `origin`, `footprint`, `output` or `axes`.
// A `cval` of NaN for an image of integers is a `value_error`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include <kiln/detail/listed.hpp>

/// Filters of images, as in `scipy.ndimage`.
namespace kiln::ndimage {

/// What lies around the samples `a b c`.
enum class mode : std::uint8_t {
    reflect,       ///< `b a | a b c | c b`
    constant,      ///< `k k | a b c | k k`; `map_coordinates` gives `k` everywhere outside.
    nearest,       ///< `a a | a b c | c c`
    mirror,        ///< `c b | a b c | b a`
    wrap,          ///< `b c | a b c | a b`; for `map_coordinates`, `c` and the next `a` coincide.
    grid_constant, ///< As `constant`, but `map_coordinates` interpolates towards `k`.
    grid_wrap,     ///< As `wrap`, but `map_coordinates` interpolates between `c` and the next `a`.
};

/// The most elements that a filter's window can have.
inline constexpr std::int64_t max_window = 1 << 20;

/// SciPy's keywords for `gaussian_filter`.
struct gaussian_options {
    /// Which derivative of the Gaussian to use, from 0 to 16: one number, or one for each axis.
    axes order = 0;
    ndimage::mode mode = ndimage::mode::reflect; ///< What lies around the image.
    double cval = 0;                             ///< The value there, in the mode `constant`.
    /// The window reaches this many deviations to each side.
    double truncate = 4;
};

} // namespace kiln::ndimage

namespace kiln::detail::images {

/// A number, or one for each axis.
struct deviations {
    template <real_number T>
    deviations(T each) : values{static_cast<double>(each)} {}
    deviations(std::initializer_list<double> each) : values(each) {}
    deviations(std::vector<double> each) : values(std::move(each)) {}

    std::vector<double> values;
};

struct border {
    ndimage::mode mode;
    double cval;
};

view_data weighted(const operand& image, const operand& weights, bool is_convolution, border edge);
view_data gaussian(const operand& image, const deviations& sigma,
                   const ndimage::gaussian_options& options);
view_data sobel(const operand& image, std::int64_t axis, border edge);
view_data uniform(const operand& image, const shape& size, border edge);
view_data extreme(const operand& image, const shape& size, bool is_maximum, border edge);
view_data median(const operand& image, const shape& size, border edge);
view_data sampled(const operand& image, const operand& coordinates, std::int64_t order,
                  border edge);

/// An expression of numbers that can be averaged, which bools cannot.
template <class X>
concept numeric = expression<X> && !std::is_same_v<value_of<X>, bool>;

template <class X>
array<value_of<X>> result_for(view_data data) {
    return access::make<array<value_of<X>>>(std::move(data));
}

} // namespace kiln::detail::images

namespace kiln::ndimage {

/// The sum of `weights` times the window of that shape around each element. Zero weights are left
/// out.
/// \throws shape_error unless `weights` has some elements, and as many axes as `image`.
/// \badwindow \uploads
template <detail::images::numeric X, detail::real_listed Weights = detail::braced>
[[nodiscard]] auto correlate(const X& image, const Weights& weights, mode edge = mode::reflect,
                             double cval = 0) {
    return detail::images::result_for<X>(detail::images::weighted(
        detail::operand_of(image), detail::operand_of(detail::on_device(weights)), false,
        {edge, cval}));
}

/// correlate() with the weights reversed along every axis. \synonym
template <detail::images::numeric X, detail::real_listed Weights = detail::braced>
[[nodiscard]] auto convolve(const X& image, const Weights& weights, mode edge = mode::reflect,
                            double cval = 0) {
    return detail::images::result_for<X>(detail::images::weighted(
        detail::operand_of(image), detail::operand_of(detail::on_device(weights)), true,
        {edge, cval}));
}

/// `image` blurred by a Gaussian of standard deviation `sigma`. An axis whose `sigma` is 0 is left
/// alone. So `{2, 2, 0}` blurs a colour picture. A flat area of integers keeps its value, where
/// SciPy may give one less.
/// \throws value_error if `sigma` or `truncate` is negative or NaN, or an order is not from 0 to
/// 16.
/// \badwindow \nowait
template <detail::images::numeric X>
[[nodiscard]] auto gaussian_filter(const X& image, const detail::images::deviations& sigma,
                                   const gaussian_options& options = {}) {
    return detail::images::result_for<X>(
        detail::images::gaussian(detail::operand_of(image), sigma, options));
}

/// The same with no option but the mode. \likewise
template <detail::images::numeric X>
[[nodiscard]] auto gaussian_filter(const X& image, const detail::images::deviations& sigma,
                                   mode edge, double cval = 0) {
    return ndimage::gaussian_filter(image, sigma, gaussian_options{.mode = edge, .cval = cval});
}

/// The mean of the window of `size` around each element. A NaN spoils only the windows that hold
/// it. \badwindow \nowait
template <detail::images::numeric X>
[[nodiscard]] auto uniform_filter(const X& image, const shape& size = 3, mode edge = mode::reflect,
                                  double cval = 0) {
    return detail::images::result_for<X>(
        detail::images::uniform(detail::operand_of(image), size, {edge, cval}));
}

/// The middle element of each window, or the greater of the middle two; NaN if it has one. It makes
/// a padded copy of the image. \badwindow \nowait
template <detail::real_expression X>
[[nodiscard]] auto median_filter(const X& image, const shape& size, mode edge = mode::reflect,
                                 double cval = 0) {
    return detail::images::result_for<X>(
        detail::images::median(detail::operand_of(image), size, {edge, cval}));
}

/// The least element of each window; NaN if it has one. \badwindow \nowait
template <detail::real_expression X>
[[nodiscard]] auto minimum_filter(const X& image, const shape& size, mode edge = mode::reflect,
                                  double cval = 0) {
    return detail::images::result_for<X>(
        detail::images::extreme(detail::operand_of(image), size, false, {edge, cval}));
}

/// The greatest element of each window; NaN if it has one. \badwindow \nowait
template <detail::real_expression X>
[[nodiscard]] auto maximum_filter(const X& image, const shape& size, mode edge = mode::reflect,
                                  double cval = 0) {
    return detail::images::result_for<X>(
        detail::images::extreme(detail::operand_of(image), size, true, {edge, cval}));
}

/// The difference `-1 0 1` along `axis`, smoothed by `1 2 1` along every other. As in SciPy, an
/// integer result wraps, so convert an unsigned image first. \badaxis \nowait
template <detail::images::numeric X>
[[nodiscard]] auto sobel(const X& image, detail::any_integer axis = -1, mode edge = mode::reflect,
                         double cval = 0) {
    return detail::images::result_for<X>(
        detail::images::sobel(detail::operand_of(image), axis.value, {edge, cval}));
}

/// The image at the points whose places along axis `i` are `coordinates[i]`. `order` is 0 for the
/// nearest element or 1 for linear interpolation. A coordinate that is not finite gives `cval`. An
/// integer result is rounded, and held at the type's limits.
/// \throws shape_error unless the first extent of `coordinates` is the image's number of axes.
/// \throws value_error for any other order, or an empty image.
/// \nowait
template <detail::real_expression X, detail::real_expression Coordinates>
[[nodiscard]] auto map_coordinates(const X& image, const Coordinates& coordinates,
                                   detail::any_integer order, mode edge = mode::constant,
                                   double cval = 0) {
    return detail::images::result_for<X>(detail::images::sampled(
        detail::operand_of(image), detail::operand_of(coordinates), order.value, {edge, cval}));
}

} // namespace kiln::ndimage
