// The positions of a mask's true elements. Each group counts one chunk of the mask, the host turns
// the counts into starts, and each group then lists its chunk from its start.

//@ nonzero
#include "each_$form"

#include "nonzero_$form"

// Turns C-order positions into indices along one axis.
kernel void index_along(global const long* positions, long count, long stride, long extent,
                        global long* indices)
{
    FOR_EACH(i, count) {
        indices[i] = positions[i] / stride % extent;
    }
}

//@ nonzero_cpu
kernel void count_true(global const uchar* mask, long offset, long count, long chunk,
                       global long* counts)
{
    const long first = get_group_id(0) * chunk;
    const long end = min(first + chunk, count);
    long found = 0;
    for (long i = first; i < end; ++i) {
        found += mask[offset + i] != 0;
    }
    counts[get_group_id(0)] = found;
}

kernel void list_true(global const uchar* mask, long offset, long count, long chunk,
                      global const long* starts, global long* positions)
{
    // Every position is written and only the true ones are kept, so no branch is mispredicted.
    const long end = starts[get_group_id(0) + 1];
    for (long next = starts[get_group_id(0)], i = get_group_id(0) * chunk;
         next < end && i < count; ++i) {
        positions[next] = i;
        next += mask[offset + i] != 0;
    }
}

//@ nonzero_gpu
#include "whole_group"

#include "unrolled"

#include "sum_before"

WHOLE_GROUP
kernel void count_true(global const uchar* mask, long offset, long count, long chunk,
                       global long* counts)
{
    local uint sums[2 * $group];
    const long first = get_group_id(0) * chunk;
    const int length = min(chunk, count - first);
    mask += offset + first;
    uint found = 0;
    #pragma unroll 16
    for (int i = get_local_id(0); i < length; i += $group) {
        found += mask[i] != 0;
    }
    uint total;
    sum_before(found, sums, &total);
    if (get_local_id(0) == 0) {
        counts[get_group_id(0)] = total;
    }
}

WHOLE_GROUP
kernel void list_true(global const uchar* mask, long offset, long count, long chunk,
                      global const long* starts, global long* positions)
{
    local uint sums[2 * $group];
    local ushort listed[$group * $unroll];
    const long first = get_group_id(0) * chunk;
    const int length = min(chunk, count - first);
    const int own = get_local_id(0) * $unroll;
    mask += offset + first;
    long next = starts[get_group_id(0)];
    const long end = starts[get_group_id(0) + 1];

    for (int tile = 0; tile < length; tile += $group * $unroll) {
        uint flags = 0;
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            const int i = tile + own + turn;
            flags |= (uint)(i < length && mask[i] != 0) << turn;
        }
        uint total;
        uint slot = sum_before(popcount(flags), sums, &total);
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            if (flags >> turn & 1) {
                listed[slot++] = own + turn;
            }
        }
        LOCAL_BARRIER;
        // The bound holds even if another thread has changed the mask since it was counted.
        const int kept = min((long)total, end - next);
        for (int i = get_local_id(0); i < kept; i += $group) {
            positions[next + i] = first + tile + listed[i];
        }
        next += kept;
        LOCAL_BARRIER;
    }
}
