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
__attribute__((noinline))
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

// For the constant, it is so far below 0 that the sum over all axes is too.
__attribute__((noinline))
long offset_of(long place, long extent, long stride, int mode)
{
    const long within = place_within(place, extent, mode);
    return within < 0 ? LONG_MIN / MOST_AXES : within * stride;
}

#define SAMPLE_PARAMETERS \
    global const $T* restrict image, long offset, global const long* restrict extents, int ndim, \
    global const $T2* restrict coordinates, long first_coordinate, long count, long items, int order, \
    int mode, $T1 cval, global $T* restrict out

// With a constant number of axes, the loops are unrolled and the arrays stay in registers.
#define UNROLL _Pragma("unroll")

#define AXES 2
kernel void sample_2_axes(SAMPLE_PARAMETERS)
#include "sample_points"

#define AXES 3
kernel void sample_3_axes(SAMPLE_PARAMETERS)
#include "sample_points"

#undef UNROLL
#define UNROLL

#define AXES ndim
kernel void sample_any_axes(SAMPLE_PARAMETERS)
#include "sample_points"

//@ sample_points
// The body of a kernel for an image of AXES axes. A work-item's points are `items` apart, and it
// loads the next while it samples one.
{
    const int neighbour_mode = mode == CONSTANT || mode == WRAP ? MIRROR : mode;
    FOR_EACH(item, items) {
        $T1 given[MOST_AXES], limits[MOST_AXES];
        long strides[MOST_AXES];
        UNROLL for (int axis = AXES - 1; axis >= 0; --axis) {
            given[axis] = coordinates[first_coordinate + axis * count + item];
            // A coordinate below this has both neighbours inside, and an int holds them.
            limits[axis] = min(extents[axis] - 1, 1L << 24);
            strides[axis] = axis == AXES - 1 ? 1 : strides[axis + 1] * extents[axis + 1];
        }
        #pragma unroll 1
        for (long i = item; i < count; i += items) {
            // The offsets of the two neighbours along each axis, and the second one's share.
            long low[MOST_AXES], high[MOST_AXES];
            $T1 share[MOST_AXES];
            bool is_constant = false;
            UNROLL for (int axis = 0; axis < AXES; ++axis) {
                $T1 at = given[axis];
                if (i + items < count) {
                    given[axis] = coordinates[first_coordinate + axis * count + i + items];
                }
                if (at >= 0 && at < limits[axis]) {
                    share[axis] = at - (int)at;
                    low[axis] = (uint)((int)at + (order == 0 && share[axis] >= 0.5f)) * strides[axis];
                    high[axis] = low[axis] + strides[axis];
                    continue;
                }
                if (!(at >= 0 && at <= extents[axis] - 1)) {
                    is_constant |= mode == CONSTANT || !isfinite(at);
                    at = is_constant ? 0 : folded(at, extents[axis], mode);
                }
                share[axis] = at - floor(at);
                const long place = (long)floor(at) + (order == 0 && share[axis] >= 0.5f);
                low[axis] = offset_of(place, extents[axis], strides[axis], neighbour_mode);
                high[axis] = offset_of(place + 1, extents[axis], strides[axis], neighbour_mode);
            }
            $T1 sum = 0;
            UNROLL for (int corner = 0; corner < 1 << AXES; ++corner) {
                long element = 0;
                $T1 weight = 1;
                UNROLL for (int axis = 0; axis < AXES; ++axis) {
                    const bool is_high = corner >> (AXES - 1 - axis) & 1;
                    element += is_high ? high[axis] : low[axis];
                    weight *= is_high ? share[axis] : 1 - share[axis];
                }
                const bool is_outside = element < 0 || (order == 0 && corner > 0);
                const $T1 value = is_outside ? cval : ($T1)image[offset + element];
                sum = order != 0 ? sum + weight * value : corner == 0 ? value : sum;
            }
            out[i] = RESULT(is_constant ? cval : sum);
        }
    }
}
#undef AXES
