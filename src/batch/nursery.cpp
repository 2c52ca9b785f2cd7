#include "batch/nursery.hpp"

#include <algorithm>

#include "runtime/deferral.hpp"

namespace kiln::detail::batch {

namespace {

bool holds(const sequence& statements, const storage_ptr& memory) noexcept {
    return statements.find(memory.get()) != place::no_buffer;
}

} // namespace

bool nursery::entry::is_dead(const sequence& open) const noexcept {
    const int others = memory->references.load(std::memory_order_acquire) - holders;
    // Foreign code may have a buffer without a reference that shows here.
    return (others == 0 || (others == 1 && holds(open, memory))) && !memory->usage.is_shared;
}

void nursery::entry::tell_last_user() noexcept {
    if (last_user != nullptr) {
        sequence::buffer& held = last_user->buffers[last_user->find(memory.get())];
        held.is_dead = held.has_died = true;
        last_user = nullptr;
    }
}

storage_ptr nursery::allocate(runtime::context& owner, const char* operation, std::uint64_t bytes,
                              sequence& open) {
    for (entry& one : young_) {
        if (one.bytes != bytes || one.memory->owner.get() != &owner || !one.is_dead(open)) {
            continue;
        }
        if (holds(open, one.memory)) {
            open.buffers[open.find(one.memory.get())].has_died = true;
        } else {
            one.tell_last_user();
        }
        return one.memory;
    }
    constexpr std::size_t most_entries = 64;
    if (young_.size() == most_entries) {
        young_.erase(young_.begin());
    }
    const runtime::deferring_to none{nullptr};
    return young_.emplace_back(entry{owner.allocate(operation, bytes), bytes}).memory;
}

void nursery::count_holder(sequence& closed) noexcept {
    for (entry& one : young_) {
        if (holds(closed, one.memory)) {
            ++one.holders;
            one.last_user = &closed;
        }
    }
}

void nursery::count_holder(const storage* memory) noexcept {
    for (entry& one : young_) {
        if (one.memory.get() == memory) {
            ++one.holders;
            one.last_user = nullptr;
        }
    }
}

void nursery::mark_dead(const sequence& open) noexcept {
    for (entry& one : young_) {
        if (!holds(open, one.memory) && one.is_dead(open)) {
            one.tell_last_user();
        }
    }
}

bool nursery::may_yet_die_in(const sequence& closed) const noexcept {
    return std::ranges::count(young_, &closed, &entry::last_user) != 0;
}

void nursery::release(const sequence& issued) noexcept {
    std::erase_if(young_, [&](const entry& one) { return one.last_user == &issued; });
    for (entry& one : young_) {
        one.holders -= holds(issued, one.memory) ? 1 : 0;
    }
}

void nursery::trim() noexcept {
    std::erase_if(young_, [](const entry& one) {
        return one.memory->references.load(std::memory_order_acquire) == one.holders;
    });
}

} // namespace kiln::detail::batch
