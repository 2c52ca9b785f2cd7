#include "ir/batch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/function.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::ir {

namespace {

int words_in(dtype type) noexcept { return std::max(size_of(type) / 4, 1); }

/// Gives each scalar of `code` aligned words from `used` on. Returns the largest alignment.
int place_scalars(const formula& code, int& used, std::vector<int>& words) {
    int alignment = 1;
    for (const instruction& operation : code.instructions) {
        if (operation.code == op::scalar) {
            const int size = words_in(operation.type);
            used = words.emplace_back(static_cast<int>(round_up(used, size))) + size;
            alignment = std::max(alignment, size);
        }
    }
    return alignment;
}

} // namespace

void joined_round::join(const period& repeated) {
    work.clear();
    variable_of.clear();
    std::array<int, period::most_variables> value_of{};
    value_of.fill(-1);
    const auto add_operand = [&](int variable, op role) {
        variable_of.push_back(variable);
        return work.add_operand({nullptr, nullptr, repeated.variables[variable].type, role},
                                std::max(value_of[variable], 0));
    };
    for (const period::member& member : repeated.members) {
        placed_.clear();
        for (instruction operation : member.code->instructions) {
            const std::string_view tag = member.code->tag_of(operation);
            if (operation.has_layout()) {
                const int variable = repeated.roles[member.first_role + operation.slot];
                if (operation.code == op::store) {
                    value_of[variable] = placed_[operation.inputs[0]];
                } else if (value_of[variable] < 0) {
                    value_of[variable] = add_operand(variable, operation.code);
                }
                placed_.push_back(value_of[variable]);
            } else if (operation.code == op::scalar) {
                placed_.push_back(work.add_scalar({{}, operation.type}));
            } else {
                for (std::size_t i = 0; i < operation.used_inputs().size(); ++i) {
                    operation.inputs[i] = placed_[operation.inputs[i]];
                }
                operation.tag = 0;
                placed_.push_back(work.add(operation));
            }
            work.name(placed_.back(), tag);
        }
    }
    for (int variable = 0; variable < std::ssize(repeated.variables); ++variable) {
        const period::variable& one = repeated.variables[variable];
        if (one.is_written && !one.is_temporary) {
            add_operand(variable, op::store);
        }
    }
}

void round_row::lay_out(const period& repeated) {
    scalars.clear();
    first_scalar.clear();
    words = offsets + static_cast<int>(repeated.variables.size());
    int alignment = 1;
    for (const period::member& member : repeated.members) {
        first_scalar.push_back(static_cast<int>(scalars.size()));
        alignment = std::max(alignment, place_scalars(*member.code, words, scalars));
    }
    words = static_cast<int>(round_up(words, alignment));
}

int vectors_in_flight(const period& repeated) noexcept {
    std::size_t length = 0;
    for (const period::member& member : repeated.members) {
        length += length_of(*member.code);
    }
    // One vector's rounds form a chain, and a processor needs a few chains to stay busy.
    return length <= 12 ? 4 : length <= 32 ? 2 : 1;
}

step_kind::step_kind(formula computed, op reducing)
    : code{std::move(computed)}, reduction{reducing} {
    for (const instruction& operation : code.instructions) {
        if (operation.has_layout()) {
            operands.push_back(operation);
        }
        gathered += operation.code == op::buffer ? 1 : 0;
    }
    first_buffer = static_cast<int>(walk_of(operands.size())) + (reduces() ? 4 : 0);
    first_gathered = first_buffer + static_cast<int>(operands.size());
    words = first_gathered + 2 * gathered;
    place_scalars(code, words, scalars);
    words = static_cast<int>(round_up(words, 4));
}

int row_words(std::span<const step_kind* const> kinds) noexcept {
    return std::ranges::max(kinds, {}, &step_kind::words)->words;
}

} // namespace kiln::detail::ir
