// Statements: checks the destinations, and runs one plain statement for each segment of rows.
#include "mpi/statement.hpp"

#include <algorithm>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/graph_lock.hpp"
#include "array/preserve.hpp"
#include "ir/layout.hpp"
#include "mpi/halo.hpp"
#include "mpi/values.hpp"
#include "plan/overlap.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

/// The part of `where` at these indices, or else a view of no elements that its values fit.
view_data part_of(const term& where, const std::optional<range>& indices) {
    const view_data& memory = where.store ? where.store->local : where.value.data();
    if (indices) {
        return where.store ? view_in(where, *indices, {where.store->own, memory.memory}) : memory;
    }
    shape extents{0};
    for (std::size_t axis = where.is_split ? 1 : 0; axis < where.extents.size(); ++axis) {
        extents.push_back(where.extents[axis]);
    }
    return {memory.memory, {extents}};
}

/// Runs one statement, whose targets all have the same placement.
void write_together(const char* operation, channel& over, std::span<const term_ptr> targets,
                    std::span<const term_ptr> given) {
    std::vector<term_ptr> values;
    values.reserve(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
        values.push_back(lined_up(operation, given[i], targets[i]->extents, targets[i]->is_split));
    }
    const bool has_no_spare_axis = std::ranges::any_of(targets, [](const term_ptr& one) {
        return !one->is_split && ndim_of(one->extents) == max_ndim;
    });
    evaluate_repeats(values);
    for (const term_ptr& one : targets) {
        if (one->store) {
            one->store->latest.reset();
        }
        if (const range own = placement{*one}.indices_of(over.rank()); !own.empty()) {
            preserve(part_of(*one, own), one->type);
        }
    }
    std::vector<view_data> parts(targets.size());
    std::vector<destination> destinations(targets.size());
    replay plain{values};
    for_each_segment(operation, over, plain, placement{*targets.front()}, targets,
                     [&](std::optional<range> indices, std::span<const operand> rows) {
                         if (!indices && has_no_spare_axis) {
                             return;
                         }
                         for (std::size_t i = 0; i < targets.size(); ++i) {
                             parts[i] = part_of(*targets[i], indices);
                             destinations[i] = {targets[i]->type, &parts[i], nullptr};
                         }
                         detail::assign(destinations, rows);
                     });
}

bool is_scalar(const term& value) noexcept { return value.value.get().type.weak; }

/// The targets with the same placement as the first sharded one share a statement. The values of
/// the rest wait in temporaries, since all reads come before all writes.
void write_all(channel& over, std::span<const term_ptr> targets, std::span<const term_ptr> values) {
    const auto sharded =
        std::ranges::find_if(targets, [](const auto& one) { return !!one->store; });
    const placement common{sharded != targets.end() ? **sharded : *targets.front()};
    std::array<std::vector<term_ptr>, 2> together;
    std::vector<std::pair<term_ptr, term_ptr>> later;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        const term_ptr& where = targets[i];
        if (placement{*where} == common) {
            together[0].push_back(where);
            together[1].push_back(values[i]);
            continue;
        }
        static_cast<void>(lined_up("assign", values[i], where->extents, where->is_split));
        term_ptr value = values[i];
        const storage* const memory =
            value->kind == term::form::local ? value->value.data().memory.get() : nullptr;
        const bool is_safe =
            memory != nullptr && std::ranges::none_of(targets, [&](const term_ptr& one) {
                return context_model(*one).data->memory.get() == memory;
            });
        if (!is_scalar(*value) && !is_safe) {
            value = value->is_split
                        ? evaluate(value, where->type, &over)
                        : local_term({value->type, on_every_rank("assign", value)}, &over);
        }
        later.emplace_back(where, std::move(value));
    }
    write_together("assign", over, together[0], together[1]);
    for (const auto& [where, value] : later) {
        write_to("assign", where, value);
    }
}

void check_disjoint(std::span<const target> targets) {
    for (std::size_t second = 1; second < targets.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
            const term_ptr& one = *targets[first].data;
            const term_ptr& other = *targets[second].data;
            if (&one == &other ||
                (one && other && one->store == other->store &&
                 one->value.data().memory.get() == other->value.data().memory.get() &&
                 plan::may_overlap(one->value.data().layout, other->value.data().layout))) {
                fail<value_error>("assign: destinations ", first, " and ", second, " overlap");
            }
        }
    }
}

/// A new array for `value`. Only the ranks together can tell that a local one is the same on all.
term_ptr array_for(const char* operation, channel& over, dtype type, const term& value) {
    term_ptr made = new_array_like(operation, over, type, value);
    if (value.over == nullptr && !value.extents.empty()) {
        over.agree({operation, type, value.extents});
    }
    return made;
}

} // namespace

void write_to(const char* operation, const term_ptr& where, const term_ptr& value) {
    check_same_ranks(operation, where->over, value->over);
    write_together(operation, channel_of(where), {&where, 1}, {&value, 1});
}

void assign(std::span<const target> targets, std::span<const term_ptr> values) {
    std::vector<term_ptr> places;
    places.reserve(targets.size());
    for (const target& one : targets) {
        places.push_back(*one.data);
    }
    channel* found = first_channel(places);
    found = found != nullptr ? found : first_channel(values);
    channel& over = found != nullptr ? *found : channel::of(MPI_COMM_WORLD);

    channel::guard(&over, [&] {
        check_disjoint(targets);
        for (std::size_t i = 0; i < targets.size(); ++i) {
            const term& value = *values[i];
            check_same_ranks("assign", &over, value.over);
            check_same_ranks("assign", &over, places[i] ? places[i]->over : nullptr);
            const shape extents = global_shape(places[i]);
            if (targets[i].resizable == nullptr) {
                check_fits("assign", value.extents, extents, "a view");
            } else if (!is_scalar(value) && value.extents != extents) {
                places[i] = array_for("assign", over, targets[i].type, value);
            }
            if (!places[i] || places[i]->over == nullptr) {
                places[i] = new_array("assign", over, targets[i].type, extents, nullptr, nullptr);
            }
        }
        release_own_snapshots(values);
        write_all(over, places, values);
    });
    // An array takes its new storage only once nothing more can fail.
    for (std::size_t i = 0; i < targets.size(); ++i) {
        if (targets[i].resizable != nullptr) {
            *targets[i].resizable = std::move(places[i]);
        }
    }
}

void update(op code, const target& where, term_ptr value) {
    const term_ptr& place = *where.data;
    std::array operands{place ? snapshot(place) : local_term(operand{.type = {where.type}}),
                        std::move(value)};
    channel::guard(first_channel(operands), [&] {
        const char* const name = info_of(code).name;
        const term_ptr result = sharding::apply(code, operands);
        if (result->extents != global_shape(place)) {
            fail<shape_error>(name, ": a value of shape ", operands[1]->extents,
                              " does not broadcast to the destination's shape ",
                              global_shape(place));
        }
        if (place && place->over != nullptr) {
            operands = {};
            release_own_snapshots({&result, 1});
            write_to(name, place, result);
        }
    });
}

void move_assign(term_ptr& target, term_ptr& source) {
    if (&target == &source) {
        return;
    }
    const auto has_local_views = [&] {
        const storage* const memory = context_model(*target).data->memory.get();
        const graph_lock lock;
        return memory != nullptr && (memory->views != nullptr || memory->pins > 1);
    };
    // Ranks may differ in their local views, so those decide only where no message is needed.
    if (target && source && target->extents == source->extents &&
        (target->pin.use_count() > 1 ||
         (placement{*target} == placement{*source} && has_local_views()))) {
        channel::guard(target->over, [&] { write_to("assign", target, source); });
        source = nullptr;
    } else {
        target = std::move(source);
    }
}

term_ptr evaluate(const term_ptr& value, dtype type, channel* over) {
    channel& ranks = over != nullptr ? *over : channel_of(value);
    return channel::guard(&ranks, [&] {
        term_ptr made = array_for("eval", ranks, type, *value);
        write_to("eval", made, value);
        return made;
    });
}

view_data on_every_rank(const char* operation, const term_ptr& value) {
    const operand like = context_model(*value);
    view_data whole = make_empty(operation, value->type, value->extents, &like);
    write_to(operation, local_term({value->type, whole}, value->over), value);
    return whole;
}

bool is_whole_array(const term& value) {
    if (value.kind != term::form::leaf || value.extents != value.store->extents ||
        value.runs.size() != 1 || value.runs.front() != run{{0, value.extents[0]}}) {
        return false;
    }
    layout within_rows = value.value.data().layout;
    within_rows.strides[0] = value.store->pitch;
    return ir::is_contiguous(within_rows);
}

term_ptr as_whole_array(const char* operation, const term_ptr& value) {
    if (is_whole_array(*value)) {
        value->store->refresh();
        return value;
    }
    channel& over = channel_of(value);
    std::optional<partition> shares;
    if (value->is_split) {
        shares = natural_placement(replay{{&value, 1}}, value->extents[0], over.size())
                     .as_partition(over.size());
    }
    const operand like = context_model(*value);
    term_ptr made =
        new_array(operation, over, value->type, value->extents, shares ? &*shares : nullptr, &like);
    write_to(operation, made, value);
    return made;
}

} // namespace kiln::detail::sharding
