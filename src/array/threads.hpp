// What a statement does about other threads, which may write to its operands at any moment.
#pragma once

#include <span>

#include "array/node.hpp"
#include "device/storage_lock.hpp"

namespace kiln::detail {

/// Adds the storage that the graphs read to a lock's list. True if another thread has overwritten
/// some of it since they were made.
bool list_reads(std::span<node* const> roots, runtime::storage_lock::use_list& uses);

/// `x - max(x)` and `x = x + 1` are written in several calls, between which another thread may
/// write `x`. A statement must see one version of each array, so where it would see two, its own
/// loads turn from their preserved copies back to the array. The caller holds the storage's lock.
void catch_up(std::span<node* const> own, std::span<const runtime::argument> written);

} // namespace kiln::detail
