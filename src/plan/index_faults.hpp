// Carries an index that a kernel found out of range back to the thread that issued the statement.
#pragma once

#include <cstdint>
#include <functional>

#include "plan/context_state.hpp"

namespace kiln::detail::plan {

/// The operations that take index arrays.
enum class index_user : std::uint8_t { index, take, take_along_axis, add_at, searchsorted };

const char* name_of(index_user operation) noexcept;

/// Where an index is checked. A kernel gets it as one scalar, so it is no part of the shape.
struct index_site {
    static constexpr int flattened = max_ndim; ///< As `axis`: the index counts all elements.

    index_user operation;
    int axis;
    bool is_uint64; ///< What looks negative as an int64 is then too large.

    [[nodiscard]] std::int64_t packed() const noexcept;
};

/// Where this thread's kernels on its stream of `context` record a fault. It lasts until the next
/// check.
const storage& index_fault_record(context_state& context);

/// Throws `index_error` if a statement that this thread issued since the last check met an index
/// out of range. It waits for those that have index arrays, and does nothing if there were none.
void throw_index_faults();

/// While it lives, this thread's kernels use `own` instead, which is made when one first needs it.
/// A graph's stored launches need a record that lasts as long as they do. Null ends the loan.
class lending_fault_record {
public:
    explicit lending_fault_record(storage_ptr* own) noexcept;
    lending_fault_record(const lending_fault_record&) = delete;
    lending_fault_record& operator=(const lending_fault_record&) = delete;
    ~lending_fault_record();

private:
    storage_ptr* outer_;
};

/// Includes a graph's record in this thread's next check. Call it before the graph runs.
void add_fault_record(const storage_ptr& own);

/// For a download that does not wait: fetches this thread's records in `context`. The result, if
/// it is not empty, waits for them on any thread, and throws what they hold.
std::function<void()> watch_index_faults(context_state& context);

} // namespace kiln::detail::plan
