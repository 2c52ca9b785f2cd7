// The graph of a sharded expression. It can be replayed as a plain one for any range of its rows.
#pragma once

#include <memory>
#include <vector>

#include <kiln/detail/sharding.hpp>

#include "device/storage.hpp"
#include "mpi/channel.hpp"
#include "mpi/rows.hpp"
#include "support/token_map.hpp"

namespace kiln::detail::sharding {

/// The storage of a sharded array of at least one axis.
struct shard {
    partition shares;
    dtype type;
    shape extents;      ///< Of the whole.
    std::int64_t pitch; ///< From one row to the next, in elements.
    range own;          ///< This rank's rows.
    /// This rank's rows on its device, in C order. In a snapshot, `refresh` points this at the
    /// memory that `reader` now reads.
    mutable view_data local;

    /// An expression holds a snapshot in place of the array's own shard. In a snapshot, this is a
    /// load of `local`, so that a write to the array preserves its values as for any other load.
    mutable node_ptr reader{};
    /// In an array's own shard, the snapshot that its leaves share until the array is written.
    mutable std::weak_ptr<const shard> latest{};

    void refresh() const;

    [[nodiscard]] bool shares_memory_with(const shard& other) const noexcept {
        return local.memory.get() == other.local.memory.get();
    }

    [[nodiscard]] std::size_t row_bytes() const noexcept {
        return element_count(extents) == 0 ? 0 : static_cast<std::size_t>(pitch * size_of(type));
    }
};

/// A plain operand that keeps what it refers to alive.
class held_operand {
public:
    held_operand() = default;
    explicit held_operand(const operand& value);
    held_operand(dtype type, view_data data) noexcept;
    held_operand(dtype type, node_ptr expression) noexcept;

    [[nodiscard]] operand get() const noexcept;
    [[nodiscard]] const view_data& data() const noexcept { return data_; }

private:
    operand form_;
    bool has_data_ = false;
    view_data data_;
    node_ptr expression_;
};

shape plain_shape(const operand& value) noexcept;

struct term {
    enum class form : std::uint8_t {
        local,  ///< A plain operand, which every rank has. So is a sharded array of no axes.
        leaf,   ///< A view of `store`, whose layout is that in the whole array.
        window, ///< Rows of one input that is not split.
        built,  ///< What `build` makes of the inputs, row for row.
    };

    form kind = form::local;
    dtype type = dtype::boolean;
    shape extents;

    /// Whether its first axis has several rows, of which a rank may need only some. A term that is
    /// not split is replayed whole, reads at most one row of each leaf, and has no split term under
    /// it.
    bool is_split = false;

    channel* over = nullptr; ///< Null if nothing sharded is in it.
    /// The shard that a leaf reads. Another term has that of some leaf under it, as a model for new
    /// arrays, or else null.
    std::shared_ptr<const shard> store;

    held_operand value;    ///< Of a local term; and a leaf's layout and token.
    std::vector<run> runs; ///< From a leaf's rows to the store's, or a window's to its input's.
    std::vector<term_ptr> inputs;
    rule build;

    /// Set in an array or a view, to keep its memory where its shard says.
    std::shared_ptr<const pinned_storage> pin;

    // What its graph costs, as for a plain node; mpi/values.hpp keeps that in check.
    int weight = 1;
    int shift_count = 0;
    bool holds_param = false;
    bool is_reduction = false;
    mutable int uses = 0;

    term() = default;
    term(const term&) = default;
    term& operator=(const term&) = default;
    ~term();
};

term_ptr local_term(held_operand value, channel* over);

/// A plain operand in the context of `value`, or else one with no context.
operand context_model(const term& value) noexcept;

/// The array of which this rank has the new, contiguous rows `own`.
term_ptr array_around(channel& over, dtype type, const partition& shares, view_data own);

/// A new sharded array, in the context of `like` or else the current one. It is shared out evenly
/// unless `shares` is given and has the same number of rows.
term_ptr new_array(const char* operation, channel& over, dtype type, const shape& extents,
                   const partition* shares, const operand* like, std::optional<scalar> fill = {});

/// The same with the rows and the context of `model`, as far as it has any.
term_ptr new_array_like(const char* operation, channel& over, dtype type, const term& model,
                        std::optional<scalar> fill = {});

/// The term that `build` makes of `inputs`. It is split if one of them is.
term_ptr built_term(const char* operation, dtype type, const shape& extents,
                    std::vector<term_ptr> inputs, rule build);

/// `value`, ready to broadcast to `extents`. `is_split` says whether the first axis of `extents` is
/// split. Throws `value_error` if the split axis of `value` would not line up with such an axis.
term_ptr lined_up(const char* operation, const term_ptr& value, const shape& extents,
                  bool is_split);

/// The channel of the first term that has one, or null. The terms may be null.
channel* first_channel(std::span<const term_ptr> terms) noexcept;

/// Throws `value_error` unless the two are the same, or one is null.
void check_same_ranks(const char* operation, const channel* first, const channel* second);

/// Stands for `value` as a plain operand with no memory. The plain functions then check the whole's
/// shapes, axes and scalars, and so throw the errors that they would on one device.
held_operand stand_in(const term& value);

/// Lists terms after their inputs, each once, without recursion.
class term_list {
public:
    /// Adds `root` and what is under it; with `only_split`, just the split ones.
    void add(const term& root, bool only_split = false);

    [[nodiscard]] const std::vector<const term*>& terms() const noexcept { return terms_; }
    /// `token_map::absent` if it is not listed.
    [[nodiscard]] int position_of(const term& one) const noexcept {
        return positions_.find(reinterpret_cast<std::uintptr_t>(&one));
    }

private:
    std::vector<const term*> terms_;
    token_map positions_;
};

} // namespace kiln::detail::sharding
