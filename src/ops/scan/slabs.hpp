// An array as the kernels that walk along one of its axes see it.
#pragma once

#include <cstdint>

#include <kiln/detail/layout.hpp>

namespace kiln::detail {

/// A contiguous array seen as `outer` slabs of `length` rows and `inner` columns.
struct slabs {
    std::int64_t outer = 1;
    std::int64_t length = 1;
    std::int64_t inner = 1;
};

inline slabs slabs_around(const shape& extents, int axis) {
    slabs seen;
    for (int other = 0; other < ndim_of(extents); ++other) {
        (other < axis ? seen.outer : other == axis ? seen.length : seen.inner) *= extents[other];
    }
    return seen;
}

} // namespace kiln::detail
