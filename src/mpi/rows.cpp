#include "mpi/rows.hpp"

#include <numeric>

namespace kiln::detail::sharding {

namespace {

/// Rounds up, for any `value` and a positive `divisor`.
std::int64_t ceiling(std::int64_t value, std::int64_t divisor) noexcept {
    return value / divisor + (value % divisor > 0 ? 1 : 0);
}

std::vector<std::int64_t> even_counts(std::int64_t rows, int ranks) {
    std::vector<std::int64_t> counts(static_cast<std::size_t>(ranks), rows / ranks);
    std::fill_n(counts.begin(), rows % ranks, rows / ranks + 1);
    return counts;
}

} // namespace

range run::rows_at(const range& some) const noexcept {
    const std::int64_t first = row_at(some.begin);
    const std::int64_t last = row_at(some.end - 1);
    return {std::min(first, last), std::max(first, last) + 1};
}

range run::indices_in(const range& rows) const noexcept {
    if (step == 0) {
        return rows.contains(first_row) ? indices : range{};
    }
    const range taken =
        step > 0 ? range{ceiling(rows.begin - first_row, step), ceiling(rows.end - first_row, step)}
                 : range{ceiling(first_row - rows.end + 1, -step),
                         ceiling(first_row - rows.begin + 1, -step)};
    return intersection(indices, {indices.begin + taken.begin, indices.begin + taken.end});
}

std::vector<run> composed(std::span<const run> outer, std::span<const run> inner) {
    std::vector<run> pieces;
    for (const run& first : outer) {
        for (const run& second : inner) {
            if (const range both = first.indices_in(second.indices); !both.empty()) {
                pieces.push_back({both, second.row_at(first.row_at(both.begin)),
                                  both.size() > 1 ? first.step * second.step : 1});
            }
        }
    }
    std::ranges::sort(pieces, {}, [](const run& one) { return one.indices.begin; });
    // Without joining, each roll of a roll would add a piece.
    std::vector<run> joined;
    for (const run& next : pieces) {
        if (!joined.empty() && joined.back().step == next.step &&
            joined.back().row_at(next.indices.begin) == next.first_row) {
            joined.back().indices.end = next.indices.end;
        } else {
            joined.push_back(next);
        }
    }
    return joined;
}

const run& run_at(std::span<const run> runs, std::int64_t index) noexcept {
    return *std::ranges::find_if(runs, [&](const run& one) { return one.indices.contains(index); });
}

partition::partition(std::int64_t rows, int ranks) : partition{even_counts(rows, ranks)} {}

partition::partition(std::span<const std::int64_t> counts) {
    std::vector<std::int64_t> bounds(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), bounds.begin() + 1);
    bounds_ = std::make_shared<const std::vector<std::int64_t>>(std::move(bounds));
}

range partition::holders_of(const range& rows) const noexcept {
    const auto rank_after = [&](std::int64_t row) {
        return std::ranges::upper_bound(*bounds_, row) - bounds_->begin();
    };
    return {rank_after(rows.begin) - 1, rank_after(rows.end - 1)};
}

} // namespace kiln::detail::sharding
