// Makes overlap safe: operands that a statement would overwrite are read from a copy.
#pragma once

#include <optional>
#include <vector>

#include "plan/context_state.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::plan {

/// The copies are buffer copies, so they need no program, and they keep the strides of the
/// original, so the statement's own kernel reads them.
class snapshots {
public:
    /// Copies what is at risk, and points the loads and gathers of `work` at the copies. A load of
    /// exactly a destination's elements is safe only if the statement runs as `one_kernel`.
    void protect(context_state& context, ir::statement& work, bool one_kernel);

    /// To be called after the launches. Where a statement gathers a few elements from the array
    /// that it writes to, `protect` sends the result to a temporary instead of copying the array.
    void write_back(context_state& context);

    /// Lets go of the copies.
    void clear() noexcept;

private:
    struct stored_aside {
        storage_ptr memory;
        layout where;
        storage* destination;
        runtime::byte_runs way_back;
    };

    bool try_store_aside(context_state& context, ir::statement& work,
                         const ir::buffer_operand& buffer);
    void copy_storage(context_state& context, ir::statement& work, const storage* original);
    void copy_buffer(context_state& context, ir::buffer_operand& buffer);

    std::vector<const ir::strided_operand*> at_risk_;
    std::vector<storage_ptr> copies_;
    std::vector<layout> layouts_;
    std::optional<stored_aside> aside_;
};

} // namespace kiln::detail::plan
