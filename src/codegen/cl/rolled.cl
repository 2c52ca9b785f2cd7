// The rounds of a fused batch. A work-item keeps its elements of each variable in registers, and a
// row of `rows` says for each round what to read first, which statements to run, and what to write.

//@ rolled_gpu
// Any number of rounds. A work-item takes $unroll elements, `step` apart along x or along y.
kernel void rolled(
    $parameters)
{
    $find_place
    // A work-item past the edge runs no round, but stays for the barriers.
    const bool is_inside = x >= 0 && x < end && y < extent.y && z < extent.z;
    $locate
    $arrays: $name += ${name}_offset + ${name}_index;
    $operands: const int ${name}_step = step.x * ${name}_stride.x + step.y * ${name}_stride.y;
    const int room = step.x != 0 ? end - x : extent.y - y;

    // A turn past the end repeats the first one.
    int k[$unroll];
    FOR_TURNS k[turn] = turn * (step.x + step.y) < room ? turn : 0;
    $operands: $T ${name}_turns[$unroll];

    // Rows come through local memory, many at a time, so that no round waits for its own.
    local uint staged[$staged_rows * $row_words] __attribute__((aligned(16)));
    const int item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    const int items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    rows += (long)first_round * $row_words;
    for (int done = 0; done < rounds; done += $staged_rows) {
        const int taken = min(rounds - done, $staged_rows);
        for (int i = item; i < taken * $row_words; i += items) {
            const bool is_last_saves = done * $row_words + i == (rounds - 1) * $row_words + 2;
            staged[i] = rows[done * $row_words + i] | (is_last_saves ? last_saves : 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int number = 0; number < (is_inside ? taken : 0); ++number) {
            local const uint* row = staged + number * $row_words;
            const uint loads = row[0];
            const uint active = row[1];
            const uint saves = row[2];
            $scalars: const $S $name = *(local const $S*)(row + $word);
            if (loads != 0) {
                $arrays: if (loads & $bit) FOR_TURNS ${name}_turns[turn] = ($name + $moved)[k[turn] * ${name}_step];
                $positions: if (loads & $bit) FOR_TURNS ${name}_turns[turn] = ${name}_offset + $moved + (${name}_index + k[turn] * ${name}_step);
            }
            $members: if (active & $bit) FOR_TURNS $call;
            if (saves != 0) {
                $written: if (saves & $bit) FOR_TURNS ($name + $moved)[k[turn] * ${name}_step] = ${name}_turns[turn];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

//@ rolled_cpu
// Any number of rounds. Each work-item takes a run of pieces of rows, `step.x` elements long.
$run
{
    const uint across = (extent.x + step.x - 1) / step.x;
    const ulong pieces = (ulong)across * extent.y * extent.z;
    const uint last = pieces * (item + 1) / items;

    for (uint number = pieces * item / items; number < last; ++number) {
        const int x = number % across * step.x;
        const int y = number / across % extent.y;
        uint z = number / across / extent.y;
        $locate
        const int length = min(step.x, extent.x - x);

        for (int first = 0; first < length; first += $unroll * $width) {
            // A turn past the end repeats the first one.
            int k[$unroll];
            FOR_TURNS k[turn] = first + turn * $width < length ? first + turn * $width : first;
            $operands: const long ${name}_start = ${name}_offset + ${name}_index;
            $operands: $T ${name}_turns[$unroll];
            global const uint* row = rows + (long)first_round * $row_words;
            for (int left = rounds; left > 0; --left, row += $row_words) {
                const uint loads = row[0];
                const uint active = row[1];
                const uint saves = row[2] | (left == 1 ? last_saves : 0);
                $scalars: const $T $name = $spread(*(global const $S*)(row + $word));
                if (loads != 0) {
                    $arrays: if (loads & $bit) FOR_TURNS ${name}_turns[turn] = @read_at($name + ${name}_start + $moved, k[turn], ${name}_stride.x == 1 && length - k[turn] >= $width, ${name}_stride.x, length - k[turn]);
                    $positions: if (loads & $bit) FOR_TURNS ${name}_turns[turn] = @count_along(${name}_start + $moved, ${name}_stride.x, k[turn], length);
                }
                $members: if (active & $bit) FOR_TURNS $call;
                if (saves != 0) {
                    $written: if (saves & $bit) FOR_TURNS @write_at($name + ${name}_start + $moved, k[turn], ${name}_stride.x == 1 && length - k[turn] >= $width, ${name}_stride.x, length - k[turn], ${name}_turns[turn]);
                }
            }
        }
    }
}
kernel void rolled(rolled_PARAMETERS) { run_rolled(get_global_id(0), get_global_size(0), $arguments); }

//@ for_turns
#define FOR_TURNS _Pragma("unroll") for (int turn = 0; turn < $unroll; ++turn)
