// Stable sorting of the rows of a contiguous array. Elements move as their bits, and are compared
// by a key that is computed at each use, so -0.0 and a NaN's payload survive.
//
// Short rows are sorted whole in local or private memory. Long ones get a radix sort, one byte a
// pass from the lowest: `count_digits` counts each chunk's digits, `sum_counts` sums them over
// the chunks, and a scatter moves each chunk's elements to their places. For each row, the table
// holds DIGITS numbers for every chunk, and then DIGITS totals.

//@ key_bits
#define ALL_BITS (($U)($K)-1)
#define SIGN_BIT (($U)1 << ($bits - 1))

//@ key unsigned
#include "key_bits"
// Keys order as their elements do, or the other way if `flip` is ALL_BITS.
$U key_of($U bits, $U flip) { return bits ^ flip; }
$U last_in_order($U flip) { return ALL_BITS ^ flip; }
bool is_nan($U bits) { return false; }

//@ key signed
#include "key_bits"
// Keys order as their elements do, or the other way if `flip` is ALL_BITS.
$U key_of($U bits, $U flip) { return bits ^ SIGN_BIT ^ flip; }
$U last_in_order($U flip) { return ALL_BITS ^ SIGN_BIT ^ flip; }
bool is_nan($U bits) { return false; }

//@ key half
#define INFINITY_BITS 0x7c00
#include "floating_key"

//@ key floating
#define INFINITY_BITS as_$U(($T)INFINITY)
#include "floating_key"

//@ floating_key
#include "key_bits"
bool is_nan($U bits) { return (bits & ~SIGN_BIT) > INFINITY_BITS; }

// Keys order as their elements do, or the other way if `flip` is ALL_BITS. The two zeros have one
// key, and every NaN has the last.
$U key_of($U bits, $U flip)
{
    const $U key = (bits & SIGN_BIT) != 0 ? -bits & ALL_BITS : bits | SIGN_BIT;
    return is_nan(bits) ? ALL_BITS : key ^ flip;
}

$U last_in_order($U flip) { return ALL_BITS; }

//@ sort
#include "key"

#include "each_$form"

#include "unrolled"

#define DIGITS 256

uint digit_of($U bits, $U flip, int shift) { return (uint)(key_of(bits, flip) >> shift) % DIGITS; }

global uint* table_entry(global uint* table, long row, uint chunk, uint chunks)
{
    return table + (row * (chunks + 1) + chunk) * DIGITS;
}

// Replaces each count by the sum over the earlier chunks, and writes the totals.
kernel void sum_counts(global uint* table, long rows, uint chunks)
{
    FOR_EACH(i, rows * DIGITS) {
        global uint* counts = table_entry(table, i / DIGITS, 0, chunks) + i % DIGITS;
        uint sum = 0;
        for (uint chunk = 0; chunk < chunks; chunk += 16) {
            uint batch[16];
            UNROLLED
            for (int k = 0; k < 16; ++k) {
                batch[k] = chunk + k < chunks ? counts[(chunk + k) * DIGITS] : 0;
            }
            UNROLLED
            for (int k = 0; k < 16; ++k) {
                if (chunk + k < chunks) {
                    counts[(chunk + k) * DIGITS] = sum;
                }
                sum += batch[k];
            }
        }
        counts[chunks * DIGITS] = sum;
    }
}

// What the kernels of a pass share. A group takes one chunk of one row.
#define PASS_PARAMETERS \
    global const $K* in, long offset, global uint* table, long length, long chunk, uint chunks, \
    int descending, int shift
#define PASS_ARGUMENTS in, offset, table, length, chunk, chunks, descending, shift
#define LOCATE_CHUNK \
    const long row = (uint)get_group_id(0) / chunks; \
    const uint number = (uint)get_group_id(0) % chunks; \
    const long first = number * chunk; \
    const long end = min(first + chunk, length); \
    const $U flip = descending ? ALL_BITS : 0; \
    in += offset + row * length

// Indices within the row travel as uint. The first pass has no `indices_in`, and the last one
// writes `order` in place of `indices_out`. `out` is null if only the order is wanted.
#define INDEX_PARAMETERS global const uint* indices_in, global uint* indices_out, global long* order

#include "sort_$form"

//@ sort_cpu
#define SHORT_ROW $short_row
#define COUNTED_ROW 32

// `out` or `order` may be null.
kernel void sort_short_rows(global const $K* in, long offset, global $K* out, global long* order,
                            long rows, int length, int descending)
{
    const $U flip = descending ? ALL_BITS : 0;
    $U keys[2][SHORT_ROW];
    ushort origins[2][SHORT_ROW];
    FOR_EACH(row, rows) {
        global const $K* from = in + offset + row * length;
        $U varying = 0;
        for (int i = 0; i < length; ++i) {
            keys[1][i] = key_of(from[i], flip);
            origins[1][i] = i;
            varying |= keys[1][i] ^ keys[1][0];
        }
        int side = 1;
        if (length <= COUNTED_ROW) {
            // Counting the smaller keys is quadratic, but has no branch to mispredict.
            for (int i = 0; i < length; ++i) {
                int place = 0;
                for (int j = 0; j < length; ++j) {
                    place += (keys[1][j] < keys[1][i]) | ((keys[1][j] == keys[1][i]) & (j < i));
                }
                origins[1][place] = i;
            }
            varying = 0;
        }
        for (int shift = 0; shift < $bits; shift += 8) {
            if ((varying >> shift) % DIGITS == 0) {
                continue;
            }
            ushort next[DIGITS] = {0};
            for (int i = 0; i < length; ++i) {
                ++next[(keys[side][i] >> shift) % DIGITS];
            }
            for (int digit = 0, sum = 0; digit < DIGITS; ++digit) {
                const int count = next[digit];
                next[digit] = sum;
                sum += count;
            }
            for (int i = 0; i < length; ++i) {
                const int place = next[(keys[side][i] >> shift) % DIGITS]++;
                keys[1 - side][place] = keys[side][i];
                origins[1 - side][place] = origins[side][i];
            }
            side = 1 - side;
        }
        for (int i = 0; out && i < length; ++i) {
            out[row * length + i] = from[origins[side][i]];
        }
        for (int i = 0; order && i < length; ++i) {
            order[row * length + i] = origins[side][i];
        }
    }
}

kernel void count_digits(PASS_PARAMETERS)
{
    LOCATE_CHUNK;
    // Neighbours count apart, so that a run of one digit is not one chain of dependent stores.
    uint counts[4][DIGITS] = {{0}};
    for (long i = first; i < end; ++i) {
        ++counts[i & 3][digit_of(in[i], flip, shift)];
    }
    for (int digit = 0; digit < DIGITS; ++digit) {
        table_entry(table, row, number, chunks)[digit] =
            counts[0][digit] + counts[1][digit] + counts[2][digit] + counts[3][digit];
    }
}

void find_starts(global uint* table, long row, uint number, uint chunks, uint* next)
{
    for (uint digit = 0, sum = 0; digit < DIGITS; ++digit) {
        next[digit] = sum + table_entry(table, row, number, chunks)[digit];
        sum += table_entry(table, row, chunks, chunks)[digit];
    }
}

kernel void scatter_values(PASS_PARAMETERS, global $K* out)
{
    LOCATE_CHUNK;
    uint next[DIGITS];
    find_starts(table, row, number, chunks, next);
    out += row * length;
    for (long i = first; i < end; ++i) {
        const $K bits = in[i];
        out[next[digit_of(bits, flip, shift)]++] = bits;
    }
}

kernel void scatter_pairs(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS)
{
    LOCATE_CHUNK;
    uint next[DIGITS];
    find_starts(table, row, number, chunks, next);
    for (long i = first; i < end; ++i) {
        const $K bits = in[i];
        const long place = row * length + next[digit_of(bits, flip, shift)]++;
        const uint index = indices_in ? indices_in[row * length + i] : i;
        if (out) {
            out[place] = bits;
        }
        if (order) {
            order[place] = index;
        } else {
            indices_out[place] = index;
        }
    }
}

//@ sort_gpu
#include "whole_group"

#include "sum_before"

#define SHORT_ROW $short_row
#define HELD (SHORT_ROW / $group)
#define EACH_HELD(k) UNROLLED for (int k = 0; k < HELD; ++k)

// A merge sort of as many whole rows as fit a tile. A work-item holds its keys throughout, and at
// each level finds their new places by a binary search of the neighbouring run. `out` or `order`
// may be null.
WHOLE_GROUP
kernel void sort_short_rows(global const $K* in, long offset, global $K* out, global long* order,
                            long rows, int length, int descending)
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
        if (i < count && out) {
            out[first + i] = in[tile[i]];
        }
        if (i < count && order) {
            order[first + i] = tile[i] - starts[k];
        }
    }
}

#define TILE ($group * $lanes)
#define EACH_LANE(lane) UNROLLED for (int lane = 0; lane < $lanes; ++lane)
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
        $U values[$lanes];
        EACH_LANE(lane) {
            values[lane] = lane * $group < left ? in[i + lane * $group] : 0;
        }
        EACH_LANE(lane) {
            if (lane * $group < left) {
                atomic_inc(&counts[digit_of(values[lane], flip, shift)]);
            }
        }
    }
    LOCAL_BARRIER;
    EACH_OWN_DIGIT(digit) {
        table_entry(table, row, number, chunks)[digit] = counts[digit];
    }
}

typedef struct {
    $U tile[$group * ($lanes > 9 ? $lanes : 9)];
    uint sums[2 * $group];
    uint next[DIGITS];      // Where in the row each digit's next element goes.
    uint distance[DIGITS];  // From a digit's place in the sorted tile to its place in the row.
    ushort run_start[DIGITS];
    ushort run_end[DIGITS];
} workspace;

// Takes this work-item's $lanes neighbours from the tile, which is then free.
__attribute__((always_inline)) void take_neighbours(local workspace* shared, $U* values)
{
    LOCAL_BARRIER;
    EACH_LANE(lane) {
        values[lane] = shared->tile[get_local_id(0) * $lanes + lane];
    }
    LOCAL_BARRIER;
}

__attribute__((always_inline)) void put_at(local workspace* shared, const $U* values, const uint* places)
{
    EACH_LANE(lane) {
        shared->tile[places[lane]] = values[lane];
    }
}

// Where a stable sort of the tile by four bits of the key puts each of `values`.
__attribute__((always_inline)) void rank_by_nibble(local workspace* shared, const $U* values, $U flip,
                                                   int shift, uint* places)
{
    const int item = get_local_id(0);
    ulong counts = 0;  // Four bits for each nibble.
    EACH_LANE(lane) {
        const uint nibble = digit_of(values[lane], flip, shift) % 16;
        places[lane] = ((uint)(counts >> 4 * nibble) & 15) | nibble << 4;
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

    EACH_LANE(lane) {
        const uint word = shared->tile[(places[lane] >> 4 & 7) * $group + item];
        places[lane] = (places[lane] & 15) + (places[lane] >= 8 << 4 ? word >> 16 : word & 0xffff);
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
        $U values[$lanes];
        EACH_LANE(lane) {
            values[lane] = lane * $group < left ? in[tile_start + item + lane * $group] : last_in_order(flip);
        }
        EACH_LANE(lane) {
            shared->tile[item + lane * $group] = values[lane];
        }
        uint by_low[$lanes];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift, by_low);
        put_at(shared, values, by_low);
        uint by_high[$lanes];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift + 4, by_high);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;

        // The padding sorts last, so it can only lengthen the last digit's run in the last tile.
        uint places[$lanes];
        EACH_LANE(lane) {
            const int i = item + lane * $group;
            values[lane] = shared->tile[i];
            places[lane] = digit_of(values[lane], flip, shift);
            const uint previous = digit_of(shared->tile[max(i - 1, 0)], flip, shift);
            if (previous != places[lane]) {
                shared->run_end[previous] = i;
                shared->run_start[places[lane]] = i;
            }
        }
        if (item == $group - 1) {
            shared->run_end[places[$lanes - 1]] = TILE;
        }
        LOCAL_BARRIER;
        EACH_OWN_DIGIT(digit) {
            shared->distance[digit] = shared->next[digit] - shared->run_start[digit];
            shared->next[digit] = shared->distance[digit] + shared->run_end[digit];
            shared->run_start[digit] = 0;
            shared->run_end[digit] = 0;
        }
        LOCAL_BARRIER;
        EACH_LANE(lane) {
            places[lane] = shared->distance[places[lane]] + item + lane * $group;
            if (lane * $group < left && (!has_indices || out)) {
                out[row * length + places[lane]] = values[lane];
            }
        }
        if (!has_indices) {
            continue;
        }

        // The indices repeat the values' moves.
        EACH_LANE(lane) {
            const long i = tile_start + item + lane * $group;
            values[lane] = indices_in && lane * $group < left ? indices_in[row * length + i] : (uint)i;
        }
        EACH_LANE(lane) {
            shared->tile[item + lane * $group] = values[lane];
        }
        take_neighbours(shared, values);
        put_at(shared, values, by_low);
        take_neighbours(shared, values);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;
        EACH_LANE(lane) {
            const uint index = shared->tile[item + lane * $group];
            if (lane * $group < left && order) {
                order[row * length + places[lane]] = index;
            } else if (lane * $group < left) {
                indices_out[row * length + places[lane]] = index;
            }
        }
    }
}

WHOLE_GROUP
kernel void scatter_values(PASS_PARAMETERS, global $K* out)
{
    local workspace shared;
    scatter(PASS_ARGUMENTS, out, 0, 0, 0, false, &shared);
}

WHOLE_GROUP
kernel void scatter_pairs(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS)
{
    local workspace shared;
    scatter(PASS_ARGUMENTS, out, indices_in, indices_out, order, true, &shared);
}
