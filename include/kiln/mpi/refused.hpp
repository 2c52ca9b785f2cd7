// Functions that take no sharded value. A call fails to compile, and says what to write instead.
#pragma once

#include <initializer_list>
#include <iosfwd>

#include <kiln/mpi/array.hpp>

namespace kiln::detail::sharding {

/// Takes any argument, even one in braces.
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

#define KILN_DETAIL_NOT_SHARDED(name, advice)                                                      \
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
KILN_DETAIL_NOT_SHARDED(to_vector, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(to_string, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(source, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(explain, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(nonzero, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(flatnonzero, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(unique, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(unique_values, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(unique_counts, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(unique_inverse, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(unique_all, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(add_at, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(bincount, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(histogram, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(append, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(outer, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(tril, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(triu, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(diag, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(diagonal, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(trace, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(matrix_power, KILN_DETAIL_WHOLE)
KILN_DETAIL_NOT_SHARDED(sort, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(argsort, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(searchsorted, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(isin, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(cumsum, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(cumprod, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(cumulative_sum, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(cumulative_prod, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(take, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(take_along_axis, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(median, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(quantile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(percentile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(repeat, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(reshape, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(ravel, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(flatten, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(tile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(pad, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(tensordot, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(isclose, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(nan_to_num, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(deg2rad, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(rad2deg, KILN_DETAIL_BY_ROW)
KILN_DETAIL_NOT_SHARDED(nansum, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanprod, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanmean, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanvar, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanstd, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanmin, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(nanmax, KILN_DETAIL_NO_NANS)
KILN_DETAIL_NOT_SHARDED(swapaxes, KILN_DETAIL_PERMUTE)
KILN_DETAIL_NOT_SHARDED(moveaxis, KILN_DETAIL_PERMUTE)
KILN_DETAIL_NOT_SHARDED(matrix_transpose, KILN_DETAIL_PERMUTE)
KILN_DETAIL_NOT_SHARDED(expand_dims, "index it, with newaxis for a new axis")
KILN_DETAIL_NOT_SHARDED(squeeze, "index those axes with 0")
KILN_DETAIL_NOT_SHARDED(split, "slice it")
KILN_DETAIL_NOT_SHARDED(unstack, "slice it")
KILN_DETAIL_NOT_SHARDED(flip, "slice it with a step of -1")
KILN_DETAIL_NOT_SHARDED(broadcast_to, "assign it to a view of that shape")
KILN_DETAIL_NOT_SHARDED(diff, "subtract two slices, as in u(slice(1, _)) - u(slice(-1))")
KILN_DETAIL_NOT_SHARDED(matmul, "use dot, with a local matrix on the right")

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
#undef KILN_DETAIL_NOT_SHARDED
#undef KILN_DETAIL_WHOLE
#undef KILN_DETAIL_BY_ROW
#undef KILN_DETAIL_NO_NANS
#undef KILN_DETAIL_PERMUTE
