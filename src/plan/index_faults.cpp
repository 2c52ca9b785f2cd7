#include "plan/index_faults.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <kiln/error.hpp>

#include "device/pending_work.hpp"
#include "device/lifetime.hpp"
#include "device/scheduler.hpp"
#include "device/transfers.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

/// What `record_fault` in gather.cl writes.
struct fault {
    std::int64_t is_set;
    std::int64_t index;
    std::int64_t extent;
    std::int64_t site;
};

constexpr int axis_values = index_site::flattened + 1;

struct record {
    storage_ptr memory;
    const runtime::command_queue* stream;
    /// Made by the first download that watches it, whose event may report the fault first.
    std::shared_ptr<std::atomic<bool>> is_reported{};

    [[nodiscard]] bool is_spent() const noexcept { return is_reported != nullptr && *is_reported; }
};

using record_list = std::vector<record>;

/// One record for each stream, or it would order their kernels. A plain pointer, because static
/// objects may still use kiln after this thread's own destructors have run.
constinit thread_local record_list* unchecked = nullptr;

std::unique_ptr<record_list> take_unchecked() noexcept {
    return std::unique_ptr<record_list>{std::exchange(unchecked, nullptr)};
}

/// No wait of this thread will come now, so its faults are logged. Oclgrind cannot be asked for
/// them, because its own thread_local objects may be gone.
struct closer {
    ~closer() {
        if (unchecked != nullptr && !runtime::is_exiting()) {
            std::erase_if(*unchecked, [](const record& one) {
                return one.is_spent() || one.memory->owner->device().checks_bounds;
            });
            if (const runtime::failure_ptr lost = runtime::failure_of(throw_index_faults)) {
                runtime::log_lost_error(lost->error);
            }
        }
        take_unchecked();
    }
};

constinit thread_local storage_ptr* lent = nullptr;

/// This thread's records, without those that have been reported.
record_list& open_list() {
    if (unchecked == nullptr) {
        thread_local const closer at_thread_exit;
        unchecked = new record_list;
    }
    std::erase_if(*unchecked, [](const record& one) { return one.is_spent(); });
    return *unchecked;
}

storage_ptr new_record(context_state& context) {
    const runtime::deferring_to none{nullptr};
    storage_ptr memory = context.allocate("index", sizeof(fault));
    memory->usage.is_status = true;
    return memory;
}

void clear(const storage& memory) {
    const fault none{};
    memory.owner->stream().write(memory, std::as_bytes(std::span{&none, 1}));
}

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
    if (lent != nullptr) {
        if (!*lent) {
            *lent = new_record(context);
            open_list().reserve(open_list().size() + 4);
        }
        return **lent;
    }
    open_list();
    const runtime::command_queue* const stream = context.stream().queues().front();
    for (const record& one : *unchecked) {
        if (one.stream == stream) {
            return *one.memory;
        }
    }
    storage_ptr memory = new_record(context);
    clear(*memory);
    return *unchecked->emplace_back(record{std::move(memory), stream}).memory;
}

lending_fault_record::lending_fault_record(storage_ptr* own) noexcept
    : outer_{std::exchange(lent, own)} {}

lending_fault_record::~lending_fault_record() { lent = outer_; }

void add_fault_record(const storage_ptr& own) {
    record_list& records = open_list();
    if (std::ranges::none_of(records,
                             [&](const record& one) { return one.memory.get() == own.get(); })) {
        clear(*own);
        records.push_back({own, nullptr});
    }
}

void throw_index_faults() {
    if (unchecked == nullptr || unchecked->empty()) {
        return;
    }
    runtime::settle_deferred("reading on the host");
    std::unique_ptr<record_list> records = take_unchecked();
    fault first{};
    std::erase_if(*records, [&](const record& one) {
        fault found{};
        if (!runtime::read_status(*one.memory, std::as_writable_bytes(std::span{&found, 1}))) {
            return false;
        }
        if (found.is_set != 0 && (one.is_reported == nullptr || !one.is_reported->exchange(true)) &&
            first.is_set == 0) {
            first = found;
        }
        return true;
    });
    unchecked = records.release();
    if (first.is_set != 0) {
        throw_fault(first);
    }
}

std::function<void()> watch_index_faults(context_state& context) {
    struct watched {
        std::shared_ptr<fault> found;
        runtime::event_ptr fetched;
        std::shared_ptr<std::atomic<bool>> is_reported;
    };
    if (unchecked == nullptr || unchecked->empty()) {
        return {};
    }
    runtime::stream_state& stream = context.stream();
    std::vector<watched> all;
    for (record& one : *unchecked) {
        if (owner_of(one.memory.get()) != &context || one.is_spent() ||
            (one.stream != stream.queues().front() &&
             context.scheduler().writer_of(*one.memory) == nullptr)) {
            continue;
        }
        if (one.is_reported == nullptr) {
            one.is_reported = std::make_shared<std::atomic<bool>>(false);
        }
        const auto found = std::make_shared<fault>();
        const auto bytes = std::as_writable_bytes(std::span{found.get(), 1});
        const runtime::host_copy copy{one.memory.get(), 0, bytes.data(), bytes.size(), false};
        all.push_back(
            {found, context.scheduler().transfer(stream.queues(), copy, {found}), one.is_reported});
    }
    return [all = std::move(all)] {
        for (const watched& one : all) {
            one.fetched->wait();
            if (one.found->is_set != 0) {
                *one.is_reported = true;
                throw_fault(*one.found);
            }
        }
    };
}

} // namespace kiln::detail::plan
