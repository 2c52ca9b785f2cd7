// Makes overlap safe: operands that a statement would overwrite are read from a copy.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/statement.hpp"
#include "plan/context_state.hpp"
#include "plan/overlap.hpp"

namespace kiln::detail::plan {

/// The copies are buffer copies, so they need no program. They keep the strides and the alignment
/// of the original, so the statement's own plan reads them.
class snapshots {
public:
    /// Copies the operands that the stores would overwrite, and points `work` at the copies.
    /// `needed` and `is_one_kernel` are as in `snapshot_step`.
    void protect(context_state& context, ir::statement& work, std::span<const int> needed,
                 bool is_one_kernel);

    /// Call this after the launches. If a statement gathers a few elements from the array that it
    /// writes to, `protect` sends the result to a temporary instead of copying the array. This
    /// copies that result to its destination.
    void write_back(context_state& context);

    /// Lets go of the copies.
    void clear() noexcept;

private:
    /// A temporary that stands for some storage from the element `origin` on.
    struct copy {
        storage_ptr memory;
        storage* original;
        std::int64_t origin;
        dtype type;

        void move(context_state& context, const runs& part, bool is_back = false) const;
    };

    copy& add_copy(context_state& context, storage* original, dtype type,
                   const ir::footprint& hull);
    void point_at(const copy& made, ir::strided_operand& operand);
    bool try_store_aside(context_state& context, ir::statement& work, std::int64_t gathered);
    void copy_loads(context_state& context, ir::statement& work);

    std::vector<ir::strided_operand*> at_risk_;
    std::vector<copy> copies_;
    std::vector<layout> layouts_;
    std::optional<std::pair<std::size_t, runs>> aside_; ///< The result's copy, and what goes back.
};

} // namespace kiln::detail::plan
