#include "schedule/recipe.hpp"

#include <algorithm>
#include <array>
#include <utility>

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
    const ir::function_definition& called = ir::intern(std::move(function));
    return work.add({op::call, called.result, 0, called.id, {arguments}});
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

/// Copies out of a formula what some of its values need, down to the results of reductions.
class pass_writer {
public:
    explicit pass_writer(const ir::formula& whole)
        : whole_{whole}, placed_(whole.instructions.size(), -1) {}

    int copy(int position) {
        if (placed_[position] < 0) {
            const ir::instruction& operation = whole_.instructions[position];
            placed_[position] = place(operation);
            work_.name(placed_[position], whole_.tag_of(operation));
        }
        return placed_[position];
    }

    void store(int slot, int value) {
        made_.operands.push_back(slot);
        add_operand(work_, op::store, work_.code.instructions[value].type, value);
    }

    void store_scaled(int slot, int value) {
        const scaled_product scaled = add_scaled(work_, value);
        store(slot, scaled.value);
        store(slot, scaled.exponent);
    }

    pass finish(step_kinds& known) {
        made_.map = known.intern(work_.code, false);
        for (const ir::instruction& operation : work_.code.instructions) {
            made_.weight += weight_of(operation);
        }
        return made_;
    }

private:
    int place(ir::instruction operation) {
        switch (operation.code) {
        case op::scalar:
            made_.scalars.push_back(operation.slot);
            return work_.add_scalar({{}, operation.type});
        case op::buffer:
            made_.buffers.push_back(operation.slot);
            return work_.add_buffer({nullptr, {}, operation.type});
        case op::load:
        case op::position:
            made_.operands.push_back(operation.slot);
            return add_operand(work_, operation.code, operation.type);
        case op::result:
            return place_result(operation);
        default:
            break;
        }
        for (std::size_t i = 0; i < operation.used_inputs().size(); ++i) {
            operation.inputs[i] = copy(operation.inputs[i]);
        }
        operation.tag = 0;
        return work_.add(operation);
    }

    int place_result(const ir::instruction& result) {
        made_.operands.push_back(result.slot);
        const int total = add_operand(work_, op::load, result.type);
        const ir::instruction& reduction = whole_.instructions[result.inputs[0]];
        if (reduction.code != op::mean) {
            return total;
        }
        int count = copy(reduction.inputs[1]);
        if (work_.code.instructions[count].type != result.type) {
            count = add(work_, op::astype, result.type, {count});
        }
        return add(work_, op::divide, result.type, {total, count});
    }

    const ir::formula& whole_;
    std::vector<int> placed_;
    ir::statement work_;
    pass made_;
};

const char* obstacle_in(const ir::formula& code) {
    constexpr std::size_t longest = 256;
    const auto holds = [&](op wanted) {
        return std::ranges::count(code.instructions, wanted, &ir::instruction::code) != 0;
    };
    if (ir::has_side_effects(code)) {
        return "it prints";
    }
    if (holds(op::scatter)) {
        return "it scatters";
    }
    if (holds(op::result_buffer)) {
        return "it gathers from a reduction";
    }
    if (holds(op::prod_part)) {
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

recipe::recipe(ir::formula given, step_kinds& known)
    : code{std::move(given)},
      key{concat(code.instructions.size(), ' ', code.tags.size(), ' ', code.tags)},
      cannot_fuse{obstacle_in(code)}, cannot_reside{cannot_fuse} {
    const auto bytes = std::as_bytes(std::span{code.instructions});
    key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (cannot_reside != nullptr) {
        return;
    }
    pass_writer last{code};
    std::vector<std::array<int, 2>> stores;
    for (const ir::instruction& operation : code.instructions) {
        weight += weight_of(operation);
        if (operation.has_layout()) {
            const bool is_result = operation.code == op::result;
            producers.push_back(is_result ? code.instructions[operation.inputs[0]].slot : -1);
        }
        if (operation.code == op::store) {
            stores.push_back({operation.slot, last.copy(operation.inputs[0])});
            moves.push_back(known.intern(move_of(operation.type), false));
        } else if (operation.code == op::buffer || operation.code == op::checked_index) {
            cannot_fuse = cannot_fuse != nullptr ? cannot_fuse : "it gathers";
        } else if (is_reduction(operation.code)) {
            cannot_fuse = "it reduces";
            pass_writer inner{code};
            const int value = inner.copy(operation.inputs[0]);
            const bool is_numbered = ir::is_numbered(operation.code);
            const int number = is_numbered ? inner.copy(operation.inputs[1]) : -1;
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
    for (const auto [slot, value] : stores) {
        last.store(slot, value);
    }
    passes.push_back(last.finish(known));
    kinds.push_back(passes.back().map);
    kinds.insert(kinds.end(), moves.begin(), moves.end());
    if (ir::row_words(kinds) > ir::resident_limits::staged_words / 8) {
        cannot_reside = "it has too many operands";
    }
}

} // namespace kiln::detail::schedule
