// An expression has the value that its operands had when it was written. Each storage lists the
// loads of live expressions that read it, and a write first redirects those that it would change to
// a copy. With no such load, that costs one look at a count.
#pragma once

#include <span>

#include "array/node.hpp"

namespace kiln::detail {

inline bool has_readers(const storage* memory) noexcept {
    return memory != nullptr && memory->reader_count.load(std::memory_order_relaxed) > 0;
}

/// To be called before `target` is written. `own` has an entry for each reference that dies with
/// the statement. If the array `may_move`, and that is cheaper than a copy, it returns true: the
/// caller must then write to new storage, and leave the old to the expressions.
bool preserve(const view_data& target, dtype type, std::span<node* const> own = {},
              bool may_move = false);

/// The same for a write that may reach any element.
void preserve_all(const storage_ptr& memory);

/// Inside `record`, gives the loads that precede it copies of their elements, since each replay
/// would otherwise read the arrays afresh.
void freeze_older_loads(std::span<node* const> roots);

/// Whether `elements` of `type` are most of `memory`, so that a copy would save little.
inline bool is_most_of(const storage& memory, std::int64_t elements, dtype type) noexcept {
    return 2 * static_cast<std::uint64_t>(elements) >=
           memory.size / static_cast<std::uint64_t>(size_of(type));
}

} // namespace kiln::detail
