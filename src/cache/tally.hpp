// What the cache and the launcher report to this thread's counters and guards.
#pragma once

#include <memory>
#include <vector>

namespace kiln::detail::cache {

struct shape_record;

void count_use(const std::shared_ptr<const shape_record>& program);
/// `nearest` is the cached program that was most like it, if any.
void count_compile(const std::shared_ptr<const shape_record>& program,
                   const std::shared_ptr<const shape_record>& nearest, bool is_from_source);
void count_launch() noexcept;

using record_list = std::vector<std::shared_ptr<const shape_record>>;

/// While it lives, this thread's launches are being stored for a graph. They are not counted, and
/// their programs are added to `used`, so that each replay can count both. If `used` is null,
/// launches run and count as usual.
class storing_launches {
public:
    explicit storing_launches(record_list* used) noexcept;
    storing_launches(const storing_launches&) = delete;
    storing_launches& operator=(const storing_launches&) = delete;
    ~storing_launches();

private:
    record_list* outer_;
};

/// Whether this thread has a `compile_counter`.
bool is_counting() noexcept;
/// Whether this thread is inside a `forbid_compiles`.
bool forbids_compiles() noexcept;

} // namespace kiln::detail::cache
