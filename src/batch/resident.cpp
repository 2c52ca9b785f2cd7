#include "batch/resident.hpp"

#include <algorithm>

#include "batch/cost.hpp"

namespace kiln::detail::batch {

namespace {

bool meet(const ir::footprint& first, std::int64_t first_offset, const ir::footprint& second,
          std::int64_t second_offset) noexcept {
    return first.first + first_offset <= second.last + second_offset &&
           second.first + second_offset <= first.last + first_offset;
}

/// Whether the last step may read an element that another work-item writes in it.
bool overlaps_itself(const pattern& form, std::span<const place> places) noexcept {
    const std::vector<step_operand>& operands = form.steps.direct.operands;
    const std::span stores = std::span{operands}.last(form.formula.moves.size());
    for (const step_operand& store : stores) {
        const place& target = places[store.source];
        const ir::footprint& written = form.operands[store.source].reach;
        for (const step_operand& load : std::span{operands.data(), stores.data()}) {
            const place& source = places[load.source];
            if (source.buffer == target.buffer &&
                (source.offset != target.offset || load.walk != store.walk) &&
                meet(form.operands[load.source].reach, source.offset, written, target.offset)) {
                return true;
            }
        }
        for (const int slot : form.steps.direct.values->buffers) {
            const place& source = places[form.operands.size() + slot];
            if (source.buffer == target.buffer &&
                meet(form.buffers[slot].reach, source.offset, written, target.offset)) {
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
    scratch_bytes = widest = 0;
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
            widest = std::max(widest, steps.widest);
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
