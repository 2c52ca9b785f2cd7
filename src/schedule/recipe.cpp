#include "schedule/recipe.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "ir/extract.hpp"
#include "ir/function.hpp"
#include "ir/reduction.hpp"

namespace kiln::detail::schedule {

namespace {

int weight_of(const ir::instruction& operation) {
    const op code = operation.code;
    int weight = 1;
    if (operation.has_layout() || code == op::gather) {
        weight = 5;
    } else if (code == op::call) {
        weight = 4 * static_cast<int>(ir::function_of(operation).length);
    } else if (code == op::random_integer || code == op::random_uniform ||
               code == op::random_normal || code == op::pow || code == op::sparse_row) {
        weight = 100;
    } else if (info_of(code).rule == type_rule::floating || code == op::floor_divide ||
               code == op::remainder) {
        weight = code == op::sqrt ? 10 : 30;
    } else if (code == op::divide || code == op::reciprocal || code == op::unravel ||
               code == op::unravel_padded) {
        weight = 10;
    }
    return weight * std::max(size_of(operation.type) / 4, 1);
}

int add(ir::statement& work, op code, dtype type, std::array<int, max_arity> inputs) {
    return work.add({code, type, 0, 0, inputs});
}

int add_operand(ir::statement& work, op role, dtype type, int stored = 0) {
    return work.add_operand({nullptr, nullptr, type, role}, stored);
}

/// Stores what it loads, for values of these types.
ir::formula move_of(std::span<const dtype> types) {
    ir::statement work;
    for (const dtype type : types) {
        add_operand(work, op::load, type);
    }
    for (int loaded = 0; const dtype type : types) {
        add_operand(work, op::store, type, loaded++);
    }
    return work.code;
}

/// Copies out of a formula what one pass needs, down to the results of reductions.
class pass_writer {
public:
    pass_writer(const ir::statement& whole, std::vector<int> values) {
        const std::vector<ir::instruction>& code = whole.code.instructions;
        const auto read_result = [&](int position) {
            const ir::instruction& result = code[position];
            const int total = add_operand(work_, op::load, result.type);
            work_.operands.back().source = result.slot;
            const ir::instruction& reduction = code[result.inputs[0]];
            if (reduction.code != op::mean) {
                return total;
            }
            const int count = work_.add_scalar(whole.scalars[code[reduction.inputs[1]].slot]);
            return add(work_, op::divide, result.type, {total, count});
        };
        placed_ = ir::extract(
            whole, std::move(values), work_,
            [&](int position) { return code[position].code == op::result; }, read_result);
    }

    /// `position` is that of one of the values, in the whole formula.
    void store(int slot, int position) { store_own(slot, placed_.at(position)); }

    /// Adds a position that has no operand in the statement, and so is 0 everywhere.
    void store_zeros(int slot) {
        const int zeros = add_operand(work_, op::position, dtype::int64);
        work_.operands.back().source = slot;
        store_own(slot, zeros);
    }

    pass finish(step_kinds& known, op reduction = op::store) const {
        const auto sources_of = [](const auto& values) {
            std::vector<int> sources(values.size());
            std::ranges::transform(values, sources.begin(),
                                   [](const auto& one) { return one.source; });
            return sources;
        };
        pass made{known.intern(work_.code, reduction), sources_of(work_.operands),
                  sources_of(work_.buffers), sources_of(work_.scalars)};
        for (const ir::instruction& operation : work_.code.instructions) {
            made.weight += weight_of(operation);
        }
        return made;
    }

private:
    void store_own(int slot, int value) {
        add_operand(work_, op::store, work_.code.instructions[value].type, value);
        work_.operands.back().source = slot;
    }

    ir::statement work_;
    std::map<int, int> placed_;
};

pass reducing_pass(const ir::statement& whole, const ir::instruction& reduction,
                   step_kinds& known) {
    const bool is_numbered = ir::is_numbered(reduction.code);
    const auto [value, number, unused] = reduction.inputs;
    const std::array types{whole.code.instructions[value].type, dtype::int64};
    const op code = reduction.code == op::mean ? op::sum : reduction.code;
    pass_writer inner{whole, {value, is_numbered ? number : value}};
    inner.store(reduction.slot, value);
    if (is_numbered) {
        inner.store(reduction.slot, number);
    } else if (ir::is_scaled(reduction)) {
        inner.store_zeros(reduction.slot);
    }
    pass made = inner.finish(known, code);
    const bool is_paired = is_numbered || ir::is_scaled(reduction);
    made.combining = known.intern(move_of(std::span{types}.first(is_paired ? 2 : 1)), code);
    return made;
}

const char* obstacle_in(const ir::formula& code) {
    constexpr std::size_t longest = 256;
    if (ir::has_side_effects(code)) {
        return "it prints";
    }
    if (ir::holds(code, op::result_buffer)) {
        return "it gathers from a reduction";
    }
    if (ir::holds(code, op::prod_part)) {
        return "it is a part of a sharded product";
    }
    return code.instructions.size() > longest ? "it is too long" : nullptr;
}

} // namespace

const ir::step_kind* step_kinds::intern(const ir::formula& code, op reduction) {
    const auto found = std::ranges::find_if(kinds_, [&](const ir::step_kind& one) {
        return one.reduction == reduction && one.code == code;
    });
    return found != kinds_.end() ? &*found : &kinds_.emplace_back(code, reduction);
}

recipe::recipe(ir::statement given, step_kinds& known)
    : code{given.code}, cannot_fuse{obstacle_in(code)}, cannot_reside{cannot_fuse} {
    if (cannot_reside != nullptr) {
        return;
    }
    ir::number_sources(given);
    std::vector<int> stored_values;
    for (const ir::instruction& operation : code.instructions) {
        weight += weight_of(operation);
        if (operation.has_layout()) {
            const bool is_result = operation.code == op::result;
            producers.push_back(is_result ? code.instructions[operation.inputs[0]].slot : -1);
        }
        if (operation.code == op::store) {
            stored_values.push_back(operation.inputs[0]);
            moves.push_back(known.intern(move_of({&operation.type, 1})));
        } else if (operation.code == op::buffer || operation.code == op::checked_index) {
            cannot_fuse = cannot_fuse != nullptr ? cannot_fuse
                          : scatters             ? "it scatters"
                                                 : "it gathers";
        } else if (is_reduction(operation.code)) {
            cannot_fuse = "it reduces";
            passes.push_back(reducing_pass(given, operation, known));
            kinds.insert(kinds.end(), {passes.back().kind, passes.back().combining});
        }
    }
    pass_writer last{given, scatters ? std::vector{static_cast<int>(code.instructions.size()) - 1}
                                     : stored_values};
    for (const ir::instruction& store : std::span{code.instructions}.last(stored_values.size())) {
        last.store(store.slot, store.inputs[0]);
    }
    passes.push_back(last.finish(known));
    kinds.push_back(passes.back().kind);
    kinds.insert(kinds.end(), moves.begin(), moves.end());
    if (ir::row_words(kinds) > ir::resident_limits::staged_words / 8) {
        cannot_reside = "it has too many operands";
    }
}

bool recipe::has_code_of(const ir::statement& work) const noexcept {
    const std::span own{code.instructions};
    if (own.size() != work.code.instructions.size() ||
        std::memcmp(own.data(), work.code.instructions.data(), own.size_bytes()) != 0 ||
        code.tags != work.code.tags) {
        return false;
    }
    last_number = work.formula_number;
    return true;
}

} // namespace kiln::detail::schedule
