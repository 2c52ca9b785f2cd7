#include "mpi/values.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <kiln/error.hpp>

#include "array/graph_lock.hpp"
#include "array/reuse.hpp"
#include "array/view_state.hpp"
#include "mpi/channel.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

/// Terms are made mutable, and a change never alters a term's value.
term& writable(const term& value) noexcept { return const_cast<term&>(value); }

void evaluate_in_place(const term_ptr& value) {
    writable(*value).is_reduction = false;
    term result = *evaluate(value, value->type);
    result.pin = nullptr;
    writable(*value) = result;
}

/// Whether nothing has written to the array since `taken`, not even through `local()`.
bool is_current(const shard& taken) {
    const graph_lock lock;
    return taken.reader && !taken.reader->is_renumbered;
}

} // namespace

void shard::refresh() const {
    if (reader) {
        storage_ptr old;
        const graph_lock lock;
        old = std::exchange(local.memory, reader->data.memory);
    }
}

term_ptr snapshot(const term_ptr& place) {
    if (!place) {
        return place;
    }
    if (!place->store) {
        const operand given = place->value.get();
        return given.data != nullptr
                   ? local_term({place->type, make_load(place->type, *given.data)}, place->over)
                   : place;
    }
    std::shared_ptr<const shard> taken = place->store->latest.lock();
    if (!taken || !is_current(*taken)) {
        const auto fresh = std::make_shared<shard>(*place->store);
        fresh->reader = make_load(fresh->type, fresh->local);
        fresh->latest.reset();
        place->store->latest = taken = fresh;
    }
    const auto leaf = std::make_shared<term>(*place);
    leaf->store = std::move(taken);
    leaf->pin = nullptr;
    return leaf;
}

void refuse_named_element() { detail::refuse_named_element("assign"); }

void release_own_snapshots(std::span<const term_ptr> values) {
    std::unordered_map<const void*, long> references;
    const auto is_own = [&](const auto& pointer) {
        return ++references[pointer.get()] == pointer.use_count();
    };
    std::vector<const term_ptr*> reached;
    const auto reach = [&](std::span<const term_ptr> some) {
        for (const term_ptr& one : some) {
            reached.push_back(&one);
        }
    };
    for (reach(values); !reached.empty();) {
        const term_ptr& next = *reached.back();
        reached.pop_back();
        if (!is_own(next)) {
            continue;
        }
        reach(next->inputs);
        if (next->store && is_own(next->store)) {
            next->store->refresh();
            next->store->reader = {};
        }
        const graph_lock lock;
        if (const node* const load = next->value.get().expression;
            load != nullptr && load->is_reader() && load->code == op::load) {
            writable(*next).value = {next->type, load->data};
        }
    }
}

term_ptr as_reduction(const term_ptr& made) {
    writable(*made).is_reduction = made->is_split && !made->holds_param;
    return made;
}

void evaluate_repeats(std::span<const term_ptr> values) {
    term_list listed;
    for (const term_ptr& one : values) {
        listed.add(*one, true);
    }
    std::vector<term_ptr> due;
    const auto consider = [&](const term_ptr& one) {
        if (one->is_reduction && one->uses > 0) {
            due.push_back(one);
        }
    };
    std::ranges::for_each(values, consider);
    for (const term* one : listed.terms()) {
        std::ranges::for_each(one->inputs, consider);
    }
    for (const term* one : listed.terms()) {
        ++one->uses;
    }
    for (const term_ptr& one : due) {
        if (one->is_reduction) {
            evaluate_in_place(one);
        }
    }
}

void expect_shared_scalars(channel& over, std::span<const term* const> terms) {
    const graph_lock lock;
    for (const term* one : terms) {
        if (one->kind != term::form::local) {
            continue;
        }
        // One rank alone may have evaluated a longer graph, so the scalars inside it are left out.
        const operand value = one->value.get();
        const node* const root = value.expression;
        if (root != nullptr && (value.type.weak || root->code == op::scalar)) {
            over.expect_shared(root->source ? root->source->given : root->given);
        } else if (value.type.weak) {
            over.expect_shared(value.value);
        }
    }
}

void refuse_own_rows(const char* operation, const term& value) {
    if (value.kind != term::form::local) {
        return;
    }
    const auto is_shard = [](const view_data& data) {
        return data.memory && data.memory->is_shard;
    };
    bool is_found = is_shard(value.value.data());
    if (node* const root = value.value.get().expression) {
        const graph_lock lock;
        recycler<graph_walker, 2>::borrow()->search(std::array{root}, [&](const node& next) {
            is_found = is_found || (next.reads_memory() && is_shard(next.data));
            return !is_found;
        });
    }
    if (is_found) {
        fail<value_error>(operation,
                          ": a value made from u.local() differs from rank to rank, so it cannot "
                          "join a statement on sharded arrays; use u itself, as in sum(u), or "
                          "write to u.local(), or join the ranks' rows with from_local");
    }
}

term_ptr shifted(const term_ptr& source, const std::function<term_ptr()>& make) {
    // A term stands for several plain nodes.
    if (source->is_split && !source->holds_param &&
        would_multiply(source->shift_count, 2 * source->weight)) {
        evaluate_in_place(source);
    }
    term_ptr made = make();
    if (made != source) {
        writable(*made).shift_count = std::max(source->shift_count, 1);
    }
    return made;
}

} // namespace kiln::detail::sharding
