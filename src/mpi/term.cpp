// Makes terms, and the elementwise ones among them.
#include "mpi/term.hpp"

#include <algorithm>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>
#include <kiln/tag.hpp>

#include "array/node.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "mpi/replay.hpp"
#include "mpi/values.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

held_operand::held_operand(const operand& value)
    : form_{value}, has_data_{value.data != nullptr && value.expression == nullptr},
      data_{has_data_ ? *value.data : view_data{}}, expression_{node_ptr::share(value.expression)} {
    form_.owner = {};
}

held_operand::held_operand(dtype type, view_data data) noexcept
    : form_{.type = {type}}, has_data_{true}, data_{std::move(data)} {}

held_operand::held_operand(dtype type, node_ptr expression) noexcept
    : form_{.type = {type}, .expression = expression.get()}, expression_{std::move(expression)} {}

operand held_operand::get() const noexcept {
    operand result = form_;
    result.data = has_data_ ? &data_ : nullptr;
    return result;
}

shape plain_shape(const operand& value) noexcept {
    if (value.data != nullptr) {
        return value.data->layout.shape;
    }
    if (value.type.weak) {
        return {};
    }
    return value.expression != nullptr ? shape_of(*value.expression) : shape{0};
}

term::~term() {
    // A loop can build a graph so deep that destructors calling each other would fill the stack.
    while (!inputs.empty()) {
        const term_ptr last = std::move(inputs.back());
        inputs.pop_back();
        if (last.use_count() == 1) {
            // Terms are made mutable, and this is the only owner.
            auto& orphans = const_cast<term&>(*last).inputs;
            std::ranges::move(orphans, std::back_inserter(inputs));
            orphans.clear();
        }
    }
}

void term_list::add(const term& root, bool only_split) {
    std::vector<std::pair<const term*, std::size_t>> path;
    const auto enter = [&](const term& next) {
        if ((next.is_split || !only_split) && position_of(next) == token_map::absent) {
            path.emplace_back(&next, 0);
        }
    };
    for (enter(root); !path.empty();) {
        auto& [top, inputs_seen] = path.back();
        if (inputs_seen < top->inputs.size()) {
            enter(*top->inputs[inputs_seen++]);
        } else {
            positions_.insert(reinterpret_cast<std::uintptr_t>(top),
                              static_cast<int>(terms_.size()));
            terms_.push_back(top);
            path.pop_back();
        }
    }
}

shape global_shape(const term_ptr& value) noexcept { return value ? value->extents : shape{0}; }

channel& channel_of(const term_ptr& value) {
    return value && value->over != nullptr ? *value->over : channel::of(MPI_COMM_WORLD);
}

channel* first_channel(std::span<const term_ptr> terms) noexcept {
    for (const term_ptr& one : terms) {
        if (one && one->over != nullptr) {
            return one->over;
        }
    }
    return nullptr;
}

void check_same_ranks(const char* operation, const channel* first, const channel* second) {
    if (first != nullptr && second != nullptr && first != second) {
        fail<value_error>(operation, ": the arrays are split over different communicators, of ",
                          first->size(), " and ", second->size(),
                          " ranks; move one across with kiln::mpi::asarray(kiln::mpi::gather(x), "
                          "ranks)");
    }
}

term_ptr local_term(held_operand value, channel* over) {
    auto made = std::make_shared<term>();
    const operand plain = value.get();
    made->type = plain.type.type;
    made->extents = plain_shape(plain);
    made->over = over;
    made->holds_param =
        plain.expression != nullptr && (plain.type.weak || plain.expression->holds_param);
    made->value = std::move(value);
    return made;
}

term_ptr local_term(const operand& value) { return local_term(held_operand{value}, nullptr); }

operand local_operand(const term_ptr& value) noexcept { return value->value.get(); }

operand context_model(const term& value) noexcept {
    return value.store ? operand{.type = {value.store->type}, .data = &value.store->local}
                       : value.value.get();
}

term_ptr array_around(channel& over, dtype type, const partition& shares, view_data own) {
    shape extents = own.layout.shape;
    auto pin = std::make_shared<const pinned_storage>(own.memory);
    if (extents.empty()) {
        auto single = std::make_shared<term>(*local_term({type, std::move(own)}, &over));
        single->pin = std::move(pin);
        return single;
    }
    if (own.memory) {
        own.memory->is_shard = true;
    }
    extents[0] = shares.rows();
    const layout whole = ir::contiguous_layout(extents);
    auto made = std::make_shared<term>();
    made->kind = term::form::leaf;
    made->pin = std::move(pin);
    made->type = type;
    made->extents = extents;
    made->is_split = shares.rows() > 1;
    made->over = &over;
    made->store = std::make_shared<shard>(shard{shares, type, extents, whole.strides[0],
                                                shares.share_of(over.rank()), std::move(own)});
    made->value = {type, whole_view({.memory = {}, .layout = whole})};
    made->runs = {{{0, shares.rows()}, 0, 1}};
    return made;
}

term_ptr new_array(const char* operation, channel& over, dtype type, const shape& extents,
                   const partition* shares, const operand* like, std::optional<scalar> fill) {
    if (ir::checked_count(operation, extents) < 0) {
        fail<out_of_memory>(operation, ": no devices can hold shape ", extents, " of ", type);
    }
    const std::int64_t rows = extents.empty() ? 0 : extents[0];
    const partition chosen =
        shares != nullptr && shares->rows() == rows ? *shares : partition{rows, over.size()};
    shape own = extents;
    if (!own.empty()) {
        own[0] = chosen.share_of(over.rank()).size();
    }
    return array_around(over, type, chosen,
                        fill ? make_full(operation, type, own, *fill, like)
                             : make_empty(operation, type, own, like));
}

term_ptr new_array_like(const char* operation, channel& over, dtype type, const term& model,
                        std::optional<scalar> fill) {
    const shard* const store = model.store.get();
    const operand like = context_model(model);
    return new_array(operation, over, type, model.extents,
                     store != nullptr ? &store->shares : nullptr, &like, fill);
}

term_ptr built_term(const char* operation, dtype type, const shape& extents,
                    std::vector<term_ptr> inputs, rule build) {
    auto made = std::make_shared<term>();
    made->kind = term::form::built;
    made->type = type;
    made->extents = extents;
    made->over = first_channel(inputs);
    for (const term_ptr& input : inputs) {
        check_same_ranks(operation, made->over, input->over);
        if (input->store && (!made->store || (input->is_split && !made->is_split))) {
            made->store = input->store;
        }
        made->is_split = made->is_split || input->is_split;
        made->holds_param = made->holds_param || input->holds_param;
        made->weight = std::min(made->weight + input->weight, heaviest);
        made->shift_count = std::min(made->shift_count + input->shift_count, heaviest);
    }
    made->inputs = std::move(inputs);
    made->build = std::move(build);
    return made;
}

term_ptr lined_up(const char* operation, const term_ptr& value, const shape& extents,
                  bool is_split) {
    refuse_own_rows(operation, *value);
    const int spare_axes = ndim_of(value->extents) - ndim_of(extents);
    if (value->is_split && (spare_axes != 0 || !is_split)) {
        fail<value_error>(operation, ": a sharded value of shape ", value->extents,
                          " is split along its first axis, which is not the split axis of shape ",
                          extents, "; use kiln::mpi::gather(x) to give every rank all of it");
    }
    if (value->is_split || !is_split || spare_axes < 0 || value->extents[spare_axes] == 1) {
        return value;
    }
    const std::vector<subscript> leading_ones(static_cast<std::size_t>(spare_axes), subscript{0});
    const term_ptr whole = spare_axes > 0 ? indexed(value, leading_ones, false) : value;
    auto made = std::make_shared<term>();
    made->kind = term::form::window;
    made->type = whole->type;
    made->extents = whole->extents;
    made->is_split = true;
    made->over = whole->over;
    made->runs = {{{0, extents[0]}, 0, 1}};
    made->holds_param = whole->holds_param;
    made->inputs = {whole};
    return made;
}

held_operand stand_in(const term& value) {
    if (value.kind == term::form::local) {
        return value.value;
    }
    return {value.type, view_data{.memory = {}, .layout = {value.extents}}};
}

term_ptr apply(op code, std::span<const term_ptr> operands) {
    return channel::guard(first_channel(operands), [&] {
        const char* const name = info_of(code).name;
        std::array<held_operand, max_arity> held;
        std::array<operand, max_arity> plain;
        std::array<operand_type, max_arity> types;
        const std::size_t count = operands.size();
        for (std::size_t i = 0; i < count; ++i) {
            held[i] = stand_in(*operands[i]);
            plain[i] = held[i].get();
            types[i] = plain[i].type;
        }
        const shape extents = shape_of(*detail::apply(code, std::span{plain}.first(count)));
        const bool is_split = std::ranges::any_of(operands, &term::is_split);
        std::vector<term_ptr> inputs;
        inputs.reserve(count);
        for (const term_ptr& one : operands) {
            inputs.push_back(lined_up(name, one, extents, is_split));
        }
        return built_term(
            name, resolve(code, std::span{types}.first(count)).result, extents, std::move(inputs),
            [code](std::span<const operand> rows) { return detail::apply(code, rows); });
    });
}

term_ptr convert(const term_ptr& value, dtype type) {
    if (value->type == type && !value->value.get().type.weak) {
        return value;
    }
    return channel::guard(value->over, [&] {
        if (value->kind == term::form::local) {
            return local_term({type, detail::convert("expr", value->value.get(), type)},
                              value->over);
        }
        return built_term("astype", type, value->extents, {value},
                          [type](std::span<const operand> rows) {
                              return detail::convert("astype", rows[0], type);
                          });
    });
}

term_ptr tagged(const term_ptr& value, const char* name) {
    return built_term(
        "tag", value->type, value->extents, {value},
        [name](std::span<const operand> rows) { return detail::tagged(rows[0], name); });
}

term_ptr map_rows(const rule& build, dtype type, std::span<const term_ptr> operands) {
    return channel::guard(first_channel(operands), [&] {
        const auto split = std::ranges::find_if(operands, &term::is_split);
        for (const term_ptr& one : operands) {
            if (one->is_split && one->extents[0] != (*split)->extents[0]) {
                fail<shape_error>("map_rows: shapes ", (*split)->extents, " and ", one->extents,
                                  " differ in their number of rows");
            }
        }
        const bool is_split = split != operands.end();
        const auto first_split = static_cast<std::size_t>(split - operands.begin());
        const rule checked = [=](std::span<const operand> rows) {
            node_ptr result = build(rows);
            if (is_split) {
                const shape given = plain_shape(rows[first_split]);
                const shape& made = shape_of(*result);
                if (made.empty() || made[0] != given[0]) {
                    fail<shape_error>("map_rows: the function turned rows of shape ", given,
                                      " into shape ", made, ", and must keep the first axis");
                }
            }
            return result;
        };
        // Only a trial can tell the shape of a result's rows.
        shape extents = shape_of(*checked(replay{operands}.on_blank_rows()));
        if (is_split) {
            extents[0] = (*split)->extents[0];
        }
        return built_term("map_rows", type, extents, {operands.begin(), operands.end()}, checked);
    });
}

view_data own_rows(const term_ptr& whole) {
    if (!whole) {
        return {};
    }
    return whole_view(whole->store ? whole->store->local : whole->value.data());
}

std::int64_t first_own_row(const term_ptr& whole) noexcept {
    return whole && whole->store ? whole->store->own.begin : 0;
}

} // namespace kiln::detail::sharding
