#include "schedule/resident.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "schedule/cost.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::schedule {

namespace {

using head = ir::step_head;

/// Whether a statement may read an element that another work-item writes in the same step.
bool overlaps_itself(const pattern& form, std::span<const place> places) {
    const std::span passes{form.formula.passes};
    const pass& last = passes[passes.size() - (form.steps.reduces_in_place ? 2 : 1)];
    for (std::size_t store = form.operands.size() - form.formula.moves.size();
         store < form.operands.size(); ++store) {
        const place& target = places[store];
        const pattern::operand& written = form.operands[store];
        // Views of a foreign buffer can differ in type, and then their offsets do not compare.
        const auto meets = [&](const place& source, const ir::footprint& reach, dtype type) {
            return source.buffer == target.buffer &&
                   (type != written.type ||
                    ranges_meet(reach, source.offset, written.reach, target.offset));
        };
        for (const int slot : last.operands) {
            const pattern::operand& read = form.operands[slot];
            if (read.role != op::load || !meets(places[slot], read.reach, read.type)) {
                continue;
            }
            const bool is_same = !form.steps.reduces_in_place && read.type == written.type &&
                                 places[slot].offset == target.offset &&
                                 ir::same_elements(read.where, written.where, written.where.shape);
            // For a small statement, the exact test would take longer than the staging.
            if (!is_same && (form.count < 512 || read.type != written.type ||
                             share_elements(read, places[slot].offset, written, target.offset))) {
                return true;
            }
        }
        if (std::ranges::any_of(last.buffers, [&](int slot) {
                return meets(places[form.operands.size() + slot], form.buffers[slot].reach,
                             form.buffers[slot].type);
            })) {
            return true;
        }
    }
    return false;
}

/// The memory that steps have used since the groups of a grid last waited for each other.
class grid_hazards {
public:
    /// Notes a step of so many `lines`, and returns whether it has to wait first. The steps that
    /// are not wide all run in one group, so they never wait for each other.
    bool add(std::span<const slab_access> accesses, std::int64_t lines, bool is_wide) {
        constexpr std::size_t most_uses = 128;
        const std::size_t earlier = uses_.size();
        bool waits = earlier > most_uses;
        for (const slab_access& one : accesses) {
            const use own{one.buffer, one.writes, is_wide, one.first,
                          one.last + (lines - 1) * one.pitch};
            waits = waits ||
                    std::ranges::any_of(std::span{uses_}.first(earlier), [&](const use& other) {
                        return other.buffer == own.buffer && (other.writes || own.writes) &&
                               (other.is_wide || is_wide) && other.first <= own.last &&
                               own.first <= other.last;
                    });
            uses_.push_back(own);
        }
        if (waits) {
            uses_.erase(uses_.begin(), uses_.begin() + static_cast<std::ptrdiff_t>(earlier));
        }
        return waits;
    }

private:
    struct use {
        int buffer;
        bool writes;
        bool is_wide;
        std::int64_t first;
        std::int64_t last;
    };

    std::vector<use> uses_;
};

/// The word with the extent of a row's outermost axis.
std::size_t outer_word(const std::uint32_t* row) noexcept {
    return row[3] > 1 ? 3 : row[2] > 1 ? 2 : 1;
}

} // namespace

void step_writer::choose_kinds(const run& source) {
    kinds_.clear();
    for (const recipe* formula : source.recipes) {
        for (const ir::step_kind* kind : formula->kinds) {
            if (std::ranges::find(kinds_, kind) == kinds_.end()) {
                kinds_.push_back(kind);
            }
        }
    }
    std::ranges::sort(kinds_, {}, &ir::step_kind::key);
}

void step_writer::list_steps(const ir::target& device) {
    steps_.clear();
    scratch_bytes = work_items = 0;
    cost_ = 0;
    is_wide_ = false;
    for (std::size_t number = 0; number < all_->statements.size(); ++number) {
        const statement_list::statement& next = all_->statements[number];
        const step_plan& plan = overlaps_itself(*next.form, all_->places_of(next))
                                    ? next.form->staged_steps(device)
                                    : next.form->steps;
        for (const step& one : plan.steps) {
            steps_.push_back({&plan, &one, number});
        }
        work_items = std::max(work_items, plan.work_items);
        scratch_bytes = std::max(scratch_bytes, plan.scratch_bytes);
        is_wide_ = is_wide_ || plan.is_wide;
        cost_ += plan.cost;
    }
}

void step_writer::write(const run& source, int copies, const ir::target& device, table& result) {
    all_ = &source.all;
    table_ = &result;
    list_steps(device);
    result.clear();
    result.row_words = static_cast<std::size_t>(ir::row_words(kinds_));
    is_grid = is_wide_ && !device.cpu_form;
    // Partitions are never cut into launches, and a CPU's other threads take too long to wake.
    const partitions parts{*all_, !device.cpu_form && !is_grid &&
                                      copies * cost_ <= longest_launch(device)};
    checks_before_.clear();
    for (std::uint32_t checks = 0; const statement_list::statement& next : all_->statements) {
        checks_before_.push_back(
            std::exchange(checks, checks + (next.form->formula.checks_indices ? 1 : 0)));
        checks_in_copy_ = checks;
    }
    first_check_ = 0;
    copy_ = 0;
    if (is_wide_ && device.cpu_form && copies == 1) {
        write_chains(device);
    } else if (parts.count() > 1) {
        write_partitions(parts, copies);
    } else {
        write_in_order(copies, device);
    }
    if (result.words.empty()) {
        result.add_row(); // Statements with no elements still pass their failures on.
    }
}

void step_writer::write_in_order(int copies, const ir::target& device) {
    table& result = *table_;
    const std::size_t statements = all_->statements.size();
    grid_hazards hazards;
    std::int32_t first = 0;
    double time = 0;
    for (; copy_ < copies; ++copy_, first_check_ += checks_in_copy_) {
        for (const listed_step& next : steps_) {
            if (next.own == next.plan->steps.data()) {
                if (copies == 1 && time > longest_launch(device)) {
                    result.launches.push_back({result.rows() - first, 0, next.statement, first});
                    first = result.rows();
                    first_check_ = -checks_before_[next.statement];
                    time = 0;
                }
                time += next.plan->cost;
            }
            std::uint32_t* const row = write_row(next);
            if (is_grid) {
                // A reduction's row depends on how many work-items share it.
                if (!next.own->kind->reduces() && is_worth_sharing_in_grid(next.own->cost)) {
                    row[0] |= head::is_wide;
                }
                describe(next, &next.plan->words[next.own->first_word]);
                row[0] |= hazards.add(accesses_, std::max(row[outer_word(row)], 1U),
                                      (row[0] & head::is_wide) != 0)
                              ? head::waits
                              : 0;
            }
        }
        result.copies.push_back({result.rows() - first, 0, (copy_ + 1) * statements, first});
    }
    result.launches.push_back(result.copies.back());
}

void step_writer::write_partitions(const partitions& parts, int copies) {
    table& result = *table_;
    const std::int32_t directory = add_directory(parts.count());
    for (listed_step& next : steps_) {
        next.partition = parts.holding(all_->places_of(all_->statements[next.statement]));
    }
    for (int group = 0; group < parts.count(); ++group) {
        const std::int32_t first = result.rows();
        first_check_ = 0;
        for (copy_ = 0; copy_ < copies; ++copy_, first_check_ += checks_in_copy_) {
            for (const listed_step& next : steps_) {
                if (next.partition == group) {
                    write_row(next);
                }
            }
        }
        list_group(directory, group,
                   {first, (result.rows() - first) / copies,
                    static_cast<std::int32_t>(group * scratch_bytes)});
    }
    std::ranges::stable_sort(result.live, {}, &table::live_value::copy);
    scratch_bytes *= parts.count();
    for (int copy = 1; copy <= copies; ++copy) {
        result.copies.push_back(
            {copy, 0, copy * all_->statements.size(), directory, parts.count()});
    }
    result.launches.push_back(result.copies.back());
}

/// Steps that are worth no slabs run in one work-item, between the chains.
void step_writer::write_chains(const ir::target& device) {
    table& result = *table_;
    // A statement belongs to the launch that starts it.
    const auto statements_before = [&](std::size_t step) {
        return step < steps_.size() ? steps_[step - 1].statement + 1 : all_->statements.size();
    };
    std::int32_t first = 0;
    const auto end_launch = [&](std::size_t step) {
        if (result.rows() > first) {
            result.launches.push_back({result.rows() - first, 0, statements_before(step), first});
        }
    };
    for (std::size_t step = 0; step < steps_.size();) {
        const std::size_t length = find_chain(step, device);
        if (length == 0) {
            write_row(steps_[step++]);
            continue;
        }
        end_launch(step);
        const std::size_t statements = statements_before(step + length);
        write_slabs(step, statements, false);
        write_slabs(step, statements, true);
        step += length;
        first = result.rows();
        first_check_ = statements < checks_before_.size() ? -checks_before_[statements] : 0;
    }
    end_launch(steps_.size());
}

/// Fills `chain_` with the steps from `first` on, and returns their number, or 0.
std::size_t step_writer::find_chain(std::size_t first, const ir::target& device) {
    const auto row_of = [&](std::size_t step) {
        return &steps_[step].plan->words[steps_[step].own->first_word];
    };
    if ((row_of(first)[0] & head::is_wide) == 0) {
        return 0;
    }
    double cost = 0;
    std::size_t step = first;
    for (; step < steps_.size() && cost < longest_launch(device); ++step) {
        const listed_step& next = steps_[step];
        if (!can_cut_into_slabs(all_->statements[next.statement].form->formula, *next.own->kind)) {
            break;
        }
        const std::uint32_t* const row = row_of(step);
        const std::int64_t lines = row[outer_word(row)];
        describe(next, row);
        if (step == first) {
            chain_.start(slabs_for(lines, next.own->cost, accesses_, device));
        }
        const int target = accesses_.back().buffer;
        const auto bytes = target == 0
                               ? scratch_bytes
                               : static_cast<std::int64_t>(all_->buffers[target - 1].memory->size);
        if (!chain_.add(lines, accesses_, (row[0] & head::is_wide) != 0, bytes)) {
            break;
        }
        cost += next.own->cost;
    }
    return chain_.slabs() > 1 && cost > 3 * launch_cost(device) ? step - first : 0;
}

/// Fills `accesses_` for a step, whose row is still that of its plan.
void step_writer::describe(const listed_step& next, const std::uint32_t* row) {
    const statement_list::statement& owner = all_->statements[next.statement];
    const std::span places = all_->places_of(owner);
    const ir::step_kind& kind = *next.own->kind;
    accesses_.clear();
    for (int number = 0; number < kind.gathered; ++number) {
        const int slot = next.own->values->buffers[number];
        const place& where = places[owner.form->operands.size() + slot];
        const ir::buffer_operand& gathered = owner.form->buffers[slot];
        const std::int64_t size = size_of(gathered.type);
        accesses_.push_back({where.buffer + 1, number == kind.code.scattered_buffer(),
                             where.offset * size,
                             (where.offset + gathered.reach.last + 1) * size - 1, 0});
    }
    const std::size_t outer = outer_word(row);
    for (const ir::instruction& one : kind.operands) {
        if (one.code == op::position) {
            continue;
        }
        const std::uint32_t* const walk = row + ir::step_kind::walk_of(one.slot);
        const std::uint32_t source = row[kind.first_buffer + one.slot];
        const std::int64_t start =
            static_cast<std::int32_t>(walk[0]) + (source > 0 ? places[source - 1].offset : 0);
        slab_access made{source > 0 ? places[source - 1].buffer + 1 : 0, one.code == op::store,
                         start, start, 0};
        for (std::size_t axis = 1; axis <= outer; ++axis) {
            const std::int64_t stride = static_cast<std::int32_t>(walk[axis]);
            if (axis == outer && stride >= 0) {
                made.pitch = stride;
            } else {
                (stride < 0 ? made.first : made.last) += stride * (std::max(row[axis], 1U) - 1);
            }
        }
        const std::int64_t size = size_of(one.type);
        accesses_.push_back({made.buffer, made.writes, made.first * size,
                             (made.last + 1) * size - 1, made.pitch * size});
    }
}

void step_writer::write_slabs(std::size_t first, std::size_t statements, bool are_gaps) {
    table& result = *table_;
    const std::int32_t directory = add_directory(chain_.slabs());
    const std::int32_t first_row = result.rows();
    for (int slab = 0; slab < chain_.slabs(); ++slab) {
        const std::int32_t own = result.rows();
        for (std::size_t step = 0; step < chain_.size(); ++step) {
            const auto [begin, end] =
                are_gaps ? chain_.in_gap(step, slab) : chain_.in_slab(step, slab);
            if (begin == end) {
                continue;
            }
            std::uint32_t* const row = write_row(steps_[first + step]);
            const std::size_t outer = outer_word(row);
            row[outer] = static_cast<std::uint32_t>(end - begin);
            for (const ir::instruction& one : steps_[first + step].own->kind->operands) {
                std::uint32_t* const walk = row + ir::step_kind::walk_of(one.slot);
                walk[0] += static_cast<std::uint32_t>(begin) * walk[outer];
            }
        }
        list_group(directory, slab, {own, result.rows() - own, 0});
    }
    if (result.rows() > first_row) {
        result.launches.push_back({1, 0, statements, directory, chain_.slabs()});
    }
}

std::int32_t step_writer::add_directory(int groups) {
    const std::int32_t first = table_->rows();
    for (std::size_t words = 0; words < std::size_t{4} * groups; words += table_->row_words) {
        table_->add_row();
    }
    return first;
}

/// `entry` has a group's first row, its rows in one copy, and its part of scratch memory.
void step_writer::list_group(std::int32_t directory, int group, std::array<std::int32_t, 3> entry) {
    std::memcpy(&table_->words[directory * table_->row_words + std::size_t{4} * group],
                entry.data(), sizeof entry);
}

/// Appends the row of a step, with its statement's buffers, offsets and scalars.
std::uint32_t* step_writer::write_row(const listed_step& next) {
    const ir::step_kind& kind = *next.own->kind;
    const statement_list::statement& owner = all_->statements[next.statement];
    const place* const places = all_->places_of(owner).data();
    const std::size_t first = table_->add_row();
    std::uint32_t* const row = &table_->words[first];
    std::copy_n(&next.plan->words[next.own->first_word], kind.first_gathered, row);
    row[0] += head::one_kind *
                  static_cast<std::uint32_t>(std::ranges::find(kinds_, &kind) - kinds_.begin()) +
              head::one_check * (first_check_ + checks_before_[next.statement]);
    for (std::size_t i = 0; i < kind.operands.size(); ++i) {
        if (std::uint32_t& buffer = row[kind.first_buffer + i]; buffer != 0) {
            // A reduction's result has an offset too, but no buffer, which makes it scratch memory.
            const place& where = places[buffer - 1];
            row[ir::step_kind::walk_of(i)] += static_cast<std::uint32_t>(where.offset);
            buffer = static_cast<std::uint32_t>(where.buffer + 1);
        }
    }
    for (int i = 0; i < kind.gathered; ++i) {
        const place& where = places[owner.form->operands.size() + next.own->values->buffers[i]];
        row[kind.first_gathered + 2 * i] = static_cast<std::uint32_t>(where.buffer + 1);
        row[kind.first_gathered + 2 * i + 1] = static_cast<std::uint32_t>(where.offset);
    }
    for (std::size_t i = 0; i < kind.scalars.size(); ++i) {
        table_->write(first + kind.scalars[i], all_->scalar_of(owner, next.own->values->scalars[i]),
                      copy_);
    }
    return row;
}

} // namespace kiln::detail::schedule
