// Discrete Fourier transforms, as in `numpy.fft`. Each runs at once and gives a new array:
//
//     fft(x)                 along the last axis
//     fft(x, 256, 0)         of 256 points along axis 0; the input is cut, or padded with zeros
//     fftn(x, _, {0, 2})     along several axes; `_` leaves the lengths as they are
//     fft(x, norm::ortho)    the norm comes last, or straight after the input
//
// Half, float and std::complex<float> are transformed in single precision, and all else in double.
//
// In the list of lengths `s`, -1 stands for the input's extent. `irfft` and `hfft` ignore the
// imaginary part of frequency 0, and of `n / 2` if `n` is even. A complex input to `rfft` and its
// kin does not compile.
//
// VkFFT computes the transforms, and writes the sizes into its kernels. So each new combination of
// direction, precision, axes and shape compiles a plan, which counts as one compile. New values,
// strides and norms do not. A length with a prime factor above 13 takes at least twice the work.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>
#include <kiln/slice.hpp>

/// Fourier transforms, as in `numpy.fft`.
namespace kiln::fft {

/// Which direction divides by the number of points. With `ortho` both divide by its square root.
enum class norm : std::uint8_t { backward, ortho, forward };

} // namespace kiln::fft

namespace kiln::detail::fourier {

/// A shape or axes, or `_`.
template <class List>
struct optional_list {
    constexpr optional_list(omitted_t /*unused*/) noexcept {}
    constexpr optional_list(std::initializer_list<any_integer> values)
        : list(values), given{true} {}
    template <std::convertible_to<List> Values>
    constexpr optional_list(const Values& values) : list(values), given{true} {}

    List list;
    bool given = false;
};

enum class mapping : std::uint8_t { complex_to_complex, real_to_complex, complex_to_real };

struct request {
    const char* operation;
    mapping what;
    bool is_inverse;
    bool takes_lists;
    optional_list<shape> lengths;
    optional_list<axes> along;
    fft::norm scaling;
};

view_data transform(const request& call, const operand& x);
view_data frequencies(const char* operation, dtype type, std::int64_t points, double spacing,
                      bool is_halved);
node_ptr shifted(const char* operation, const operand& x, const optional_list<axes>& along,
                 int direction);

inline optional_list<shape> as_list(slice_bound length) {
    return length.given ? optional_list<shape>{length.value} : optional_list<shape>(_);
}

template <class X, mapping What>
concept input_of = expression<X> && (What != mapping::real_to_complex || real_expression<X>);

/// Bools and integers of any width are transformed as doubles, as in NumPy.
constexpr dtype spectrum_type(dtype input) {
    return is_inexact(input) ? complex_type(input) : dtype::complex128;
}

template <class X, mapping What, dtype Spectrum = spectrum_type(dtype_of<value_of<X>>)>
using result_of = array<type_of<What == mapping::complex_to_real ? real_type(Spectrum) : Spectrum>>;

template <mapping What, class X>
result_of<X, What>
make_transform(const char* operation, bool is_inverse, X&& x, const optional_list<shape>& lengths,
               const optional_list<axes>& along, bool takes_lists, fft::norm scaling) {
    return access::make<result_of<X, What>>(
        fourier::transform({operation, What, is_inverse, takes_lists, lengths, along, scaling},
                           operand_of(std::forward<X>(x))));
}

} // namespace kiln::detail::fourier

namespace kiln::fft {

#define KILN_DETAIL_ALONG_AXIS(name, what, is_inverse)                                             \
    template <detail::fourier::input_of<detail::fourier::mapping::what> X>                         \
    [[nodiscard]] auto name(X&& x, detail::slice_bound n = _, detail::any_integer axis = -1,       \
                            norm scaling = norm::backward) {                                       \
        return detail::fourier::make_transform<detail::fourier::mapping::what>(                    \
            #name, is_inverse, std::forward<X>(x), detail::fourier::as_list(n), {axis}, false,     \
            scaling);                                                                              \
    }                                                                                              \
    /** The same with no argument but the norm. \likewise */                                       \
    template <detail::fourier::input_of<detail::fourier::mapping::what> X>                         \
    [[nodiscard]] auto name(X&& x, norm scaling) {                                                 \
        return kiln::fft::name(std::forward<X>(x), _, -1, scaling);                                \
    }

#define KILN_DETAIL_ALONG_AXES(name, what, is_inverse, ...)                                        \
    template <detail::fourier::input_of<detail::fourier::mapping::what> X>                         \
    [[nodiscard]] auto name(X&& x, const detail::fourier::optional_list<shape>& s = _,             \
                            const detail::fourier::optional_list<axes>& along = __VA_ARGS__,       \
                            norm scaling = norm::backward) {                                       \
        return detail::fourier::make_transform<detail::fourier::mapping::what>(                    \
            #name, is_inverse, std::forward<X>(x), s, along, true, scaling);                       \
    }                                                                                              \
    /** The same with no argument but the norm. \likewise */                                       \
    template <detail::fourier::input_of<detail::fourier::mapping::what> X>                         \
    [[nodiscard]] auto name(X&& x, norm scaling) {                                                 \
        return kiln::fft::name(std::forward<X>(x), _, __VA_ARGS__, scaling);                       \
    }

/// The transform of `n` points along `axis`. \transform
KILN_DETAIL_ALONG_AXIS(fft, complex_to_complex, false)
/// The inverse of `fft`. \transform
KILN_DETAIL_ALONG_AXIS(ifft, complex_to_complex, true)
/// The `n / 2 + 1` frequencies from 0 up in the transform of `n` real points. \transform
KILN_DETAIL_ALONG_AXIS(rfft, real_to_complex, false)
/// The inverse of `rfft`: `n` real points, by default `2 * (m - 1)` for `m` frequencies. \transform
KILN_DETAIL_ALONG_AXIS(irfft, complex_to_real, true)
/// The `n` real frequencies of a Hermitian signal, of which `x` is the first half. \transform
KILN_DETAIL_ALONG_AXIS(hfft, complex_to_real, false)
/// The inverse of `hfft`. \transform
KILN_DETAIL_ALONG_AXIS(ihfft, real_to_complex, true)

/// `fft` along several axes, with `s` points along each. By default it takes all axes, or as many
/// of the last ones as `s` has entries.
/// \transform
KILN_DETAIL_ALONG_AXES(fftn, complex_to_complex, false, _)
/// The inverse of `fftn`. \transform
KILN_DETAIL_ALONG_AXES(ifftn, complex_to_complex, true, _)
/// `rfft` along the axis that is named last, and `fft` along the others. \transform
KILN_DETAIL_ALONG_AXES(rfftn, real_to_complex, false, _)
/// The inverse of `rfftn`. \transform
KILN_DETAIL_ALONG_AXES(irfftn, complex_to_real, true, _)

/// `fftn`, by default along the last two axes. \transform
KILN_DETAIL_ALONG_AXES(fft2, complex_to_complex, false, {-2, -1})
/// The inverse of `fft2`. \transform
KILN_DETAIL_ALONG_AXES(ifft2, complex_to_complex, true, {-2, -1})
/// `rfftn`, by default along the last two axes. \transform
KILN_DETAIL_ALONG_AXES(rfft2, real_to_complex, false, {-2, -1})
/// The inverse of `rfft2`. \transform
KILN_DETAIL_ALONG_AXES(irfft2, complex_to_real, true, {-2, -1})

#undef KILN_DETAIL_ALONG_AXIS
#undef KILN_DETAIL_ALONG_AXES

/// The frequency of each element of the `fft` of `n` points that lie `spacing` apart.
/// \throws value_error unless `n` is positive and `spacing` is not 0.
/// \nowait
template <std::floating_point T = double>
[[nodiscard]] array<T> fftfreq(detail::any_integer n, double spacing = 1) {
    return detail::access::make<array<T>>(
        detail::fourier::frequencies("fftfreq", detail::dtype_of<T>, n.value, spacing, false));
}

/// The frequency of each element of `rfft`; it is like fftfreq() otherwise. \synonym
template <std::floating_point T = double>
[[nodiscard]] array<T> rfftfreq(detail::any_integer n, double spacing = 1) {
    return detail::access::make<array<T>>(
        detail::fourier::frequencies("rfftfreq", detail::dtype_of<T>, n.value, spacing, true));
}

/// `x` rolled so that frequency 0 is in the middle of these axes, by default of all. \badaxis \lazy
template <expression X>
[[nodiscard]] detail::lazy<detail::value_of<X>>
fftshift(X&& x, const detail::fourier::optional_list<axes>& along = _) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(
        detail::fourier::shifted("fftshift", detail::operand_of(std::forward<X>(x)), along, 1));
}

/// The inverse of `fftshift`. \badaxis \lazy
template <expression X>
[[nodiscard]] detail::lazy<detail::value_of<X>>
ifftshift(X&& x, const detail::fourier::optional_list<axes>& along = _) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(
        detail::fourier::shifted("ifftshift", detail::operand_of(std::forward<X>(x)), along, -1));
}

} // namespace kiln::fft
