#include "array/view_state.hpp"

#include <optional>

#include <kiln/detail/moves.hpp>
#include <kiln/detail/refusal.hpp>
#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph_lock.hpp"
#include "array/replacement.hpp"
#include "array/tree.hpp"
#include "device/storage_lock.hpp"
#include "support/counted.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using spare_states = recycler<view_state, 256>;

[[gnu::always_inline]] inline view_ref new_state(const layout& where, std::uint64_t token) {
    view_state* const made = spare_states::take();
    made->references.store(1, std::memory_order_relaxed);
    ir::copy_layout(where, made->data.layout);
    made->data.token = token;
    made->data.is_copy = made->is_lazy = false;
    made->has_value.store(false, std::memory_order_relaxed);
    made->element = element_rule::none;
    return view_ref::adopt(made);
}

void join_ring(view_state& added, view_state& member) noexcept {
    added.next = member.next;
    added.previous = &member;
    added.next->previous = member.next = &added;
    added.born = member.born;
}

void leave_ring(view_state& state) noexcept {
    if (storage* const memory = state.data.memory.get();
        memory != nullptr && memory->views == &state) {
        memory->views = state.next != &state ? state.next : nullptr;
    }
    state.next->previous = state.previous;
    state.previous->next = state.next;
    state.next = state.previous = &state;
}

template <class Visit>
void for_each_in_ring(view_state& first, const Visit& visit) {
    view_state* member = &first;
    do {
        visit(*member);
        member = member->next;
    } while (member != &first);
}

void set_value(view_state& state, node_ptr value) noexcept {
    state.type = value->type;
    state.value = std::move(value);
    state.has_value.store(true, std::memory_order_release);
}

/// The caller holds the graph lock.
void make_live(view_state& state) noexcept {
    state.element = element_rule::none;
    if (!state.is_lazy) {
        state.value = {};
        state.has_value.store(false, std::memory_order_release);
    }
}

} // namespace

void refuse_named_element(const char* operation) {
    fail<value_error>(operation,
                      ": an element that has a name is a value, so writing to it cannot change its "
                      "array; name a(i, ellipsis) for a view of the element, or eval(a(i)) for a "
                      "variable of its own");
}

void retain(view_state* state) noexcept { add_references(state->references, 1); }

void release(view_state* state) noexcept {
    if (state->references.load(std::memory_order_acquire) != 1 &&
        add_references(state->references, -1) != 0) {
        return;
    }
    {
        const graph_lock lock;
        leave_ring(*state);
        state->value = {};
    }
    state->whole = {};
    state->data.memory = {};
    spare_states::give_back(state);
}

const view_data& no_data() noexcept {
    // It has no destructor to run, so static objects can use it in any order.
    static constinit const union never_destroyed {
        view_data data{};
        ~never_destroyed() {} // NOLINT(modernize-use-equals-default): that would be deleted.
    } none{};
    return none.data;
}

const shape& shape_of(const view_ref& state) noexcept { return data_in(state.get()).layout.shape; }

view_ref hold(view_data data) {
    if (!data.memory && data.layout.shape == shape{0}) {
        return {};
    }
    view_ref made = new_state(data.layout, data.token);
    made->data.is_copy = data.is_copy;
    made->born = birth::now();
    if (storage* const memory = data.memory.get()) {
        const graph_lock lock;
        made->data.memory = std::move(data.memory);
        if (memory->views != nullptr) {
            join_ring(*made, *memory->views);
        } else {
            memory->views = made.get();
        }
    }
    return made;
}

view_ref hold_lazily(node_ptr value, const birth& born) {
    view_ref made = new_state(ir::contiguous_layout(shape_of(*value)), new_token());
    made->is_lazy = true;
    made->born = born;
    value->is_named = true;
    set_value(*made, std::move(value));
    return made;
}

view_state* state_of(const operand_ref& source) {
    return source.kind == operand_ref::form::tree ? noted(give_state(*source.terms))
                                                  : noted(source.state->get());
}

view_ref view_in_ring(view_state& member, const layout& where) {
    view_ref made = new_state(where, new_token());
    const graph_lock lock;
    if (storage* const memory = member.data.memory.get()) {
        add_references(memory->references, 1);
        made->data.memory = storage_ptr::adopt(memory);
    }
    made->data.is_copy = member.data.is_copy;
    join_ring(*made, member);
    return made;
}

view_ref add_view(view_state* source, const layout& where, node_ptr value) {
    if (source == nullptr) {
        return new_state(where, new_token());
    }
    const graph_lock lock;
    view_ref made = view_in_ring(*source, where);
    if (source->is_lazy) {
        made->is_lazy = true;
        made->whole = source->whole ? source->whole : view_ref::share(source);
    }
    if (source->element != element_rule::none) {
        made->element = element_rule::needs_no_name;
    }
    if (made->is_lazy || made->element != element_rule::none) {
        set_value(*made, std::move(value));
    }
    return made;
}

void make_element(view_state& state, dtype type, element_rule rule) {
    const graph_lock lock;
    if (state.element == element_rule::none) {
        state.element = rule;
    }
    if (!state.value) {
        set_value(state, make_load(type, state.data));
    }
}

void enliven_temporary(const operand_ref& source) {
    if (source.is_temporary && source.kind != operand_ref::form::tree && *source.state &&
        !is_plain(source.state->get()) && (*source.state)->references == 1) {
        const graph_lock lock;
        if ((*source.state)->element != element_rule::never) {
            make_live(**source.state);
        }
    }
}

std::vector<substitution> materialize(view_state* state) {
    if (state == nullptr || is_plain(state)) {
        return {};
    }
    view_ref whole;
    node_ptr value;
    {
        const graph_lock lock;
        if (!state->is_lazy) {
            return {};
        }
        whole = state->whole ? state->whole : view_ref::share(state);
        value = whole->value;
    }
    const auto bypass = is_recording ? bypass_for(whole->born) : std::nullopt;
    const view_data evaluated = evaluate_in("eval", context_or_current(value->context), *value);

    const graph_lock lock;
    std::vector<substitution> changes;
    if (!whole->is_lazy) {
        return changes; // Another thread came first.
    }
    evaluated.memory->views = whole.get();
    for_each_in_ring(*whole, [&](view_state& member) {
        member.data.memory = evaluated.memory;
        member.is_lazy = false;
        member.whole = {};
        changes.push_back({member.value, make_load(member.type, member.data)});
        if (member.element == element_rule::none) {
            make_live(member);
        }
    });
    return changes;
}

view_state* open_for_writing(const char* operation, const operand_ref& target,
                             std::vector<substitution>& changes) {
    enliven_temporary(target);
    view_state* const state = state_of(target);
    if (state != nullptr && !is_plain(state)) {
        {
            const graph_lock lock;
            // Bound to a `view<T>` parameter, an element writes through while it is up to date.
            if (state->element == element_rule::by_type && target.kind == operand_ref::form::view &&
                (state->is_lazy || state->value->is_reader())) {
                make_live(*state);
            }
            if (state->element != element_rule::none) {
                refuse_named_element(operation);
            }
        }
        for (substitution& one : materialize(state)) {
            changes.push_back(std::move(one));
        }
    }
    check_writable(operation, data_in(state));
    return state;
}

void refuse_rebinding(operand_ref target) {
    if (shape_of(*target.state).empty()) {
        refuse_named_element("assign");
    }
    fail<value_error>("assign: " KILN_DETAIL_NAMED_VIEW);
}

const view_data& writable_data(const char* operation, operand_ref target) {
    std::vector<substitution> unused;
    return data_in(open_for_writing(operation, target, unused));
}

const view_data& data_of(operand_ref source) {
    enliven_temporary(source);
    view_state* const state = state_of(source);
    if (state != nullptr && !is_plain(state) && source.kind != operand_ref::form::tree &&
        state->element != element_rule::none) {
        fail<value_error>(
            "an element that has a name is a value, which has no memory to lend; name "
            "a(i, ellipsis) for a view of the element, or eval(a(i)) for an array");
    }
    materialize(state);
    return data_in(state);
}

bool can_move(const storage* memory) noexcept {
    return memory != nullptr && memory->size > 0 && memory->pins == 0 &&
           !memory->has_several_threads;
}

bool can_move(const view_data& target, dtype type) noexcept {
    const storage* const memory = target.memory.get();
    return can_move(memory) && static_cast<std::uint64_t>(element_count(target.layout.shape) *
                                                          size_of(type)) == memory->size;
}

void note_other_thread(const view_state& state) noexcept {
    const graph_lock lock;
    if (state.data.memory) {
        state.data.memory->has_several_threads = true;
    }
}

void take_place_of(view_state& state, view_state* other) noexcept {
    const storage_ptr own = state.data.memory; // It must not die under the lock.
    const graph_lock lock;
    leave_ring(state);
    state.data = data_in(other);
    if (other != nullptr) {
        join_ring(state, *other);
    }
}

void relocate(view_state& state, storage_ptr memory) noexcept {
    const storage_ptr old = state.data.memory;
    const graph_lock lock;
    old->views = nullptr;
    memory->views = &state;
    memory->has_several_threads = old->has_several_threads.load();
    for_each_in_ring(state, [&](view_state& member) { member.data.memory = memory; });
}

bool array_move::start(view_state& state, dtype type, storage_ptr fresh) {
    note_move(state, type);
    runtime::storage_lock::extend(*fresh);
    const graph_lock lock;
    if (!state.data.memory->has_several_threads) {
        state_ = &state;
        old_ = state.data.memory;
        relocate(state, std::move(fresh));
    }
    return static_cast<bool>(old_);
}

} // namespace kiln::detail
