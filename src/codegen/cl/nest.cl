// The GPU form of a short reduction inside another one, such as the nearest of all distances.
//
// Teams share the outer reduction as in reduce_gpu.cl. For each of its elements a work-item runs
// the whole inner reduction, of `inner_length` elements, so that those results never reach memory.
// The outer reduction may also keep an axis along which the inner results do not vary, as a force
// has three components for one distance. A work-item then takes all the `outer_turns` of that axis,
// at most 4. An operand's `_turn` is its stride along that axis or along the inner one. The two
// strides agree for an operand that both reductions read.

//@ nest
kernel void nest(
    $parameters)
{
    $find_output
    $find_team
    $find_part
    $reductions: ${name}_state ${name}_totals[4];
    $reductions: $T ${name}_errors[4];
    #pragma unroll
    for (int turn = 0; turn < 4; ++turn) {
        $reductions: ${name}_totals[turn] = ${name}_start();
        $reductions: ${name}_errors[turn] = 0;
    }

    bool is_spatial = inner_length == 3 && outer_turns == $spatial_turns;
    $inner_loads: is_spatial = is_spatial && ${name}_turn == 1;

    for (long row = first_row + (id >> row_shift & (group_rows - 1)); row < end_row; row += group_rows) {
        $find_row
        #pragma unroll 1
        for (long left = own_length; left > 0; left -= 16 * group_length) {
            $reductions: ${name}_state ${name}_blocks[4];
            #pragma unroll
            for (int turn = 0; turn < 4; ++turn) {
                $reductions: ${name}_blocks[turn] = ${name}_start();
            }
            // Points in space get a loop of their own, in which addresses are constants apart.
            if (is_spatial) {
                const int inner_length = 3;
                const int outer_turns = $spatial_turns;
                $inner_loads: const int ${name}_turn = 1;
                $nest_block
            } else {
                $nest_block
            }
            #pragma unroll
            for (int turn = 0; turn < 4; ++turn) {
                $reductions: ${name}_totals[turn] = ${name}_add(${name}_totals[turn], ${name}_blocks[turn], ${name}_errors + turn);
            }
        }
    }

    // The totals move down their registers, so that no index varies.
    outputs *= outer_turns;
    do {
        $reductions: ${name}_state ${name}_total = ${name}_totals[0];
        $fold_team
        if ((id & team_bits) == 0 && !is_idle) {
            $reductions: $hand_over
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int turn = 0; turn < 3; ++turn) {
            $reductions: ${name}_totals[turn] = ${name}_totals[turn + 1];
        }
        $reductions: ${name}_index += ${name}_turn;
        place_index += place_turn;
    } while (--outer_turns > 0);
}

//@ nest_block
#pragma unroll 1
for (int room = min(left, 16L * group_length); room > 0; room -= group_length) {
    $inner_pass
    $outer_pass
    $operands: ${name}_at += ${name}_step;
}

//@ inner_pass
// $title
$loads: $T ${name}_turns[4];
#pragma unroll
for (int turn = 0; turn < 4; ++turn) {
    $loads: ${name}_turns[turn] = turn < 2 || turn < inner_length ? ${name}_at[turn * ${name}_turn] : ${name}_turns[0];
}
$reductions: ${name}_state ${name}_total = ${name}_start();
#pragma unroll
for (int turn = 0; turn < 4; ++turn) {
    if (turn < 2 || turn < inner_length) {
        $positions: const long ${name}_value = ${name}_at + turn * ${name}_turn;
        $turn_values
        $reductions: ${name}_total = ${name}_merge(${name}_total, $lifted);
    }
}
// The first eight are added as `across` adds them.
$reductions: $T ${name}_error = 0;
#pragma unroll 1
for (int turn = 4; turn < inner_length; ++turn) {
    $loads: const $T ${name}_value = ${name}_at[turn * ${name}_turn];
    $positions: const long ${name}_value = ${name}_at + turn * ${name}_turn;
    $sinks: $T ${name}_value;
    $compute;
    $reductions: ${name}_total = turn < 8 ? ${name}_merge(${name}_total, $lifted) : ${name}_add(${name}_total, $lifted, &${name}_error);
}
$results: const $T ${name}_value = $finishing${reduction}_total$finish;

//@ outer_pass
// $title
#pragma unroll
for (int turn = 0; turn < 4; ++turn) {
    if (turn == 0 || turn < outer_turns) {
        $shared_loads: const $T ${name}_value = ${name}_turns[turn];
        $own_loads: const $T ${name}_value = ${name}_at[turn * ${name}_turn];
        $positions: const long ${name}_value = ${name}_at + turn * ${name}_turn;
        $sinks: $T ${name}_value;
        $compute;
        $reductions: ${name}_blocks[turn] = ${name}_merge(${name}_blocks[turn], $lifted);
    }
}
