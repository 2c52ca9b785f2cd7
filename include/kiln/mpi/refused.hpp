// Functions that take no sharded value. A call fails to compile, and says what to write instead.
#pragma once

#include <iosfwd>

#include <kiln/mpi/array.hpp>

#define KILN_DETAIL_REFUSE(name, advice)                                                           \
    namespace mpi {                                                                                \
    template <class... X>                                                                          \
        requires(sharded<X> || ...)                                                                \
    auto name(const X&... /*x*/) {                                                                 \
        static_assert(detail::sharding::is_supported<X...>,                                        \
                      #name " takes no sharded value: " advice);                                   \
    }                                                                                              \
    }                                                                                              \
    using mpi::name;

#define KILN_DETAIL_WHOLE "use kiln::mpi::gather(x) for the whole, or u.local() for a rank's rows"
#define KILN_DETAIL_BY_ROW                                                                         \
    "call it inside kiln::mpi::map_rows to work within each row, or on kiln::mpi::gather(x)"

namespace kiln {

// clang-format off
KILN_DETAIL_REFUSE(to_vector, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(to_string, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(source, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(explain, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(nonzero, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_values, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_counts, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_inverse, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(unique_all, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(add_at, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(bincount, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(histogram, KILN_DETAIL_WHOLE)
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
KILN_DETAIL_REFUSE(ravel, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(flatten, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(tile, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(pad, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(tensordot, KILN_DETAIL_BY_ROW)
KILN_DETAIL_REFUSE(append, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(outer, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(tril, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(triu, KILN_DETAIL_WHOLE)
KILN_DETAIL_REFUSE(nansum, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanprod, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanmean, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanvar, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanstd, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanmin, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(nanmax, "replace the NaNs with where(isnan(x), ...), and reduce that")
KILN_DETAIL_REFUSE(flip, "slice it with a step of -1")
KILN_DETAIL_REFUSE(diff, "subtract two slices, as in u(slice(1, _)) - u(slice(-1))")
KILN_DETAIL_REFUSE(matmul, "use dot, with a local matrix on the right")
// clang-format on

namespace mpi {

template <sharded X>
auto reshape(const X& /*x*/, const shape& /*extents*/) {
    static_assert(detail::sharding::is_supported<X>,
                  "reshape takes no sharded value: " KILN_DETAIL_BY_ROW);
}

template <sharded X>
auto broadcast_to(const X& /*x*/, const shape& /*extents*/) {
    static_assert(detail::sharding::is_supported<X>,
                  "broadcast_to takes no sharded value: assign it to a view of that shape");
}

template <sharded X>
std::ostream& operator<<(std::ostream& out, const X& /*x*/) {
    static_assert(detail::sharding::is_supported<X>,
                  "a sharded value cannot be printed: " KILN_DETAIL_WHOLE);
    return out;
}

} // namespace mpi

using mpi::broadcast_to, mpi::reshape;

} // namespace kiln

#undef KILN_DETAIL_REFUSE
#undef KILN_DETAIL_WHOLE
#undef KILN_DETAIL_BY_ROW
