#include "array/graph_lock.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "array/node.hpp"

namespace kiln::detail {

namespace {

constinit reading* readings = nullptr;

} // namespace

void graph_lock::lock_mutex() noexcept {
    if (state_.depth++ == 0) {
        mutex_.lock();
    }
}

void graph_lock::unlock_mutex() noexcept {
    if (--state_.depth == 0) {
        mutex_.unlock();
        if (std::exchange(state_.has_dead_nodes, false)) {
            free_dead_nodes();
        }
    }
}

void graph_lock::free_solo_nodes() noexcept {
    solo_has_dead_nodes_ = false;
    free_dead_nodes();
}

void graph_lock::wait_for_readings(const node& wanted) {
    for (const reading* one = readings; one != nullptr;) {
        if (std::ranges::find(one->nodes_, &wanted) == one->nodes_.end()) {
            one = one->next_;
            continue;
        }
        // This is rare, and polling spares every statement a notification.
        mutex_.unlock();
        std::this_thread::sleep_for(std::chrono::microseconds{20});
        mutex_.lock();
        one = readings;
    }
}

reading::reading(std::span<const node* const> nodes) noexcept : nodes_{nodes} {
    if (!nodes_.empty()) {
        const graph_lock lock;
        next_ = std::exchange(readings, this);
    }
}

reading::~reading() {
    if (!nodes_.empty()) {
        const graph_lock lock;
        reading** link = &readings;
        while (*link != this) {
            link = &(*link)->next_;
        }
        *link = next_;
    }
}

} // namespace kiln::detail
