// Samples a contiguous $T image at points whose coordinates are $T2, computing in $T1. The
// coordinates have the shape (ndim, count).

//@ sample_result floating
#define RESULT(value) ($T)(value)

//@ sample_result integer
#define RESULT(value) convert_${T}_sat(round(value))

//@ map_coordinates
#include "each_$form"

#include "boundary_modes"

#include "sample_result"

#define MOST_AXES 16

// Brings a finite coordinate close to the axis. As in SciPy, this comes before any rounding, which
// decides the ties of order 0.
$T1 folded($T1 at, long extent, int mode)
{
    const $T1 last = extent - 1;
    if (mode == GRID_CONSTANT) {
        return clamp(at, ($T1)-2, last + 2);
    }
    if (mode == NEAREST || extent == 1) {
        return clamp(at, ($T1)0, last);
    }
    if (mode == WRAP) {
        return at < 0 ? fmod(at, last) + last : fmod(at, last);
    }
    if (mode == GRID_WRAP) {
        return fmod(at, last + 1);
    }
    if (mode == MIRROR) {
        const $T1 rest = fmod(fabs(at), 2 * last);
        return rest >= (at < 0 ? last : last + 1) ? 2 * last - rest : rest;
    }
    const $T1 rest = fmod(fabs(at), 2 * (last + 1));
    return at < 0 ? (rest > last + 1 ? 2 * (last + 1) - rest : rest - 1)
                  : (rest >= last + 1 ? 2 * last + 1 - rest : rest);
}

// With a constant `ndim`, its arrays stay in registers.
__attribute__((always_inline)) $T1 sample_at(const int ndim, global const $T* image,
                                             global const long* extents, global const $T2* point,
                                             long count, int order, int mode, $T1 cval)
{
    // The two neighbours along each axis, with -1 for the constant, and the share of the second.
    long low[MOST_AXES], high[MOST_AXES];
    $T1 share[MOST_AXES];
    const int neighbour_mode = mode == CONSTANT || mode == WRAP ? MIRROR : mode;
    for (int axis = 0; axis < ndim; ++axis) {
        $T1 at = point[axis * count];
        if (!(at >= 0 && at <= extents[axis] - 1)) {
            if (mode == CONSTANT || !isfinite(at)) {
                return cval;
            }
            at = folded(at, extents[axis], mode);
        }
        const $T1 whole = floor(at);
        share[axis] = at - whole;
        const long place = (long)whole + (order == 0 && share[axis] >= 0.5f);
        low[axis] = place_within(place, extents[axis], neighbour_mode);
        high[axis] = place_within(place + 1, extents[axis], neighbour_mode);
    }
    $T1 sum = 0;
    for (int corner = 0; corner < 1 << ndim; ++corner) {
        long element = 0;
        bool is_outside = false;
        $T1 weight = 1;
        for (int axis = 0; axis < ndim; ++axis) {
            const bool is_high = corner >> (ndim - 1 - axis) & 1;
            const long place = is_high ? high[axis] : low[axis];
            is_outside |= place < 0;
            element = element * extents[axis] + place;
            weight *= is_high ? share[axis] : 1 - share[axis];
        }
        const $T1 value = is_outside ? cval : ($T1)image[element];
        if (order == 0) {
            return value;
        }
        sum += weight * value;
    }
    return sum;
}

#define SAMPLE_PARAMETERS \
    global const $T* restrict image, long offset, global const long* restrict extents, int ndim, \
    global const $T2* restrict coordinates, long first_coordinate, long count, int order, int mode, \
    $T1 cval, global $T* restrict out
#define SAMPLE_ALL(ndim) \
    FOR_EACH(i, count) { \
        out[i] = RESULT(sample_at(ndim, image + offset, extents, coordinates + first_coordinate + i, \
                                  count, order, mode, cval)); \
    }

kernel void sample_2_axes(SAMPLE_PARAMETERS) { SAMPLE_ALL(2) }
kernel void sample_3_axes(SAMPLE_PARAMETERS) { SAMPLE_ALL(3) }
kernel void sample_any_axes(SAMPLE_PARAMETERS) { SAMPLE_ALL(ndim) }
