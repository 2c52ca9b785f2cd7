// A kernel that runs a table of steps in order. ir/batch.hpp describes a row. It holds the step's
// kind, extents, buffers, offsets, strides and scalars, so the order and the number of the
// statements, and which arrays they share, are all data.

//@ step_values
const int4 extent = row[0].yzwx;
$operands: const int4 ${name}_walk = row[1 + $slot];
$arrays: global $S* $name = (global $S*)buffers[(($space const int*)row)[$word]];
$gathered: global $S* $name = (global $S*)buffers[(($space const int*)row)[$word]];
$gathered: const int ${name}_offset = (($space const int*)row)[$word + 1];
$scalars: const $S $name = *($space const $S*)(($space const int*)row + $word);

//@ find_partition
// Several groups run lists of steps that share no written element. A directory at `first_step` then
// has each one's first row, rows and part of scratch memory. `steps` counts copies of the lists.
if (get_num_groups(0) > 1 && !is_grid) {
    const int4 partition = table[(long)first_step * $row_quads + get_group_id(0)];
    first_step = partition.x;
    steps *= partition.y;
    buffer0 += partition.z;
}
table += (long)first_step * $row_quads;

//@ put_state
$if_plain: out0_at[0] = total;
$if_paired: out0_at[0] = ${reducer}_value(total, extent.w & $is_last);
$if_paired: out1_at[0] = ${reducer}_extra(total);

//@ numbered_pair
#define ${name}_of ${name}_numbered
#define ${name}_value(state, is_last) (state).value
#define ${name}_extra(state) (state).number

//@ scaled_pair
#define ${name}_of ${name}_scaled
#define ${name}_value(state, is_last) ((is_last) ? ${name}_unscaled(state) : (state).value)
#define ${name}_extra(state) (state).exponent
