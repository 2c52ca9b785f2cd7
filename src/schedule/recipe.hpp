// What a batch needs to know about a formula, and how a resident kernel would run it.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "ir/batch.hpp"

namespace kiln::detail::schedule {

/// The part of a statement that feeds one reduction, or its stores.
struct pass {
    const ir::step_kind* kind = nullptr;
    /// For each operand, buffer and scalar of `kind`, its slot in the statement. What a reduction
    /// takes in is stored in its own operand, and its result is loaded from a `result`.
    std::vector<int> operands;
    std::vector<int> buffers;
    std::vector<int> scalars;
    int weight = 0; ///< About as many machine instructions as one element takes.

    const ir::step_kind* combining = nullptr; ///< Reduces partial results. Null in the last pass.
};

/// Holds one copy of each kind, so that kinds are equal only if their addresses are.
class step_kinds {
public:
    const ir::step_kind* intern(const ir::formula& code, op reduction = op::store);

private:
    std::deque<ir::step_kind> kinds_;
};

struct recipe {
    recipe(ir::statement given, step_kinds& known);

    [[nodiscard]] bool matches(const ir::statement& work) const noexcept {
        return (work.formula_number != 0 && work.formula_number == last_number) ||
               has_code_of(work);
    }
    [[nodiscard]] bool has_code_of(const ir::statement& work) const noexcept;

    ir::formula code;
    std::string key = ir::key_of(code);
    mutable std::uint64_t last_number = 0; ///< A `formula_number` that is known to stand for it.
    mutable const recipe* successor = nullptr; ///< The one that followed it last time.
    bool checks_indices = ir::holds(code, op::checked_index);
    bool calls_user_code = ir::holds(code, op::call);
    bool scatters = code.scattered_buffer() >= 0;

    /// Why it cannot fuse, and why it cannot be resident; null if nothing in the formula says so.
    const char* cannot_fuse = nullptr;
    const char* cannot_reside = nullptr;

    std::vector<pass> passes;
    /// For each operand that is a `result`, the slot of its reduction; otherwise -1.
    std::vector<int> producers;
    /// For each store, the step that moves its values out of scratch memory. A statement that
    /// overlaps itself needs those, and whether it does is no part of a program.
    std::vector<const ir::step_kind*> moves;
    std::vector<const ir::step_kind*> kinds; ///< All of the above.
    int weight = 0;
};

/// Whether parts of a step of `formula` can run in different launches.
inline bool can_cut_into_slabs(const recipe& formula, const ir::step_kind& kind) noexcept {
    return !kind.reduces() && !formula.scatters && !formula.checks_indices;
}

} // namespace kiln::detail::schedule
