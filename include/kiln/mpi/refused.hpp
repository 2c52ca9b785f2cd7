// Functions that take no sharded value. A call fails to compile, and says what to write instead.
#pragma once

#include <initializer_list>
#include <iosfwd>

#include <kiln/mpi/array.hpp>

namespace kiln::detail::sharding {

/// Takes any argument, also one in braces.
struct anything {
    anything() = default;
    template <class T>
    anything(const T& /*value*/) {}
    anything(std::initializer_list<anything> /*values*/) {}
};

} // namespace kiln::detail::sharding

#define KILN_DETAIL_STOP(name, advice, ...)                                                        \
    static_assert(detail::sharding::is_supported<__VA_ARGS__>,                                     \
                  #name " takes no sharded value: " advice)

// The second overload is for calls with braces, from which the first can deduce nothing.
#define KILN_DETAIL_OVERLOADS(name, advice)                                                        \
    template <class... X>                                                                          \
        requires(mpi::sharded<X> || ...)                                                           \
    auto name(const X&... /*x*/) {                                                                 \
        KILN_DETAIL_STOP(name, advice, X...);                                                      \
    }                                                                                              \
    template <mpi::sharded X>                                                                      \
    auto name(const X& /*x*/, detail::sharding::anything /*second*/,                               \
              detail::sharding::anything /*third*/ = {},                                           \
              detail::sharding::anything /*fourth*/ = {}) {                                        \
        KILN_DETAIL_STOP(name, advice, X);                                                         \
    }

#define KILN_DETAIL_REFUSE(name, advice)                                                           \
    namespace mpi {                                                                                \
    KILN_DETAIL_OVERLOADS(name, advice)                                                            \
    }                                                                                              \
    using mpi::name;

#define KILN_DETAIL_WHOLE "use kiln::mpi::gather(x) for the whole, or u.local() for a rank's rows"
#define KILN_DETAIL_BY_ROW                                                                         \
    "call it inside kiln::mpi::map_rows to work within each row, or on kiln::mpi::gather(x)"
#define KILN_DETAIL_NO_NANS "replace the NaNs with where(isnan(x), ...), and reduce that"
#define KILN_DETAIL_PERMUTE "use permute_dims, and keep the split axis first"

namespace kiln {

// clang-format off
KILN_DETAIL_REFUSE(to_vector, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(to_string, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(source, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(explain, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(nonzero, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(flatnonzero, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_values, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_counts, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_inverse, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_all, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(add_at, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(bincount, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(histogram, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(append, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(outer, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(tril, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(triu, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(diag, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(diagonal, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(trace, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(matrix_power, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(sort, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(argsort, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(searchsorted, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(isin, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(cumsum, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(cumprod, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(cumulative_sum, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(cumulative_prod, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(take, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(take_along_axis, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(median, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(quantile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(percentile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(repeat, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(reshape, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(ravel, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(flatten, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(tile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(pad, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(tensordot, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(isclose, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(nan_to_num, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(deg2rad, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(rad2deg, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(nansum, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanprod, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanmean, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanvar, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanstd, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanmin, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(nanmax, KILN_DETAIL_NO_NANS)
KILN_DETAIL_REFUSE(swapaxes, KILN_DETAIL_PERMUTE)
KILN_DETAIL_REFUSE(moveaxis, KILN_DETAIL_PERMUTE)
KILN_DETAIL_REFUSE(matrix_transpose, KILN_DETAIL_PERMUTE)
KILN_DETAIL_REFUSE(expand_dims, "index it, with newaxis for a new axis")
KILN_DETAIL_REFUSE(squeeze, "index those axes with 0")
KILN_DETAIL_REFUSE(split, "slice it")
KILN_DETAIL_REFUSE(unstack, "slice it")
KILN_DETAIL_REFUSE(flip, "slice it with a step of -1")
KILN_DETAIL_REFUSE(broadcast_to, "assign it to a view of that shape")
KILN_DETAIL_REFUSE(diff, "subtract two slices, as in u(slice(1, _)) - u(slice(-1))")
KILN_DETAIL_REFUSE(matmul, "use dot, with a local matrix on the right")

namespace fft {
KILN_DETAIL_OVERLOADS(fft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(ifft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(rfft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(irfft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(hfft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(ihfft, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(fftn, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(ifftn, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(rfftn, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(irfftn, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(fft2, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(ifft2, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(rfft2, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(irfft2, KILN_DETAIL_BY_ROW)
KILN_DETAIL_OVERLOADS(fftshift, "use roll")
KILN_DETAIL_OVERLOADS(ifftshift, "use roll")
} // namespace fft
// clang-format on

namespace mpi {

template <sharded X>
std::ostream& operator<<(std::ostream& out, const X& /*x*/) {
    static_assert(detail::sharding::is_supported<X>,
                  "a sharded value cannot be printed: " KILN_DETAIL_WHOLE);
    return out;
}

} // namespace mpi

} // namespace kiln

#undef KILN_DETAIL_STOP
#undef KILN_DETAIL_OVERLOADS
#undef KILN_DETAIL_REFUSE
#undef KILN_DETAIL_WHOLE
#undef KILN_DETAIL_BY_ROW
#undef KILN_DETAIL_NO_NANS
#undef KILN_DETAIL_PERMUTE
