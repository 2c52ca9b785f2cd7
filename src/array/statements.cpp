// The user's statements. Each takes the typed path if it can, and otherwise builds a graph.
#include <vector>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph_lock.hpp"
#include "array/preserve.hpp"
#include "array/replacement.hpp"
#include "array/staging.hpp"
#include "array/tree.hpp"
#include "array/typed_statement.hpp"
#include "array/view_state.hpp"
#include "device/storage_lock.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using form = operand_ref::form;

view_ref* resizable_part(const operand_ref& target) noexcept {
    return target.kind == form::tree    ? target.terms->name
           : target.kind == form::array ? target.state
                                        : nullptr;
}

/// The state of a target that needs no preparation, or else null.
view_state* plain_state_of(const operand_ref& target) {
    enliven_temporary(target);
    view_state* const state =
        noted((target.kind == form::tree ? target.terms->name : target.state)->get());
    return is_plain(state) && state->data.memory && !state->data.is_copy ? state : nullptr;
}

/// Makes `value` read the arrays that named expressions have just become. So the first turn of a
/// loop such as `w = w * 2` runs the program of all later ones.
void substitute_in(operand& value, std::span<const substitution> changes) {
    if (!changes.empty() && value.owner) {
        value.owner = graph_copier::substitute(*value.owner, changes);
        value.expression = value.owner.get();
        value.data = nullptr;
    }
}

/// Whether `target` is an expression whose old value nothing needs, and so is never computed.
bool is_discarded(const operand_ref& target, std::span<const operand> values, const operand& own) {
    return target.kind == form::tree && !*target.terms->name && !own.type.weak && !is_recording &&
           std::ranges::none_of(values, [&](const operand& one) {
               return one.owner && mentions(*one.owner, *target.terms);
           });
}

void assign_all(std::span<const operand_ref> targets, std::span<operand> values,
                std::span<destination> places) {
    std::vector<substitution> changes;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        view_state* const state = is_discarded(targets[i], values, values[i])
                                      ? nullptr
                                      : open_for_writing("assign", targets[i], changes);
        places[i] = {targets[i].type, &data_in(state), resizable_part(targets[i]), state};
    }
    for (operand& value : values) {
        substitute_in(value, changes);
    }
    changes.clear();
    assign(places, values);
    for (const operand_ref& target : targets) {
        if (target.kind == form::tree) {
            clear(*target.terms);
        }
    }
}

/// Whether anything but its array refers to the storage of `state`.
bool is_observed(const view_state& state) {
    const graph_lock lock;
    return state.next != &state || state.data.memory->pins > 0;
}

/// Gives the array `target` the elements of another with its shape, in place.
void overwrite(view_state& target, view_ref& source, dtype type) {
    context_state& context = *common_context("assign", owner_of(target.data.memory.get()),
                                             owner_of(source->data.memory.get()));
    const runtime::storage_lock whole{runtime::argument::input(source->data.memory.get()),
                                      runtime::argument::buffer(target.data.memory.get())};
    if (!is_recording && can_move(target.data, type) && can_move(source->data, type) &&
        !is_observed(*source)) {
        preserve(target.data, type, {}, true);
        storage_ptr memory = source->data.memory;
        source = {};
        if (array_move move; move.start(target, type, memory)) {
            move.finish();
            return;
        }
        source = hold({std::move(memory), target.data.layout, new_token()});
    }
    if (runtime::active_deferral != nullptr) {
        assign(std::array{destination{type, &target.data, nullptr, &target}},
               std::array{operand_of(source->data, type)});
    } else {
        preserve(target.data, type);
        const auto bytes = [&](std::int64_t count) {
            return static_cast<std::uint64_t>(count * size_of(type));
        };
        context.stream().copy(*source->data.memory, *target.data.memory,
                              {bytes(source->data.layout.offset), bytes(target.data.layout.offset),
                               bytes(element_count(target.data.layout.shape))});
    }
    source = {};
}

} // namespace

void assign(operand_ref target, operand_ref value) {
    view_state* const state = plain_state_of(target);
    if (state != nullptr &&
        try_typed_assign({target.type, &state->data, resizable_part(target), state}, value)) {
        return;
    }
    operand resolved = to_operand(value);
    destination place{};
    assign_all({&target, 1}, {&resolved, 1}, {&place, 1});
}

void assign(std::span<const operand_ref> targets, std::span<operand> values) {
    constexpr std::size_t usual = 8;
    std::array<destination, usual> few{};
    std::vector<destination> many(targets.size() > usual ? targets.size() : 0);
    assign_all(targets, values,
               many.empty() ? std::span{few}.first(targets.size()) : std::span{many});
}

void update(const structure& whole, operand_ref target, operand_ref value) {
    view_state* state = plain_state_of(target);
    if (state != nullptr &&
        try_typed_update(whole, {target.type, &state->data, nullptr, state}, value)) {
        return;
    }
    const char* const name = info_of(whole.code).name;
    std::array<operand, 2> operands{operand{}, to_operand(value)};
    std::vector<substitution> changes;
    state = open_for_writing(name, target, changes);
    substitute_in(operands[1], std::exchange(changes, {}));
    const view_data& data = data_in(state);
    operands[0] = operand_of(data, target.type);
    operand result{.type = {whole.result}, .owner = detail::apply(whole, operands)};
    result.expression = result.owner.get();
    if (shape_of(result) != data.layout.shape) {
        fail<shape_error>(name, ": a value of shape ", shape_of(operands[1]),
                          " does not broadcast to the destination's shape ", data.layout.shape);
    }
    operands[1] = {};
    assign(std::array{destination{target.type, &data, nullptr, state}}, {&result, 1});
}

view_ref new_array(operand_ref value, dtype type) {
    view_data made;
    return hold(try_typed_evaluate(value, type, made) ? std::move(made)
                                                      : evaluate(to_operand(value), type));
}

void swap_elements(operand_ref first, operand_ref second) {
    std::array<destination, 2> places{};
    std::vector<substitution> unused;
    for (std::size_t i = 0; i < places.size(); ++i) {
        view_state* const state = open_for_writing("swap", i == 0 ? first : second, unused);
        places[i] = {first.type, &data_in(state), nullptr, state};
    }
    unused.clear();
    const view_data& one = *places[0].data;
    const view_data& other = *places[1].data;
    if (one.layout.shape != other.layout.shape) {
        fail<shape_error>("swap: shapes ", one.layout.shape, " and ", other.layout.shape,
                          " differ");
    }
    if (one.memory.get() != other.memory.get() ||
        !ir::same_elements(one.layout, other.layout, one.layout.shape)) {
        assign(places, std::array{operand_of(other, first.type), operand_of(one, first.type)});
        return;
    }
    // Exchanging no elements still compiles the program, so that no other index does.
    preserve(one, first.type);
    const view_data none{one.memory, layout{shape{0}}, new_token()};
    const view_data no_others{one.memory, layout{shape{0}}, new_token()};
    assign(std::array{destination{first.type, &none, nullptr},
                      destination{first.type, &no_others, nullptr}},
           std::array{operand_of(no_others, first.type), operand_of(none, first.type)});
}

void move_assign(view_ref& target, view_ref& source, dtype type) {
    if (&target == &source) {
        return;
    }
    if (is_inspecting && source && !is_older_than_recording(source.get()) &&
        shape_of(target) != shape_of(source)) {
        note_replacement(target.get(), source);
        target = std::move(source);
        return;
    }
    if (!target && is_inspecting) {
        return;
    }
    if (!target && !is_recording) {
        target = std::move(source);
        return;
    }
    make_loads(); // Their views would count as observers.
    const bool is_alike = target && source && shape_of(target) == shape_of(source) &&
                          element_count(shape_of(target)) > 0;
    if (is_recording && refuses_move(target, source, is_alike)) {
        return;
    }
    // The target's handle stays, since another thread may be reading it.
    const auto is_free_to_go = [&] {
        return (is_recording ||
                target->data.memory->owner.get() != source->data.memory->owner.get()) &&
               !is_observed(*target) && !is_older_than_recording(target.get());
    };
    if (is_alike && !is_free_to_go()) {
        overwrite(*noted(target.get()), source, type);
        return;
    }
    if (is_alike) {
        preserve(target->data, type, {}, true); // A small reader need not keep the whole alive.
    }
    target = std::move(source);
}

void move_assign(operand_ref target, view_ref& source) {
    tree& expression = *target.terms;
    if (*expression.name || is_recording) {
        data_of(target);
    }
    move_assign(*expression.name, source, target.type);
    clear(expression);
}

} // namespace kiln::detail
