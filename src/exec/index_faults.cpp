#include "exec/index_faults.hpp"

#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail::exec {

namespace {

/// What `record_fault` in gather.cl writes.
struct fault {
    std::int64_t is_set;
    std::int64_t index;
    std::int64_t extent;
    std::int64_t site;
};

constexpr int axis_values = index_site::flattened + 1;

using record_list = std::vector<storage_ptr>;

/// One record for each context. A plain pointer, because static objects may still use kiln after
/// this thread's own destructors have run.
constinit thread_local record_list* unchecked = nullptr;

std::unique_ptr<record_list> take_unchecked() noexcept {
    return std::unique_ptr<record_list>{std::exchange(unchecked, nullptr)};
}

struct closer {
    ~closer() { take_unchecked(); }
};

[[noreturn]] void throw_fault(const fault& found) {
    const auto operation = static_cast<index_user>(found.site / 2 / axis_values);
    const std::int64_t axis = found.site / 2 % axis_values;
    fail<index_error>(name_of(operation), ": ",
                      found.site % 2 != 0 ? concat(static_cast<std::uint64_t>(found.index))
                                          : concat(found.index),
                      " in an index array is out of range for ",
                      axis == index_site::flattened ? "the flattened array" : concat("axis ", axis),
                      " of extent ", found.extent);
}

} // namespace

const char* name_of(index_user operation) noexcept {
    static constexpr std::array names{"index", "take", "take_along_axis", "add_at", "searchsorted"};
    return names[static_cast<std::size_t>(operation)];
}

std::int64_t index_site::packed() const noexcept {
    return 2 * (static_cast<std::int64_t>(operation) * axis_values + axis) + (is_uint64 ? 1 : 0);
}

const storage& index_fault_record(context_state& context) {
    if (unchecked == nullptr) {
        thread_local const closer at_thread_exit;
        unchecked = new record_list;
    }
    for (const storage_ptr& record : *unchecked) {
        if (owner_of(record.get()) == &context) {
            return *record;
        }
    }
    storage_ptr record = context.allocate("index", sizeof(fault));
    const fault none{};
    context.queue().write(*record, std::as_bytes(std::span{&none, 1}));
    return *unchecked->emplace_back(std::move(record));
}

void throw_index_faults() {
    if (unchecked == nullptr) {
        return;
    }
    const std::unique_ptr<record_list> records = take_unchecked();
    for (const storage_ptr& record : *records) {
        fault found{};
        record->owner->queue().read(*record, 0, std::as_writable_bytes(std::span{&found, 1}));
        if (found.is_set != 0) {
            throw_fault(found);
        }
    }
}

} // namespace kiln::detail::exec
