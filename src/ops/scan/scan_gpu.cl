// The GPU form of the cumulative sums and products that scan.cl describes.

//@ scan_gpu
#include "whole_group"

// Wide arrays: a work-item walks one column of a chunk, and its neighbours walk the next ones.

kernel void total_strips(global const $T* in, long offset, global partial* totals, long strips,
                         long length, long inner, long chunk, long chunks)
{
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, 1, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        partial total = start();
        for (long left = own.rows; left > 0; left -= BATCH, from += BATCH * inner) {
            const int count = min(left, (long)BATCH);
            $T1 batch[BATCH];
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                batch[k] = k < count ? from[k * inner] : NEUTRAL;
            }
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                total = append(total, batch[k]);
            }
            total = settle(total);
        }
        totals[own.carry] = total;
    }
}

kernel void scan_strips(global const $T* in, long offset, global $T1* out,
                        global const partial* carries, long strips, long length, long inner,
                        long chunk, long chunks)
{
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, 1, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        global $T1* to = out + own.first;
        partial running = chunks > 1 ? carries[own.carry] : start();
        for (long left = own.rows; left > 0; left -= BATCH, from += BATCH * inner, to += BATCH * inner) {
            const int count = min(left, (long)BATCH);
            $T1 batch[BATCH];
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                batch[k] = k < count ? from[k * inner] : NEUTRAL;
            }
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                running = append(running, batch[k]);
                if (k < count) {
                    to[k * inner] = result(running);
                }
            }
            running = settle(running);
        }
    }
}

// Narrow arrays: a group takes a tile of neighbouring rows, and a work-item a segment of $unroll
// rows in one column. These kernels are bound by their instruction count, so they have further
// entry points for slabs of a single column, in which the tile's geometry is constant.

// Each chunk is one tile.
__attribute__((always_inline)) void total_tile(global const $T* in, global partial* totals, long length,
                                               int inner, uint chunks, local partial* sums)
{
    const int item = get_local_id(0);
    const int segments = $group / inner;
    const int busy = segments * inner;
    // Last tile first, so that the second pass finds its first tiles in the cache.
    const uint number = get_num_groups(0) - 1 - get_group_id(0);
    const long row = (long)(number % chunks) * (segments * $unroll);
    const int left = item < busy ? (int)min((long)segments * $unroll, length - row) * inner - item : 0;
    in += (number / chunks * length + row) * inner + item;

    $T1 values[$unroll];
    UNROLLED
    for (int turn = 0; turn < $unroll; ++turn) {
        values[turn] = turn * busy < left ? in[turn * busy] : NEUTRAL;
    }
    partial total = start();
    UNROLLED
    for (int turn = 0; turn < $unroll; ++turn) {
        total = append(total, values[turn]);
    }

    // A tree that joins eight at each level, since each level costs a barrier.
    UNROLLED
    for (int held = segments; held > 1; held = (held + 7) / 8) {
        const int next_held = (held + 7) / 8;
        if (item >= next_held * inner && item < held * inner) {
            sums[item] = total;
        }
        LOCAL_BARRIER;
        if (item < next_held * inner) {
            UNROLLED
            for (int k = 1; k < 8; ++k) {
                const int other = item + k * next_held * inner;
                total = combine(total, other < held * inner ? sums[other] : start());
            }
        }
    }
    if (item < inner) {
        totals[(long)number * inner + item] = total;
    }
}

WHOLE_GROUP
kernel void total_tiles(global const $T* in, long offset, global partial* totals, long length,
                        int inner, uint chunks)
{
    local partial sums[$group];
    total_tile(in + offset, totals, length, inner, chunks, sums);
}

WHOLE_GROUP
kernel void total_column_tiles(global const $T* in, long offset, global partial* totals, long length,
                               int inner, uint chunks)
{
    local partial sums[$group];
    total_tile(in + offset, totals, length, 1, chunks, sums);
}

// Scans a chunk of a slab of `length` rows, tile by tile. Short slabs go end to end in one tile:
// `length` then covers several, and the scan starts again every `period` rows.
__attribute__((always_inline)) void scan_chunk(global const $T* in, global $T1* out,
                                               global const partial* carries, long all_rows,
                                               long length, int inner, int period, long chunk,
                                               uint chunks, bool is_one_tile, local $T1* tile,
                                               local partial* sums)
{
    const int item = get_local_id(0);
    const int segments = $group / inner;
    const int segment = (uint)item / inner;
    const int column = item - segment * inner;
    const int own = segment * $unroll * inner + column;

    uint restarts = 0;       // A bit for each turn.
    int earlier = segment;   // How many segments add to this one's last row...
    int spread = segments;   // ...which is fewer than this.
    if (period != 0) {
        const int phase = (uint)(segment * $unroll) % period;
        for (int turn = phase == 0 ? 0 : period - phase; turn < $unroll; turn += period) {
            restarts |= 1 << turn;
        }
        earlier = restarts != 0 ? 0 : (phase + $unroll - 1) / $unroll;
        spread = min(segments, period / $unroll + 2);
    }

    const uint number = get_group_id(0);
    const long slab_start = number / chunks * length;
    const long first_row = slab_start + number % chunks * chunk;
    const long end_row = min(first_row + chunk, min(slab_start + length, all_rows));
    partial carry = chunks > 1 ? carries[(long)number * inner + column] : start();

    for (long row = first_row; row < end_row; row += segments * $unroll) {
        const int rows = min((long)segments * $unroll, end_row - row);
        const int left = rows * inner - item;
        global const $T* from = in + row * inner + item;
        $T1 values[$unroll];
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            values[turn] = turn * $group < left ? from[turn * $group] : NEUTRAL;
        }
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            tile[item + turn * $group] = values[turn];
        }
        LOCAL_BARRIER;

        partial running = segment == 0 ? carry : start();
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            values[turn] = segment < segments ? tile[own + turn * inner] : NEUTRAL;
            running = append(restarts >> turn & 1 ? start() : running, values[turn]);
        }

        int side = 0;
        UNROLLED
        for (int reach = 1; reach < spread; reach *= 2) {
            sums[side + item] = running;
            LOCAL_BARRIER;
            if (reach <= earlier) {
                running = combine(sums[side + item - reach * inner], running);
            }
            side = $group - side;
        }
        sums[side + item] = running;
        LOCAL_BARRIER;
        running = segment == 0 ? carry : sums[side + item - inner];
        carry = settle(sums[side + (segments - 1) * inner + column]);

        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            running = append(restarts >> turn & 1 ? start() : running, values[turn]);
            if (segment < segments) {
                tile[own + turn * inner] = result(running);
            }
        }
        LOCAL_BARRIER;

        global $T1* to = out + row * inner + item;
        UNROLLED
        for (int turn = 0; turn < $unroll; ++turn) {
            const $T1 value = tile[item + turn * $group];
            if (turn * $group < left) {
                to[turn * $group] = value;
            }
        }
        // Without a loop, the compiler hoists no addresses into registers.
        if (is_one_tile) {
            break;
        }
    }
}

#define TILE_PARAMETERS \
    global const $T* in, long offset, global $T1* out, global const partial* carries, \
    long all_rows, long length, int inner, int period, long chunk, uint chunks
#define SCAN_CHUNK(inner, period, is_one_tile) \
    local $T1 tile[$group * $unroll]; \
    local partial sums[2 * $group]; \
    scan_chunk(in + offset, out, carries, all_rows, length, inner, period, chunk, chunks, \
               is_one_tile, tile, sums)

WHOLE_GROUP
kernel void scan_tiles(TILE_PARAMETERS) { SCAN_CHUNK(inner, period, true); }

WHOLE_GROUP
kernel void scan_short_columns(TILE_PARAMETERS) { SCAN_CHUNK(1, period, true); }

WHOLE_GROUP
kernel void scan_column_tiles(TILE_PARAMETERS) { SCAN_CHUNK(1, 0, false); }
