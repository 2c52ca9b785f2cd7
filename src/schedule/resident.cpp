#include "schedule/resident.hpp"

#include <algorithm>
#include <utility>

#include "schedule/cost.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::schedule {

namespace {

/// Whether the last step may read an element that another work-item writes in it.
bool overlaps_itself(const pattern& form, std::span<const place> places) noexcept {
    const std::vector<step_operand>& operands = form.steps.direct.front().operands;
    const std::span stores = std::span{operands}.last(form.formula.moves.size());
    for (const step_operand& store : stores) {
        const place& target = places[store.source];
        const pattern::operand& written = form.operands[store.source];
        // Views of a foreign buffer can differ in type, and then their offsets do not compare.
        const auto meets = [&](const place& source, const ir::footprint& reach, dtype type) {
            return source.buffer == target.buffer &&
                   (type != written.type ||
                    ranges_meet(reach, source.offset, written.reach, target.offset));
        };
        for (const step_operand& load : std::span{operands.data(), stores.data()}) {
            const place& source = places[load.source];
            const pattern::operand& read = form.operands[load.source];
            const bool is_same = read.type == written.type && source.offset == target.offset &&
                                 load.walk == store.walk;
            if (!is_same && meets(source, read.reach, read.type)) {
                return true;
            }
        }
        for (const int slot : form.steps.direct.front().values->buffers) {
            const place& source = places[form.operands.size() + slot];
            if (meets(source, form.buffers[slot].reach, form.buffers[slot].type)) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

void step_writer::choose_kinds(const run& source) {
    recipes_.assign(source.recipes.begin(), source.recipes.end());
    std::ranges::sort(recipes_, {},
                      [](const recipe* one) -> const std::string& { return one->key; });
    kinds_.clear();
    for (const recipe* formula : recipes_) {
        for (const ir::step_kind* kind : formula->kinds) {
            if (std::ranges::find(kinds_, kind) == kinds_.end()) {
                kinds_.push_back(kind);
            }
        }
    }
}

std::array<int, ir::resident_limits::buffers> step_writer::measure(const statement_list& all,
                                                                   const partitions& parts) {
    std::array<int, ir::resident_limits::buffers> rows{};
    scratch_bytes = work_items = 0;
    last_steps_.clear();
    for (const statement_list::statement& next : all.statements) {
        const step_plan& steps = next.form->steps;
        const bool is_staged =
            steps.is_always_staged || overlaps_itself(*next.form, all.places_of(next));
        last_steps_.emplace_back(is_staged ? steps.staged : steps.direct);
        rows[parts.holding(all.places_of(next))] +=
            static_cast<int>(steps.reductions.size() + last_steps_.back().size());
        work_items = std::max(work_items, steps.work_items);
        if (is_staged || !steps.reductions.empty()) {
            scratch_bytes = std::max(scratch_bytes, steps.scratch_bytes);
        }
    }
    return rows;
}

void step_writer::write(const run& source, int copies, const ir::target& device, table& result) {
    const statement_list& all = source.all;
    // Partitions are never cut into launches, and a CPU's other threads take too long to wake.
    const partitions parts{all, !device.cpu_form &&
                                    copies * cost_of(all, device) <= longest_launch(device)};
    groups = parts.count();
    const std::array rows = measure(all, parts);

    // Several partitions start with a directory, and their launch counts copies instead of rows.
    result.clear();
    result.row_words = static_cast<std::size_t>(ir::row_words(kinds_));
    std::array<int, ir::resident_limits::buffers> next_row{};
    int end = groups > 1 ? static_cast<int>(divide_up(4L * groups, ir::row_words(kinds_))) : 0;
    for (int group = 0; group < groups; ++group) {
        next_row[group] = std::exchange(end, end + copies * rows[group]);
    }
    result.words.resize(end * result.row_words);
    for (int group = 0; groups > 1 && group < groups; ++group) {
        const std::array entry{next_row[group], rows[group],
                               static_cast<int>(group * scratch_bytes)};
        std::memcpy(&result.words[std::size_t{4} * group], entry.data(), sizeof entry);
    }
    scratch_bytes *= groups;

    double time = 0;
    checks_ = 0;
    for (int copy = 0; copy < copies; ++copy) {
        for (std::size_t number = 0; number < all.statements.size(); ++number) {
            const statement_list::statement& next = all.statements[number];
            int& row = next_row[parts.holding(all.places_of(next))];
            if (groups == 1 && time > longest_launch(device)) {
                result.launches.push_back({row, 0, copy * all.statements.size() + number});
                checks_ = 0;
                time = 0;
            }
            time += cost_on(device, next.form->steps.cost);
            for (const std::span steps :
                 {std::span{next.form->steps.reductions}, last_steps_[number]}) {
                for (const step& one : steps) {
                    write_row(row++ * result.row_words, one, all, next, result);
                }
            }
            checks_ += next.form->formula.checks_indices ? 1 : 0;
        }
        result.copies.push_back(
            {groups > 1 ? copy + 1 : next_row[0], 0, (copy + 1) * all.statements.size()});
    }
    result.launches.push_back(result.copies.back());
}

void step_writer::write_row(std::size_t first, const step& next, const statement_list& all,
                            const statement_list::statement& owner, table& result) {
    const ir::step_kind& kind = *next.kind;
    const place* const places = all.places_of(owner).data();
    std::uint32_t* const row = &result.words[first];
    row[0] = static_cast<std::uint32_t>(std::ranges::find(kinds_, &kind) - kinds_.begin()) +
             1024 * checks_;
    std::memcpy(row + 1, next.extents.data(), sizeof next.extents);
    for (std::size_t i = 0; i < next.operands.size(); ++i) {
        const step_operand& operand = next.operands[i];
        std::memcpy(row + 4 + 4 * i, operand.walk.data(), sizeof operand.walk);
        if (operand.source != step_operand::in_scratch) {
            // A reduction's result has an offset too, but no buffer, which makes it scratch memory.
            const place& where = places[operand.source];
            row[4 + 4 * i] += static_cast<std::uint32_t>(where.offset);
            row[kind.first_buffer + i] = static_cast<std::uint32_t>(where.buffer + 1);
        }
    }
    if (next.values == nullptr) {
        return;
    }
    std::uint32_t* gathered = row + kind.first_gathered;
    for (const int slot : next.values->buffers) {
        const place& where = places[owner.form->operands.size() + slot];
        *gathered++ = static_cast<std::uint32_t>(where.buffer + 1);
        *gathered++ = static_cast<std::uint32_t>(where.offset);
    }
    for (std::size_t i = 0; i < kind.scalars.size(); ++i) {
        result.write(first + kind.scalars[i], all.scalar_of(owner, next.values->scalars[i]));
    }
}

} // namespace kiln::detail::schedule
