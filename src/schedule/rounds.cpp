#include "schedule/rounds.hpp"

#include <bit>

namespace kiln::detail::schedule {

namespace {

constexpr ir::bit_set bit(int number) noexcept { return ir::bit_set{1} << number; }

} // namespace

void round_writer::write(const run& source, int copies, std::int64_t most_rounds, table& result) {
    run_ = &source;
    table_ = &result;
    most_rounds_ = most_rounds;
    layout_.lay_out(source.fused.period);
    result.clear();
    result.row_words = static_cast<std::size_t>(layout_.words);

    const std::vector<fusion::home>& homes = source.fused.homes;
    dead_ = valid_ = dirty_ = 0;
    rounds_in_launch_ = 0;
    for (int number = 0; number < std::ssize(homes); ++number) {
        const int buffer = homes[number].first.buffer;
        offsets_[number] = homes[number].first.offset;
        siblings_[number] = 0;
        if (buffer == place::no_buffer) {
            continue;
        }
        dead_ |= source.all.buffers[buffer].is_dead ? bit(number) : 0;
        for (int other = 0; other < std::ssize(homes); ++other) {
            siblings_[number] |=
                other != number && homes[other].first.buffer == buffer ? bit(other) : 0;
        }
    }
    for (int copy = 0; copy < copies; ++copy) {
        last_member_ = ir::period::most_members;
        for (std::size_t i = 0; i < source.all.statements.size(); ++i) {
            add(source.all.statements[i], source.fused.member_of[i]);
        }
        result.copies.push_back(
            {result.rows(), dirty_ & ~dead_, (copy + 1) * source.all.statements.size()});
    }
    result.launches.push_back(result.copies.back());
}

bool round_writer::is_single_round() const noexcept {
    ir::bit_set stored = 0;
    int number = 0;
    for (const ir::period::variable& one : run_->fused.period.variables) {
        stored |= one.is_written && !one.is_temporary ? bit(number) : 0;
        ++number;
    }
    const ir::bit_set needed = dirty_ & ~dead_;
    return table_->rows() == 1 && (needed & ~stored) == 0 && (stored & ~dirty_) == 0;
}

void round_writer::add(const statement_list::statement& next, int member) {
    const pattern& form = *next.form;
    const fusion& fused = run_->fused;
    const int* const roles = &fused.period.roles[fused.period.members[member].first_role];
    const place* const places = run_->all.places_of(next).data();
    if (member <= last_member_ || !fits_this_round(form, roles, places)) {
        start_round();
    }
    last_member_ = member;
    std::uint32_t* const words = &table_->words[row_];
    words[ir::round_row::active] |= bit(member);

    // Stores come last among the operands, so every read sees the values from before the statement.
    for (std::size_t i = 0; i < form.operands.size(); ++i) {
        const int variable = roles[i];
        const ir::bit_set own = bit(variable);
        const std::int64_t offset = places[i].offset;
        if (offsets_[variable] != offset) {
            save(own);
            valid_ &= ~own;
            offsets_[variable] = offset;
            words[ir::round_row::offsets + variable] =
                static_cast<std::uint32_t>(offset - fused.homes[variable].first.offset);
        }
        used_ |= own;
        if (form.operands[i].role == op::store) {
            const ir::bit_set replaced = sharing(valid_, variable, offset);
            valid_ = (valid_ & ~replaced) | own;
            dirty_ = (dirty_ & ~replaced) | own;
            written_ |= own;
        } else if ((valid_ & own) == 0) {
            save(sharing(dirty_, variable, offset));
            words[ir::round_row::loads] |= own;
            valid_ |= own;
        }
    }
    for (int slot = 0; slot < std::ssize(form.scalars); ++slot) {
        table_->write(row_ + layout_.scalars[layout_.first_scalar[member] + slot],
                      run_->all.scalar_of(next, slot), table_->copies.size());
    }
}

bool round_writer::fits_this_round(const pattern& form, const int* roles,
                                   const place* places) const noexcept {
    for (std::size_t i = 0; i < form.operands.size(); ++i) {
        const ir::bit_set own = bit(roles[i]);
        const bool moves = offsets_[roles[i]] != places[i].offset;
        const bool loads = form.operands[i].role != op::store && (moves || (valid_ & own) == 0);
        // A round moves and loads its variables before it runs anything.
        if (((moves || loads) && (used_ & own) != 0) ||
            (loads && sharing(written_, roles[i], places[i].offset) != 0)) {
            return false;
        }
    }
    return true;
}

void round_writer::start_round() {
    const std::size_t previous = row_;
    row_ = table_->add_row();
    if (row_ > 0) {
        std::uint32_t* const words = table_->words.data() + ir::round_row::offsets;
        for (std::size_t number = 0; number < run_->fused.homes.size(); ++number) {
            words[row_ + number] = words[previous + number];
        }
    }
    if (rounds_in_launch_ == most_rounds_) {
        save(dirty_);
        valid_ = 0;
        table_->launches.push_back({table_->rows() - 1, 0});
        rounds_in_launch_ = 0;
    }
    ++rounds_in_launch_;
    used_ = written_ = 0;
}

/// The round before this one writes them, which is where they became dirty.
void round_writer::save(ir::bit_set variables) noexcept {
    if ((variables & dirty_) != 0) {
        table_->words[row_ - table_->row_words + ir::round_row::saves] |= variables & dirty_;
        dirty_ &= ~variables;
    }
}

ir::bit_set round_writer::sharing(ir::bit_set candidates, int variable,
                                  std::int64_t offset) const noexcept {
    ir::bit_set found = 0;
    for (ir::bit_set left = candidates & siblings_[variable]; left != 0; left &= left - 1) {
        const int other = std::countr_zero(left);
        found |= offsets_[other] == offset ? bit(other) : 0;
    }
    return found;
}

} // namespace kiln::detail::schedule
