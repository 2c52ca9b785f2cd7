// Work on arrays that are already sorted. It compares the keys of sort.cl, and so agrees with it.

//@ ranking
#include "key"

typedef $U rank;
rank rank_of($K bits) { return key_of(bits, 0); }
bool is_below(rank a, rank b) { return a < b; }
bool is_level(rank a, rank b) { return a == b; }

//@ ranking complex
// Numbers with a NaN come last, and among them a NaN part is above any other.
typedef $T rank;
rank rank_of($T z) { return z; }
bool is_nan($T z) { return @isnan(z); }
bool part_is_below($R a, $R b) { return a < b || (isnan(b) && !isnan(a)); }

bool is_below(rank a, rank b)
{
    if (is_nan(a) != is_nan(b)) {
        return is_nan(b);
    }
    return part_is_below(a.x, b.x) || (!part_is_below(b.x, a.x) && part_is_below(a.y, b.y));
}

bool is_level(rank a, rank b) { return !is_below(a, b) && !is_below(b, a); }

//@ search
#include "ranking"

#include "each_$form"

// The $T1 elements of `sorted` are compared as $T.
#define SEARCH_PARAMETERS \
    global const $T1* sorted, long sorted_offset, long stride, long length, \
    global const $K* values, long offset, long count
#define KEY_AT(i) rank_of(as_$K(($T)sorted[sorted_offset + (i) * stride]))

// How many sorted elements have a key below `key`, or with `or_equal` not above it. Every search
// takes the same steps, with no branch on the data.
long count_below(global const $T1* sorted, long sorted_offset, long stride, long length, rank key,
                 bool or_equal)
{
    long found = 0;
    for (long left = length; left > 0; left /= 2) {
        const rank probe = KEY_AT(found + left / 2);
        found += is_below(probe, key) | (or_equal & is_level(probe, key)) ? left - left / 2 : 0;
    }
    return found;
}

kernel void find_places(SEARCH_PARAMETERS, int from_right, global long* places)
{
    FOR_EACH(i, count) {
        const rank key = rank_of(values[offset + i]);
        places[i] = count_below(sorted, sorted_offset, stride, length, key, from_right);
    }
}

kernel void find_members(SEARCH_PARAMETERS, int invert, global uchar* answers)
{
    FOR_EACH(i, count) {
        const $K bits = values[offset + i];
        const long place = count_below(sorted, sorted_offset, stride, length, rank_of(bits), false);
        const bool is_member = place < length && !is_nan(bits) && is_level(KEY_AT(place), rank_of(bits));
        answers[i] = is_member != invert;
    }
}

//@ unique
#include "ranking"

#include "each_$form"

// Marks where each run of equal elements starts. No NaN equals another.
kernel void mark_runs(global const $K* sorted, long count, global uchar* is_start)
{
    FOR_EACH(i, count) {
        is_start[i] = i == 0 || is_nan(sorted[i]) || !is_level(rank_of(sorted[i]), rank_of(sorted[i - 1]));
    }
}

// Only `indices` needs `order`.
kernel void describe_runs(global const $K* sorted, global const long* order, long count,
                          global const long* starts, long runs, global $K* values,
                          global long* counts, global long* indices, int has_counts, int has_indices)
{
    FOR_EACH(run, runs) {
        // Mesa's llvmpipe also loads for one turn past the end, where `start` could be anything.
        const long start = starts[min(run, runs - 1)];
        values[run] = sorted[start];
        if (has_counts) {
            counts[run] = (run + 1 < runs ? starts[run + 1] : count) - start;
        }
        if (has_indices) {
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
