#include "schedule/fusion.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/split.hpp"
#include "schedule/cost.hpp"

namespace kiln::detail::schedule {

const char* fusion::add(const statement_list& all, const ir::target& device) {
    const pattern& form = *all.statements.back().form;
    const std::span<const place> places = all.places_of(all.statements.back());
    if (form.cannot_fuse != nullptr) {
        return form.cannot_fuse;
    }
    // A loop goes on with the next member, or starts again at an earlier one.
    const std::size_t members = forms.size();
    std::size_t member = member_of.empty() ? 0 : member_of.back() + 1U;
    std::size_t tried = 0;
    for (; tried < members; ++tried, ++member) {
        member = member == members ? 0 : member;
        if (is_instance(member, form, places)) {
            break;
        }
    }
    const bool is_new = tried == members;
    if (is_new && members > 0 && form.extents != forms[0]->extents) {
        return "its shape is not that of the statements before it";
    }
    uses_.resize(all.buffers.size());
    const int* const roles = is_new ? nullptr : &period.roles[period.members[member].first_role];
    for (std::size_t i = 0; i < places.size(); ++i) {
        const bool is_known = !is_new && form.operands[i].role != op::store &&
                              homes[roles[i]].latest_offset == places[i].offset;
        if (!is_known && places[i].buffer != place::no_buffer &&
            !uses_[places[i].buffer].add(form.operands[i], places[i].offset)) {
            return members > 0 ? "it shares elements with a statement before it, not one for one"
                               : reads_what_it_writes;
        }
    }
    if (is_new && !add_member(form, places, device)) {
        return "one kernel cannot take so many statements or operands";
    }
    add_instance(static_cast<std::uint8_t>(is_new ? members : member), places);
    return nullptr;
}

void fusion::add_instance(std::uint8_t member, std::span<const place> places) {
    const int* variable = &period.roles[period.members[member].first_role];
    for (const place& one : places) {
        homes[*variable++].latest_offset = one.offset;
    }
    member_of.push_back(member);
}

bool fusion::is_instance(std::size_t member, const pattern& form,
                         std::span<const place> places) const noexcept {
    if (forms[member] != &form) {
        return false;
    }
    const int* const roles = &period.roles[period.members[member].first_role];
    for (std::size_t i = 0; i < places.size(); ++i) {
        const place& first = homes[roles[i]].first;
        if (places[i].buffer != first.buffer ||
            std::abs(places[i].offset - first.offset) > INT32_MAX) {
            return false;
        }
        for (std::size_t before = 0; before < i; ++before) {
            if (roles[before] == roles[i] && places[before].offset != places[i].offset) {
                return false;
            }
        }
    }
    return true;
}

bool fusion::add_member(const pattern& form, std::span<const place> places,
                        const ir::target& device) {
    const std::size_t old_variables = homes.size();
    const std::size_t old_roles = period.roles.size();
    for (std::size_t i = 0; i < places.size(); ++i) {
        period.roles.push_back(variable_for(form.operands[i], places[i]));
    }
    // In a single round, a variable that is read first and then written is two operands.
    std::size_t operands = 0;
    for (const ir::period::variable& one : period.variables) {
        operands += one.is_read_first && one.is_written ? 2 : 1;
    }
    operands += static_cast<std::size_t>(
        std::ranges::count(form.operands, op::store, &pattern::operand::role));
    const std::size_t length = length_ + form.formula.code.instructions.size();
    const std::size_t wide_scalars =
        wide_scalars_ +
        static_cast<std::size_t>(std::ranges::count(form.scalars, dtype::complex128));
    if (forms.size() == ir::period::most_members || homes.size() > ir::period::most_variables ||
        !plan::within_limits(operands + 1, scalars_ + form.scalars.size(), wide_scalars, 2 * length,
                             device)) {
        homes.resize(old_variables);
        period.variables.resize(old_variables);
        period.roles.resize(old_roles);
        return false;
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
        bool& is_written = period.variables[period.roles[old_roles + i]].is_written;
        is_written = is_written || form.operands[i].role == op::store;
    }
    period.members.push_back({&form.formula.code, static_cast<int>(old_roles)});
    forms.push_back(&form);
    scalars_ += form.scalars.size();
    wide_scalars_ = wide_scalars;
    length_ = length;
    return true;
}

int fusion::variable_for(const pattern::operand& operand, const place& where) {
    // Two reads share a variable only if they are the same view, because equal offsets may be an
    // accident of this trip, and no accident may compile a program.
    int found = -1;
    for (int number = 0; number < std::ssize(homes); ++number) {
        const home& other = homes[number];
        if (where.buffer == place::no_buffer || other.first.buffer != where.buffer ||
            other.latest_offset != where.offset || !is_shift_of(*other.operand, operand)) {
            continue;
        }
        if (period.variables[number].is_written) {
            return number;
        }
        const bool is_same_view = where.token != 0 && other.first.token == where.token;
        if (is_same_view || (found < 0 && operand.role == op::store)) {
            found = number;
        }
    }
    if (found >= 0) {
        return found;
    }
    homes.push_back({&operand, where, where.offset});
    period.variables.push_back(
        {operand.type, operand.role == op::position, operand.role != op::store, false, false});
    return static_cast<int>(homes.size()) - 1;
}

void fusion::clear() noexcept {
    period.variables.clear();
    period.members.clear();
    period.roles.clear();
    homes.clear();
    forms.clear();
    member_of.clear();
    uses_.clear();
    scalars_ = wide_scalars_ = length_ = 0;
}

void fusion::finish(const statement_list& all) noexcept {
    bool stores_any = false;
    for (std::size_t number = 0; number < homes.size(); ++number) {
        ir::period::variable& one = period.variables[number];
        one.is_temporary = one.is_written && !one.is_read_first &&
                           all.buffers[homes[number].first.buffer].has_died;
        stores_any = stores_any || (one.is_written && !one.is_temporary);
    }
    for (ir::period::variable& one : period.variables) {
        one.is_temporary = one.is_temporary && stores_any; // A statement has to store something.
    }
}

bool fusion::is_lone_stencil() const {
    if (member_of.size() != 1) {
        return false;
    }
    for (std::size_t second = 1; second < homes.size(); ++second) {
        for (const home& first : std::span{homes}.first(second)) {
            const home& other = homes[second];
            if (first.first.buffer != place::no_buffer &&
                first.first.buffer == other.first.buffer &&
                are_entangled(*first.operand, first.first.offset, *other.operand,
                              other.first.offset)) {
                return true;
            }
        }
    }
    return false;
}

} // namespace kiln::detail::schedule
