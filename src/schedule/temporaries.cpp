#include "schedule/temporaries.hpp"

#include <algorithm>

#include "device/deferral.hpp"
#include "device/scheduler.hpp"

namespace kiln::detail::schedule {

namespace {

bool holds(const statement_list& statements, const storage_ptr& memory) noexcept {
    return statements.find(memory.get()) != place::no_buffer;
}

} // namespace

[[gnu::always_inline]] inline bool
temporaries::entry::is_dead(const statement_list& open) const noexcept {
    const int others = memory->references.load(std::memory_order_acquire) - holders;
    // Foreign code may have a buffer without a reference that shows here.
    return (others == 0 || (others == 1 && holds(open, memory))) && !memory->usage.is_shared;
}

void temporaries::entry::tell_last_user() noexcept {
    if (last_user != nullptr) {
        statement_list::buffer& held = last_user->buffers[last_user->find(memory.get())];
        held.is_dead = held.has_died = true;
        last_user = nullptr;
    }
}

storage_ptr temporaries::allocate(runtime::context& owner, const char* operation,
                                  std::uint64_t bytes, statement_list& open) {
    for (entry& one : entries_) {
        if (one.bytes != bytes || one.memory->owner.get() != &owner || !one.is_dead(open)) {
            continue;
        }
        if (holds(open, one.memory)) {
            open.buffers[open.find(one.memory.get())].has_died = true;
        } else {
            one.tell_last_user();
        }
        one.memory->is_blank.store(true, std::memory_order_relaxed);
        return one.memory;
    }
    constexpr std::size_t most_entries = 64;
    if (entries_.size() == most_entries) {
        entries_.front().memory->is_blank.store(false, std::memory_order_relaxed);
        entries_.erase(entries_.begin());
    }
    const runtime::deferring_to none{nullptr};
    entries_.push_back(entry{owner.allocate(operation, bytes), bytes});
    entries_.back().memory->is_blank.store(true, std::memory_order_relaxed);
    return entries_.back().memory;
}

void temporaries::count_holder(statement_list& closed) noexcept {
    for (entry& one : entries_) {
        if (holds(closed, one.memory)) {
            ++one.holders;
            one.last_user = &closed;
        }
    }
}

void temporaries::count_holder(const storage* memory) noexcept {
    for (entry& one : entries_) {
        if (one.memory.get() == memory) {
            ++one.holders;
            one.last_user = nullptr;
        }
    }
}

void temporaries::mark_dead(const statement_list& open) noexcept {
    for (entry& one : entries_) {
        if (one.last_user != nullptr && !holds(open, one.memory) && one.is_dead(open)) {
            one.tell_last_user();
        }
    }
}

bool temporaries::includes(const storage& memory) const noexcept {
    return std::ranges::any_of(entries_,
                               [&](const entry& one) { return one.memory.get() == &memory; });
}

bool temporaries::may_yet_die_in(const statement_list& closed) const noexcept {
    return std::ranges::count(entries_, &closed, &entry::last_user) != 0;
}

void temporaries::release(const statement_list& issued) noexcept {
    std::erase_if(entries_, [&](const entry& one) {
        return one.last_user == &issued && !one.memory->is_blank;
    });
    for (entry& one : entries_) {
        one.last_user = one.last_user == &issued ? nullptr : one.last_user;
        one.holders -= holds(issued, one.memory) ? 1 : 0;
    }
}

void temporaries::forget_blanks(bool has_issued_all) noexcept {
    for (const entry& one : entries_) {
        if (one.memory->is_blank) {
            one.memory->is_blank.store(false, std::memory_order_relaxed);
            if (has_issued_all) {
                one.memory->owner->scheduler().forget_failures(*one.memory);
            }
        }
    }
}

void temporaries::clear() noexcept {
    forget_blanks(false);
    entries_.clear();
}

void temporaries::trim() noexcept {
    std::erase_if(entries_, [](const entry& one) {
        return one.memory->references.load(std::memory_order_acquire) == one.holders;
    });
}

} // namespace kiln::detail::schedule
