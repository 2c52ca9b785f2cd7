// Cumulative sums and products of a contiguous $T array of shape (outer, length, inner) along its
// middle axis, as $T1. A long axis is cut into chunks: one pass totals each chunk, the totals are
// scanned, and a second pass scans each chunk from its carry. The grouping depends on the shape and
// the device alone, so results repeat exactly.

//@ cumulative_sum
#include "running_sum"

#include "scan"

//@ cumulative_prod
#include "running_product"

#include "scan"

//@ running_sum integer
typedef ulong partial;
#define NEUTRAL 0
partial start(void) { return 0; }
partial append(partial sum, $T1 x) { return sum + (ulong)x; }
partial combine(partial first, partial second) { return first + second; }
partial settle(partial sum) { return sum; }
$T1 result(partial sum) { return as_$T1(sum); }

//@ running_product integer
typedef ulong partial;
#define NEUTRAL 1
partial start(void) { return 1; }
partial append(partial product, $T1 x) { return product * (ulong)x; }
partial combine(partial first, partial second) { return first * second; }
partial settle(partial product) { return product; }
$T1 result(partial product) { return as_$T1(product); }

//@ running_sum floating
#include "compensated_sum"

//@ running_sum complex
#include "compensated_sum"

//@ compensated_sum
// A sum and what rounding has taken from it. The error is NaN once the sum is not finite.
typedef struct __attribute__((aligned(2 * sizeof($T)))) {
    $T sum;
    $T error;
} partial;

#define NEUTRAL (($T)-0.0f)

partial start(void)
{
    const partial empty = {NEUTRAL, ($T)(0)};
    return empty;
}

// Exactly what rounding takes from a + b.
$T lost_from_sum($T a, $T b)
{
    const $T added = (a + b) - a;
    return (a - ((a + b) - added)) + (b - added);
}

partial append(partial before, $T x)
{
    const partial after = {before.sum + x, before.error + lost_from_sum(before.sum, x)};
    return after;
}

partial combine(partial first, partial second)
{
    first.error += second.error;
    return append(first, second.sum);
}

// Moves the error into the sum. Long walks do so now and then, or the error itself would drift.
partial settle(partial running)
{
    const partial rounded = {running.sum, ($T)(0)};
    return append(rounded, fabs(running.error) > 0 ? running.error : NEUTRAL);
}

$T corrected($T sum, $T error) { return fabs(error) > 0 ? sum + error : sum; }
$T result(partial running) { return corrected(running.sum, running.error); }

#define HAS_SUM_AND_ERROR

//@ running_product floating
// (value + error) * 2^exponent. Without an exponent of its own, the product of a later chunk could
// overflow, and make NaN of the zero before it.
typedef struct {
    $T value;
    $T error;
    int exponent;
} partial;

#define NEUTRAL 1

partial start(void)
{
    const partial empty = {1, 0, 0};
    return empty;
}

partial scaled_near_one(partial x)
{
    int shift;
    x.value = frexp(x.value, &shift);
    x.error = ldexp(x.error, -shift);
    x.exponent += shift;
    return x;
}

partial combine(partial first, partial second)
{
    $T product = first.value * second.value;
    if (!(fabs(product) > 0x1p-60f && fabs(product) < 0x1p60f)) {
        if (first.value == 0 || second.value == 0 || !isfinite(first.value) || !isfinite(second.value)) {
            const partial exact = {product, 0, 0};
            return exact;
        }
        first = scaled_near_one(first);
        second = scaled_near_one(second);
        product = first.value * second.value;
    }
    const $T error = fma(first.value, second.value, -product) +
                     (first.value * second.error + first.error * second.value);
    const $T value = product + error;
    const partial both = {value, error - (value - product),
                          clamp(first.exponent + second.exponent, -(1 << 29), 1 << 29)};
    return both;
}

partial append(partial before, $T x)
{
    const partial factor = {x, 0, 0};
    return combine(before, factor);
}

partial settle(partial running) { return running; }

$T result(partial running)
{
    return running.exponent == 0 ? running.value
                                 : ldexp(running.value, clamp(running.exponent, -4096, 4096));
}

//@ running_product complex
// value * 2^exponent, for the same reason.
typedef struct {
    $T value;
    int exponent;
} partial;

#define NEUTRAL (($T)(1, 0))

partial start(void)
{
    const partial empty = {NEUTRAL, 0};
    return empty;
}

partial scaled_near_one(partial x)
{
    const $R size = @larger_part(x.value);
    const int shift = size == 0 || !isfinite(size) ? 0 : ilogb(size);
    const partial scaled = {ldexp(x.value, -shift), x.exponent + shift};
    return scaled;
}

// The unrolled kernels call this in hundreds of places, which is too many copies to compile.
__attribute__((noinline))
partial combine(partial first, partial second)
{
    $T product = @product(first.value, second.value);
    if (!(@larger_part(product) > 0x1p-60f && @larger_part(product) < 0x1p60f)) {
        first = scaled_near_one(first);
        second = scaled_near_one(second);
        product = @product(first.value, second.value);
    }
    const partial both = {product, clamp(first.exponent + second.exponent, -(1 << 29), 1 << 29)};
    return both;
}

partial append(partial before, $T x)
{
    const partial factor = {x, 0};
    return combine(before, factor);
}

partial settle(partial running) { return running; }

$T result(partial running)
{
    return running.exponent == 0 ? running.value
                                 : ldexp(running.value, clamp(running.exponent, -4096, 4096));
}

//@ scan
#include "each_$form"

#include "unrolled"

// A work-item issues this many loads before it uses one.
#define BATCH 8

// Some neighbouring columns of one chunk.
typedef struct {
    long first;  // Where they start in the array.
    long carry;  // Where they start in the (outer, chunks, inner) array of totals or carries.
    long rows;
    int columns;
} strip;

// Strip `number` of those that are `width` columns wide.
strip strip_at(long number, int width, long length, long inner, long chunk, long chunks)
{
    const long across = (inner + width - 1) / width;
    const long chunk_number = across == 1 ? number : number / across;
    const long column = (number - chunk_number * across) * width;
    const long slab = chunks == 1 ? chunk_number : chunk_number / chunks;
    const long row = (chunk_number - slab * chunks) * chunk;
    const strip found = {(slab * length + row) * inner + column, chunk_number * inner + column,
                         min(chunk, length - row), (int)min((long)width, inner - column)};
    return found;
}

#include "scan_$form"

// There are few partials, so their kernels wait on latency alone. Only one work-item in `spacing`
// takes a strip, which spreads the strips over more compute units.
#define PARTIAL_BATCH (2 * BATCH)

kernel void total_partials(global const partial* partials, global partial* totals, int spacing,
                           long length, long inner, long chunk, long chunks, long items)
{
    FOR_EACH(item, items) {
        if (item % spacing != 0) {
            continue;
        }
        const strip own = strip_at(item / spacing, 1, length, inner, chunk, chunks);
        partial total = start();
        for (int row = 0; row < own.rows; row += PARTIAL_BATCH) {
            partial batch[PARTIAL_BATCH];
            UNROLLED
            for (int k = 0; k < PARTIAL_BATCH; ++k) {
                batch[k] = row + k < own.rows ? partials[own.first + (row + k) * inner] : start();
            }
            UNROLLED
            for (int k = 0; k < PARTIAL_BATCH; ++k) {
                total = combine(total, batch[k]);
            }
        }
        totals[own.carry] = settle(total);
    }
}

// Replaces each partial by the total of those before it. `carries` is null for a single chunk.
kernel void scan_partials(global partial* partials, global const partial* carries, int spacing,
                          long length, long inner, long chunk, long chunks, long items)
{
    FOR_EACH(item, items) {
        if (item % spacing != 0) {
            continue;
        }
        const strip own = strip_at(item / spacing, 1, length, inner, chunk, chunks);
        partial running = carries ? carries[own.carry] : start();
        for (int row = 0; row < own.rows; row += PARTIAL_BATCH) {
            partial batch[PARTIAL_BATCH];
            UNROLLED
            for (int k = 0; k < PARTIAL_BATCH; ++k) {
                batch[k] = row + k < own.rows ? partials[own.first + (row + k) * inner] : start();
            }
            UNROLLED
            for (int k = 0; k < PARTIAL_BATCH; ++k) {
                if (row + k < own.rows) {
                    partials[own.first + (row + k) * inner] = running;
                }
                running = combine(running, batch[k]);
            }
        }
    }
}

//@ scan_cpu
// A work-item walks strips that are wide enough to read whole runs of cache lines.
#define WIDTH $strip
#define ROWS_BETWEEN_SETTLES 64

kernel void total_strips(global const $T* restrict in, long offset, global partial* restrict totals,
                         long strips, long length, long inner, long chunk, long chunks)
{
    partial running[WIDTH];
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, WIDTH, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        // Short rows lie end to end. Taking several as one gives independent sums to vectorise.
        const int joined = inner < 32 ? 64 / (int)inner : 1;
        const int width = joined * own.columns;
        for (int column = 0; column < width; ++column) {
            running[column] = start();
        }
        for (long row = 0, step = 1; row < own.rows; row += joined, ++step) {
            const int count = min((long)joined, own.rows - row) * own.columns;
            for (int column = 0; column < count; ++column) {
                running[column] = append(running[column], from[row * inner + column]);
            }
            for (int column = 0; step % ROWS_BETWEEN_SETTLES == 0 && column < count; ++column) {
                running[column] = settle(running[column]);
            }
        }
        for (int column = width - 1; column >= own.columns; --column) {
            running[column - own.columns] = combine(running[column - own.columns], running[column]);
        }
        for (int column = 0; column < own.columns; ++column) {
            totals[own.carry + column] = running[column];
        }
    }
}

partial scan_run(partial running, global const $T* from, global $T1* to, int count)
{
#ifdef HAS_SUM_AND_ERROR
    // As a struct the two would share a register, and each sum would wait for the last error.
    $T sum = running.sum;
    $T error = running.error;
    for (int i = 0; i < count; ++i) {
        error += lost_from_sum(sum, from[i]);
        sum += from[i];
        to[i] = corrected(sum, error);
    }
    running.sum = sum;
    running.error = error;
#else
    for (int i = 0; i < count; ++i) {
        running = append(running, from[i]);
        to[i] = result(running);
    }
#endif
    return running;
}

kernel void scan_strips(global const $T* restrict in, long offset, global $T1* restrict out,
                        global const partial* restrict carries, long strips, long length,
                        long inner, long chunk, long chunks)
{
    partial running[WIDTH];
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, WIDTH, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        global $T1* to = out + own.first;
        if (inner == 1) {
            partial only = carries ? carries[own.carry] : start();
            for (long row = 0; row < own.rows; row += ROWS_BETWEEN_SETTLES) {
                const int count = min(own.rows - row, (long)ROWS_BETWEEN_SETTLES);
                only = settle(scan_run(only, from + row, to + row, count));
            }
            continue;
        }
        for (int column = 0; column < own.columns; ++column) {
            running[column] = carries ? carries[own.carry + column] : start();
        }
        for (long row = 0; row < own.rows; ++row) {
            for (int column = 0; column < own.columns; ++column) {
                running[column] = append(running[column], from[row * inner + column]);
                to[row * inner + column] = result(running[column]);
            }
            for (int column = 0; (row + 1) % ROWS_BETWEEN_SETTLES == 0 && column < own.columns; ++column) {
                running[column] = settle(running[column]);
            }
        }
    }
}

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
        partial running = carries ? carries[own.carry] : start();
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

// Narrow arrays: a group takes a tile of neighbouring rows, and a work-item a segment of $lanes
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
    const long row = (long)(number % chunks) * (segments * $lanes);
    const int left = item < busy ? (int)min((long)segments * $lanes, length - row) * inner - item : 0;
    in += (number / chunks * length + row) * inner + item;

    $T1 values[$lanes];
    UNROLLED
    for (int lane = 0; lane < $lanes; ++lane) {
        values[lane] = lane * busy < left ? in[lane * busy] : NEUTRAL;
    }
    partial total = start();
    UNROLLED
    for (int lane = 0; lane < $lanes; ++lane) {
        total = append(total, values[lane]);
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
    const int own = segment * $lanes * inner + column;

    uint restarts = 0;       // A bit for each lane.
    int earlier = segment;   // How many segments add to this one's last row...
    int spread = segments;   // ...which is fewer than this.
    if (period != 0) {
        const int phase = (uint)(segment * $lanes) % period;
        for (int lane = phase == 0 ? 0 : period - phase; lane < $lanes; lane += period) {
            restarts |= 1 << lane;
        }
        earlier = restarts != 0 ? 0 : (phase + $lanes - 1) / $lanes;
        spread = min(segments, period / $lanes + 2);
    }

    const uint number = get_group_id(0);
    const long slab_start = number / chunks * length;
    const long first_row = slab_start + number % chunks * chunk;
    const long end_row = min(first_row + chunk, min(slab_start + length, all_rows));
    partial carry = carries ? carries[(long)number * inner + column] : start();

    for (long row = first_row; row < end_row; row += segments * $lanes) {
        const int rows = min((long)segments * $lanes, end_row - row);
        const int left = rows * inner - item;
        global const $T* from = in + row * inner + item;
        $T1 values[$lanes];
        UNROLLED
        for (int lane = 0; lane < $lanes; ++lane) {
            values[lane] = lane * $group < left ? from[lane * $group] : NEUTRAL;
        }
        UNROLLED
        for (int lane = 0; lane < $lanes; ++lane) {
            tile[item + lane * $group] = values[lane];
        }
        LOCAL_BARRIER;

        partial running = segment == 0 ? carry : start();
        UNROLLED
        for (int lane = 0; lane < $lanes; ++lane) {
            values[lane] = segment < segments ? tile[own + lane * inner] : NEUTRAL;
            running = append(restarts >> lane & 1 ? start() : running, values[lane]);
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
        for (int lane = 0; lane < $lanes; ++lane) {
            running = append(restarts >> lane & 1 ? start() : running, values[lane]);
            if (segment < segments) {
                tile[own + lane * inner] = result(running);
            }
        }
        LOCAL_BARRIER;

        global $T1* to = out + row * inner + item;
        UNROLLED
        for (int lane = 0; lane < $lanes; ++lane) {
            const $T1 value = tile[item + lane * $group];
            if (lane * $group < left) {
                to[lane * $group] = value;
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
    local $T1 tile[$group * $lanes]; \
    local partial sums[2 * $group]; \
    scan_chunk(in + offset, out, carries, all_rows, length, inner, period, chunk, chunks, \
               is_one_tile, tile, sums)

WHOLE_GROUP
kernel void scan_tiles(TILE_PARAMETERS) { SCAN_CHUNK(inner, period, true); }

WHOLE_GROUP
kernel void scan_short_columns(TILE_PARAMETERS) { SCAN_CHUNK(1, period, true); }

WHOLE_GROUP
kernel void scan_column_tiles(TILE_PARAMETERS) { SCAN_CHUNK(1, 0, false); }
