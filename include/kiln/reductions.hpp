// Reductions. Each is a lazy expression that fuses with its input, and takes its axes as arguments:
//
//     sum(x)             over all axes, giving a 0-d value that stays on the device
//     sum(x, 0)          along one axis; sum(x, {0, 2}) along several
//     sum(x, -1, keepdims)   with the reduced axes left in, at extent 1
//     sum<double>(x)     converted to another type first; also prod, mean, var and std
//
// `{}` reduces no axis. Floats keep their type, and `var`, `std` and `vector_norm` of complex
// numbers give the real one. The same device and layout give the same bits each time. A reduction
// that has a name is stored when a second statement uses it, or the host reads it. Slicing one
// still computes all of it, so slice its input. There is no `out`, `where` or `initial`.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/expr.hpp>

namespace kiln {

namespace detail {
struct keepdims_t {};
} // namespace detail

/// Leaves the reduced axes in the result, at extent 1, so that it broadcasts against the input.
inline constexpr detail::keepdims_t keepdims{};

/// For `var` and `std`: the divisor is the count minus this. NumPy calls it `ddof`.
class correction {
public:
    /// Subtracts `amount` from the divisor; 1 gives the sample variance.
    constexpr explicit correction(double amount) noexcept : data_{amount} {}

private:
    friend struct detail::access;

    double data_;
};

/// For `vector_norm` and `linalg::matrix_norm`: the order, which may be infinite.
class ord {
public:
    /// The norm of this order.
    constexpr explicit ord(double order) noexcept : data_{order} {}

private:
    friend struct detail::access;

    double data_;
};

namespace detail {

enum class reduction : std::uint8_t {
    sum,
    prod,
    min,
    max,
    mean,
    var,
    std,
    any,
    all,
    argmin,
    argmax,
    count_nonzero,
    vector_norm,
};

constexpr dtype reduced_type(reduction what, dtype input) {
    switch (what) {
    case reduction::sum:
    case reduction::prod:
        if (is_inexact(input)) {
            return input;
        }
        return kind_of(input) == kind::unsigned_integer ? dtype::uint64 : dtype::int64;
    case reduction::min:
    case reduction::max:
        return input;
    case reduction::any:
    case reduction::all:
        return dtype::boolean;
    case reduction::argmin:
    case reduction::argmax:
    case reduction::count_nonzero:
        return dtype::int64;
    case reduction::mean:
        return is_inexact(input) ? input : dtype::float64;
    default:
        return is_inexact(input) ? real_type(input) : dtype::float64;
    }
}

struct reduce_options {
    const axes* chosen = nullptr; ///< Null for all.
    bool keeps_axes = false;
    double correction = 0;
    double order = 2;

    void set(keepdims_t /*unused*/) noexcept { keeps_axes = true; }
    void set(kiln::correction given) noexcept { correction = access::data_of(given); }
    void set(ord given) noexcept { order = access::data_of(given); }
};

template <class... Options>
reduce_options options_from(const axes* chosen, Options... given) {
    reduce_options options{chosen};
    (options.set(given), ...);
    return options;
}

template <class Option, reduction What>
concept option_of =
    std::is_same_v<Option, keepdims_t> ||
    (std::is_same_v<Option, correction> && (What == reduction::var || What == reduction::std)) ||
    (std::is_same_v<Option, ord> && What == reduction::vector_norm);

node_ptr reduce(reduction what, const operand& value, dtype result, const reduce_options& options);
/// The same for a `value` that may be a selection whose mask has not been counted.
node_ptr reduce_any(reduction what, operand_ref value, dtype result, const reduce_options& options);
node_ptr vecdot(const operand& x, const operand& y, std::int64_t axis);
node_ptr dot(const operand& x, const operand& y);
node_ptr closeness(const char* operation, const operand& x, const operand& y, double rtol,
                   double atol, bool equal_nan);
bool allclose(const operand& x, const operand& y, double rtol, double atol, bool equal_nan);
bool array_equal(const operand& x, const operand& y);

/// What a caller may name as the result of `What`: nothing, any type for a sum or a product, and
/// for an average a type that it would keep.
template <class T, reduction What>
concept result_of =
    std::is_void_v<T> ||
    (element<T> &&
     (What == reduction::sum || What == reduction::prod ||
      ((What == reduction::mean || What == reduction::var || What == reduction::std) &&
       reduced_type(What, dtype_of<T>) == dtype_of<T>)));

template <reduction What, class T, class X>
constexpr dtype result_type_of() {
    if constexpr (std::is_void_v<T>) {
        return reduced_type(What, dtype_of<value_of<X>>);
    } else {
        return dtype_of<T>;
    }
}

template <reduction What, class T, class X, class... Options>
auto make_reduction(X&& x, const axes* chosen, Options... given) {
    constexpr dtype result = result_type_of<What, T, X>();
    return access::make<lazy<type_of<result>>>(reduce_any(
        What, uncounted_ref_of(std::forward<X>(x)), result, options_from(chosen, given...)));
}

template <class X, class Y>
using product_of = lazy<type_of<typing_of<op::multiply, X, Y>.result>>;

} // namespace detail

#define KILN_DETAIL_REDUCTION(name)                                                                \
    template <detail::result_of<detail::reduction::name> T = void, expression X,                   \
              detail::option_of<detail::reduction::name>... Options>                               \
    [[nodiscard]] auto name(X&& x, Options... options) {                                           \
        return detail::make_reduction<detail::reduction::name, T>(std::forward<X>(x), nullptr,     \
                                                                  options...);                     \
    }                                                                                              \
    /** The same along the `chosen` axes. \badaxes \likewise */                                    \
    template <detail::result_of<detail::reduction::name> T = void, expression X,                   \
              detail::option_of<detail::reduction::name>... Options>                               \
    [[nodiscard]] auto name(X&& x, const axes& chosen, Options... options) {                       \
        return detail::make_reduction<detail::reduction::name, T>(std::forward<X>(x), &chosen,     \
                                                                  options...);                     \
    }

/// The sum, at least as accurate as a pairwise one. Bools and integers add up in 64 bits, and
/// halves in float. Floating sums are compensated unless the context has `fast_math`, so their last
/// bits differ from NumPy's. \usual \lazy
KILN_DETAIL_REDUCTION(sum)
/// The product. Bools and integers multiply in 64 bits. A floating product overflows or underflows
/// only if its result does. \usual \lazy
KILN_DETAIL_REDUCTION(prod)
/// The least element, or NaN if any element is NaN. \nonempty \lazy
KILN_DETAIL_REDUCTION(min)
/// The greatest element, or NaN if any element is NaN. \nonempty \lazy
KILN_DETAIL_REDUCTION(max)
/// The average; a double for bools and integers. It is NaN if there are no elements. \usual \lazy
KILN_DETAIL_REDUCTION(mean)
/// The mean squared distance from the mean. It also takes a `correction`. It makes two passes, and
/// is a double for bools and integers. \usual \lazy
KILN_DETAIL_REDUCTION(var)
/// The square root of `var`. Write `kiln::std`, even after `using namespace kiln`. \usual \lazy
KILN_DETAIL_REDUCTION(std)
/// Whether some element is non-zero. \usual \lazy
KILN_DETAIL_REDUCTION(any)
/// Whether every element is non-zero. \usual \lazy
KILN_DETAIL_REDUCTION(all)
/// Where the first least element or NaN is, counting through the reduced axes in C order. It is an
/// int64. \nonempty \lazy
KILN_DETAIL_REDUCTION(argmin)
/// Where the first greatest element or NaN is, counting through the reduced axes in C order. It is
/// an int64. \nonempty \lazy
KILN_DETAIL_REDUCTION(argmax)
/// The number of non-zero elements, as int64. \usual \lazy
KILN_DETAIL_REDUCTION(count_nonzero)
/// The Euclidean length, or the norm of order `ord`. Orders 0, 1, 2 and the two infinities each
/// compile a program of their own, and all others share one.
/// \throws value_error if the order is NaN.
/// \lazy
KILN_DETAIL_REDUCTION(vector_norm)

#undef KILN_DETAIL_REDUCTION

KILN_DETAIL_REFUSE("min reduces along axes: write minimum(x, y) for the lesser of two",
                   (expression X, class Y), expression<Y> || std::is_floating_point_v<Y>)
void min(const X&, const Y&) KILN_DETAIL_REFUSED;
KILN_DETAIL_REFUSE("max reduces along axes: write maximum(x, y) for the greater of two",
                   (expression X, class Y), expression<Y> || std::is_floating_point_v<Y>)
void max(const X&, const Y&) KILN_DETAIL_REFUSED;

/// The sum of `conj(x) * y` along `axis` of each, where their extents must be equal. Other axes
/// broadcast.
/// \badaxis
/// \throws shape_error if the shapes do not fit.
/// \lazy
template <expression X, expression Y>
[[nodiscard]] detail::product_of<X, Y> vecdot(X&& x, Y&& y, detail::any_integer axis = -1) {
    return detail::access::make<detail::product_of<X, Y>>(
        detail::vecdot(detail::operand_of(std::forward<X>(x)),
                       detail::operand_of(std::forward<Y>(y)), axis.value));
}

/// NumPy's `dot`: the sum of products over the last axis of `x` and the last but one of `y`, or its
/// only one. It does not conjugate. For two matrices prefer `matmul`, since a lazy operand is
/// computed again for each row or column that it meets.
/// \throws shape_error if the extents of those axes differ.
/// \lazy
template <expression X, expression Y>
[[nodiscard]] detail::product_of<X, Y> dot(X&& x, Y&& y) {
    return detail::access::make<detail::product_of<X, Y>>(detail::dot(
        detail::operand_of(std::forward<X>(x)), detail::operand_of(std::forward<Y>(y))));
}

/// True where `abs(x - y) <= atol + rtol * abs(y)`; infinities must be equal. \anyscalar
template <class X, class Y>
    requires detail::defined_for<detail::op::equal, X, Y>
[[nodiscard]] auto isclose(X&& x, Y&& y, double rtol = 1e-5, double atol = 1e-8,
                           bool equal_nan = false) {
    return detail::access::make<detail::lazy<bool>>(
        detail::closeness("isclose", detail::operand_of(std::forward<X>(x)),
                          detail::operand_of(std::forward<Y>(y)), rtol, atol, equal_nan));
}

/// Whether `isclose` holds everywhere.
/// \throws shape_error if the operands do not broadcast.
/// \waits
template <class X, class Y>
    requires detail::defined_for<detail::op::equal, X, Y>
[[nodiscard]] bool allclose(const X& x, const Y& y, double rtol = 1e-5, double atol = 1e-8,
                            bool equal_nan = false) {
    return detail::allclose(detail::operand_of(x), detail::operand_of(y), rtol, atol, equal_nan);
}

/// Whether the shapes and all the elements are equal. \usual \waits
template <expression X, expression Y>
[[nodiscard]] bool array_equal(const X& x, const Y& y) {
    return detail::array_equal(detail::operand_of(x), detail::operand_of(y));
}

} // namespace kiln
