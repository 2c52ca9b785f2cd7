#include "mpi/replay.hpp"

#include <map>

#include <kiln/creation.hpp>

#include "array/graph_lock.hpp"
#include "array/node.hpp"

namespace kiln::detail::sharding {

namespace {

/// A leaf with no memory of its own to read: it keeps its shape and its context.
view_data blank_view(const term& leaf) {
    const operand like = context_model(leaf);
    view_data blank = make_full("assign", leaf.type, {1}, scalar{0}, &like);
    blank.layout = {leaf.extents};
    if (leaf.is_split) {
        blank.layout.shape[0] = 1;
    }
    return blank;
}

/// Whether two terms that are not split are one and the same operand.
bool are_same(const term& first, const term& second) {
    if (first.kind != term::form::local || second.kind != term::form::local) {
        return &first == &second;
    }
    const node* const one = first.value.get().expression;
    const node* const other = second.value.get().expression;
    const graph_lock lock;
    return one != nullptr && other != nullptr
               ? one->identity() == other->identity()
               : one == other && first.value.data().token == second.value.data().token;
}

} // namespace

std::int64_t row_of(const term& leaf, std::int64_t index) noexcept {
    return leaf.is_split ? run_at(leaf.runs, index).row_at(index) : leaf.runs.front().first_row;
}

view_data view_in(const term& leaf, const range& indices, const row_block& block) {
    const std::int64_t pitch = leaf.store->pitch;
    view_data data = leaf.value.data();
    data.memory = block.memory;
    data.layout.offset =
        (row_of(leaf, indices.begin) - block.rows.begin) * pitch + data.layout.offset % pitch;
    if (leaf.is_split) {
        data.layout.shape[0] = indices.size();
        data.layout.strides[0] = run_at(leaf.runs, indices.begin).step * pitch;
    }
    return data;
}

replay::replay(std::span<const term_ptr> roots) : roots_{roots} {
    for (const term_ptr& root : roots) {
        list_.add(*root);
    }
    values_.resize(terms().size());
    tokens_.resize(terms().size());
    // One view is two operands if its array was written between two snapshots.
    std::map<std::pair<std::uint64_t, const shard*>, std::uint64_t> tokens;
    for (std::size_t position = 0; position < terms().size(); ++position) {
        if (const term& next = *terms()[position]; next.kind == term::form::leaf) {
            next.store->refresh();
            tokens_[position] =
                tokens.try_emplace({next.value.data().token, next.store.get()}, new_token())
                    .first->second;
        }
    }
}

std::span<const operand>
replay::on_rows(const range& indices,
                const std::function<row_block(const shard&, std::int64_t)>& find) {
    return replay_all(indices, [&](const term& leaf) {
        if (element_count(leaf.extents) > 0) {
            return view_in(leaf, indices, find(*leaf.store, row_of(leaf, indices.begin)));
        }
        view_data nothing = blank_view(leaf);
        if (leaf.is_split) {
            nothing.layout.shape[0] = indices.size();
        }
        return nothing;
    });
}

std::span<const operand> replay::on_blank_rows() { return replay_all({0, 1}, blank_view); }

std::span<const operand> replay::replay_all(const range& indices,
                                            const std::function<view_data(const term&)>& read) {
    for (std::size_t position = 0; position < terms().size(); ++position) {
        const term& next = *terms()[position];
        switch (next.kind) {
        case term::form::local:
            break;
        case term::form::leaf: {
            view_data rows = read(next);
            rows.token = tokens_[position];
            values_[position] = {next.type, std::move(rows)};
            break;
        }
        case term::form::window:
            values_[position] = through_window(position, indices);
            break;
        case term::form::built:
            values_[position] = {next.type, next.build(values_of(next.inputs))};
            break;
        }
    }
    return values_of(roots_);
}

held_operand replay::through_window(std::size_t position, const range& indices) const {
    const term& window = *terms()[position];
    const term& whole = *window.inputs.front();
    // Each use of a local operand has a window of its own, and they must stay one operand.
    for (std::size_t earlier = 0; earlier < position; ++earlier) {
        const term& other = *terms()[earlier];
        if (other.kind == term::form::window && other.runs == window.runs &&
            are_same(*other.inputs.front(), whole)) {
            return values_[earlier];
        }
    }
    const range wanted = window.is_split ? indices : range{0, window.extents[0]};
    axis_map map = index_map(whole.extents, {});
    map.shape[0] = wanted.size();
    if (!wanted.empty()) {
        const run& piece = run_at(window.runs, wanted.begin);
        map.start[0] = piece.row_at(wanted.begin);
        map.step[0] = piece.step;
    }
    return {window.type, detail::mapped(value_of(whole), map)};
}

operand replay::value_of(const term& one) const {
    return (one.kind == term::form::local ? one.value : values_[list_.position_of(one)]).get();
}

std::span<const operand> replay::values_of(std::span<const term_ptr> some) {
    operands_.clear();
    for (const term_ptr& one : some) {
        operands_.push_back(value_of(*one));
    }
    return operands_;
}

} // namespace kiln::detail::sharding
