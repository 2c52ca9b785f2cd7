// The CPU form of resident.cl. A single work-item runs each list of steps, and so needs no barrier.
// Vectors lie along x, as lines.cl describes.

//@ resident_cpu
kernel void resident(
    $parameters)
{
    $find_partition
    global uchar* buffers[$buffer_count];
    $each_buffer: buffers[$number] = $name;
    for (int step = 0; step < steps; ++step, table += $row_quads) {
        const uint head = table->x;
        switch (head / $one_kind) {
        $kinds: case $number: step$number(table, buffers, faults, check + head % $one_kind / $one_check); break;
        }
    }
}

//@ find_vectors
const int last_x = max(extent.x - $width, 0);
$arrays: const bool ${name}_dense = extent.x >= $width && ${name}_walk.y == 1;

//@ map_cpu
__attribute__((noinline))
void step$number(global const int4* row, global uchar** buffers, global long* faults, uint check)
{
    $step_values
    $find_vectors
    for (int z = 0; z < extent.z; ++z) {
        for (int y = 0; y < extent.y; ++y) {
            $operands: const long ${name}_start = ${name}_walk.x + (y * ${name}_walk.z + z * ${name}_walk.w);
            // A vector is stored only after the next has been read, since the two may overlap.
            $stores: $T ${name}_value = 0;
            long x = -$width;
            #pragma unroll 1
            do {
                const long before = x;
                x = min(x + $width, (long)last_x);
                $loads: const $T ${name}_value = @read_at($name + ${name}_start, x, ${name}_dense, ${name}_walk.y, extent.x);
                $positions: const $T ${name}_value = @count_along(${name}_start, ${name}_walk.y, x, extent.x);
                $stores: if (before >= 0) @write_at($name + ${name}_start, before, ${name}_dense, ${name}_walk.y, extent.x, ${name}_value);
                $compute;
            } while (x < last_x);
            $stores: @write_at($name + ${name}_start, x, ${name}_dense, ${name}_walk.y, extent.x, ${name}_value);
        }
    }
}

//@ reduce_cpu
// Reduces along x, or if it goes `down`, along y with a result in each lane.
__attribute__((noinline))
void step$number(global const int4* row, global uchar** buffers, global long* faults, uint check)
{
    $step_values
    $find_vectors
    const bool down = row[$split].w;
    const int turns = down ? extent.y : (extent.x + $width - 1) / $width;
    const int lines = down ? (extent.x + $width - 1) / $width : extent.y;
    $operands: const long ${name}_pitch = down ? ${name}_walk.z : 0;
    for (int z = 0; z < extent.z; ++z) {
        for (int line = 0; line < lines; ++line) {
            $operands: const long ${name}_start = ${name}_walk.x + ((down ? 0 : line) * ${name}_walk.z + z * ${name}_walk.w);
            $if_plain: $T totals = ($T)(${reducer}_start()), block = totals, error = 0;
            $if_paired: ${reducer}_state totals[$width];
            $if_paired: for (int lane = 0; lane < $width; ++lane) totals[lane] = ${reducer}_start();
            $loads: $T ${name}_value = 0;
            #pragma unroll 1
            for (int turn = 0; turn < turns; ++turn) {
                const int wanted = (down ? line : turn) * $width;
                const int x = min(wanted, last_x);
                $loads: if (!down || turn == 0 || ${name}_pitch != 0) ${name}_value = @read_at($name + ${name}_start + turn * ${name}_pitch, x, ${name}_dense, ${name}_walk.y, extent.x);
                $positions: const $T ${name}_value = @count_along(${name}_start + turn * ${name}_pitch, ${name}_walk.y, x, extent.x);
                $stores: $T ${name}_value;
                $compute;
                $if_plain: $take_vector
                $if_paired: $take_lanes
            }
            $if_plain: $put_vector
            $if_paired: $put_lanes
        }
    }
}

//@ take_vector
if (!down && wanted + $width > extent.x) {
    const int$N at = (int$N)($lane_numbers) + x;
    out0_value = $mask($truth(at >= wanted && at < extent.x)) ? out0_value : ($T)(${reducer}_start());
}
block = ${reducer}_merge$N(block, out0_value);
if (turn % 16 == 15) {
    totals = ${reducer}_add$N(totals, block, &error);
    block = ($T)(${reducer}_start());
}

//@ put_vector
totals = ${reducer}_add$N(totals, block, &error);
if (down) {
    @write_at(out0 + out0_start, min(line * $width, last_x), out0_dense, out0_walk.y, extent.x, totals);
} else {
    out0[out0_start] = ${reducer}_across_lanes(totals);
}

//@ take_lanes
$stores: const @vector_lanes ${name}_each = {${name}_value};
#pragma unroll 1
for (int lane = wanted - x; lane < min($width, extent.x); ++lane) {
    ${reducer}_state* total = totals + (down ? lane : 0);
    *total = ${reducer}_merge(*total, ${reducer}_of(out0_each.lanes[lane], out1_each.lanes[lane]));
}

//@ put_lanes
const int x = down ? min(line * $width, last_x) : 0;
#pragma unroll 1
for (int lane = down ? line * $width - x : 0; lane < (down ? min($width, extent.x) : 1); ++lane) {
    const ${reducer}_state total = totals[lane];
    $stores: global $S* ${name}_at = $name + ${name}_start + (x + lane) * ${name}_walk.y;
    $put_state
}
