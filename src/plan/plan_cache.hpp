// The latest plans of one formula. A plan suits every statement whose operands have the same
// extents, strides and alignment, and read the same destinations.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/statement_plan.hpp"

namespace kiln::detail::plan {

/// It keeps neither storage, programs nor contexts alive.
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
    /// An entry that has the layouts of `work` and no context, in place of the oldest.
    entry& add(const context_state& context, const ir::statement& work);
    /// Sizes all the entries after the first plan, so that new layouts rarely allocate.
    void make_room_like(const entry& first);

private:
    std::vector<entry> entries_;
    std::size_t latest_ = 0;
    std::size_t added_ = 0;
};

} // namespace kiln::detail::plan
