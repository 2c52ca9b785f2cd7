// Work on arrays that are already sorted. It compares the keys of sort.cl, and so agrees with it.

//@ search
#include "key"

#include "each_$form"

// The $T1 elements of `sorted` are compared as $T.
#define SEARCH_PARAMETERS \
    global const $T1* sorted, long sorted_offset, long stride, long length, \
    global const $K* values, long offset, long count
#define KEY_AT(i) key_of(as_$K(($T)sorted[sorted_offset + (i) * stride]), 0)

// How many sorted elements have a key below `key`, or with `or_equal` not above it. Every search
// takes the same steps, with no branch on the data.
long count_below(global const $T1* sorted, long sorted_offset, long stride, long length, $U key,
                 bool or_equal)
{
    long found = 0;
    for (long left = length; left > 0; left /= 2) {
        const $U probe = KEY_AT(found + left / 2);
        found += (probe < key) | (or_equal & (probe == key)) ? left - left / 2 : 0;
    }
    return found;
}

kernel void find_places(SEARCH_PARAMETERS, int from_right, global long* places)
{
    FOR_EACH(i, count) {
        const $U key = key_of(values[offset + i], 0);
        places[i] = count_below(sorted, sorted_offset, stride, length, key, from_right);
    }
}

kernel void find_members(SEARCH_PARAMETERS, global uchar* is_member)
{
    FOR_EACH(i, count) {
        const $U bits = values[offset + i];
        const long place = count_below(sorted, sorted_offset, stride, length, key_of(bits, 0), false);
        is_member[i] = place < length && !is_nan(bits) && KEY_AT(place) == key_of(bits, 0);
    }
}

//@ unique
#include "key"

#include "each_$form"

// Marks where each run of equal elements starts. No NaN equals another.
kernel void mark_runs(global const $K* sorted, long count, global uchar* is_start)
{
    FOR_EACH(i, count) {
        is_start[i] = i == 0 || is_nan(sorted[i]) || key_of(sorted[i], 0) != key_of(sorted[i - 1], 0);
    }
}

// `counts` may be null, and so may `indices` and `order` together.
kernel void describe_runs(global const $K* sorted, global const long* order, long count,
                          global const long* starts, long runs, global $K* values,
                          global long* counts, global long* indices)
{
    FOR_EACH(run, runs) {
        const long start = starts[run];
        values[run] = sorted[start];
        if (counts) {
            counts[run] = (run + 1 < runs ? starts[run + 1] : count) - start;
        }
        if (indices) {
            indices[run] = order[start];
        }
    }
}

// Gives each element the number of its run, at the place that it had before the sort.
kernel void number_runs(global const long* order, long count, global const long* starts, long runs,
                        global long* inverse)
{
    FOR_EACH(i, count) {
        long run = 0;
        for (long left = runs; left > 1; left -= left / 2) {
            run += starts[run + left / 2] <= i ? left / 2 : 0;
        }
        inverse[order[i]] = run;
    }
}
