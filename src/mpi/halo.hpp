// Runs this rank's part of a statement, and fetches the rows that it reads from other ranks.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "mpi/replay.hpp"

namespace kiln::detail::sharding {

/// Which rank computes which indices of a statement's first axis.
class placement {
public:
    /// Every rank computes the one index 0.
    placement() = default;
    /// Each index is computed by the rank that holds the row that it leads to.
    placement(partition shares, const run& rows) : shares_{std::move(shares)}, rows_{rows} {}
    /// Where the elements of an array or a view lie.
    explicit placement(const term& target);

    [[nodiscard]] std::int64_t count() const noexcept { return rows_.indices.size(); }
    [[nodiscard]] range indices_of(std::int64_t rank) const noexcept;
    /// From the first to the last of `ranks` ranks that computes some of `indices`.
    [[nodiscard]] range ranks_of(const range& indices, int ranks) const noexcept;
    /// Whether every rank holds the rows of `shares` that `rows` leads its indices to.
    [[nodiscard]] bool matches(const partition& shares, const run& rows) const noexcept;

    /// Which indices each rank computes, as a partition. There is none if the indices go down as
    /// the ranks go up.
    [[nodiscard]] std::optional<partition> as_partition(int ranks) const;

    void add_to(digest& details) const noexcept;

    friend bool operator==(const placement&, const placement&) = default;

private:
    std::optional<partition> shares_;
    run rows_{{0, 1}};
};

/// Where to compute split values of `rows` rows that are not assigned to an array. It follows their
/// first leaf, so that a mere slice needs no halo.
placement natural_placement(const replay& values, std::int64_t rows, int ranks);

/// Receives a statement's values as plain operands for a range of indices. With no range they are
/// blank rows, whose results must be dropped. Those make a rank compile the statement's program
/// even when it has nothing to compute yet.
using segment_visitor = std::function<void(std::optional<range>, std::span<const operand>)>;

/// Calls `visit` first for the longest range that needs no other rank, or else for blank rows; then
/// exchanges halos while the device works; then calls it for the other ranges. Each call sees the
/// arrays and views in `written` as they were before the first.
void for_each_segment(const char* operation, channel& over, replay& values, const placement& where,
                      std::span<const term_ptr> written, const segment_visitor& visit);

} // namespace kiln::detail::sharding
