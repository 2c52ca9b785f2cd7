#include "schedule/statement_list.hpp"

#include <algorithm>

#include "support/counted.hpp"

namespace kiln::detail::schedule {

void statement_list::push(const pattern& form, const ir::statement& work) {
    buffers_before_last_ = buffers.size();
    const statement added{&form, static_cast<std::uint32_t>(places_.size()),
                          static_cast<std::uint32_t>(scalars_.size())};
    for (const ir::strided_operand& operand : work.operands) {
        places_.push_back(
            {operand.where->offset, hold(operand.memory), operand.use, operand.token});
    }
    for (int slot = 0; const ir::buffer_operand& gathered : work.buffers) {
        const bool is_written = slot++ == work.code.scattered_buffer();
        const ir::storage_use use = gathered.is_blank ? ir::storage_use::initialise
                                    : is_written      ? ir::storage_use::write_part
                                                      : ir::storage_use::read;
        places_.push_back({gathered.reach.first, hold(gathered.memory), use, 0});
    }
    push_scalars(work);
    statements.push_back(added);
}

bool statement_list::is_repeat(const statement& earlier, const ir::statement& work) const noexcept {
    if (!earlier.form->matches(work) || !work.buffers.empty()) {
        return false;
    }
    const place* known = &places_[earlier.first_place];
    for (const ir::strided_operand& operand : work.operands) {
        if (operand.where->offset != known->offset || operand.memory != memory_of(*known) ||
            operand.use != known->use) {
            return false;
        }
        ++known;
    }
    return true;
}

void statement_list::push_repeat(statement earlier, const ir::statement& work) {
    earlier.first_scalar = static_cast<std::uint32_t>(scalars_.size());
    push_scalars(work);
    statements.emplace_back() = earlier;
}

void statement_list::push_scalars(const ir::statement& work) {
    for (const ir::typed_value& value : work.scalars) {
        scalars_.push_back(value.bytes);
        if (is_recorded_) {
            sources_.push_back(node_ptr::share(value.live));
        }
    }
}

void statement_list::commit() noexcept {
    const std::span places = places_of(statements.back());
    for (const place& one : places) {
        if (one.buffer != place::no_buffer && one.use == ir::storage_use::read) {
            buffer& held = buffers[one.buffer];
            held.is_read_first = !held.is_overwritten_first;
        }
    }
    for (const place& one : places) {
        if (one.buffer == place::no_buffer) {
            continue;
        }
        buffer& held = buffers[one.buffer];
        if (!is_recorded_ && !std::exchange(held.is_counted, true)) {
            add_references(held.memory->pending_uses, 1);
        }
        if (one.use != ir::storage_use::read && !std::exchange(held.is_written, true) &&
            !is_recorded_) {
            add_references(held.memory->pending_writes, 1);
        }
        held.is_overwritten_first = held.is_overwritten_first ||
                                    (one.use >= ir::storage_use::write_all && !held.is_read_first);
    }
}

void statement_list::pop() noexcept {
    const statement last = statements.back();
    statements.pop_back();
    places_.resize(last.first_place);
    scalars_.resize(last.first_scalar);
    sources_.resize(std::min<std::size_t>(sources_.size(), last.first_scalar));
    buffers.resize(buffers_before_last_);
}

void statement_list::clear() noexcept {
    for (const buffer& held : buffers) {
        if (held.is_counted) {
            add_references(held.memory->pending_uses, -1);
            add_references(held.memory->pending_writes, held.is_written ? -1 : 0);
        }
    }
    statements.clear();
    buffers.clear();
    may_hold_.reset();
    places_.clear();
    scalars_.clear();
    sources_.clear();
    moves_.clear();
}

void statement_list::note_move(storage& old, const storage& fresh) {
    if (find(&fresh) != place::no_buffer) {
        moves_.push_back(
            {statements.size() - 1, &old, &fresh,
             find(&old) == place::no_buffer ? storage_ptr::share(&old) : storage_ptr{}});
    }
}

void statement_list::find_origins(std::size_t first, origin_map& origins) const {
    auto move = std::ranges::lower_bound(moves_, first, {}, &array_move::statement);
    for (; first < statements.size(); ++first) {
        for (const place& where : places_of(statements[first])) {
            if (where.use == ir::storage_use::initialise) {
                origins[memory_of(where)] = nullptr;
            }
        }
        for (; move != moves_.end() && move->statement == first; ++move) {
            const auto earlier = origins.find(move->old);
            origins[move->fresh] = earlier != origins.end() ? earlier->second : move->old;
        }
    }
}

int statement_list::find(const storage* memory) const noexcept {
    if (memory == nullptr || !may_hold_[bucket_of(memory)]) {
        return place::no_buffer;
    }
    for (std::size_t i = buffers.size(); i-- > 0;) {
        if (buffers[i].memory.get() == memory) {
            return static_cast<int>(i);
        }
    }
    return place::no_buffer;
}

int statement_list::hold(storage* memory) {
    int found = find(memory);
    if (found == place::no_buffer && memory != nullptr) {
        found = static_cast<int>(buffers.size());
        buffers.push_back({storage_ptr::share(memory)});
        may_hold_[bucket_of(memory)] = true;
    }
    return found;
}

runtime::dataflow::statement statement_list::flow_of(const statement& one) const noexcept {
    runtime::dataflow::statement flow{0, 0, 0, one.form->formula.checks_indices,
                                      one.form->formula.calls_user_code};
    for (const place& where : places_of(one)) {
        const std::uint32_t bit = where.buffer != place::no_buffer ? 1U << where.buffer : 0;
        (where.use == ir::storage_use::read ? flow.reads : flow.writes) |= bit;
        flow.overwrites |= where.use >= ir::storage_use::write_all ? bit : 0;
    }
    return flow;
}

void statement_list::restore(const statement& one, ir::statement& work,
                             std::vector<layout>& layouts) const {
    const pattern& form = *one.form;
    const place* next = places_of(one).data();
    work.clear();
    work.code = form.formula.code;
    layouts.clear();
    layouts.reserve(form.operands.size());
    for (const pattern::operand& operand : form.operands) {
        layouts.push_back(operand.where);
        layouts.back().offset = next->offset;
        work.operands.push_back({memory_of(*next), &layouts.back(), operand.type, operand.role,
                                 operand.product, 0, next->use});
        ++next;
    }
    for (const ir::buffer_operand& gathered : form.buffers) {
        work.buffers.push_back({memory_of(*next),
                                {next->offset, next->offset + gathered.reach.last},
                                gathered.type,
                                0,
                                next->use == ir::storage_use::initialise});
        ++next;
    }
    for (int slot = 0; slot < std::ssize(form.scalars); ++slot) {
        work.scalars.push_back(scalar_of(one, slot));
    }
}

} // namespace kiln::detail::schedule
