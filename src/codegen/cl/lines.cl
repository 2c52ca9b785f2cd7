// Vectors along a line of any stride, for the CPU forms of reductions and batches. The last vector
// of a line overlaps the one before it, so only a line that is shorter than a vector has to be read
// or written a lane at a time. Its spare lanes repeat its last element.

//@ vector_lanes
typedef union { $T vector; $S lanes[$width]; } @vector_lanes;

//@ read_lanes
__attribute__((noinline))
$T @read_lanes(global const $S* first, long stride, int length)
{
    $T values = *first;
    if (length >= $width) {
        $each_lane: values$lane = first[$lane_number * stride];
        return values;
    }
    @vector_lanes picked = {first[(length - 1) * stride]};
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int lane = 0; lane < length - 1; ++lane) {
        picked.lanes[lane] = first[lane * stride];
    }
    return picked.vector;
}

//@ write_lanes
__attribute__((noinline))
void @write_lanes(global $S* first, long stride, int length, $T values)
{
    const @vector_lanes given = {values};
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int lane = 0; lane < min($width, length); ++lane) {
        first[lane * stride] = given.lanes[lane];
    }
}

//@ read_at
// The vector from element `x` of a line on. `is_dense` says that it can be read at once.
static inline $T @read_at(global const $S* line, long x, bool is_dense, long stride, int length)
{
    if (usually(is_dense)) {
        return @read(line + x);
    }
    return usually(stride == 0) ? $spread(*line) : @read_lanes(line + x * stride, stride, length);
}

//@ write_at
static inline void @write_at(global $S* line, long x, bool is_dense, long stride, int length, $T values)
{
    if (usually(is_dense)) {
        @write(line + x, values);
    } else {
        @write_lanes(line + x * stride, stride, length, values);
    }
}

//@ count_along
static inline $T @count_along(long start, long stride, int first, int length)
{
    return start + convert_long$N(min((int$N)($lane_numbers) + first, (int$N)(length - 1))) * stride;
}
