// What every reduction's plan decides about its axes, whether it gets launches of its own or steps
// in a resident kernel: their order, their roles, and where its results go.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "ir/reduction.hpp"
#include "plan/iteration.hpp"

namespace kiln::detail::plan {

/// Calls `action` with the number of each member of a set.
template <class Action>
void for_each_member(std::uint64_t set, const Action& action) {
    for (; set != 0; set &= set - 1) {
        action(std::countr_zero(set));
    }
}

/// The operand that sets the order of the axes: the largest array, and of those the last, so that a
/// destination wins a tie. Only those `among` count, and if none is an array, it gives `otherwise`.
std::size_t leader_of(std::span<const ir::strided_operand> operands, std::size_t otherwise,
                      ir::operand_set among = ~ir::operand_set{});

/// The merged axes that have no role yet, innermost first. The last walk of `loops` must have a
/// stride of 0 along just those that are reduced. -1 stands for no axis.
class free_axes {
public:
    explicit free_axes(const iteration& loops) : loops_{loops}, left_{(1U << loops.ndim) - 1} {}

    [[nodiscard]] bool is_kept(int axis) const {
        return axis >= 0 && loops_.walks.back().strides[axis] != 0;
    }
    [[nodiscard]] std::int64_t extent(int axis) const {
        return axis < 0 ? 1 : loops_.extents[axis];
    }

    [[nodiscard]] ir::axis_set of_kind(bool kept) const;
    static int innermost(ir::axis_set among) { return among == 0 ? -1 : std::countr_zero(among); }
    /// The innermost axis of `among` that is at least `enough` long, or else the longest.
    [[nodiscard]] int first_long(ir::axis_set among, std::int64_t enough) const;

    int take(int axis) {
        left_ &= axis < 0 ? ~0U : ~(1U << axis);
        return axis;
    }
    /// Takes the reduced axis that a kernel's innermost loop should run along.
    int take_main() { return take(first_long(of_kind(false), 32)); }

private:
    const iteration& loops_;
    ir::axis_set left_;
};

/// For each axis of a reduction's input, the axis of a reader that walks it, or -1.
using alignment = std::array<int, max_ndim>;

/// Matches the axes of a `reader` with those of a reduction, whose results it reads through
/// `access`. There is no value if it slices, reverses or reshapes them.
std::optional<alignment> align(const layout& produced, const layout& access, const shape& reader);

/// The layout with which a reduction can write straight to `target`, if that gets each of its
/// results once through `access`.
std::optional<layout> direct_layout(const layout& produced, const layout& access,
                                    const layout& target);

/// Numbers partial results, with `parts` of them instead of the reduced axes. `place` numbers the
/// outputs.
layout place_among_parts(layout place, ir::axis_set kept, std::int64_t parts);

} // namespace kiln::detail::plan
