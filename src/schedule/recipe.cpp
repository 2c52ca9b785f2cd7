#include "schedule/recipe.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/extract.hpp"
#include "ir/function.hpp"
#include "ir/reduction.hpp"
#include "support/text.hpp"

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
               code == op::random_normal || code == op::pow || code == op::unravel) {
        weight = 100;
    } else if (info_of(code).rule == type_rule::floating || code == op::floor_divide ||
               code == op::remainder) {
        weight = code == op::sqrt ? 10 : 30;
    } else if (code == op::divide || code == op::reciprocal) {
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

/// Takes the better of two values with their numbers: a NaN, or else the first of equals.
ir::formula merge_numbered(op reduction, dtype type) {
    ir::statement work;
    const int best = add_operand(work, op::load, type);
    const int best_number = add_operand(work, op::load, dtype::int64);
    const int next = add_operand(work, op::load, type);
    const int next_number = add_operand(work, op::load, dtype::int64);
    const auto test = [&](op code, int first, int second = 0) {
        return add(work, code, dtype::boolean, {first, second});
    };
    const auto beats = [&](int first, int second) {
        const int is_ahead = test(reduction == op::argmin ? op::less : op::greater, first, second);
        const int is_nan = test(op::isnan, first);
        return test(op::logical_or, is_ahead, test(op::greater, is_nan, test(op::isnan, second)));
    };
    const int is_earlier = test(op::less, next_number, best_number);
    const int wins_tie = test(op::greater, is_earlier, beats(best, next));
    const int takes_next = test(op::logical_or, wins_tie, beats(next, best));
    const int value = add(work, op::where, type, {takes_next, next, best});
    const int number = add(work, op::where, dtype::int64, {takes_next, next_number, best_number});
    add_operand(work, op::store, type, value);
    add_operand(work, op::store, dtype::int64, number);
    return work.code;
}

/// A product as value * 2^exponent, in the manner of `scaled_state` in codegen/cl/reduce.cl.
struct scaled_product {
    int value;
    int exponent;
};

int add_call(ir::statement& work, ir::function_definition function, int arguments) {
    const dtype result = function.result;
    return work.add({op::call, result, 0, ir::intern(std::move(function)).id, {arguments}});
}

int add_unscaled(ir::statement& work, scaled_product product) {
    const dtype type = work.code.instructions[product.value].type;
    return add_call(work,
                    {"unscaled",
                     "return x1 == 0 ? x0 : ldexp(x0, (int)clamp(x1, -4096L, 4096L));",
                     "",
                     type,
                     {type, dtype::int64}},
                    add(work, op::arguments, dtype::boolean, {product.value, product.exponent}));
}

scaled_product add_scaled(ir::statement& work, int value) {
    const dtype type = work.code.instructions[value].type;
    const std::string body =
        concat("const ", needs_double(type) ? "double" : "float",
               " size = ", is_complex(type) ? "fmax(fabs(x0.x), fabs(x0.y))" : "fabs(x0)",
               ";\nreturn (size < 0x1p-30f || size > 0x1p30f) && size != 0 && isfinite(size) ? "
               "ilogb(size) : 0;");
    const int shift = add_call(work, {"shift", body, "", dtype::int64, {type}}, value);
    return {add_unscaled(work, {value, add(work, op::negative, dtype::int64, {shift})}), shift};
}

/// Multiplies two scaled products. A third stream holds the plain value, which later passes read.
ir::formula merge_scaled(dtype type) {
    ir::statement work;
    std::array<scaled_product, 2> factors{};
    for (scaled_product& one : factors) {
        one = {add_operand(work, op::load, type), add_operand(work, op::load, dtype::int64)};
        add_operand(work, op::load, type);
    }
    scaled_product both =
        add_scaled(work, add(work, op::multiply, type, {factors[0].value, factors[1].value}));
    for (const scaled_product& one : factors) {
        both.exponent = add(work, op::add, dtype::int64, {both.exponent, one.exponent});
    }
    const int plain = add_unscaled(work, both);
    add_operand(work, op::store, type, both.value);
    add_operand(work, op::store, dtype::int64, both.exponent);
    add_operand(work, op::store, type, plain);
    return work.code;
}

ir::formula merge_of(const ir::instruction& operation, dtype type) {
    const op reduction = operation.code;
    if (ir::is_numbered(reduction)) {
        return merge_numbered(reduction, type);
    }
    if (ir::is_scaled(operation)) {
        return merge_scaled(type);
    }
    const op merge = reduction == op::min    ? op::minimum
                     : reduction == op::max  ? op::maximum
                     : reduction == op::prod ? op::multiply
                                             : op::add;
    ir::statement work;
    const int total = add_operand(work, op::load, type);
    const int next = add_operand(work, op::load, type);
    add_operand(work, op::store, type, add(work, merge, type, {total, next}));
    return work.code;
}

ir::formula move_of(dtype type) {
    ir::statement work;
    add_operand(work, op::store, type, add_operand(work, op::load, type));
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
            int count = work_.add_scalar(whole.scalars[code[reduction.inputs[1]].slot]);
            if (is_complex(result.type)) {
                count = add(work_, op::astype, result.type, {count});
            }
            return add(work_, op::divide, result.type, {total, count});
        };
        placed_ = ir::extract(
            whole, std::move(values), work_,
            [&](int position) { return code[position].code == op::result; }, read_result);
    }

    /// `position` is that of one of the values, in the whole formula.
    void store(int slot, int position) { store_own(slot, placed_.at(position)); }

    void store_scaled(int slot, int position) {
        const scaled_product scaled = add_scaled(work_, placed_.at(position));
        store_own(slot, scaled.value);
        store_own(slot, scaled.exponent);
    }

    pass finish(step_kinds& known) const {
        const auto sources_of = [](const auto& values) {
            std::vector<int> sources(values.size());
            std::ranges::transform(values, sources.begin(),
                                   [](const auto& one) { return one.source; });
            return sources;
        };
        pass made{known.intern(work_.code, false), sources_of(work_.operands),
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

const char* obstacle_in(const ir::formula& code) {
    constexpr std::size_t longest = 256;
    if (ir::has_side_effects(code)) {
        return "it prints";
    }
    if (ir::holds(code, op::scatter)) {
        return "it scatters";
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

const ir::step_kind* step_kinds::intern(const ir::formula& code, bool folds) {
    const auto found = std::ranges::find_if(
        kinds_, [&](const ir::step_kind& one) { return one.is_fold == folds && one.code == code; });
    return found != kinds_.end() ? &*found : &kinds_.emplace_back(code, folds);
}

recipe::recipe(ir::statement given, step_kinds& known)
    : code{given.code},
      key{concat(code.instructions.size(), ' ', code.tags.size(), ' ', code.tags)},
      cannot_fuse{obstacle_in(code)}, cannot_reside{cannot_fuse} {
    const auto bytes = std::as_bytes(std::span{code.instructions});
    key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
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
            moves.push_back(known.intern(move_of(operation.type), false));
        } else if (operation.code == op::buffer || operation.code == op::checked_index) {
            cannot_fuse = cannot_fuse != nullptr ? cannot_fuse : "it gathers";
        } else if (is_reduction(operation.code)) {
            cannot_fuse = "it reduces";
            const bool is_numbered = ir::is_numbered(operation.code);
            const auto [value, number, unused] = operation.inputs;
            pass_writer inner{given, {value, is_numbered ? number : value}};
            if (ir::is_scaled(operation)) {
                inner.store_scaled(operation.slot, value);
            }
            inner.store(operation.slot, value);
            if (is_numbered) {
                inner.store(operation.slot, number);
            }
            const dtype type = code.instructions[operation.inputs[0]].type;
            passes.push_back(inner.finish(known));
            passes.back().fold = known.intern(merge_of(operation, type), true);
            kinds.insert(kinds.end(), {passes.back().map, passes.back().fold});
        }
    }
    pass_writer last{given, stored_values};
    for (const ir::instruction& store : std::span{code.instructions}.last(stored_values.size())) {
        last.store(store.slot, store.inputs[0]);
    }
    passes.push_back(last.finish(known));
    kinds.push_back(passes.back().map);
    kinds.insert(kinds.end(), moves.begin(), moves.end());
    if (ir::row_words(kinds) > ir::resident_limits::staged_words / 8) {
        cannot_reside = "it has too many operands";
    }
}

} // namespace kiln::detail::schedule
