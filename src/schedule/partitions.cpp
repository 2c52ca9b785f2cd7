#include "schedule/partitions.hpp"

namespace kiln::detail::schedule {

partitions::partitions(const statement_list& all, bool may_part) {
    for (const statement_list::statement& next : all.statements) {
        const std::size_t stores = next.form->formula.moves.size();
        for (const place& target :
             all.places_of(next).first(next.form->operands.size()).last(stores)) {
            written_ |= ir::bit_set{1} << target.buffer;
        }
    }
    if (!may_part) {
        buffers_[count_++] = written_;
        return;
    }
    for (const statement_list::statement& next : all.statements) {
        ir::bit_set joined = written_among(all.places_of(next));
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
}

int partitions::holding(std::span<const place> places) const noexcept {
    const ir::bit_set own = count_ > 1 ? written_among(places) : written_;
    int number = 0;
    while ((buffers_[number] & own) == 0) {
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
