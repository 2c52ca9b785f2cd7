// One work-group that runs a table of steps, with a barrier after each. A row names its step's
// kind, and holds its extents, buffers, offsets, strides and scalars, so the order and the number of
// the statements, and which arrays they share, are all data.

//@ resident_gpu
kernel void resident(
    $parameters)
{
    global uchar* local buffers[$buffer_count];
    if (get_local_id(0) == 0) {
        $each_buffer: buffers[$number] = $name;
    }
    // Rows come through local memory, many at a time, so that no step waits for its own.
    local int4 staged[$staged_rows * $row_quads];
    table += (long)first_step * $row_quads;
    for (int done = 0; done < steps; done += $staged_rows) {
        const int taken = min(steps - done, $staged_rows);
        for (int i = get_local_id(0); i < taken * $row_quads; i += get_local_size(0)) {
            staged[i] = table[done * $row_quads + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 0; step < taken; ++step) {
            local const int4* row = staged + step * $row_quads;
            switch (row->x) {
            $kinds: case $number: step$number(row, buffers, faults); break;
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }
}

//@ map_gpu
inline void step$number(local const int4* row, global uchar* local* buffers, global long* faults)
{
    const int4 extent = row[0]; // The kind, the width, the height and the number of elements.
    local const int* words = (local const int*)row;
    $operands: const int4 ${name}_walk = row[1 + $slot];
    $arrays: global $S* $name = (global $S*)buffers[words[$word]] + ${name}_walk.x;
    $gathered: global const $S* $name = (global const $S*)buffers[words[$word]];
    $gathered: const int ${name}_offset = words[$word + 1];
    $scalars: const $S $name = *(local const $S*)(words + $word);

    if (extent.y != extent.w) {
        #pragma unroll 1
        for (uint i = get_local_id(0); i < extent.w; i += get_local_size(0)) {
            const uint line = i / extent.y;
            const int3 at = (int3)(i - line * extent.y, line % extent.z, line / extent.z);
            $loads: const $T ${name}_value = $name[distance_to(at, ${name}_walk)];
            $positions: const long ${name}_value = ${name}_walk.x + distance_to(at, ${name}_walk);
            $stores: $T ${name}_value;
            $compute;
            $stores: $name[distance_to(at, ${name}_walk)] = ${name}_value;
        }
        return;
    }

    // A single row. A lane past its end repeats the first one.
    const int items = get_local_size(0);
    #pragma unroll 1
    for (int first = get_local_id(0); first < extent.w; first += $lanes * items) {
        int at[$lanes];
        FOR_LANES at[lane] = first + lane * items < extent.w ? first + lane * items : first;
        $loads: $T ${name}_lanes[$lanes];
        $loads: FOR_LANES ${name}_lanes[lane] = $name[at[lane] * ${name}_walk.y];
        FOR_LANES {
            $loads: const $T ${name}_value = ${name}_lanes[lane];
            $positions: const long ${name}_value = ${name}_walk.x + at[lane] * ${name}_walk.y;
            $stores: $T ${name}_value;
            $compute;
            $stores: $name[at[lane] * ${name}_walk.y] = ${name}_value;
        }
    }
}

//@ distance_to
inline int distance_to(int3 at, int4 walk)
{
    return at.x * walk.y + at.y * walk.z + at.z * walk.w;
}

//@ fold_gpu
// Merges `extent.y` blocks of `extent.w` elements of scratch memory into the last of them.
inline void step$number(local const int4* row, global uchar* local* buffers, global long* faults)
{
    const int4 extent = row[0];
    for (int i = get_local_id(0); i < extent.w; i += get_local_size(0)) {
        $streams: global $S* $name = (global $S*)buffers[0] + row[1 + $slot].x + i;
        $streams: $T ${name}_value = *$name;
        #pragma unroll 4
        for (int block = 1; block < extent.y; ++block) {
            $streams: const $T ${next}_value = $name[block * extent.w];
            $streams: $T ${merged}_value;
            $compute;
            $streams: ${name}_value = ${merged}_value;
        }
        $streams: $name[(extent.y - 1) * extent.w] = ${name}_value;
    }
}

//@ resident_cpu
// A single work-item, which needs no barrier.
kernel void resident(
    $parameters)
{
    global uchar* buffers[$buffer_count];
    $each_buffer: buffers[$number] = $name;
    global const int4* row = table + (long)first_step * $row_quads;
    for (int step = 0; step < steps; ++step, row += $row_quads) {
        switch (row->x) {
        $kinds: case $number: step$number(row, buffers, faults); break;
        }
    }
}

//@ map_cpu
inline void step$number(global const int4* row, global uchar** buffers, global long* faults)
{
    const int4 extent = row[0]; // The kind, the width, the height and the number of elements.
    global const int* words = (global const int*)row;
    $operands: const int4 ${name}_walk = row[1 + $slot];
    $arrays: global $S* $name = (global $S*)buffers[words[$word]];
    $gathered: global const $S* $name = (global const $S*)buffers[words[$word]];
    $gathered: const int ${name}_offset = words[$word + 1];
    $scalars: const $S $name = *(global const $S*)(words + $word);

    // Where every array has its elements side by side, whole vectors need no test of a stride.
    int dense_width = extent.y - extent.y % $width;
    $arrays: dense_width = ${name}_walk.y == 1 ? dense_width : 0;

    for (int z = 0, done = 0; done < extent.w; ++z) {
        for (int y = 0; y < extent.z; ++y, done += extent.y) {
            $operands: const long ${name}_start = ${name}_walk.x + (y * ${name}_walk.z + z * ${name}_walk.w);
            #pragma unroll 1
            for (long x = 0; x < dense_width; x += $width) {
                $loads: const $T ${name}_value = @read($name + ${name}_start + x);
                $positions: const $T ${name}_value = @count_along(${name}_start, ${name}_walk.y, x, extent.y);
                $stores: $T ${name}_value;
                $compute;
                $stores: @write($name + ${name}_start + x, ${name}_value);
            }
            #pragma unroll 1
            for (int x = dense_width; x < extent.y; x += $width) {
                $loads: const $T ${name}_value = @read_along($name + ${name}_start, ${name}_walk.y, x, extent.y);
                $positions: const $T ${name}_value = @count_along(${name}_start, ${name}_walk.y, x, extent.y);
                $stores: $T ${name}_value;
                $compute;
                $stores: @write_along($name + ${name}_start, ${name}_walk.y, x, extent.y, ${name}_value);
            }
        }
    }
}

//@ fold_cpu
// Merges `extent.y` blocks of `extent.w` elements of scratch memory into the last of them. That
// memory has room for a vector past its end.
inline void step$number(global const int4* row, global uchar** buffers, global long* faults)
{
    const int4 extent = row[0];
    $streams: global $S* $name = (global $S*)buffers[0] + row[1 + $slot].x;
    for (int i = 0; i < extent.w; i += $width) {
        $streams: $T ${name}_value = @read($name + i);
        for (int block = 1; block < extent.y; ++block) {
            $streams: const $T ${next}_value = @read($name + block * extent.w + i);
            $streams: $T ${merged}_value;
            $compute;
            $streams: ${name}_value = ${merged}_value;
        }
        $streams: @write_along($name + (extent.y - 1) * extent.w, 1, i, extent.w, ${name}_value);
    }
}
