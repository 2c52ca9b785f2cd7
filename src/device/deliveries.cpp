#include "device/deliveries.hpp"

#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace kiln::detail::runtime {

namespace {

struct delivery {
    event_ptr arrival;
    std::shared_ptr<std::byte> from;
    std::span<std::byte> to;
};

/// It is process-wide, because an event may outlive its context, or follow another context's.
struct delivery_list {
    std::mutex mutex;
    std::vector<delivery> expected;
    std::atomic<bool> has_any{false};
};

/// Never destroyed, so that static objects can wait in any order.
delivery_list& all_deliveries() {
    static auto* const only = new delivery_list;
    return *only;
}

} // namespace

void expect_delivery(event_ptr arrival, std::shared_ptr<std::byte> from, std::span<std::byte> to) {
    const std::lock_guard lock{all_deliveries().mutex};
    all_deliveries().expected.push_back({std::move(arrival), std::move(from), to});
    all_deliveries().has_any = true;
}

void deliver_arrived() noexcept {
    delivery_list& all = all_deliveries();
    if (!all.has_any) {
        return;
    }
    const std::lock_guard lock{all.mutex};
    std::erase_if(all.expected, [](const delivery& one) {
        if (!one.arrival->is_resolved() || !has_ended(one.arrival->result().device)) {
            return false;
        }
        if (one.arrival->result().failed == nullptr) {
            std::memcpy(one.to.data(), one.from.get(), one.to.size());
        }
        return true;
    });
    all.has_any = !all.expected.empty();
}

} // namespace kiln::detail::runtime
