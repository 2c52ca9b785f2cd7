// The GPU form of a program with reductions.
//
// A work-group takes `group_outputs` of the `outputs`. The work-items that share one output are a
// team: `group_length` of them along the main reduced axis, of `length` elements, by `group_rows`
// along the other reduced axes, which make up `rows`. These three counts are powers of two, and
// each `_shift` says where in the local id its coordinate lies. The range's second dimension cuts
// the work for an output into parts of `length_each` by `rows_each`.
//
// Of an operand's strides, `_stride.x` is along the main axis, `_stride.y` along the innermost
// kept axis (of `inner_outputs`), `_outer.x` along the last of the rows' axes and `_outer.y` along
// the last kept axis. `turn_gap` is `outputs`, except in `across`.
//
// No barrier is under a condition: PoCL copies all the code that follows one that is.

//@ find_output
const int id = get_local_id(0);
const long output = get_group_id(0) * (long)group_outputs + (id >> output_shift & (group_outputs - 1));
const bool is_idle = output >= turn_gap;
$all_operands: long ${name}_index = ${name}_offset;
ulong kept = min(output, turn_gap - 1);
if (inner_outputs > 1) {
    const long inner = kept % inner_outputs;
    kept /= inner_outputs;
    $all_operands: ${name}_index += inner * ${name}_stride.y;
}
$locate_kept

//@ find_team
const int own_step = id >> length_shift & (group_length - 1);
const int team_bits = (group_length - 1) << length_shift | (group_rows - 1) << row_shift;
$all_reductions: local ${name}_state ${name}_team[$group];

//@ find_part
const uint part = get_group_id(1);
const long start = part % length_parts * length_each + own_step;
const long own_length = min(length_each - own_step, length - start);
const long first_row = part / length_parts * rows_each;
const long end_row = is_idle || combining ? 0 : min(first_row + rows_each, rows);

//@ fold_turns
#pragma unroll
for (int distance = 1; distance < $unroll; distance *= 2) {
    #pragma unroll
    for (int turn = 0; turn < $unroll; turn += 2 * distance) {
        $folded: ${name}_turns[turn] = ${name}_merge(${name}_turns[turn], ${name}_turns[turn + distance]);
    }
}

//@ best_turn
// The merge of $unroll states whose numbers are evenly spaced, with no comparison of the numbers.
static inline $state ${name}_best(const $state* turns)
{
    const long spacing = turns[1].number - turns[0].number;
    $T best = turns[0].value;
    int best_turn = 0;
    if (spacing >= 0) {
        #pragma unroll
        for (int turn = 1; turn < $unroll; ++turn) {
            if (${name}_beats(turns[turn].value, best)) best = turns[turn].value, best_turn = turn;
        }
    } else {
        #pragma unroll
        for (int turn = 1; turn < $unroll; ++turn) {
            if (!${name}_beats(best, turns[turn].value)) best = turns[turn].value, best_turn = turn;
        }
    }
    return ${name}_numbered(best, turns[0].number + best_turn * spacing);
}

//@ fold_team
// The team merges its totals over the top three bits of the local id, then the next three, and
// every member over the last two.
$reductions: ${name}_team[id] = ${name}_total;
barrier(CLK_LOCAL_MEM_FENCE);
if ((team_bits & 0xe0) != 0 && (id & team_bits & 0xe0) == 0) {
    $reductions: ${name}_team[id] = ${name}_eight(${name}_team + id, team_bits, 32);
}
barrier(CLK_LOCAL_MEM_FENCE);
if ((team_bits & 0x1c) != 0 && (id & team_bits & 0xfc) == 0) {
    $reductions: ${name}_team[id] = ${name}_eight(${name}_team + id, team_bits, 4);
}
barrier(CLK_LOCAL_MEM_FENCE);
$reductions: ${name}_total = ${name}_four(${name}_team + (id & ~team_bits), team_bits, 1);

//@ team_folds
// Merges the totals that lie multiples of `gap` after `first`, and belong to its team.
static inline $state ${name}_two(local const $state* first, int team_bits, int gap)
{
    return ${name}_merge(first[0], ${name}_if((team_bits & gap) != 0, first[team_bits & gap]));
}

static inline $state ${name}_four(local const $state* first, int team_bits, int gap)
{
    const int far = team_bits & 2 * gap;
    return ${name}_merge(${name}_two(first, team_bits, gap), ${name}_if(far != 0, ${name}_two(first + far, team_bits, gap)));
}

static inline $state ${name}_eight(local const $state* first, int team_bits, int gap)
{
    const int far = team_bits & 4 * gap;
    return ${name}_merge(${name}_four(first, team_bits, gap), ${name}_if(far != 0, ${name}_four(first + far, team_bits, gap)));
}

//@ reduce
// Any axes and any layout. A launch runs the passes whose reductions or stores are `active`.
kernel void reduce(
    $parameters)
{
    $find_output
    $find_team
    $find_part

    $passes
}

//@ start_rows
$loads: global const $T* ${name}_at = $name + ${name}_index;
$positions: long ${name}_at = ${name}_index;
$stores: global $T* ${name}_at = $name + ${name}_index;

//@ find_row
$start_rows
$operands: ${name}_at += start * ${name}_stride.x;
ulong reduced = row;
$locate_reduced
$operands: const long ${name}_step = group_length * ${name}_stride.x;

//@ reduce_rows
for (long row = first_row + (id >> row_shift & (group_rows - 1)); row < end_row; row += group_rows) {
    $find_row

    // Whole blocks of $unroll elements, all loaded before the first is used.
    long left = own_length;
    #pragma unroll 1
    for (; left > ($unroll - 1) * group_length; left -= $unroll * group_length) {
        $loads: $T ${name}_turns[$unroll];
        $reductions: ${name}_state ${name}_turns[$unroll];
        #pragma unroll
        for (int turn = 0; turn < $unroll; ++turn) {
            $loads: ${name}_turns[turn] = *${name}_at;
            $loads: ${name}_at += ${name}_step;
        }
        #pragma unroll
        for (int turn = 0; turn < $unroll; ++turn) {
            $positions: const long ${name}_value = ${name}_at;
            $turn_values
            $reductions: ${name}_turns[turn] = $lifted;
            $stores: if (active & $bit) *${name}_at = ${name}_value;
            $positions: ${name}_at += ${name}_step;
            $stores: ${name}_at += ${name}_step;
        }
        $if_folding: $fold_turns
        $picked: ${name}_turns[0] = ${name}_best(${name}_turns);
        $reductions: ${name}_total = ${name}_add(${name}_total, ${name}_turns[0], &${name}_error);
    }

    // The rest, four at a time. A turn past the end repeats the first, which avoids a branch.
    #pragma unroll 1
    for (int room = left; room > 0; room -= 4 * group_length) {
        $loads: $T ${name}_turns[4];
        $reductions: ${name}_state ${name}_block = ${name}_start();
        #pragma unroll
        for (int turn = 0; turn < 4; ++turn) {
            $loads: ${name}_turns[turn] = ${name}_at[turn * group_length < room ? turn * ${name}_step : 0];
        }
        #pragma unroll
        for (int turn = 0; turn < 4; ++turn) {
            const bool is_real = turn * group_length < room;
            $positions: const long ${name}_value = ${name}_at + (is_real ? turn * ${name}_step : 0);
            $turn_values
            $reductions: ${name}_block = ${name}_merge(${name}_block, ${name}_if(is_real, $lifted));
            $stores: if (is_real && (active & $bit) != 0) ${name}_at[turn * ${name}_step] = ${name}_value;
        }
        $reductions: ${name}_total = ${name}_add(${name}_total, ${name}_block, &${name}_error);
        $operands: ${name}_at += 4 * ${name}_step;
    }
}

//@ turn_values
$loads: const $T ${name}_value = ${name}_turns[turn];
$sinks: $T ${name}_value;
$compute;

//@ hand_over
// A launch that splits the work for an output leaves partial results, for another to combine.
if ((active & $bit) != 0 && first_partial >= 0) {
    $partials[place_index + (first_partial + part) * outputs] = ${name}_total;
} else if ((active & $bit) != 0) {
    $name[${name}_index] = $finishing${name}_total$finish;
}

//@ reduce_reducing_pass
// $title
$reductions: ${name}_state ${name}_total = ${name}_start();
if (active & $pass_bits) {
    $reductions: $T ${name}_error = 0;
    $reduce_rows
    #pragma unroll 4
    for (int i = own_step; i < (combining && !is_idle ? (int)length : 0); i += group_length) {
        $reductions: if (active & $bit) ${name}_total = ${name}_add(${name}_total, $partials[place_index + i * place_stride.x], &${name}_error);
    }
}
$fold_team
if ((id & team_bits) == 0 && !is_idle) {
    $reductions: $hand_over
}
barrier(CLK_GLOBAL_MEM_FENCE);

//@ reduce_storing_pass
// $title
if (active & $pass_bits) {
    $reduce_rows
}

//@ across
// A short reduced axis and many outputs, with no teams. A work-item takes $unroll / 4 outputs,
// which are `turn_gap` apart, and so `turn_rows` along the last kept axis.
kernel void across(
    $parameters)
{
    $find_output
    if (is_idle) {
        return;
    }
    // A turn past the last output repeats the first. One past the end of the axis repeats only the
    // first one's loads.
    long apart[$unroll / 4];
    #pragma unroll
    for (int own = 0; own < $unroll / 4; ++own) {
        apart[own] = output + own * turn_gap < outputs ? own * turn_rows : 0;
    }

    $passes
}

//@ across_rows
$start_rows
#pragma unroll 1
for (int room = length; room > 0; room -= 4) {
    $loads: $T ${name}_turns[$unroll];
    #pragma unroll
    for (int turn = 0; turn < $unroll; ++turn) {
        const int step = turn % 4 < room ? turn % 4 : 0;
        $loads: ${name}_turns[turn] = ${name}_at[apart[turn / 4] * ${name}_outer.y + step * ${name}_stride.x];
    }
    #pragma unroll
    for (int turn = 0; turn < $unroll; ++turn) {
        const int own = turn / 4, step = turn % 4;
        if (step > 0 && step >= room) {
            continue;
        }
        $positions: const long ${name}_value = ${name}_at + apart[own] * ${name}_outer.y + step * ${name}_stride.x;
        $turn_values
        $reductions: ${name}_totals[own] = ${name}_merge(${name}_totals[own], $lifted);
        $stores: if ((own == 0 || apart[own] != 0) && (active & $bit) != 0) ${name}_at[apart[own] * ${name}_outer.y + step * ${name}_stride.x] = ${name}_value;
    }
    $operands: ${name}_at += 4 * ${name}_stride.x;
}

//@ across_reducing_pass
// $title
if (active & $pass_bits) {
    $reductions: ${name}_state ${name}_totals[$unroll / 4];
    #pragma unroll
    for (int own = 0; own < $unroll / 4; ++own) {
        $reductions: ${name}_totals[own] = ${name}_start();
    }
    $across_rows
    #pragma unroll
    for (int own = 0; own < $unroll / 4; ++own) {
        $reductions: if (active & $bit) $name[${name}_index + apart[own] * ${name}_outer.y] = $finishing${name}_totals[own]$finish;
    }
}

//@ across_storing_pass
// $title
if (active & $pass_bits) {
    $across_rows
}

//@ held
// The whole statement along rows that fit in a team's registers, $unroll elements to a work-item.
kernel void held(
    $parameters)
{
    $find_output
    $find_team
    // A turn past the end of the row repeats the last one, which costs less than a branch.
    const int last_turn = ((int)length - 1 - own_step) >> popcount(group_length - 1);
    $all_operands: ${name}_index += own_step * ${name}_stride.x;
    $all_operands: const int ${name}_step = group_length * (int)${name}_stride.x;

    $passes
}

//@ held_loads
$new_loads: $name += ${name}_index;
$new_loads: $T ${name}_turns[$unroll];
#pragma unroll
for (int turn = 0; turn < $unroll; ++turn) {
    $new_loads: ${name}_turns[turn] = $name[min(turn, last_turn) * ${name}_step];
}

//@ held_values
$arrays_read: const $T ${name}_value = ${name}_turns[turn];
$positions: const long ${name}_value = ${name}_index + min(turn, last_turn) * ${name}_step;
$sinks: $T ${name}_value;
$compute;

//@ held_reducing_pass
// $title
$held_loads
$if_loading: barrier(CLK_LOCAL_MEM_FENCE); // Keeps the compiler from issuing the loads in batches.
$reductions: ${name}_state ${name}_turns[$unroll];
#pragma unroll
for (int turn = 0; turn < $unroll; ++turn) {
    $held_values
    $reductions: ${name}_turns[turn] = ${name}_if(turn <= last_turn, $lifted);
}
$fold_turns
$reductions: ${name}_state ${name}_total = ${name}_turns[0];
$fold_team
$results: const $T ${name}_value = $finishing${reduction}_total$finish;

//@ held_storing_pass
// $title
if (!is_idle) {
    $held_loads
    $stores: $name += ${name}_index;
    #pragma unroll
    for (int turn = 0; turn < $unroll; ++turn) {
        $held_values
        $stores: $name[min(turn, last_turn) * ${name}_step] = ${name}_value;
    }
}
