// The latest plans of one formula. A plan suits every statement whose operands have the same
// extents, strides and alignment, and read the same destinations.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/statement_plan.hpp"

namespace kiln::detail::plan {

/// A plan cache keeps no storage, program or context alive.
class plan_cache {
public:
    struct entry {
        const context_state* context = nullptr; ///< Null while the plan is not whole.
        std::vector<std::int64_t> layouts;
        std::vector<std::weak_ptr<const cache::compiled>> programs;
        statement_plan steps;
    };

    /// The entry for `work`, or null.
    entry* find(const context_state& context, const ir::statement& work) noexcept;
    /// Replaces the oldest entry with one for the layouts of `work`. The caller writes its plan,
    /// and then sets its context.
    entry& add(const context_state& context, const ir::statement& work);
    /// If `first` is the only plan so far, reserves room for a similar one in every entry, so that
    /// planning for new layouts rarely allocates.
    void make_room_like(const entry& first);

private:
    std::vector<entry> entries_;
    std::size_t latest_ = 0;
    std::size_t added_ = 0;
};

} // namespace kiln::detail::plan
