// Arithmetic on rows: which rank holds them, and which a shifted view reads. It needs no MPI.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace kiln::detail::sharding {

/// The integers from `begin` up to, but not including, `end`.
struct range {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    [[nodiscard]] std::int64_t size() const noexcept { return end - begin; }
    [[nodiscard]] bool empty() const noexcept { return end <= begin; }
    [[nodiscard]] bool contains(std::int64_t row) const noexcept {
        return begin <= row && row < end;
    }
};

inline range intersection(const range& first, const range& second) noexcept {
    const std::int64_t begin = std::max(first.begin, second.begin);
    return {begin, std::max(begin, std::min(first.end, second.end))};
}

/// Consecutive indices that lead to evenly spaced rows. A slice is one run, and a roll is two.
struct run {
    range indices;
    std::int64_t first_row = 0;
    std::int64_t step = 1;

    [[nodiscard]] std::int64_t row_at(std::int64_t index) const noexcept {
        return first_row + step * (index - indices.begin);
    }

    /// From the lowest to the highest row that `some` of the indices lead to. There must be one.
    [[nodiscard]] range rows_at(const range& some) const noexcept;

    /// The indices that lead into `rows`.
    [[nodiscard]] range indices_in(const range& rows) const noexcept;

    friend bool operator==(const run& left, const run& right) noexcept {
        return left.indices.begin == right.indices.begin && left.indices.end == right.indices.end &&
               left.first_row == right.first_row &&
               (left.step == right.step || left.indices.size() <= 1);
    }
};

/// The runs that go through `outer` first, and from its rows through `inner`.
std::vector<run> composed(std::span<const run> outer, std::span<const run> inner);

/// The one of `runs` that has this index.
const run& run_at(std::span<const run> runs, std::int64_t index) noexcept;

/// Which rows each rank holds. Copies are cheap.
class partition {
public:
    /// As even as can be, with the longer shares first.
    partition(std::int64_t rows, int ranks);
    /// With this many rows for each rank.
    explicit partition(std::span<const std::int64_t> counts);

    [[nodiscard]] std::int64_t rows() const noexcept { return bounds_->back(); }
    [[nodiscard]] range share_of(std::int64_t rank) const noexcept {
        return {(*bounds_)[rank], (*bounds_)[rank + 1]};
    }

    /// From the first to the last rank that holds some of `rows`, of which there must be one.
    [[nodiscard]] range holders_of(const range& rows) const noexcept;

    friend bool operator==(const partition& left, const partition& right) noexcept {
        return left.bounds_ == right.bounds_ || *left.bounds_ == *right.bounds_;
    }

private:
    std::shared_ptr<const std::vector<std::int64_t>> bounds_;
};

} // namespace kiln::detail::sharding
