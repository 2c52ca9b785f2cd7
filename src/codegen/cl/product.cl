// The GPU form of a product of matrices, with the arithmetic before and after it.
//
// A work-group takes a tile of the result. It computes a slab of each factor, `$step` deep, into
// local memory, while the loads for the next slab are in flight. A work-item takes packs of $pack
// neighbours, along the depth or along the tile's side, whichever has the shorter stride. The sums
// then pass through local memory too, so that neighbours finish neighbouring elements.
//
// Of an operand's strides, `_stride` is along the columns and the rows, `_outer.x` along the depth,
// and `_outer.y` along the stack's last axis. The range's second dimension cuts the depth into
// parts. multiply.cl has the ways to multiply two slabs.

//@ length_of_pack
// `room` is what is left of the factor's side and depth.
#define LENGTH_OF_PACK(is_deep, room) ((is_deep) ? ((room).x > 0 ? (room).y : 0) : ((room).y > 0 ? (room).x : 0))

//@ gather_pack
// A pack of any layout, with zeros after the first `length` elements.
static inline $pack_bits @gather_pack(global const $T* at, long stride, int length)
{
    @pack made;
    UNROLLED for (int e = 0; e < $pack; ++e, at += stride) made.elements[e] = e < length ? *at : ($T)(0);
    return made.bits;
}

//@ open_factor
// This work-item's first pack of $f in a slab, and the gap to its next, as (side, depth).
const int2 ${f}_own = ${f}_is_deep ? (int2)(item / ($step / $pack), item % ($step / $pack) * $pack) : (int2)(item % ($side / $pack) * $pack, item / ($side / $pack));
const int2 ${f}_gap = ${f}_is_deep ? (int2)($group / ($step / $pack), 0) : (int2)(0, $group / ($side / $pack));
const int ${f}_room = min($extent - $first, (long)$side);
$loads: const long2 ${f}_${name}_stride = (long2)(${name}_stride$along, ${name}_outer.x);
$loads: global const $T* ${f}_$name = $name + ${name}_index + ($first + ${f}_own.x) * ${f}_${name}_stride.x + (begin + ${f}_own.y) * ${f}_${name}_stride.y;
$loads: const bool ${f}_${name}_is_packed = @lies_in_packs(${f}_$name, ${f}_is_deep ? ${f}_${name}_stride.yx : ${f}_${name}_stride);
$loads: const long ${f}_${name}_gap = ${f}_gap.x * ${f}_${name}_stride.x + ${f}_gap.y * ${f}_${name}_stride.y;
$loads: @pack ${f}_${name}_packs[$packs];

//@ lies_in_packs
#define @lies_in_packs(at, stride) ((stride).x == 1 && (stride).y % $pack == 0 && (size_t)(at) % sizeof(@pack) == 0)

//@ load_operand
if (${f}_${name}_is_packed && ${f}_room == $side && left >= $step) {
    UNROLLED for (int k = 0; k < $packs; ++k) ${f}_${name}_packs[k].bits = *(global const $pack_bits*)(${f}_$name + k * ${f}_${name}_gap);
} else {
    UNROLLED for (int k = 0; k < $packs; ++k) ${f}_${name}_packs[k].bits = @gather_pack(${f}_$name + k * ${f}_${name}_gap, ${f}_is_deep ? ${f}_${name}_stride.y : ${f}_${name}_stride.x, LENGTH_OF_PACK(${f}_is_deep, (int2)(${f}_room, left) - ${f}_own - k * ${f}_gap));
}

//@ copy_operand
// NVIDIA's asynchronous copies go straight to local memory. One of fewer bytes than its size reads
// no more than those, and fills the rest with zeros.
{
    local staged* to = slabs + turn * $slab_size + $start + place_of_pack($side, $step, ${f}_own, ${f}_is_deep);
    const int to_gap = place_of_pack($side, $step, ${f}_gap, ${f}_is_deep);
    global const $T* from = ${f}_$name;
    if (${f}_${name}_is_packed && ${f}_room == $side && left >= $step) {
        UNROLLED for (int k = 0; k < $packs; ++k, to += to_gap, from += ${f}_${name}_gap) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"((uint)(size_t)to), "l"(from) : "memory");
    } else {
        int2 room = (int2)(${f}_room, left) - ${f}_own;
        #pragma unroll 2
        for (int k = 0; k < $packs; ++k, to += to_gap, from += ${f}_${name}_gap, room -= ${f}_gap) {
            const int length = LENGTH_OF_PACK(${f}_is_deep, room);
            if (${f}_${name}_is_packed) {
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"((uint)(size_t)to), "l"(from), "r"(clamp(length, 0, $pack) * (16 / $pack)) : "memory");
            } else {
                @copy_pack(to, from, ${f}_is_deep ? ${f}_${name}_stride.y : ${f}_${name}_stride.x, length);
            }
        }
    }
}

//@ copy_pack half
#define @copy_pack(to, at, stride, length) (*(local $pack_bits*)(to) = @gather_pack(at, stride, length))

//@ copy_pack
static inline void @copy_pack(local $T* to, global const $T* at, long stride, int length)
{
    UNROLLED for (int e = 0; e < $pack; ++e, at += stride) asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" :: "r"((uint)(size_t)(to + e)), "l"(at), "r"(e < length ? 8 : 0) : "memory");
}

//@ stage_copied
asm volatile("cp.async.wait_all;" ::: "memory");

//@ fetch_factor
$loads: $fetch_operand
$loads: ${f}_$name += $step * ${f}_${name}_stride.y;

//@ stage_loaded
$loads: UNROLLED for (int k = 0; k < $packs; ++k) put_pack(slabs + turn * $slab_size + $start, $side, $step, ${f}_own + k * ${f}_gap, ${f}_is_deep, ${f}_${name}_packs[k]);

//@ stage_computed
UNROLLED for (int k = 0; k < $packs; ++k) {
    const int2 at = ${f}_own + k * ${f}_gap;
    staged_pack values;
    UNROLLED for (int e = 0; e < $pack; ++e) {
        $loads: const $T ${name}_value = ${f}_${name}_packs[k].elements[e];
        staged factor_value;
        $compute;
        values.elements[e] = at.y + (${f}_is_deep ? e : 0) < left ? factor_value : (staged)(0);
    }
    put_pack(slabs + turn * $slab_size + $start, $side, $step, at, ${f}_is_deep, values);
}

//@ find_matrix
$all_operands: long ${name}_index = ${name}_offset;
ulong kept = matrix;
$locate_kept

//@ find_sum
const uint place = first + turn * $group;
const long row = first_row + top + place / $tile_columns, column = first_column + place % $tile_columns;
const bool is_inside = place < $band_rows * $tile_columns && row < rows && column < columns;

//@ finish_sum
// Unless the stores are `active`, another program reads the sums.
if (active) {
    $finish_positions: const long ${name}_value = ${name}_index + column * ${name}_stride.x + row * ${name}_stride.y;
    $results: const $T ${name}_value = sum;
    $stores: $T ${name}_value;
    $finish;
    $stores: $name[${name}_index + column * ${name}_stride.x + row * ${name}_stride.y] = ${name}_value;
} else {
    $sums: $name[${name}_index + column * ${name}_stride.x + row * ${name}_stride.y] = sum;
}

//@ product
// Tiles of $tile_rows by $tile_columns.
$if_unlimited: WHOLE_GROUP
kernel void $entry(
    $parameters)
{
    local staged slabs[2 * $slab_size] __attribute__((aligned($slab_alignment)));
    const int item = get_local_id(0);
    const uint across = (columns + $tile_columns - 1) / $tile_columns, down = (rows + $tile_rows - 1) / $tile_rows;
    const uint tile = get_group_id(0), matrix = tile / across / down;
    const long first_column = (long)(tile % across) * $tile_columns, first_row = (long)(tile / across % down) * $tile_rows;
    const long begin = get_group_id(1) * length_each;
    $find_matrix
    $open_x
    $open_y
    $start_sums

    // Each turn fetches a slab, multiplies the one before it, and stages the new one.
    const int depth = min(length_each, length - begin);
    #pragma unroll 1
    for (int left = depth, turn = 0; left > -$step; left -= $step, turn ^= 1) {
        // Where a slab is cut into stretches, half of the warps fetch while the others multiply.
        #pragma unroll 1
        for (int done = 0; done < $step; done += $stretch) {
            if (left > 0 && done == item / 128 * $stretch % $step) {
                $fetch_x
                $fetch_y
            }
            if (left < depth) {
                local const staged* x_slab = slabs + (turn ^ 1) * $slab_size;
                local const staged* y_slab = x_slab + $y_start;
                $multiply_slabs
            }
        }
        if (left > 0) {
            $stage_x
            $stage_y
            $if_halves: asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        }
        LOCAL_BARRIER;
    }

    local summed* const band = (local summed*)slabs;
    #pragma unroll 1
    for (int top = 0; top < min(rows - first_row, (long)$tile_rows); top += $band_rows) {
        #define PUT_SUM(i, j, sum) if ((uint)((i) - top) < $band_rows) band[((i) - top) * $tile_columns + (j)] = (sum)
        $put_sums
        #undef PUT_SUM
        LOCAL_BARRIER;
        // The loads beside four sums are in flight together.
        #pragma unroll 1
        for (int first = item; first < $band_rows * $tile_columns; first += 4 * $group) {
            $finish_loads: $T ${name}_turns[4];
            UNROLLED for (int turn = 0; turn < 4; ++turn) {
                $find_sum
                $finish_loads: ${name}_turns[turn] = is_inside && active ? $name[${name}_index + column * ${name}_stride.x + row * ${name}_stride.y] : ($T)(0);
            }
            UNROLLED for (int turn = 0; turn < 4; ++turn) {
                $find_sum
                if (is_inside && length_parts > 1) {
                    ((global summed*)partials)[get_group_id(1) * outputs + (matrix * rows + row) * columns + column] = band[place];
                } else if (is_inside) {
                    const summed sum = band[place];
                    $finish_loads: const $T ${name}_value = ${name}_turns[turn];
                    $finish_sum
                }
            }
        }
        LOCAL_BARRIER;
    }
}

//@ add_parts
// Adds up the parts of the depth. A work-item takes one element.
kernel void add_parts(
    $parameters)
{
    const long output = get_global_id(0);
    if (output >= outputs) {
        return;
    }
    const long column = output % columns, row = output / columns % rows, matrix = output / columns / rows;
    $find_matrix
    summed sum = 0;
    #pragma unroll 16
    for (int part = 0; part < length_parts; ++part) {
        sum = add_sums(sum, ((global const summed*)partials)[part * outputs + output]);
    }
    $finish_loads: const $T ${name}_value = active ? $name[${name}_index + column * ${name}_stride.x + row * ${name}_stride.y] : ($T)(0);
    $finish_sum
}
