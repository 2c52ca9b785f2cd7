// Parts of a run that share no array which the run writes, and so may run side by side.
#pragma once

#include <array>

#include "schedule/statement_list.hpp"

namespace kiln::detail::schedule {

/// For a list with as few buffers as a resident kernel takes.
class partitions {
public:
    /// Puts all the statements in one partition unless `may_part`.
    partitions(const statement_list& all, bool may_part);

    [[nodiscard]] int count() const noexcept { return count_; }

    /// The number of the partition that holds a statement with these places.
    [[nodiscard]] int holding(std::span<const place> places) const noexcept;

private:
    [[nodiscard]] ir::bit_set written_among(std::span<const place> places) const noexcept;

    ir::bit_set written_ = 0;
    std::array<ir::bit_set, ir::resident_limits::buffers> buffers_{}; ///< Those that each writes.
    int count_ = 0;
};

} // namespace kiln::detail::schedule
