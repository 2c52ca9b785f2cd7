#include "batch/nursery.hpp"

#include <algorithm>

#include "runtime/deferral.hpp"

namespace kiln::detail::batch {

bool nursery::entry::is_dead(const sequence& open) const noexcept {
    const int others = memory->references.load(std::memory_order_acquire) - holders;
    return others == 0 || (others == 1 && open.find(memory.get()) != place::no_buffer);
}

storage_ptr nursery::allocate(runtime::context& owner, const char* operation, std::uint64_t bytes,
                              sequence& open) {
    for (const entry& one : young_) {
        if (one.bytes == bytes && one.memory->owner.get() == &owner && one.is_dead(open)) {
            if (const int number = open.find(one.memory.get()); number != place::no_buffer) {
                open.buffers[number].has_died = true;
            }
            return one.memory;
        }
    }
    constexpr std::size_t most_entries = 64;
    if (young_.size() == most_entries) {
        young_.erase(young_.begin());
    }
    const runtime::deferring_to none{nullptr};
    return young_.emplace_back(entry{owner.allocate(operation, bytes), bytes, 1}).memory;
}

void nursery::mark_dead(sequence& open) const noexcept {
    for (const entry& one : young_) {
        if (const int number = open.find(one.memory.get()); number != place::no_buffer) {
            sequence::buffer& held = open.buffers[number];
            held.is_dead = one.is_dead(open);
            held.has_died = held.has_died || held.is_dead;
        }
    }
}

void nursery::count_holder(const storage* memory) noexcept {
    for (entry& one : young_) {
        one.holders += one.memory.get() == memory ? 1 : 0;
    }
}

void nursery::release(const sequence& issued) noexcept {
    std::erase_if(young_, [&](const entry& one) {
        return issued.find(one.memory.get()) != place::no_buffer || one.is_dead(issued);
    });
}

} // namespace kiln::detail::batch
