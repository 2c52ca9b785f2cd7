// The GPU form of the sort that sort.cl describes.

//@ sort_gpu
#include "whole_group"

#include "sum_before"

#define SHORT_ROW $short_row
#define HELD (SHORT_ROW / $group)
#define EACH_HELD(k) UNROLLED for (int k = 0; k < HELD; ++k)

// A merge sort of as many whole rows as fit a tile. A work-item holds its keys throughout, and at
// each level finds their new places by a binary search of the neighbouring run.
WHOLE_GROUP
kernel void sort_short_rows(global const $K* in, long offset, global $K* out, global long* order,
                            long rows, int length, int descending, int has_out, int has_order)
{
    local $U tile[SHORT_ROW];
    const int item = get_local_id(0);
    const int rows_each = SHORT_ROW / length;
    const long first = (long)get_group_id(0) * rows_each * length;
    const int count = min((long)rows_each * length, rows * length - first);
    const $U flip = descending ? ALL_BITS : 0;
    in += offset + first;

    $U keys[HELD];
    int starts[HELD];
    int places[HELD];
    EACH_HELD(k) {
        // Past the end, a work-item shadows the last element and writes nothing.
        const int i = min(item + k * $group, count - 1);
        keys[k] = key_of(in[i], flip);
        places[k] = (uint)i % length;
        starts[k] = i - places[k];
    }
    for (int width = 1; width < length; width *= 2) {
        EACH_HELD(k) {
            if (item + k * $group < count) {
                tile[starts[k] + places[k]] = keys[k];
            }
        }
        LOCAL_BARRIER;
        // Four searches go in step, to hide the latency of local memory.
        UNROLLED
        for (int four = 0; four < HELD; four += 4) {
            int passed[4];
            int last[4];
            $U bound[4];
            UNROLLED
            for (int j = 0; j < 4; ++j) {
                const int k = four + j;
                const int other_run = (places[k] & -width) ^ width;
                // Equal keys of the left run go first.
                const bool is_left = (places[k] & width) == 0;
                const int size = is_left && keys[k] == 0 ? 0 : min(width, length - other_run);
                bound[j] = keys[k] - is_left;
                passed[j] = starts[k] + other_run - 1;
                last[j] = passed[j] + size;
                places[k] = (places[k] & ~width) - passed[j];
            }
            #pragma unroll 1
            for (int step = width; step > 0; step /= 2) {
                UNROLLED
                for (int j = 0; j < 4; ++j) {
                    const int probe = passed[j] + step;
                    const bool is_before = (probe <= last[j]) & (tile[min(probe, count - 1)] <= bound[j]);
                    passed[j] = is_before ? probe : passed[j];
                }
            }
            UNROLLED
            for (int j = 0; j < 4; ++j) {
                places[four + j] += passed[j];
            }
        }
        LOCAL_BARRIER;
    }

    EACH_HELD(k) {
        if (item + k * $group < count) {
            tile[starts[k] + places[k]] = item + k * $group;
        }
    }
    LOCAL_BARRIER;
    EACH_HELD(k) {
        const int i = item + k * $group;
        if (i < count && has_out) {
            out[first + i] = in[tile[i]];
        }
        if (i < count && has_order) {
            order[first + i] = tile[i] - starts[k];
        }
    }
}

#define TILE ($group * $unroll)
#define EACH_TURN(turn) UNROLLED for (int turn = 0; turn < $unroll; ++turn)
#define OWN_DIGITS (DIGITS / $group)
#define EACH_OWN_DIGIT(digit) \
    for (int digit = get_local_id(0) * OWN_DIGITS; digit < (get_local_id(0) + 1) * OWN_DIGITS; ++digit)

WHOLE_GROUP
kernel void count_digits(PASS_PARAMETERS)
{
    local uint counts[DIGITS];
    LOCATE_CHUNK;
    EACH_OWN_DIGIT(digit) {
        counts[digit] = 0;
    }
    LOCAL_BARRIER;
    for (long i = first + get_local_id(0); i < end; i += TILE) {
        const int left = min(end - i, (long)TILE);
        $U values[$unroll];
        EACH_TURN(turn) {
            values[turn] = turn * $group < left ? in[i + turn * $group] : 0;
        }
        EACH_TURN(turn) {
            if (turn * $group < left) {
                atomic_inc(&counts[digit_of(values[turn], flip, shift)]);
            }
        }
    }
    LOCAL_BARRIER;
    EACH_OWN_DIGIT(digit) {
        table_entry(table, row, number, chunks)[digit] = counts[digit];
    }
}

// Replaces each count by the sum over the earlier chunks, and writes the totals. The chunks of a
// digit are cut into `segments`, each for a work-item of one group.
WHOLE_GROUP
kernel void sum_counts(global uint* table, long rows, uint chunks, int segments)
{
    local uint sums[$group];
    const int item = get_local_id(0), across = $group / segments, segment = item / across;
    const long i = (long)get_group_id(0) * across + item % across;
    global uint* counts = table_entry(table, i / DIGITS, 0, chunks) + i % DIGITS;
    const uint each = (chunks + segments - 1) / segments;
    const uint first = min(segment * each, chunks), end = min(first + each, chunks);
    uint sum = 0;
    #pragma unroll 8
    for (uint chunk = first; chunk < end; ++chunk) {
        sum += counts[chunk * DIGITS];
    }
    sums[item] = sum;
    LOCAL_BARRIER;
    sum = 0;
    for (int earlier = item % across; earlier < item; earlier += across) {
        sum += sums[earlier];
    }
    for (uint chunk = first; chunk < end; ++chunk) {
        const uint count = counts[chunk * DIGITS];
        counts[chunk * DIGITS] = sum;
        sum += count;
    }
    if (segment == segments - 1) {
        counts[chunks * DIGITS] = sum;
    }
}

// Where in the row this chunk's first element of each of a work-item's own digits goes.
__attribute__((always_inline)) void find_starts(global uint* table, long row, uint number, uint chunks,
                                                local uint* sums, local uint* starts)
{
    global const uint* totals = table_entry(table, row, chunks, chunks);
    uint own = 0;
    EACH_OWN_DIGIT(digit) {
        own += totals[digit];
    }
    uint total;
    uint start = sum_before(own, sums, &total);
    EACH_OWN_DIGIT(digit) {
        starts[digit] = start + table_entry(table, row, number, chunks)[digit];
        start += totals[digit];
    }
}

// Writes the first `count` indices of a sorted tile to their places in the row at `start`.
__attribute__((always_inline)) void store_indices(local const $U* tile, const uint* places, int count, long start,
                                                  int shift, global uint* indices_out, global long* order)
{
    EACH_TURN(turn) {
        const int i = get_local_id(0) + turn * $group;
        const uint index = tile[i];
        if (i < count && IS_LAST_PASS) {
            order[start + places[turn]] = index;
        } else if (i < count) {
            indices_out[start + places[turn]] = index;
        }
    }
}

#include "scatter_by_$ranking"

WHOLE_GROUP
kernel void scatter_values(PASS_PARAMETERS, global $K* out)
{
    local workspace shared;
    scatter(PASS_ARGUMENTS, out, 0, 0, 0, true, false, &shared);
}

WHOLE_GROUP
kernel void scatter_pairs(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS)
{
    local workspace shared;
    scatter(PASS_ARGUMENTS, out, indices_in, indices_out, order, has_out, true, &shared);
}
