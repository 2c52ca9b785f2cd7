// Cumulative sums, products and extremes of a contiguous $T array of shape (outer, length, inner)
// along its middle axis, as $T1. A long axis is cut into chunks: one pass totals each chunk, the
// totals are scanned, and a second pass scans each chunk from its carry. The grouping depends on the
// shape and the device alone, so results repeat exactly.

//@ cumulative_sum
#include "running_sum"

#include "scan"

//@ cumulative_prod
#include "running_product"

#include "scan"

//@ cumulative_min
#include "minimum_of"

#include "running_extreme"

//@ cumulative_max
#include "maximum_of"

#include "running_extreme"

//@ extreme_partial floating
typedef $T partial;

//@ extreme_partial signed
// NVIDIA's compiler gives wrong running extremes of shorts, unless they are held wider.
typedef long partial;

//@ extreme_partial unsigned
typedef ulong partial;

//@ running_extreme
#include "extreme_partial"
partial start(void) { return NEUTRAL; }
partial append(partial before, $T x) { return EXTREME(before, x); }
partial combine(partial first, partial second) { return EXTREME(first, second); }
partial settle(partial running) { return running; }
$T result(partial running) { return running; }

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

// Strip `number` of those that are `width` columns wide. Its divisions are long to compile.
__attribute__((noinline))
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

// Replaces each partial by the total of those before it, which for a chunk starts from its entry in
// `above`. With `only_totals` it changes none, and gives that entry the chunk's total instead.
// There are few partials, so this waits on latency alone. Only one work-item in `spacing` takes a
// strip, which spreads the strips over more compute units.
kernel void scan_partials(global partial* partials, global partial* above, int only_totals,
                          int spacing, long length, long inner, long chunk, long chunks, long strips)
{
    FOR_EACH(item, strips * spacing) {
        if (item % spacing != 0) {
            continue;
        }
        const strip own = strip_at(item / spacing, 1, length, inner, chunk, chunks);
        global partial* at = partials + own.first;
        partial running = chunks > 1 && !only_totals ? above[own.carry] : start();
        for (int left = own.rows; left > 0; left -= BATCH, at += BATCH * inner) {
            partial batch[BATCH];
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                batch[k] = k < left ? at[k * inner] : start();
            }
            UNROLLED
            for (int k = 0; k < BATCH; ++k) {
                if (k < left && !only_totals) {
                    at[k * inner] = running;
                }
                running = combine(running, batch[k]);
            }
        }
        if (only_totals) {
            above[own.carry] = settle(running);
        }
    }
}
