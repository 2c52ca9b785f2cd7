// What the cache and the launcher report to this thread's counters and guards.
#pragma once

#include <memory>

namespace kiln::detail::cache {

struct shape_record;

void count_use(const std::shared_ptr<const shape_record>& program);
/// `nearest` is the cached program that was most like it, if any.
void count_compile(const std::shared_ptr<const shape_record>& program,
                   const std::shared_ptr<const shape_record>& nearest, bool is_from_source);
void count_launch() noexcept;

/// Whether this thread has a `compile_counter`.
bool is_counting() noexcept;
/// Whether this thread is inside a `forbid_compiles`.
bool forbids_compiles() noexcept;

} // namespace kiln::detail::cache
