#include "batch/resident.hpp"

#include <algorithm>

#include "batch/cost.hpp"

namespace kiln::detail::batch {

namespace {

/// Whether the last step may read an element that another work-item writes in it.
bool overlaps_itself(const pattern& form, std::span<const place> places) noexcept {
    const std::vector<step_operand>& operands = form.steps.direct.operands;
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
        for (const int slot : form.steps.direct.values->buffers) {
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

void step_writer::write(const run& source, int copies, const ir::target& device, table& result) {
    result.clear();
    result.row_words = static_cast<std::size_t>(ir::row_words(kinds_));
    scratch_bytes = work_items = 0;
    written_buffers = 0;
    const sequence& all = source.all;
    double time = 0;
    for (int copy = 0; copy < copies; ++copy) {
        for (const sequence::statement& next : all.statements) {
            const step_plan& steps = next.form->steps;
            if (time > longest_launch(device)) {
                result.launches.push_back({result.rows(), 0});
                time = 0;
            }
            time += cost_on(device, steps.cost);
            work_items = std::max(work_items, steps.work_items);
            for (const step& one : steps.reductions) {
                add(one, all, next, result);
            }
            const bool is_staged = overlaps_itself(*next.form, all.places_of(next));
            for (const step& one : is_staged ? steps.staged : std::span{&steps.direct, 1}) {
                add(one, all, next, result);
            }
            if (is_staged || next.form->formula.passes.size() > 1) {
                scratch_bytes = std::max(scratch_bytes, steps.scratch_bytes);
            }
        }
        result.copies.push_back({result.rows(), 0});
    }
    result.launches.push_back(result.copies.back());
}

void step_writer::add(const step& next, const sequence& all, const sequence::statement& owner,
                      table& result) {
    const ir::step_kind& kind = *next.kind;
    const place* const places = all.places_of(owner).data();
    const std::size_t first = result.add_row();
    std::uint32_t* const row = &result.words[first];
    row[0] = static_cast<std::uint32_t>(std::ranges::find(kinds_, &kind) - kinds_.begin());
    std::memcpy(row + 1, next.extents.data(), sizeof next.extents);
    for (std::size_t i = 0; i < next.operands.size(); ++i) {
        const step_operand& operand = next.operands[i];
        std::memcpy(row + 4 + 4 * i, operand.walk.data(), sizeof operand.walk);
        if (operand.source != step_operand::in_scratch) {
            // A reduction's result has an offset too, but no buffer, which makes it scratch memory.
            const place& where = places[operand.source];
            row[4 + 4 * i] += static_cast<std::uint32_t>(where.offset);
            row[kind.first_buffer + i] = static_cast<std::uint32_t>(where.buffer + 1);
            if (owner.form->operands[operand.source].role == op::store) {
                written_buffers |= ir::bit_set{1} << where.buffer;
            }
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

} // namespace kiln::detail::batch
