#include "schedule/statement_list.hpp"

#include <algorithm>

namespace kiln::detail::schedule {

void statement_list::push(const pattern& form, const ir::statement& work, bool keeps_sources) {
    buffers_before_last_ = buffers.size();
    const statement added{&form, static_cast<std::uint32_t>(places_.size()),
                          static_cast<std::uint32_t>(scalars_.size())};
    for (const ir::strided_operand& operand : work.operands) {
        places_.push_back({operand.where->offset, hold(operand.memory), operand.token});
    }
    for (const ir::buffer_operand& gathered : work.buffers) {
        places_.push_back({gathered.reach.first, hold(gathered.memory), 0});
    }
    push_scalars(work, keeps_sources);
    statements.push_back(added);
}

bool statement_list::is_repeat(const statement& earlier, const ir::statement& work) const noexcept {
    if (!earlier.form->matches(work) || !work.buffers.empty()) {
        return false;
    }
    const place* known = &places_[earlier.first_place];
    for (const ir::strided_operand& operand : work.operands) {
        if (operand.where->offset != known->offset || operand.memory != memory_of(*known)) {
            return false;
        }
        ++known;
    }
    return true;
}

void statement_list::push_repeat(statement earlier, const ir::statement& work, bool keeps_sources) {
    earlier.first_scalar = static_cast<std::uint32_t>(scalars_.size());
    push_scalars(work, keeps_sources);
    statements.emplace_back() = earlier;
}

void statement_list::push_scalars(const ir::statement& work, bool keeps_sources) {
    for (const ir::typed_value& value : work.scalars) {
        scalars_.push_back(value.bytes);
        if (keeps_sources) {
            sources_.push_back(node_ptr::share(value.live));
        }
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
    statements.clear();
    buffers.clear();
    places_.clear();
    scalars_.clear();
    sources_.clear();
}

int statement_list::find(const storage* memory) const noexcept {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i].memory.get() == memory) {
            return static_cast<int>(i);
        }
    }
    return place::no_buffer;
}

int statement_list::hold(storage* memory) {
    const int found = find(memory);
    if (found != place::no_buffer || memory == nullptr) {
        return found;
    }
    buffers.push_back({storage_ptr::share(memory)});
    return static_cast<int>(buffers.size()) - 1;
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
        work.operands.push_back({memory_of(*next++), &layouts.back(), operand.type, operand.role,
                                 operand.is_matrix_product});
    }
    for (const ir::buffer_operand& gathered : form.buffers) {
        work.buffers.push_back(
            {memory_of(*next), {next->offset, next->offset + gathered.reach.last}, gathered.type});
        ++next;
    }
    for (int slot = 0; slot < std::ssize(form.scalars); ++slot) {
        work.scalars.push_back(scalar_of(one, slot));
    }
}

} // namespace kiln::detail::schedule
