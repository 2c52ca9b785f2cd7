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

typedef struct {
    $U tile[$group * ($unroll > 9 ? $unroll : 9)];
    uint sums[2 * $group];
    uint next[DIGITS];      // Where in the row each digit's next element goes.
    uint distance[DIGITS];  // From a digit's place in the sorted tile to its place in the row.
    ushort run_start[DIGITS];
    ushort run_end[DIGITS];
} workspace;

// Takes this work-item's $unroll neighbours from the tile, which is then free.
__attribute__((always_inline)) void take_neighbours(local workspace* shared, $U* values)
{
    LOCAL_BARRIER;
    EACH_TURN(turn) {
        values[turn] = shared->tile[get_local_id(0) * $unroll + turn];
    }
    LOCAL_BARRIER;
}

__attribute__((always_inline)) void put_at(local workspace* shared, const $U* values, const uint* places)
{
    EACH_TURN(turn) {
        shared->tile[places[turn]] = values[turn];
    }
}

// Where a stable sort of the tile by four bits of the key puts each of `values`.
__attribute__((always_inline)) void rank_by_nibble(local workspace* shared, const $U* values, $U flip,
                                                   int shift, uint* places)
{
    const int item = get_local_id(0);
    ulong counts = 0;  // Four bits for each nibble.
    EACH_TURN(turn) {
        const uint nibble = digit_of(values[turn], flip, shift) % 16;
        places[turn] = ((uint)(counts >> 4 * nibble) & 15) | nibble << 4;
        counts += (ulong)1 << 4 * nibble;
    }

    // A word holds a work-item's counts of nibbles n and n + 8, so that one scan sums both. With a
    // ninth row of zeros, each work-item scans an odd number of words, free of bank conflicts.
    UNROLLED
    for (int n = 0; n < 8; ++n) {
        shared->tile[n * $group + item] =
            ((uint)counts >> 4 * n & 15) | ((uint)(counts >> 32) >> 4 * n & 15) << 16;
    }
    shared->tile[8 * $group + item] = 0;
    LOCAL_BARRIER;
    uint before[9];
    uint own = 0;
    UNROLLED
    for (int k = 0; k < 9; ++k) {
        before[k] = own;
        own += (uint)shared->tile[item * 9 + k];
    }
    uint total;
    uint base = sum_before(own, shared->sums, &total);
    base += total << 16;
    UNROLLED
    for (int k = 0; k < 9; ++k) {
        shared->tile[item * 9 + k] = base + before[k];
    }
    LOCAL_BARRIER;

    EACH_TURN(turn) {
        const uint word = shared->tile[(places[turn] >> 4 & 7) * $group + item];
        places[turn] = (places[turn] & 15) + (places[turn] >= 8 << 4 ? word >> 16 : word & 0xffff);
    }
    LOCAL_BARRIER;
}

// Sorts each tile by its digit in local memory, so that the writes for a digit lie side by side.
__attribute__((always_inline)) void scatter(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS,
                                            bool has_indices, local workspace* shared)
{
    const int item = get_local_id(0);
    LOCATE_CHUNK;
    global const uint* totals = table_entry(table, row, chunks, chunks);
    uint own = 0;
    EACH_OWN_DIGIT(digit) {
        own += totals[digit];
    }
    uint total;
    uint start = sum_before(own, shared->sums, &total);
    EACH_OWN_DIGIT(digit) {
        shared->next[digit] = start + table_entry(table, row, number, chunks)[digit];
        shared->run_start[digit] = 0;
        shared->run_end[digit] = 0;
        start += totals[digit];
    }

    for (long tile_start = first; tile_start < end; tile_start += TILE) {
        const int count = min(end - tile_start, (long)TILE);
        const int left = count - item;
        $U values[$unroll];
        EACH_TURN(turn) {
            values[turn] = turn * $group < left ? in[tile_start + item + turn * $group] : last_in_order(flip);
        }
        EACH_TURN(turn) {
            shared->tile[item + turn * $group] = values[turn];
        }
        uint by_low[$unroll];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift, by_low);
        put_at(shared, values, by_low);
        uint by_high[$unroll];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift + 4, by_high);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;

        // The padding sorts last, so it can only lengthen the last digit's run in the last tile.
        uint places[$unroll];
        EACH_TURN(turn) {
            const int i = item + turn * $group;
            values[turn] = shared->tile[i];
            places[turn] = digit_of(values[turn], flip, shift);
            const uint previous = digit_of(shared->tile[max(i - 1, 0)], flip, shift);
            if (previous != places[turn]) {
                shared->run_end[previous] = i;
                shared->run_start[places[turn]] = i;
            }
        }
        if (item == $group - 1) {
            shared->run_end[places[$unroll - 1]] = TILE;
        }
        LOCAL_BARRIER;
        EACH_OWN_DIGIT(digit) {
            shared->distance[digit] = shared->next[digit] - shared->run_start[digit];
            shared->next[digit] = shared->distance[digit] + shared->run_end[digit];
            shared->run_start[digit] = 0;
            shared->run_end[digit] = 0;
        }
        LOCAL_BARRIER;
        EACH_TURN(turn) {
            places[turn] = shared->distance[places[turn]] + item + turn * $group;
            if (turn * $group < left && has_out) {
                out[row * length + places[turn]] = values[turn];
            }
        }
        if (!has_indices) {
            continue;
        }

        // The indices repeat the values' moves.
        EACH_TURN(turn) {
            const long i = tile_start + item + turn * $group;
            values[turn] = !IS_FIRST_PASS && turn * $group < left ? indices_in[row * length + i] : (uint)i;
        }
        EACH_TURN(turn) {
            shared->tile[item + turn * $group] = values[turn];
        }
        take_neighbours(shared, values);
        put_at(shared, values, by_low);
        take_neighbours(shared, values);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;
        EACH_TURN(turn) {
            const uint index = shared->tile[item + turn * $group];
            if (turn * $group < left && IS_LAST_PASS) {
                order[row * length + places[turn]] = index;
            } else if (turn * $group < left) {
                indices_out[row * length + places[turn]] = index;
            }
        }
    }
}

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
