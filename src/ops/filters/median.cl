// The median of each window of a padded $T array. An output row has `width` elements. The window of
// its first one starts at `starts[row]`, and has its `size` elements at `offsets` from there.

//@ median_lanes_gpu
#define LANES 1
#define WIDE(name) name
#define LOAD_LANES(from) (*(from))
#define STORE_LANES(value, to) (*(to) = (value))

//@ median_lanes_cpu
// A work-item takes this many neighbours at once, so the padded array has as many to spare.
#define LANES 16
#define WIDE(name) name##16
#define LOAD_LANES(from) vload16(0, from)
#define STORE_LANES(value, to) vstore16(value, 0, to)

//@ median_order unsigned
#define LESSER min
#define GREATER max
#define KEEP_NAN(found, x) (found)
// The value that a key stands for. Keys are in the order of their values.
lanes value_of(keys key) { return key; }

//@ median_order signed
#define LESSER min
#define GREATER max
#define KEEP_NAN(found, x) (found)
lanes value_of(keys key) { return WIDE(as_$T)((keys)(key ^ TOP_BIT)); }

//@ median_order floating
#define LESSER fmin
#define GREATER fmax
#define KEEP_NAN(found, x) (IS_NAN(x) ? (x) : (found))
lanes value_of(keys key)
{
    key = clamp(key, (keys)(~as_$K(LOWEST)), (keys)(as_$K(HIGHEST) | TOP_BIT));
    return WIDE(as_$T)(key >= TOP_BIT ? key ^ TOP_BIT : ~key);
}

//@ window_median
#include "median_lanes_$form"

#include "each_$form"

#include "unrolled"

#include "type_limits"

typedef WIDE($T) lanes;
typedef WIDE($K) keys;
#define TOP_BIT (($K)(($K)1 << ($bits - 1)))

#include "median_order"

#define MEDIAN_PARAMETERS \
    global const $T* restrict padded, global const long* restrict starts, \
    global const long* restrict offsets, int size, long width, long per_row, long items, \
    global $T* restrict out
#define LOCATE_WINDOW \
    const long row = item / per_row, first = (item - row * per_row) * LANES; \
    global const $T* window = padded + starts[row] + first
#define EXCHANGE(i, j) \
    { const lanes lesser = LESSER(held[i], held[j]); held[j] = GREATER(held[i], held[j]); held[i] = lesser; }

// Stores up to `room` of the lanes.
void store_medians(lanes medians, global $T* to, long room)
{
    $T each[LANES];
    STORE_LANES(medians, each);
    for (int lane = 0; lane < min(room, (long)LANES); ++lane) {
        to[lane] = each[lane];
    }
}

#define CAPACITY 9
kernel void medians_of_9(MEDIAN_PARAMETERS)
#include "select_by_forgetting"

#define CAPACITY 25
kernel void medians_of_25(MEDIAN_PARAMETERS)
#include "select_by_forgetting"

#define CAPACITY 49
kernel void medians_of_49(MEDIAN_PARAMETERS)
#include "select_by_forgetting"

// Finds the median's key a bit at a time: it is the greatest with at most half of the window below.
kernel void medians_of_more(MEDIAN_PARAMETERS)
{
    FOR_EACH(item, items) {
        LOCATE_WINDOW;
        keys key = 0;
        for (int bit = $bits - 1; bit >= 0; --bit) {
            const keys raised = key | (keys)(($K)(($K)1 << bit));
            const lanes trial = value_of(raised);
            WIDE(int) below = 0;
            for (int k = 0; k < size; ++k) {
                below += WIDE(convert_int)(LOAD_LANES(window + offsets[k]) < trial) & 1;
            }
            key = WIDE(convert_$K)(below <= size / 2) ? raised : key;
        }
        lanes medians = value_of(key);
        for (int k = 0; k < size; ++k) {
            const lanes x = LOAD_LANES(window + offsets[k]);
            medians = KEEP_NAN(medians, x);
        }
        store_medians(medians, out + row * width + first, width - first);
    }
}

//@ select_by_forgetting
// The body of a kernel for windows of up to CAPACITY elements, which is odd. A smaller one is filled
// from both extremes. Of more than half of the elements, neither the least nor the greatest can be
// the median. So it looks at that many, and in each round drops those two and takes one more.
{
    const int lowest_until = size + CAPACITY / 2 - size / 2;
    FOR_EACH(item, items) {
        LOCATE_WINDOW;
        lanes held[CAPACITY], any_nan = 0;
        UNROLLED
        for (int k = 0; k < CAPACITY; ++k) {
            held[k] = (lanes)(k < lowest_until ? LOWEST : HIGHEST);
            if (k < size) {
                held[k] = LOAD_LANES(window + offsets[k]);
            }
            any_nan = KEEP_NAN(any_nan, held[k]);
        }
        UNROLLED
        for (int count = CAPACITY / 2 + 2; count >= 3; --count) {
            // The loops have constant bounds, so that each is unrolled before the one around it.
            UNROLLED
            for (int i = 0; i <= CAPACITY / 4; ++i) if (i < count / 2) EXCHANGE(i, count - 1 - i)
            UNROLLED
            for (int i = 1; i <= CAPACITY / 4; ++i) if (i <= (count - 1) / 2) EXCHANGE(0, i)
            UNROLLED
            for (int i = 1; i <= CAPACITY / 4; ++i) if (i <= (count - 1) / 2) EXCHANGE(count - 1 - i, count - 1)
            if (count > 3) {
                held[0] = held[CAPACITY + 3 - count];
            }
        }
        store_medians(KEEP_NAN(held[1], any_nan), out + row * width + first, width - first);
    }
}
#undef CAPACITY
