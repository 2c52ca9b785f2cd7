// Makes overlap safe: operands that a statement would overwrite are read from a copy.
#pragma once

#include <vector>

#include "exec/context_state.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::exec {

/// The copies are buffer copies, so they need no program, and they keep the strides of the
/// original, so the statement's own kernel reads them.
class snapshots {
public:
    /// Copies what is at risk, and points the loads and gathers of `work` at the copies. A load of
    /// exactly a destination's elements is safe only if the statement runs as `one_kernel`.
    void protect(context_state& context, ir::statement& work, bool one_kernel);

    /// Lets go of the copies.
    void clear() noexcept;

private:
    void copy_storage(context_state& context, ir::statement& work, const storage* original);
    void copy_buffer(context_state& context, ir::buffer_operand& buffer);

    std::vector<const ir::strided_operand*> at_risk_;
    std::vector<storage_ptr> copies_;
    std::vector<layout> layouts_;
};

} // namespace kiln::detail::exec
