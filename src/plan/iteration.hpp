// The loops that visit every element of a statement.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/statement.hpp"

namespace kiln::detail::plan {

/// The source of an operand that is no part of the user's statement, and has no memory.
inline constexpr int no_source = INT32_MAX;

/// Whether an operand that is being planned has storage or a temporary.
inline bool has_memory(const ir::strided_operand& operand) noexcept {
    return operand.memory != nullptr || operand.source < 0;
}

template <class First, class Second>
bool is_same_memory(const First& first, const Second& second) noexcept {
    return first.memory == second.memory && (first.memory || first.source == second.source);
}

/// Where one operand's elements lie, along the axes of an `iteration`.
struct walk {
    std::int64_t offset;
    per_axis strides;
};

/// Axis 0 is the innermost. The first three axes are always set, to extent 1 past `ndim`.
struct iteration {
    int ndim = 0;
    per_axis extents{};
    std::vector<walk> walks; ///< One for each operand.

    /// Exchanges two axes.
    void swap_axes(int first, int second) noexcept;
};

/// Finds the fewest loops that cover the non-empty `extents`. It drops axes of extent 1, reverses
/// and sorts the rest so that operand `leader` runs forwards through memory, and merges neighbours.
void merge_axes(iteration& loops, const shape& extents,
                std::span<const ir::strided_operand> operands, std::size_t leader);

/// An axis to halve because an index along it could overflow 32 bits, or -1 if there is none.
int axis_to_halve(const iteration& loops);

/// Calls `launch` on pieces of `loops` in which every index, taken from the piece's own offsets,
/// fits in 32 bits. Kernels then need no 64-bit arithmetic for each element. `launch` must leave
/// `loops` as it found it.
template <class Launch>
void for_each_narrow_piece(iteration& loops, const Launch& launch) {
    const int axis = axis_to_halve(loops);
    if (axis < 0) {
        launch();
        return;
    }
    const std::int64_t whole = loops.extents[axis];
    // A round cut keeps the second piece as aligned as the first.
    const std::int64_t head = whole >= 256 ? round_down(whole / 2, 128) : whole / 2;
    const auto advance = [&](std::int64_t count) {
        for (walk& operand : loops.walks) {
            operand.offset += count * operand.strides[axis];
        }
    };
    loops.extents[axis] = head;
    for_each_narrow_piece(loops, launch);
    advance(head);
    loops.extents[axis] = whole - head;
    for_each_narrow_piece(loops, launch);
    advance(-head);
    loops.extents[axis] = whole;
}

/// A stride in a narrow piece. Along an axis of extent 1 it may not fit in 32 bits, so it is passed
/// as 0.
inline std::int32_t narrow_stride(const iteration& loops, const walk& operand, int axis) noexcept {
    return loops.extents[axis] == 1 ? 0 : static_cast<std::int32_t>(operand.strides[axis]);
}

/// The product of the extents from the third axis on: a kernel's z dimension.
std::int64_t plane_count(const iteration& loops) noexcept;

/// Kernels take the strides of axes 0, 1 and the last as arguments, and read those of the axes in
/// between from this table: each one's extent, then each operand's stride.
void write_middle_axes(const iteration& loops, std::vector<std::int32_t>& table);

} // namespace kiln::detail::plan
