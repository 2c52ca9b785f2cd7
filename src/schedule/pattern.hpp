// A statement without its storage, offsets and scalars: what a loop repeats.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "schedule/steps.hpp"

namespace kiln::detail::schedule {

struct pattern {
    struct operand {
        layout where; ///< From offset 0.
        dtype type;
        op role;
        ir::product_kind product;
        ir::footprint reach{};

        /// Whether it runs along one axis, over every element within its reach.
        [[nodiscard]] bool is_dense() const noexcept {
            return where.shape.size() == 1 && (where.strides[0] == 1 || where.strides[0] == -1);
        }
    };

    pattern(const recipe& its_formula, const ir::statement& work, const ir::target& device,
            arena& memory);

    /// Whether `work` differs only in storage, offsets and scalars.
    [[nodiscard]] bool matches(const ir::statement& work) const noexcept {
        return formula.matches(work) && has_layouts_of(work);
    }
    /// `work` must have its formula.
    [[nodiscard]] bool has_layouts_of(const ir::statement& work) const noexcept;

    /// Its steps if it overlaps itself.
    [[nodiscard]] const step_plan& staged_steps(const ir::target& device) const;

    const recipe& formula;
    std::span<const operand> operands;
    std::span<const ir::buffer_operand> buffers; ///< With no memory, and from offset 0.
    std::span<const dtype> scalars;
    const shape& extents;
    std::int64_t count;

    /// As in `recipe`, but for these layouts.
    const char* cannot_fuse;
    const char* cannot_reside;
    step_plan steps;

    /// The one that followed it last time, which is likely to again.
    mutable const pattern* successor = nullptr;

private:
    [[nodiscard]] step_plan plan(const ir::target& device, bool is_staged) const;

    arena& memory_;
    mutable std::optional<step_plan> staged_;
};

/// One copy of each pattern, for one device. They stay where they are until the table dies.
class pattern_table {
public:
    /// It clears `memory`, and has the use of it from then on.
    pattern_table(const ir::target& planned_for, arena& memory)
        : device{planned_for}, memory_{memory} {
        memory_.clear();
    }

    const pattern& intern(const ir::statement& work);

    [[nodiscard]] std::size_t size() const noexcept { return patterns_.size(); }

    const ir::target device;

private:
    const recipe& recipe_for(const ir::statement& work);

    step_kinds kinds_;
    std::unordered_multimap<std::size_t, recipe> recipes_;
    arena& memory_; ///< A loop over shrinking slices makes new patterns on each trip.
    std::pmr::unordered_multimap<std::size_t, const pattern*> patterns_{&memory_};
    const pattern* last_ = nullptr;
};

} // namespace kiln::detail::schedule
