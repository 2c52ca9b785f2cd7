// A work-group that runs a table of steps, with a barrier after each. A row's first word has its
// step's kind and the number of its index check. It also holds its extents, buffers, offsets, strides and scalars, so the order and the number of
// the statements, and which arrays they share, are all data.

//@ resident_gpu
kernel void resident(
    $parameters)
{
    // Several groups run partitions that share no written array. Then `steps` counts copies of the run,
    // and the table starts with each partition's first row, rows in a copy, and part of scratch memory.
    if (get_num_groups(0) > 1) {
        const int4 partition = table[get_group_id(0)];
        first_step = partition.x;
        steps *= partition.y;
        buffer0 += partition.z;
    }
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
            switch ((uint)row->x % 1024) {
            $kinds: case $number: step$number(row, buffers, faults, check + (uint)row->x / 1024); break;
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }
}

//@ map_gpu
static inline void step$number(local const int4* row, global uchar* local* buffers, global long* faults, uint check)
{
    const int4 extent = row[0]; // The kind, the width, the height and the number of elements.
    local const int* words = (local const int*)row;
    $operands: const int4 ${name}_walk = row[1 + $slot];
    $arrays: global $S* $name = (global $S*)buffers[words[$word]];
    $gathered: global const $S* $name = (global const $S*)buffers[words[$word]];
    $gathered: const int ${name}_offset = words[$word + 1];
    $scalars: const $S $name = *(local const $S*)(words + $word);

    // A work-item takes $unroll elements of a line, `gap` apart. One past its end repeats the first.
    const int gap = (uint)(extent.y + $unroll - 1) / $unroll;
    const bool is_flat = extent.y == extent.w;
    #pragma unroll 1
    for (int task = get_local_id(0);; task += get_local_size(0)) {
        const int line = is_flat ? task >= gap : quotient(task, gap);
        if (line * extent.y >= extent.w) {
            return;
        }
        const int z = is_flat ? 0 : quotient(line, extent.z);
        const int first = task - line * gap;
        int at[$unroll];
        FOR_TURNS at[turn] = first + turn * gap < extent.y ? first + turn * gap : first;
        $operands: const int ${name}_start = ${name}_walk.x + (line - z * extent.z) * ${name}_walk.z + z * ${name}_walk.w;
        $loads: $T ${name}_turns[$unroll];
        $loads: FOR_TURNS ${name}_turns[turn] = $name[${name}_start + at[turn] * ${name}_walk.y];
        FOR_TURNS {
            $loads: const $T ${name}_value = ${name}_turns[turn];
            $positions: const long ${name}_value = ${name}_start + at[turn] * ${name}_walk.y;
            $stores: $T ${name}_value;
            $compute;
            $stores: $name[${name}_start + at[turn] * ${name}_walk.y] = ${name}_value;
        }
    }
}

//@ quotient
// Exact below 2^17, even if the reciprocal is a few units in the last place out.
static inline int quotient(int dividend, int divisor)
{
    return (int)((dividend + 0.5f) * (1.0f / divisor));
}

//@ fold_gpu
// Merges `extent.y` blocks of `extent.w` elements of scratch memory into the last of them.
static inline void step$number(local const int4* row, global uchar* local* buffers, global long* faults, uint check)
{
    const int4 extent = row[0];
    for (int i = get_local_id(0); i < extent.w; i += get_local_size(0)) {
        $streams: global $S* $name = (global $S*)buffers[0] + row[1 + $slot].x + i;
        $streams: $T ${name}_value = *$name;
        #pragma unroll 1
        for (int block = 1; block < extent.y; block += 8) {
            $streams: $T ${next}_turns[8];
            #pragma unroll
            for (int turn = 0; turn < 8; ++turn) {
                $streams: ${next}_turns[turn] = $name[min(block + turn, extent.y - 1) * extent.w];
            }
            #pragma unroll
            for (int turn = 0; turn < 8; ++turn) {
                $streams: const $T ${next}_value = ${next}_turns[turn];
                $streams: $T ${merged}_value;
                $compute;
                $streams: ${name}_value = block + turn < extent.y ? ${merged}_value : ${name}_value;
            }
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
        switch ((uint)row->x % 1024) {
        $kinds: case $number: step$number(row, buffers, faults, check + (uint)row->x / 1024); break;
        }
    }
}

//@ map_cpu
static inline void step$number(global const int4* row, global uchar** buffers, global long* faults, uint check)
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
static inline void step$number(global const int4* row, global uchar** buffers, global long* faults, uint check)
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
