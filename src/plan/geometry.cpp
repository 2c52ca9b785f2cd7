#include "plan/geometry.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "support/arithmetic.hpp"

namespace kiln::detail::plan {

namespace {

using std::int64_t;

constexpr int64_t preferred_group = 256;
constexpr int64_t warp = 32;

/// Whether `operand` jumps through memory along axis 0, but moves less along `axis`.
bool runs_along(const walk& operand, int axis) {
    const int64_t stride = std::abs(operand.strides[axis]);
    return stride != 0 && stride < std::abs(operand.strides[0]);
}

bool is_transposed(const iteration& loops) {
    return std::ranges::any_of(loops.walks, [](const walk& one) { return runs_along(one, 1); });
}

/// Work is tiled over axes 0 and 1, so axis 1 should be a transposed operand's fastest, or else
/// long enough to fill a tile.
int second_axis(const iteration& loops) {
    int best = 1;
    int64_t best_stride = INT64_MAX;
    for (const walk& operand : loops.walks) {
        for (int axis = 1; axis < loops.ndim; ++axis) {
            if (runs_along(operand, axis) && std::abs(operand.strides[axis]) < best_stride) {
                best = axis;
                best_stride = std::abs(operand.strides[axis]);
            }
        }
    }
    if (loops.extents[0] * loops.extents[best] < preferred_group) {
        const auto* first = loops.extents.data();
        best = static_cast<int>(std::max_element(first + 1, first + loops.ndim) - first);
    }
    return best;
}

void choose_second_axis(iteration& loops) {
    if (loops.ndim > 2) {
        for (int axis = second_axis(loops); axis > 1; --axis) {
            loops.swap_axes(axis, axis - 1);
        }
    }
}

/// Whether `contiguous` can take the operands: each has stride 1, and is aligned where it must be.
bool lies_in_packs(const iteration& loops, std::span<const ir::strided_operand> operands,
                   const ir::blocking& sizes) {
    const int64_t lead = sizes.shifts_packs ? loops.walks.back().offset : 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const walk& operand = loops.walks[i];
        const bool is_free = operands[i].role == op::position ||
                             (operands[i].role == op::load && sizes.shifts_packs);
        if (operand.strides[0] != 1 || (!is_free && (operand.offset - lead) % sizes.pack != 0)) {
            return false;
        }
    }
    return true;
}

void set_dimension(geometry& launch, int dimension, int64_t groups, int64_t group_extent) {
    launch.global[dimension] = static_cast<std::size_t>(groups * group_extent);
    launch.local[dimension] = static_cast<std::size_t>(group_extent);
}

geometry spread_contiguous(const iteration& loops, const ir::blocking& sizes, int64_t group) {
    geometry launch;
    const int64_t lead = loops.walks.back().offset % sizes.pack;
    set_dimension(launch, 0, divide_up(lead + loops.extents[0], group * sizes.pack * sizes.packs),
                  group);
    return launch;
}

/// How a work-group of `strided` lies along axis 0.
struct row_shape {
    int64_t items;
    bool turns_along_x;
};

/// Neighbouring work-items always take neighbouring elements of the destination.
row_shape shape_of_rows(const iteration& loops, int64_t turns, int64_t group) {
    const int64_t width = loops.extents[0];
    const int64_t height = loops.extents[1];
    if (is_transposed(loops) && width >= warp) {
        // A warp of 8 by 4 touches few cache lines in either order. Rows that start anywhere in a
        // line waste less with 16 by 2, and few rows leave room for more.
        const int64_t least = loops.walks.back().strides[1] % 8 == 0 ? 8 : 16;
        const auto room =
            static_cast<std::uint64_t>(std::min(group / height, divide_up(width, turns)));
        return {
            std::min(std::max<int64_t>(static_cast<int64_t>(std::bit_floor(room)), least), group),
            true};
    }
    if (height >= turns) {
        // Turns in neighbouring rows share what a stencil or a broadcast reads.
        const int64_t columns = divide_up(width, group);
        return {columns == 1 ? width : std::min(round_up(divide_up(width, columns), warp), group),
                false};
    }
    return {loops.ndim > 1 ? std::min(divide_up(width, turns), group) : group, true};
}

/// The most rows of `items` work-items that fit in `group`, in whole warps if there can be any.
int64_t rows_in_group(int64_t items, int64_t group) {
    const int64_t rows = group / items;
    const int64_t whole_warps = round_down(rows, warp / std::gcd(warp, items));
    return whole_warps > 0 ? whole_warps : rows;
}

/// How far into a cache line the rows of the destination start, if they are long and all start
/// alike. Otherwise 0.
int64_t lead_for(const iteration& loops, const row_shape& rows) {
    const walk& destination = loops.walks.back();
    const bool can_align = rows.items < loops.extents[0] && rows.items % warp == 0 &&
                           destination.strides[0] == 1 && destination.strides[1] % warp == 0;
    return can_align ? destination.offset % warp : 0;
}

geometry spread_strided(const iteration& loops, int64_t turns, const ir::target& device,
                        int64_t group) {
    const int64_t width = loops.extents[0];
    const int64_t height = loops.extents[1];
    const int64_t planes = plane_count(loops);
    const row_shape rows = shape_of_rows(loops, turns, group);
    const int64_t group_x = rows.items;
    const int64_t rows_each = rows.turns_along_x ? 1 : turns;
    const int64_t columns_each = rows.turns_along_x ? turns : 1;
    const auto fill = [&](int dimension, int64_t room, int64_t wanted) {
        return std::min({room, wanted, int64_t{device.max_group_extents[dimension]}});
    };
    // Planes that interleave with short rows share their cache lines, so they share a group.
    const walk& destination = loops.walks.back();
    const bool interleaved =
        loops.ndim > 2 && width < warp && destination.strides[2] < destination.strides[1];
    const int64_t reserved = interleaved ? fill(2, group / group_x, loops.extents[2]) : 1;
    const int64_t group_y =
        fill(1, rows_in_group(group_x * reserved, group), divide_up(height, rows_each));
    const int64_t group_z = fill(2, group / group_x / group_y, planes);

    geometry launch;
    launch.dimensions = 3;
    launch.lead = static_cast<std::int32_t>(lead_for(loops, rows));
    set_dimension(launch, 0, divide_up(launch.lead + width, group_x * columns_each), group_x);
    set_dimension(launch, 1, divide_up(height, group_y * rows_each), group_y);
    set_dimension(launch, 2, divide_up(planes, group_z), group_z);
    launch.step[rows.turns_along_x ? 0 : 1] =
        static_cast<std::int32_t>(rows.turns_along_x ? group_x : group_y);
    return launch;
}

/// How many work-items the CPU form uses for `tasks` tasks, which visit `elements` elements in all.
int64_t cpu_items(int64_t tasks, int64_t elements, const ir::target& device) {
    // Waking a thread costs about as much as a few thousand elements.
    constexpr int64_t least_elements_each = 16384;
    constexpr int64_t items_for_each_core = 16; // So that a slow core holds up little.
    return std::min({tasks, divide_up(elements, least_elements_each),
                     items_for_each_core * device.compute_units});
}

/// Whether the vector loop reaches a long row without staging it.
bool is_in_place(op role, int64_t stride) {
    return role == op::position || stride == 1 || (role == op::load && std::abs(stride) <= 1);
}

geometry spread_tiled(const iteration& loops, std::span<const ir::strided_operand> operands,
                      const ir::blocking& sizes, const ir::target& device) {
    const int64_t vector = sizes.vector;
    const int64_t width = loops.extents[0];
    const int64_t height = loops.extents[1];
    int64_t widest = 1;
    bool all_in_place = true;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        widest = std::max<int64_t>(widest, size_of(operands[i].type));
        all_in_place = all_in_place && is_in_place(operands[i].role, loops.walks[i].strides[0]);
    }

    // What is staged should still be in the first-level cache when the loop reads it. A transposed
    // operand needs a larger tile to read whole cache lines. Its width is no power of two, or the
    // rows of its slot would push each other out of the cache.
    const bool transposed = is_transposed(loops);
    const int64_t area = (transposed ? 65536 : 8192) / widest;
    int64_t tile_width = std::min(width, !transposed ? area : height >= 128 ? 112 : area / height);
    int64_t tile_height =
        transposed && height >= 128 ? power_below(area / tile_width) : area / tile_width;
    int64_t staged = area;
    if (width < sizes.short_row) {
        // Short rows run end to end, so a tile must hold whole vectors.
        tile_width = width;
        tile_height = std::max(round_down(area / width, vector), vector);
        staged = tile_width * tile_height;
    } else if (all_in_place) {
        // Only a short last tile of a row is staged.
        tile_width = std::min(width, 4 * area);
        tile_height = 4 * area / tile_width;
    }
    if (tile_width < width) {
        tile_width = std::max(round_down(tile_width, vector), vector);
    }
    tile_height = std::clamp<int64_t>(tile_height, 1, height);

    const int64_t planes = plane_count(loops);
    const int64_t tiles = divide_up(width, tile_width) * divide_up(height, tile_height) * planes;
    const int64_t items = cpu_items(tiles, width * height * planes, device);

    geometry launch;
    set_dimension(launch, 0, items, 1);
    launch.step = {static_cast<std::int32_t>(tile_width), static_cast<std::int32_t>(tile_height)};
    const int64_t last_width = (width - 1) % tile_width + 1;
    if (all_in_place && last_width >= std::max<int64_t>(vector, sizes.short_row)) {
        return launch; // Nothing is staged.
    }
    // The extra cache lines keep the operands' slots from falling into the same cache sets.
    launch.slot_bytes = static_cast<std::int32_t>(round_up((staged + vector) * widest + 192, 64));
    launch.scratch_bytes = items * static_cast<int64_t>(operands.size()) * launch.slot_bytes;
    return launch;
}

} // namespace

ir::entry arrange(iteration& loops, std::span<const ir::strided_operand> operands,
                  const ir::blocking& sizes, const ir::target& device) {
    choose_second_axis(loops);
    if (device.cpu_form) {
        return ir::entry::tiled;
    }
    return loops.ndim == 1 && lies_in_packs(loops, operands, sizes) ? ir::entry::contiguous
                                                                    : ir::entry::strided;
}

std::int64_t offset_period(const ir::target& device) noexcept {
    return device.cpu_form ? 1 : warp; // No pack is longer than a warp.
}

ir::entry arrange_rounds(iteration& loops, const ir::target& device) {
    choose_second_axis(loops);
    // The CPU form's vectors lie along the first axis, and a short one would leave them half empty.
    if (device.cpu_form && loops.extents[0] < 8 && loops.extents[1] > loops.extents[0]) {
        loops.swap_axes(0, 1);
    }
    return ir::entry::rolled;
}

geometry spread_rounds(const iteration& loops, std::int64_t rounds, const ir::target& device) {
    constexpr int64_t piece = 512;
    const int64_t rows = loops.extents[1] * plane_count(loops);
    geometry launch;
    launch.step[0] = piece;
    set_dimension(launch, 0,
                  cpu_items(divide_up(loops.extents[0], piece) * rows,
                            loops.extents[0] * rows * rounds, device),
                  1);
    return launch;
}

geometry spread(ir::entry kernel, const iteration& loops,
                std::span<const ir::strided_operand> operands, const ir::blocking& sizes,
                const ir::target& device, int group_limit) {
    const auto group =
        std::min<int64_t>({preferred_group, group_limit, device.max_group_extents[0]});
    switch (kernel) {
    case ir::entry::contiguous:
        return spread_contiguous(loops, sizes, group);
    case ir::entry::strided:
    case ir::entry::rolled:
        return spread_strided(loops, sizes.unroll, device, group);
    default:
        break;
    }
    return spread_tiled(loops, operands, sizes, device);
}

} // namespace kiln::detail::plan
