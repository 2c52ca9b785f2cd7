#include "schedule/table_cache.hpp"

#include <algorithm>

#include "plan/runner.hpp"

namespace kiln::detail::schedule {

storage_ptr table_cache::holding(context_state& context, std::span<const std::uint32_t> words) {
    for (const entry& known : entries_) {
        if (owner_of(known.memory.get()) == &context && std::ranges::equal(known.words, words)) {
            return known.memory;
        }
    }
    storage_ptr memory = plan::allocate_scratch(context, std::ssize(std::as_bytes(words)));
    context.stream().write_in_pieces(*memory, std::as_bytes(words));
    // Beside the steps of a longer table, its upload does not count.
    constexpr std::size_t most_words = 8192;
    if (words.size() <= most_words) {
        entry& replaced = entries_[oldest_++ % entries_.size()];
        replaced.words.assign(words.begin(), words.end());
        replaced.memory = memory;
    }
    return memory;
}

void table_cache::clear() noexcept {
    for (entry& known : entries_) {
        known.memory = {};
    }
    oldest_ = 0;
}

} // namespace kiln::detail::schedule
