// Reductions of sharded values, with the axes and options of <kiln/reductions.hpp>. One that
// includes the split axis runs at once, and every rank gets the same bits. Any other is lazy.
#pragma once

#include <kiln/mpi/elementwise.hpp>
#include <kiln/reductions.hpp>

namespace kiln::detail::sharding {

template <reduction What, class X>
using reduced_value = type_of<reduced_type(What, dtype_of<value_of<X>>)>;

template <reduction What, class X, class... Options>
term_ptr reduced_along(X&& x, const axes* chosen, Options... given) {
    return sharding::reduce(What, term_of(std::forward<X>(x)), dtype_of<reduced_value<What, X>>,
                            options_from(chosen, given...));
}

template <class T>
detail::lazy<T> as_local(const term_ptr& whole) {
    return access::make<detail::lazy<T>>(detail::convert("", local_operand(whole), dtype_of<T>));
}

/// Two arrays or expressions, of which at least one is sharded.
template <class X, class Y>
concept sharded_pair =
    any_expression<X> && any_expression<Y> && (mpi::sharded<X> || mpi::sharded<Y>);

template <class X, class Y>
using product_of = lazy<value_of<detail::product_of<plain_of<X>, plain_of<Y>>>>;

} // namespace kiln::detail::sharding

// With no axes the result is a plain expression. With axes, which may or may not include the split
// one, it is a sharded expression.
#define KILN_DETAIL_REDUCTION(name)                                                                \
    namespace mpi {                                                                                \
    /** kiln::name() over all ranks, as a plain expression. \reduces \waits */                     \
    template <sharded X, detail::option_of<detail::reduction::name>... Options>                    \
        requires requires(detail::sharding::plain_of<X> plain) { kiln::name(plain); }              \
    [[nodiscard]] auto name(X&& x, Options... options) {                                           \
        using namespace detail::sharding;                                                          \
        return as_local<reduced_value<detail::reduction::name, X>>(                                \
            reduced_along<detail::reduction::name>(std::forward<X>(x), nullptr, options...));      \
    }                                                                                              \
    /** The same along the `chosen` axes, as a sharded expression. \reduces \badaxes               \
        \waitsif they include the split axis. Otherwise the result is lazy. */                     \
    template <sharded X, detail::option_of<detail::reduction::name>... Options>                    \
        requires requires(detail::sharding::plain_of<X> plain) { kiln::name(plain); }              \
    [[nodiscard]] auto name(X&& x, const axes& chosen, Options... options) {                       \
        using namespace detail::sharding;                                                          \
        return detail::access::make<lazy<reduced_value<detail::reduction::name, X>>>(              \
            reduced_along<detail::reduction::name>(std::forward<X>(x), &chosen, options...));      \
    }                                                                                              \
    }                                                                                              \
    using mpi::name;

namespace kiln {

KILN_DETAIL_REDUCTION(sum)
KILN_DETAIL_REDUCTION(prod)
KILN_DETAIL_REDUCTION(min)
KILN_DETAIL_REDUCTION(max)
KILN_DETAIL_REDUCTION(mean)
KILN_DETAIL_REDUCTION(var)
KILN_DETAIL_REDUCTION(std)
KILN_DETAIL_REDUCTION(any)
KILN_DETAIL_REDUCTION(all)
KILN_DETAIL_REDUCTION(argmin)
KILN_DETAIL_REDUCTION(argmax)
KILN_DETAIL_REDUCTION(count_nonzero)
KILN_DETAIL_REDUCTION(vector_norm)

#undef KILN_DETAIL_REDUCTION

namespace mpi {

/// NumPy's `dot`. A sharded vector `y` is gathered, at once, for a matrix `x`; a sharded matrix `y`
/// needs a vector `x`.
/// \throws shape_error if the shapes do not line up.
/// \throws value_error if every rank would need all of a sharded matrix.
/// \waitsif it sums over the split axis, or gathers `y`.
template <class X, class Y>
    requires detail::sharding::sharded_pair<X, Y>
[[nodiscard]] auto dot(X&& x, Y&& y) {
    return detail::access::make<detail::sharding::product_of<X, Y>>(
        detail::sharding::dot(detail::sharding::term_of(std::forward<X>(x)),
                              detail::sharding::term_of(std::forward<Y>(y))));
}

/// The sum of `conj(x) * y` along `axis` of each.
/// \throws shape_error if the shapes do not fit.
/// \badaxis
/// \throws value_error if `axis` of the two does not line up when they broadcast.
/// \waitsif `axis` is the split one.
template <class X, class Y>
    requires detail::sharding::sharded_pair<X, Y>
[[nodiscard]] auto vecdot(X&& x, Y&& y, detail::any_integer axis = -1) {
    return detail::access::make<detail::sharding::product_of<X, Y>>(
        detail::sharding::vecdot(detail::sharding::term_of(std::forward<X>(x)),
                                 detail::sharding::term_of(std::forward<Y>(y)), axis.value));
}

/// `kiln::allclose` over all ranks.
/// \throws shape_error if the operands do not broadcast.
/// \waits
template <class X, class Y>
    requires detail::sharding::defined_for<detail::op::equal, X, Y>
[[nodiscard]] bool allclose(const X& x, const Y& y, double rtol = 1e-5, double atol = 1e-8,
                            bool equal_nan = false) {
    using detail::sharding::term_of;
    return mpi::all(detail::access::make<expr<bool>>(
                        detail::sharding::closeness(term_of(x), term_of(y), rtol, atol, equal_nan)))
        .item();
}

/// Whether the shapes and all the elements are equal, over all ranks. \usual \waits
template <class X, class Y>
    requires detail::sharding::sharded_pair<X, Y>
[[nodiscard]] bool array_equal(const X& x, const Y& y) {
    return x.shape() == y.shape() && mpi::all(mpi::equal(x, y)).item();
}

} // namespace mpi

using mpi::allclose, mpi::array_equal, mpi::dot, mpi::vecdot;

} // namespace kiln
