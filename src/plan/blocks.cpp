// Results that are too large to hold, and so are made and read a block at a time.
#include <algorithm>

#include "ir/layout.hpp"
#include "plan/reduction_planner.hpp"

namespace kiln::detail::plan {

namespace {

/// A block should stay in the last-level cache, and take much longer than its launches.
constexpr std::int64_t block_bytes = std::int64_t{16} << 20;

} // namespace

/// The reductions whose results are larger than a block and than every array of the statement.
ir::sink_set reduction_planner::find_blocked() const {
    std::int64_t largest = 0;
    for (const ir::strided_operand& operand : work_->operands) {
        const bool is_array = operand.role == op::load || operand.role == op::store;
        largest = std::max(largest, is_array ? ir::distinct_elements(*operand.where) : 0);
    }
    ir::sink_set blocked = 0;
    for_each_member(sinks_.all() & ~sinks_.stores(), [&](int producer) {
        const std::int64_t count = ir::distinct_elements(original(producer));
        if (count <= largest ||
            count * size_of(work_->operands[sinks_[producer].slot].type) <= block_bytes) {
            return;
        }
        // Only reductions may read the results, all through one operand that `align` can follow.
        ir::operand_set routes = 0;
        bool is_plain = true;
        for_each_member(sinks_.all(), [&](int reader) {
            for_each_member(sinks_[reader].reads, [&](int slot) {
                if (sinks_.producer_of(slot) == producer) {
                    routes |= ir::operand_set{1} << slot;
                    is_plain =
                        is_plain && !sinks_[reader].is_store && align(slot, original(reader).shape);
                }
            });
        });
        blocked |= is_plain && std::has_single_bit(routes) ? 1U << producer : 0U;
    });
    return blocked;
}

/// The operands through which `readers` read results that are made in blocks.
ir::operand_set reduction_planner::blocked_reads(ir::sink_set readers) const {
    ir::operand_set found = 0;
    for_each_member(blocked_ != 0 ? sinks_.reads_of(readers) : 0, [&](int slot) {
        const int producer = sinks_.producer_of(slot);
        found |= producer >= 0 && ir::contains(blocked_, producer) ? ir::operand_set{1} << slot : 0;
    });
    return found;
}

/// The part of a blocked reduction's input that gives the results which `reader` needs.
reduction_planner::window reduction_planner::window_for(int result_slot,
                                                        const group& reader) const {
    window needed{original(sinks_.producer_of(result_slot)).shape};
    const alignment axes =
        align(result_slot, original(std::countr_zero(reader.members)).shape).value_or(alignment{});
    for (int axis = 0; axis < ndim_of(needed.extents); ++axis) {
        if (axes[axis] >= 0) {
            needed.extents[axis] = reader.part.extents[axes[axis]];
            needed.start[axis] = reader.part.start[axes[axis]];
        }
    }
    return needed;
}

std::int64_t reduction_planner::blocked_bytes(const group& reader) const {
    std::int64_t bytes = 0;
    for_each_member(blocked_reads(reader.members), [&](int slot) {
        const layout block = ir::numbering(window_for(slot, reader).extents,
                                           ir::kept_axes(original(sinks_.producer_of(slot))));
        bytes += ir::distinct_elements(block) * size_of(work_->operands[slot].type);
    });
    return bytes;
}

/// The axis to cut into blocks. A kept axis is preferred if cutting it makes the blocks small
/// enough, since that needs no partial results.
int reduction_planner::axis_to_block(const group& reader) const {
    int best = 0;
    std::pair<bool, std::int64_t> best_cost{true, INT64_MAX};
    for (int axis = 0; axis < ndim_of(reader.part.extents); ++axis) {
        group slice = reader;
        slice.part.extents[axis] = 1;
        const std::int64_t bytes = blocked_bytes(slice);
        const std::pair cost{bytes > block_bytes || !ir::contains(reader.kept, axis), bytes};
        if (cost < best_cost) {
            best = axis;
            best_cost = cost;
        }
    }
    return best;
}

void reduction_planner::make_blocks_for(const group& reader) {
    const shape& whole = original(std::countr_zero(reader.members)).shape;
    // The last block is made first, because making it may overwrite an earlier block that it reads
    // with another window of the same results.
    for (ir::operand_set left = blocked_reads(reader.members); left != 0;) {
        const int slot = 63 - std::countl_zero(left);
        left ^= ir::operand_set{1} << slot;
        const int producer = sinks_.producer_of(slot);
        const group maker{1U << producer, window_for(slot, reader),
                          ir::kept_axes(original(producer))};
        const alignment axes = align(slot, whole).value_or(alignment{});
        reserve_results(producer, maker.part);

        // Both layouts keep the coordinates of the whole, shifted so that the block starts at 0.
        layout& written = moved_[sinks_[producer].slot] =
            ir::numbering(maker.part.extents, maker.kept);
        layout& read = moved_[slot] = {whole};
        written.shape = original(producer).shape;
        for_each_member(maker.kept, [&](int axis) {
            written.offset -= maker.part.start[axis] * written.strides[axis];
            read.strides[axes[axis]] = written.strides[axis];
        });
        read.offset = written.offset;
        work_->operands[sinks_[producer].slot].where = &written;
        work_->operands[slot].where = &read;
        run_in_blocks(maker);
    }
}

void reduction_planner::run_in_blocks(const group& reader) {
    const std::int64_t bytes = blocked_bytes(reader);
    if (bytes <= block_bytes || element_count(reader.part.extents) == 0) {
        if (element_count(reader.part.extents) > 0) {
            make_blocks_for(reader);
        }
        run_whole(reader);
        return;
    }
    const int axis = axis_to_block(reader);
    const std::int64_t extent = reader.part.extents[axis];
    const std::int64_t step = divide_up(extent, divide_up(bytes, block_bytes));
    const bool is_kept = ir::contains(reader.kept, axis);
    const std::int64_t parts_each = 4 * std::int64_t{setting_.device->compute_units};
    const partial_results partials =
        is_kept ? partial_results{}
                : reserve_partials(reader, divide_up(extent, step) * parts_each);
    std::int64_t parts = 0;
    for (std::int64_t done = 0; done < extent; done += step) {
        group block = reader;
        block.part.start[axis] += done;
        block.part.extents[axis] = std::min(step, extent - done);
        make_blocks_for(block);
        if (is_kept) {
            run_whole(block);
        } else {
            reduction_geometry planned = prepare(block, reduction_mode::partial, parts_each);
            launch(planned, partials, parts);
            parts += planned.parts;
        }
    }
    if (!is_kept) {
        combine(reader, partials, parts);
    }
}

} // namespace kiln::detail::plan
