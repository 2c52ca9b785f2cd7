// The GPU form of an elementwise program: many work-items, each with a few elements. A work-item
// issues all its loads before it computes, which keeps enough bytes in flight.

//@ unrolled_loop
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; ++i)

//@ pack
typedef union { $pack_bits bits; $S elements[$pack]; } @pack;

//@ read_packs
// Packs that lie `step` apart from any address. If that is not aligned, they are shifted out of the
// words that hold them, and one word more may be read.
static inline void @read_packs(@pack* packs, global const $S* first, int step)
{
    if ((size_t)first % sizeof *packs == 0) {
        UNROLLED(k, $packs) packs[k].bits = *(global const $pack_bits*)(first + k * step);
        return;
    }
    const uint shift = (size_t)first % 4;
    UNROLLED(k, $packs) {
        global const uint* words = (global const uint*)((global const uchar*)(first + k * step) - shift);
        union { $pack_bits bits; uint words[sizeof *packs / 4]; } pack;
        UNROLLED(i, sizeof pack / 4) pack.words[i] = upsample(words[i + 1], words[i]) >> 8 * shift;
        packs[k].bits = pack.bits;
    }
}

//@ contiguous
// One axis, with every operand of stride 1: wide loads and stores.
kernel void contiguous(
    $parameters)
{
    $arrays: $name += ${name}_offset;
    const int step = get_local_size(0) * $pack;
    const int first = get_group_id(0) * step * $packs + get_local_id(0) * $pack$lead;

    if ($is_inside) {
        $loads: @pack ${name}_packs[$packs];
        $shifted: @read_packs(${name}_packs, $name + first, step);
        $aligned: UNROLLED(k, $packs) ${name}_packs[k].bits = *(global const $pack_bits*)($name + first + k * step);
        UNROLLED(k, $packs) {
            $stores: @pack ${name}_pack;
            UNROLLED(turn, $pack) {
                $loads: const $T ${name}_value = ${name}_packs[k].elements[turn];
                $positions: const long ${name}_value = ${name}_offset + (first + k * step + turn);
                $stores: $T ${name}_value;
                $compute;
                $stores: ${name}_pack.elements[turn] = ${name}_value;
            }
            $stores: *(global $pack_bits*)($name + first + k * step) = ${name}_pack.bits;
        }
        return;
    }

    // The ends of the axis, one element at a time.
    #pragma unroll 1
    for (int k = 0, i = first; k < $packs * $pack && i < count; ++k, i = first + k / $pack * step + k % $pack) {
        $if_shifting: if (i < 0) continue;
        $loads: const $T ${name}_value = $name[i];
        $positions: const long ${name}_value = ${name}_offset + i;
        $stores: $T ${name}_value;
        $compute;
        $stores: $name[i] = ${name}_value;
    }
}

//@ strided
// Any layout. A work-item takes $unroll elements, `step` apart along x or along y.
kernel void strided(
    $parameters)
{
    $find_place
    if (x < 0 || x >= end || y >= extent.y || z >= extent.z) return;
    $locate
    $arrays: $name += ${name}_offset + ${name}_index;
    $operands: const int ${name}_step = step.x * ${name}_stride.x + step.y * ${name}_stride.y;
    const int spacing = step.x + step.y;
    const int room = step.x != 0 ? end - x : extent.y - y;

    // A turn past the end repeats the first one, which costs less than a branch.
    int k[$unroll];
    UNROLLED(turn, $unroll) k[turn] = turn * spacing < room ? turn : 0;
    $arrays: $T ${name}_turns[$unroll];
    $loads: UNROLLED(turn, $unroll) ${name}_turns[turn] = $name[k[turn] * ${name}_step];
    UNROLLED(turn, $unroll) {
        $loads: const $T ${name}_value = ${name}_turns[turn];
        $positions: const long ${name}_value = ${name}_offset + (${name}_index + k[turn] * ${name}_step);
        $stores: $T ${name}_value;
        $compute;
        $stores: ${name}_turns[turn] = ${name}_value;
    }
    $stores: UNROLLED(turn, $unroll) $name[k[turn] * ${name}_step] = ${name}_turns[turn];
}

//@ find_place
int x = get_group_id(0) * max($unroll * step.x, (int)get_local_size(0)) + get_local_id(0) - lead;
const int y = get_group_id(1) * max($unroll * step.y, (int)get_local_size(1)) + get_local_id(1);
uint z = get_global_id(2);
// `lead` starts each warp on a cache line. A work-item that it puts before the row skips a turn.
const int end = x < 0 ? min(x + $unroll * step.x, extent.x) : extent.x;
x += x < 0 ? step.x : 0;

//@ locate
// Where each operand has element (x, y, z). Past three axes, z also counts those in a table.
$operands: int ${name}_index = x * ${name}_stride.x + y * ${name}_stride.y;
#pragma unroll 1
for (int axis = 0; axis < table_axes; ++axis) {
    global const int* entry = table + axis * (1 + $operand_count);
    const int along = z % entry[0];
    z /= entry[0];
    $operands: ${name}_index += along * entry[1 + $slot];
}
$operands: ${name}_index += (int)z * ${name}_stride.z;
