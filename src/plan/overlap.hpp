// Whether two views of one storage share an element, and what to copy when they do.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kiln/detail/dtype.hpp>
#include <kiln/detail/layout.hpp>

namespace kiln::detail::plan {

/// False only if no element is in both. Exact, unless the search would take too long.
bool may_overlap(const layout& first, const layout& second);

/// The same where the elements may differ in size, as those of views of a foreign buffer can.
bool may_overlap(const layout& first, dtype first_type, const layout& second, dtype second_type);

/// Evenly spaced runs of elements: what a buffer copy can move without a kernel.
struct runs {
    std::int64_t first;  ///< Where the first run starts.
    std::int64_t length; ///< Of each run.
    std::int64_t count;
    std::int64_t pitch; ///< From the start of one run to that of the next.
};

/// Runs that cover the non-empty `where`: a single one, unless it would be mostly gaps.
runs covering_runs(const layout& where);

/// Runs that cover the elements of a storage of `size` that the non-empty `where` leaves out, and
/// few others. There is no value unless `where` is a box of long rows that holds nearly all of the
/// storage.
std::optional<std::vector<runs>> border_runs(const layout& where, std::int64_t size);

} // namespace kiln::detail::plan
