// Folds the window around each element of a contiguous $T array, in the type $T1: into a weighted
// sum, a minimum or a maximum.
//
// The array is a list of rows. A row is `length` places of `inner` elements, and a window takes
// `taps` neighbouring places, of which `before` lie in front of its own. It may also span several
// rows: `axes` has the extent, the window and the `before` of each axis outside the rows, innermost
// first. The weights are in C order, and a `weight_step` of -1 reverses them along every axis.

//@ boundary_modes
// The values of `ndimage::mode`.
enum { REFLECT, CONSTANT, NEAREST, MIRROR, WRAP, GRID_CONSTANT, GRID_WRAP };

// The place within `extent` whose element stands at `place`, or -1 for the constant.
long place_within(long place, long extent, int mode)
{
    if (place >= 0 && place < extent) {
        return place;
    }
    if (mode == CONSTANT || mode == GRID_CONSTANT) {
        return -1;
    }
    if (mode == NEAREST || extent == 1) {
        return place < 0 ? 0 : extent - 1;
    }
    const bool wraps = mode == WRAP || mode == GRID_WRAP;
    const int repeats_edge = mode != MIRROR;
    const long period = wraps ? extent : 2 * (extent - 1 + repeats_edge);
    long distance = place < 0 ? -place - repeats_edge : place;
    if (distance >= period) {
        distance %= period;
    }
    return wraps ? (place < 0 ? extent - 1 - distance : distance)
                 : (distance < extent ? distance : period - repeats_edge - distance);
}

//@ weighted_term
#define TERM(x, weight) ((x) * (weight))
#define IS_ZERO(weight) ((weight) == 0)
#define FINISH(total) ($T)(divisor == 1 ? (total) : (total) / divisor)

//@ weighted_term integer
#define TERM(x, weight) ((x) * (weight))
#define IS_ZERO(weight) ((weight) == 0)
#define FINISH(total) ($T)(long)(divisor == 1 ? (total) : (total) / divisor)

//@ weighted_term complex
// A real weight must not make NaN of one part because the other is infinite.
#define TERM(z, weight) ((weight).y == 0 ? (z) * (weight).x : @multiply(z, weight))
#define IS_ZERO(weight) ((weight).x == 0 && (weight).y == 0)
#define FINISH(total) ((total) / divisor.x)

//@ window_sum
#include "weighted_term"
#define NEUTRAL (($T1)(0))
#define FOLD(total, x, weight) ((total) + TERM(x, weight))

#include "window"

//@ window_minimum
#include "minimum_of"

#include "window_extreme"

//@ window_maximum
#include "maximum_of"

#include "window_extreme"

//@ window_extreme
#define FOLD(total, x, weight) EXTREME(total, x)
#define IS_ZERO(weight) false
#define FINISH(total) (total)

#include "window"

//@ window
#include "each_$form"

#include "boundary_modes"

// With a `weight_step` of 0 there are no weights, and each is `unit`.
#define FOLD_PARAMETERS \
    global const $T* restrict in, long offset, global $T* restrict out, \
    global const $T1* restrict weights, long first_weight, long weight_step, $T1 unit, \
    int skips_zeros, int row_taps, long taps, long before, long length, long inner, int mode, \
    $T1 cval, $T1 divisor
// An output row has `count` elements, and `per_row` of the `items` work on it.
#define WINDOW_PARAMETERS \
    FOLD_PARAMETERS, int skips_outside, global const long* restrict axes, int axis_count, \
    long count, int pitch, long per_row, long items
#define WEIGHT(row_tap, tap) \
    (weight_step == 0 ? unit : weights[first_weight + ((row_tap) * taps + (tap)) * weight_step])

// The row that tap `row_tap` of the window around `row` reads, or -1 for the constant.
long source_row(global const long* axes, int axis_count, long row, uint row_tap, int mode)
{
    long found = 0, stride = 1;
    for (int axis = 0; axis < axis_count; ++axis, axes += 3) {
        const long outer = row < axes[0] ? 0 : row / axes[0];
        const uint outer_tap = row_tap < axes[1] ? 0 : row_tap / (uint)axes[1];
        const long place = place_within(
            row - outer * axes[0] + row_tap - outer_tap * axes[1] - axes[2], axes[0], mode);
        if (place < 0) {
            return -1;
        }
        found += place * stride;
        stride *= axes[0];
        row = outer;
        row_tap = outer_tap;
    }
    return found + row * stride;
}

// What stands at `element`, which is outside the row.
__attribute__((noinline))
$T1 beyond_row(global const $T* row, long element, long length, long inner, int mode, $T1 cval)
{
    const long place = inner == 1    ? element
                       : element < 0 ? -1 - (-1 - element) / inner
                                     : element / inner;
    const long within = place_within(place, length, mode);
    return within < 0 ? cval : ($T1)row[element + (within - place) * inner];
}

#include "window_$form"

// Long windows with no weights along one axis, in a time that does not depend on their length: van
// Herk's method. A work-item makes `taps` neighbouring places of one line. Each of their windows is
// the end of the first one's, which goes through `ends`, and then the start of what follows that.
// `ends` has the shape of the output, and may be the output.
kernel void fold_long_windows(global const $T* restrict in, long offset, global $T* out,
                              global $T1* ends, $T1 unit, long taps, long before, long length,
                              long inner, int mode, $T1 cval, $T1 divisor, long blocks, long items)
{
    FOR_EACH(item, items) {
        const long number = item / inner, slab = number / blocks;
        const long line = slab * length * inner + (item - number * inner);
        const long first = (number - slab * blocks) * taps;
        const long count = min(taps, length - first);
        $T1 total = NEUTRAL;
        for (long k = taps - 1; k >= 0; --k) {
            const long place = place_within(first - before + k, length, mode);
            const $T1 x = place < 0 ? cval : ($T1)in[offset + line + place * inner];
            total = FOLD(total, x, unit);
            if (k < count) {
                ends[line + (first + k) * inner] = total;
            }
        }
        total = NEUTRAL;
        for (long k = 0; k < count; ++k) {
            const $T1 end = ends[line + (first + k) * inner];
            const $T1 whole = FOLD(total, end, unit);
            out[line + (first + k) * inner] = FINISH(whole);
            const long place = place_within(first - before + taps + k, length, mode);
            const $T1 x = place < 0 ? cval : ($T1)in[offset + line + place * inner];
            total = FOLD(total, x, unit);
        }
    }
}

//@ window_gpu
#include "unrolled"
#include "whole_group"

#define SHARE 8

// The taps of one row, where none reaches past its ends. A constant `gap` saves an address for each load.
#define FOLD_INSIDE(gap) \
    global const $T* run = from + start; \
    _Pragma("unroll 2") for (long tap = 0; tap < taps; ++tap, run += inner) { \
        const $T1 weight = WEIGHT(row_tap, tap); \
        const bool is_skipped = skips_zeros && IS_ZERO(weight); \
        UNROLLED for (int k = 0; k < SHARE; ++k) { \
            const $T1 x = run[k * (gap)]; \
            totals[k] = is_skipped ? totals[k] : FOLD(totals[k], x, weight); \
        } \
    }

// A work-item makes SHARE elements that lie `pitch` apart, and its neighbours make those between.
// The windows of a group overlap, so most loads come from its cache.
kernel void fold_windows(WINDOW_PARAMETERS)
{
    FOR_EACH(item, items) {
        // Neighbouring warps take the same columns of neighbouring rows. They share more loads so, and
        // the slow ones at the rows' ends hold up no others.
        const long rows = items / per_row;
        const long piece = pitch == 32 ? item / 32 / rows : 0;
        const long row = pitch == 32 ? item / 32 - piece * rows : item / per_row;
        const long own = pitch == 32 ? piece * 32 + item % 32 : item - row * per_row;
        const long first = own + own / pitch * pitch * (SHARE - 1);
        if (first >= count) {
            continue;
        }
        const int last = min(count - 1 - first, (long)(SHARE - 1) * pitch);
        $T1 totals[SHARE];
        UNROLLED
        for (int k = 0; k < SHARE; ++k) {
            totals[k] = NEUTRAL;
        }
        for (int row_tap = 0; row_tap < row_taps; ++row_tap) {
            const long source = source_row(axes, axis_count, row, row_tap, mode);
            const long size = source < 0 ? 0 : length * inner;
            global const $T* from = in + offset + source * size;
            long start = first - before * inner;
            if (start >= 0 && start + (taps - 1) * inner + (SHARE - 1) * pitch < size) {
                if (pitch == 32) {
                    FOLD_INSIDE(32)
                } else {
                    FOLD_INSIDE(pitch)
                }
                continue;
            }
            for (long tap = 0; tap < taps; ++tap, start += inner) {
                const $T1 weight = WEIGHT(row_tap, tap);
                if (skips_zeros && IS_ZERO(weight)) {
                    continue;
                }
                if (start >= 0 && start + last < size) {
                    global const $T* run = from + start;
                    UNROLLED
                    for (int k = 0; k < SHARE; ++k) {
                        const $T1 x = run[min(k * pitch, last)];
                        totals[k] = FOLD(totals[k], x, weight);
                    }
                    continue;
                }
                $T1 x[SHARE];
                UNROLLED
                for (int k = 0; k < SHARE; ++k) {
                    const long element = start + min(k * pitch, last);
                    x[k] = element >= 0 && element < size ? ($T1)from[element] : cval;
                }
                UNROLLED
                for (int k = 0; k < SHARE; ++k) {
                    const long element = start + min(k * pitch, last);
                    const bool is_outside = element < 0 || element >= size;
                    if (is_outside && source >= 0 && mode != CONSTANT) {
                        x[k] = beyond_row(from, element, length, inner, mode, cval);
                    }
                    totals[k] = is_outside && skips_outside ? totals[k] : FOLD(totals[k], x[k], weight);
                }
            }
        }
        global $T* to = out + row * count + first;
        UNROLLED
        for (int k = 0; k < SHARE; ++k) {
            if (k * pitch <= last) {
                to[k * pitch] = FINISH(totals[k]);
            }
        }
    }
}

// For small windows on images with `height` rows each. A group brings all that a tile reads
// into local memory, and each team of 32 work-items then makes one row of it.
#define TEAMS ($group / 32)
WHOLE_GROUP
kernel void fold_tiles(FOLD_PARAMETERS, int rows_before, long height, uint across, uint down,
                       local $T1* staged)
{
    const int lane = get_local_id(0) % 32, team = get_local_id(0) / 32;
    const uint band = (uint)get_group_id(0) / across, image = band / down;
    const long left = (long)((uint)get_group_id(0) - band * across) * (32 * SHARE);
    const long top = (long)(band - image * down) * TEAMS;
    const long width = length * inner, start = left - before * inner;
    const int pitch = 32 * SHARE + (int)((taps - 1) * inner);
    #pragma unroll 1
    for (int i = team; i < TEAMS + row_taps - 1; i += TEAMS) {
        const long source = place_within(top + i - rows_before, height, mode);
        global const $T* from = in + offset + (image * height + source) * width;
        const int low = clamp(-start, 0L, (long)pitch);
        const int high = source < 0 ? low : clamp(width - start, (long)low, (long)pitch);
        local $T1* const line = staged + i * pitch;
        #pragma unroll 1
        for (int j = low + lane; j < high; j += 32 * (SHARE + 1)) {
            $T1 x[SHARE + 1];
            UNROLLED for (int k = 0; k <= SHARE; ++k) x[k] = j + 32 * k < high ? ($T1)from[start + j + 32 * k] : cval;
            UNROLLED for (int k = 0; k <= SHARE; ++k) if (j + 32 * k < high) line[j + 32 * k] = x[k];
        }
        #pragma unroll 1
        for (int j = lane; j < pitch - (high - low); j += 32) {
            const int at = j < low ? j : j + high - low;
            line[at] = source < 0 ? cval : beyond_row(from, start + at, length, inner, mode, cval);
        }
    }
    LOCAL_BARRIER;

    $T1 totals[SHARE];
    UNROLLED for (int k = 0; k < SHARE; ++k) totals[k] = NEUTRAL;
    weights += first_weight;
    #pragma unroll 1
    for (int row_tap = 0; row_tap < row_taps; ++row_tap) {
        local const $T1* run = staged + (team + row_tap) * pitch + lane;
        #pragma unroll 1
        for (int tap = 0; tap < (int)taps; ++tap, run += (int)inner, weights += weight_step) {
            const $T1 weight = weight_step == 0 ? unit : *weights;
            if (!(skips_zeros && IS_ZERO(weight))) {
                UNROLLED for (int k = 0; k < SHARE; ++k) totals[k] = FOLD(totals[k], run[32 * k], weight);
            }
        }
    }
    const int room = top + team < height ? min(width - left, 32L * SHARE) : 0;
    out += (image * height + top + team) * width + left + lane;
    UNROLLED for (int k = 0; k < SHARE; ++k) if (lane + 32 * k < room) out[32 * k] = FINISH(totals[k]);
}

//@ window_cpu
// A work-item makes a strip of a row, and passes over it once for each tap.
kernel void fold_windows(WINDOW_PARAMETERS)
{
    $T1 totals[$strip];
    FOR_EACH(item, items) {
        const long row = item / per_row;
        const long first = (item - row * per_row) * $strip;
        const long width = min(count - first, (long)$strip);
        for (long i = 0; i < width; ++i) {
            totals[i] = NEUTRAL;
        }
        for (int row_tap = 0; row_tap < row_taps; ++row_tap) {
            const long source = source_row(axes, axis_count, row, row_tap, mode);
            const long size = source < 0 ? 0 : length * inner;
            global const $T* from = in + offset + source * size;
            long start = first - before * inner;
            for (long tap = 0; tap < taps; ++tap, start += inner) {
                const $T1 weight = WEIGHT(row_tap, tap);
                if (skips_zeros && IS_ZERO(weight)) {
                    continue;
                }
                const long low = clamp(-start, 0L, width);
                const long high = clamp(size - start, low, width);
                for (long i = low; i < high; ++i) {
                    const $T1 x = from[start + i];
                    totals[i] = FOLD(totals[i], x, weight);
                }
                for (long i = low > 0 ? 0 : high; i < width && !skips_outside;
                     i = i + 1 == low ? high : i + 1) {
                    const $T1 x = source < 0 || mode == CONSTANT
                                      ? cval
                                      : beyond_row(from, start + i, length, inner, mode, cval);
                    totals[i] = FOLD(totals[i], x, weight);
                }
            }
        }
        global $T* to = out + row * count + first;
        for (long i = 0; i < width; ++i) {
            to[i] = FINISH(totals[i]);
        }
    }
}
