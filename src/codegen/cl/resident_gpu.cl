// The GPU form of resident.cl. One work-group runs the steps, with a barrier after each. Where the
// device allows, a *grid* of groups shares the wide ones.

//@ grid
// Of the queue's `counters`, 0 counts the groups that have started, 1 the members, 2 the groups that
// have ended, and 32, in a cache line of its own, the arrivals at barriers.

// The grid is the groups that arrive while a poll is open. They are all running, so a barrier among
// them cannot wait for a group that has yet to start. `counters` starts as zeros. The result is
// this group's number and the count of members, which is 0 for a group that came late.
static inline int2 join_grid(volatile global int* counters)
{
    const int closed = 1 << 20;
    const int number = atomic_inc(counters);
    if (number == 0) {
        for (int look = 0; look < 32 && counters[0] < get_num_groups(0); ++look) {
        }
        atomic_xchg(counters + 1, atomic_add(counters, closed));
    }
    int members = 0;
    while (number < closed && (members = counters[1]) == 0) {
    }
    return (int2)(number, members);
}

// Waits until there have been `arrivals` calls. All that their groups wrote can then be read.
static inline void wait_for_grid(global int* counter, uint arrivals)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" :: "l"(counter) : "memory");
    uint seen;
    do {
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    } while (seen < arrivals);
}

// The last group to end, whether a member or not, leaves the counters as zeros for the next launch.
static inline void leave_grid(volatile global int* counters)
{
    if (atomic_inc(counters + 2) == get_num_groups(0) - 1) {
        counters[0] = counters[1] = counters[2] = counters[32] = 0;
    }
}

//@ resident_gpu
kernel void resident(
    $parameters)
{
    $find_partition
    const int own = get_local_id(0);
    global uchar* local buffers[$buffer_count];
    $if_grid: global int* counters = (global int*)faults + $grid_counters;
    $if_grid: local int2 place;
    if (own == 0) {
        $each_buffer: buffers[$number] = $name;
        $if_grid: place = is_grid ? join_grid(counters) : (int2)(0, 1);
    }
    $if_grid: barrier(CLK_LOCAL_MEM_FENCE);
    $if_grid: const int member = place.x, members = place.y;
    $if_grid: steps = members > 0 ? steps : 0;
    $if_grid: uint arrivals = 0;

    // Rows come through local memory, many at a time, so that no step waits for its own.
    local int4 staged[$staged_rows * $row_quads];
    for (int done = 0; done < steps; done += $staged_rows) {
        const int taken = min(steps - done, $staged_rows);
        for (int i = own; i < taken * $row_quads; i += get_local_size(0)) {
            staged[i] = table[done * $row_quads + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 0; step < taken; ++step) {
            local const int4* row = staged + step * $row_quads;
            const uint head = row->x;
            uint kind = head / $one_kind;
            int item = own;
            int items = get_local_size(0);
            $if_grid: $share_step
            switch (kind) {
            $kinds: case $number: step$number(row, buffers, item, items, faults, check + head % $one_kind / $one_check); break;
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }
    $if_grid: if (is_grid && own == 0) leave_grid(counters);
}

//@ share_step
if (head & $waits) {
    arrivals += members;
    if (own == 0) {
        wait_for_grid(counters + 32, arrivals);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
if (head & $is_wide) {
    // Each group gets some work before any gets more. Each step starts at another group, so that
    // independent steps which need few groups run side by side.
    item = (own / 128 * members + (uint)(member + step * 37) % members) * 128 + own % 128;
    items *= members;
} else if (member > 0) {
    kind = -1;
}

//@ map_gpu
$linkage void step$number(local const int4* row, global uchar* local* buffers, int item, int items, global long* faults, uint check)
{
    $step_values

    // A work-item takes $unroll elements, `gap` apart. One past the line's end repeats the first.
    const uint gap = (uint)(extent.x + $unroll - 1) / $unroll;
    const uint lines = extent.y * extent.z;
    #pragma unroll 1
    for (uint task = item; task < gap * lines; task += items) {
        const uint line = lines > 1 ? task / gap : 0;
        const int z = extent.z > 1 ? line / extent.y : 0;
        const int y = line - z * extent.y;
        const int first = task - line * gap;
        int at[$unroll];
        FOR_TURNS at[turn] = first + turn * gap < extent.x ? first + turn * gap : first;
        $operands: const int ${name}_start = ${name}_walk.x + y * ${name}_walk.z + z * ${name}_walk.w;
        $load_turns
        FOR_TURNS {
            $compute_turn
            $stores: $name[${name}_start + at[turn] * ${name}_walk.y] = ${name}_value;
        }
    }
}

//@ load_turns
$loads: $T ${name}_turns[$unroll];
$loads: FOR_TURNS ${name}_turns[turn] = $name[${name}_start + at[turn] * ${name}_walk.y];

//@ compute_turn
$loads: const $T ${name}_value = ${name}_turns[turn];
$positions: const long ${name}_value = ${name}_start + at[turn] * ${name}_walk.y;
$stores: $T ${name}_value;
$compute;

//@ across_warp
// The state of the work-item whose place in the warp differs in the bit `distance`.
static inline ${name}_state ${name}_of_partner(${name}_state own, int distance)
{
    union {
        ${name}_state state;
        uint words[(sizeof(${name}_state) + 3) / 4];
    } moved = {own};
    #pragma unroll
    for (int i = 0; i < sizeof moved.words / 4; ++i) {
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(moved.words[i]) : "r"(distance));
    }
    return moved.state;
}

//@ reduce_gpu
// Reduces each part of each line to one result. A team of neighbours in a warp shares a part.
$linkage void step$number(local const int4* row, global uchar* local* buffers, int item, int items, global long* faults, uint check)
{
    $step_values
    const int each = row[$split].x, parts = row[$split].y, team = row[$split].z;
    const int tasks = extent.y * extent.z * parts * team;
    #pragma unroll 1
    for (int task = item; task - item % $warp < tasks; task += items) {
        const uint result = min(task, tasks - 1) >> popcount(team - 1);
        const uint rest = extent.y > 1 ? result / extent.y : result;
        const int y = result - rest * extent.y;
        const int z = extent.z > 1 ? rest / parts : 0;
        const int part = rest - z * parts;
        const int end = min(each * part + each, extent.x);
        $operands: const int ${name}_start = ${name}_walk.x + y * ${name}_walk.z + z * ${name}_walk.w;
        ${reducer}_state total = ${reducer}_start();
        $T error = 0;
        #pragma unroll 1
        for (int x = each * part + (task & (team - 1)); x < end; x += $unroll * team) {
            int at[$unroll];
            FOR_TURNS at[turn] = x + turn * team < end ? x + turn * team : x;
            $load_turns
            ${reducer}_state block;
            FOR_TURNS {
                $compute_turn
                $if_plain: const ${reducer}_state next = out0_value;
                $if_paired: const ${reducer}_state next = ${reducer}_of(out0_value, out1_value);
                block = turn == 0 ? next : x + turn * team < end ? ${reducer}_merge(block, next) : block;
            }
            total = ${reducer}_add(total, block, &error);
        }
        $if_warps: for (int distance = 1; distance < team; distance *= 2) total = ${reducer}_merge(total, ${reducer}_of_partner(total, distance));
        if ((task & (team - 1)) == 0 && task < tasks) {
            $stores: global $S* ${name}_at = $name + ${name}_start + part * ${name}_walk.y;
            $put_state
        }
    }
}
