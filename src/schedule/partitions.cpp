#include "schedule/partitions.hpp"

#include <algorithm>

namespace kiln::detail::schedule {

partitions::partitions(const statement_list& all, bool may_part) {
    for (std::size_t number = 0; number < all.buffers.size(); ++number) {
        written_ |= all.buffers[number].is_written ? ir::bit_set{1} << number : 0;
    }
    if (!may_part) {
        buffers_[count_++] = written_;
        return;
    }
    for (const statement_list::statement& next : all.statements) {
        ir::bit_set joined = written_among(all.places_of(next));
        if (joined == 0) {
            continue;
        }
        int apart = 0;
        for (const ir::bit_set other : std::span{buffers_}.first(count_)) {
            if ((other & joined) != 0) {
                joined |= other;
            } else {
                buffers_[apart++] = other;
            }
        }
        buffers_[apart] = joined;
        count_ = apart + 1;
    }
    count_ = std::max(count_, 1);
}

int partitions::holding(std::span<const place> places) const noexcept {
    const ir::bit_set own = count_ > 1 ? written_among(places) : 0;
    int number = 0;
    while (own != 0 && (buffers_[number] & own) == 0) {
        ++number;
    }
    return number;
}

ir::bit_set partitions::written_among(std::span<const place> places) const noexcept {
    ir::bit_set found = 0;
    for (const place& one : places) {
        found |= one.buffer != place::no_buffer ? ir::bit_set{1} << one.buffer : 0;
    }
    return found & written_;
}

} // namespace kiln::detail::schedule
