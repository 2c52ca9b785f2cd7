// Turns sharded expressions into plain ones, for one range of rows at a time. The plain ones have
// the same shape for every range, so they share one program.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mpi/term.hpp"

namespace kiln::detail::sharding {

/// Consecutive rows of a shard on this rank's device, from the start of `memory`.
struct row_block {
    range rows;
    handle<storage> memory;
};

/// The elements of `leaf` at `indices` of its first axis, which must lie in one run and in `block`.
view_data view_in(const term& leaf, const range& indices, const row_block& block);

/// The row of its store that `leaf` reads at `index`.
std::int64_t row_of(const term& leaf, std::int64_t index) noexcept;

class replay {
public:
    /// The roots must outlive it.
    explicit replay(std::span<const term_ptr> roots);

    /// Every term under the roots, in an order that is the same on all ranks.
    [[nodiscard]] const std::vector<const term*>& terms() const noexcept { return list_.terms(); }

    /// The roots at `indices`, until the next call. `find` says where a row of a store is.
    std::span<const operand>
    on_rows(const range& indices, const std::function<row_block(const shard&, std::int64_t)>& find);

    /// The roots with one row, and zeros in place of every shard.
    std::span<const operand> on_blank_rows();

private:
    std::span<const operand> replay_all(const range& indices,
                                        const std::function<view_data(const term&)>& read);
    [[nodiscard]] held_operand through_window(std::size_t position, const range& indices) const;
    [[nodiscard]] operand value_of(const term& one) const;
    std::span<const operand> values_of(std::span<const term_ptr> some);

    std::span<const term_ptr> roots_;
    term_list list_;
    std::vector<held_operand> values_;
    std::vector<std::uint64_t> tokens_; ///< Of the leaves.
    std::vector<operand> operands_;
};

} // namespace kiln::detail::sharding
