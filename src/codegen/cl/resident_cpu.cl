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
    bool is_plain = true;
    $loads: is_plain &= ${name}_dense;
    for (int z = 0; z < extent.z; ++z) {
        for (int y = 0; y < extent.y; ++y) {
            $operands: const long ${name}_start = ${name}_walk.x + (y * ${name}_walk.z + z * ${name}_walk.w);
            // A vector is stored only after the next has been read, since the two may overlap.
            $stores: $T ${name}_value = 0;
            #pragma unroll 1
            for (long x = 0, before = -1;; before = x, x += $width) {
                if (!usually(x <= last_x)) {
                    if (x >= extent.x) break;
                    x = last_x;
                }
                $loads: const $T ${name}_value = usually(is_plain) ? @read($name + ${name}_start + x) : @read_at($name + ${name}_start, x, ${name}_dense, ${name}_walk.y, extent.x);
                $positions: const $T ${name}_value = @count_along(${name}_start, ${name}_walk.y, x, extent.x);
                $stores: if (usually(before >= 0)) @write_at($name + ${name}_start, before, ${name}_dense, ${name}_walk.y, extent.x, ${name}_value);
                $compute;
            }
            $stores: @write_at($name + ${name}_start, last_x, ${name}_dense, ${name}_walk.y, extent.x, ${name}_value);
        }
    }
}

//@ reduce_cpu
// Reduces along x, or if it goes `down`, along y with a result in each lane. A `team` of lines goes
// along together, each through a block of `each` turns at a time.
__attribute__((noinline))
void step$number(global const int4* row, global uchar** buffers, global long* faults, uint check)
{
    $step_values
    $find_vectors
    const int each = row[$split].x, team = row[$split].z;
    const bool down = row[$split].w;
    const int turns = down ? extent.y : (extent.x + $width - 1) / $width;
    const int whole_turns = down ? extent.y : extent.x / $width;
    const int lines = down ? (extent.x + $width - 1) / $width : extent.y;
    $operands: const long ${name}_step = down ? ${name}_walk.z : (long)$width * ${name}_walk.y;
    $if_plain: $T totals[$largest_team], errors[$largest_team];
    $if_paired: ${reducer}_state totals[$width];
    $loads: $T ${name}_value = 0;
    for (int z = 0; z < extent.z; ++z) {
        for (int first = 0; first < lines; first += team) {
            $if_paired: for (int lane = 0; lane < $width; ++lane) totals[lane] = ${reducer}_start();
            int top = 0;
            do {
                // A vector that overlaps the one before it has a block of its own.
                const int end = top < whole_turns ? min(top + each, whole_turns) : turns;
                #pragma unroll 1
                for (int line = first; line < min(first + team, lines); ++line) {
                    const int wanted = (down ? line : top) * $width, x = min(wanted, last_x);
                    $operands: const long ${name}_start = ${name}_walk.x + ((down ? 0 : line) * ${name}_walk.z + z * ${name}_walk.w);
                    $loads: global const $S* ${name}_next = $name + ${name}_start + (down ? top * ${name}_step : 0) + (long)x * ${name}_walk.y;
                    $if_plain: $T block = $spread(${reducer}_start());
                    #pragma unroll 1
                    for (long k = 0; k < end - top; ++k) {
                        $loads: $read_turn
                        $positions: const $T ${name}_value = @count_along(${name}_start + (down ? top + k : k) * ${name}_step, ${name}_walk.y, x, extent.x);
                        $stores: $T ${name}_value;
                        $compute;
                        $if_plain: block = ${reducer}_merge$N(block, out0_value);
                        $if_paired: $take_lanes
                    }
                    $if_plain: $put_vector
                    $if_paired: if (end == turns) {
                    $if_paired:     $put_lanes
                    $if_paired: }
                }
                top = end;
            } while (top < turns);
        }
    }
}

//@ read_turn
if (usually(${name}_dense)) {
    ${name}_value = @read(${name}_next);
} else if (usually(${name}_walk.y == 0)) {
    ${name}_value = $spread(*${name}_next);
} else if (${name}_step != 0 || k == 0) {
    ${name}_value = @read_lanes(${name}_next, ${name}_walk.y, extent.x);
}
${name}_next += ${name}_step;

//@ put_vector
if (!down && wanted + $width > extent.x) {
    const int$N at = (int$N)($lane_numbers) + x;
    block = $mask($truth(at >= wanted && at < extent.x)) ? block : $spread(${reducer}_start());
}
$T error = 0;
if (top > 0) {
    error = errors[line - first];
    block = ${reducer}_add$N(totals[line - first], block, &error);
}
if (end < turns) {
    totals[line - first] = block;
    errors[line - first] = error;
} else if (down) {
    @write_at(out0 + out0_start, min(line * $width, last_x), out0_dense, out0_walk.y, extent.x, block);
} else {
    out0[out0_start] = ${reducer}_across_lanes(block);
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
