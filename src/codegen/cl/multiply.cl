// The ways in which product.cl multiplies a slab of x by one of y. Each has four snippets:
// `helpers` puts a pack into a slab, `start` declares a work-item's sums, `multiply` updates them,
// and `put` says where in the tile each belongs.

//@ add_sums
typedef $T summed;

static inline summed add_sums(summed x, summed y)
{
    return $plus;
}

//@ multiply_add floating
static inline summed multiply_add(summed x, summed y, summed sum)
{
    #pragma OPENCL FP_CONTRACT ON
    return sum + x * y;
}

//@ multiply_add complex
static inline summed multiply_add(summed x, summed y, summed sum)
{
    #pragma OPENCL FP_CONTRACT ON
    return (summed)(sum.x + x.x * y.x - x.y * y.y, sum.y + x.x * y.y + x.y * y.x);
}

//@ multiply_add integer
static inline summed multiply_add(summed x, summed y, summed sum)
{
    return add_sums(sum, $times);
}

//@ scalars_helpers
// A slab has a row for each place in the depth. Four spare elements spread a column over the banks.
__attribute__((always_inline)) void put_pack(local staged* slab, int side, int step, int2 at, bool is_deep, staged_pack values)
{
    slab += at.y * (side + 4) + at.x;
    if (is_deep) {
        UNROLLED for (int e = 0; e < $pack; ++e) slab[e * (side + 4)] = values.elements[e];
    } else {
        *(local $pack_bits*)slab = values.bits;
    }
}

$multiply_add

typedef union { $quad_bits bits; summed elements[4]; } quad;

//@ scalars_start
// A work-item keeps blocks of 4 by 4 sums. A warp is 8 blocks wide, so that its reads overlap.
const int own_column = 4 * ($items_across < 16 ? item % $items_across : item % 8 + item / 32 % 2 * 8);
const int own_row = 4 * ($items_across < 16 ? item / $items_across : item / 8 % 4 + item / 64 * 4);
summed sums[$tile_rows / $items_across][$tile_columns / $items_across] = {0};

//@ scalars_multiply
UNROLLED for (int p = 0; p < $step; ++p) {
    quad a[$tile_rows / $items_across / 4], b[$tile_columns / $items_across / 4];
    UNROLLED for (int i = 0; i < sizeof a / sizeof *a; ++i) a[i].bits = *(local const $quad_bits*)(x_slab + p * ($tile_rows + 4) + 4 * $items_across * i + own_row);
    UNROLLED for (int j = 0; j < sizeof b / sizeof *b; ++j) b[j].bits = *(local const $quad_bits*)(y_slab + p * ($tile_columns + 4) + 4 * $items_across * j + own_column);
    UNROLLED for (int i = 0; i < $tile_rows / $items_across; ++i) {
        UNROLLED for (int j = 0; j < $tile_columns / $items_across; ++j) sums[i][j] = multiply_add(a[i / 4].elements[i % 4], b[j / 4].elements[j % 4], sums[i][j]);
    }
}

//@ scalars_put
UNROLLED for (int i = 0; i < $tile_rows / $items_across; ++i) {
    UNROLLED for (int j = 0; j < $tile_columns / $items_across; ++j) PUT_SUM(own_row + i / 4 * 4 * $items_across + i % 4, own_column + j / 4 * 4 * $items_across + j % 4, sums[i][j]);
}

//@ slabs_as_loaded
// For tensor cores, a slab keeps its packs as they were loaded.
__attribute__((always_inline)) void put_pack(local staged* slab, int side, int step, int2 at, bool is_deep, staged_pack values)
{
    *(local $pack_bits*)(slab + place_of_pack(side, step, at, is_deep)) = values.bits;
}

//@ doubles_helpers
// Four spare elements put neighbouring lines in different banks.
static inline int place_of_pack(int side, int step, int2 at, bool is_deep)
{
    return is_deep ? at.x * (step + 4) + at.y : at.y * (side + 4) + at.x;
}

$slabs_as_loaded

//@ doubles_start
// NVIDIA's tensor cores multiply blocks of 16 rows by 8 columns, of which each work-item of a warp
// keeps four sums. The group's eight warps lie in two rows.
const int lane = item % 32;
const int own_row = item / 32 % 2 * ($tile_rows / 2);
const int own_column = item / 64 * ($tile_columns / 4);
summed sums[$blocks_down][$blocks_across][4] = {0};

//@ doubles_multiply
// Each of the four layouts gets its own copy, with constant addresses.
UNROLLED for (int layout = 0; layout < 4; ++layout) {
    if (layout != x_is_deep + 2 * y_is_deep) continue;
    x_slab += place_of_pack($tile_rows, $step, (int2)(own_row + lane / 4, done + lane % 4), layout % 2);
    y_slab += place_of_pack($tile_columns, $step, (int2)(own_column + lane / 4, done + lane % 4), layout / 2);
    double b[$blocks_across][2];
    UNROLLED for (int j = 0; j < 2 * $blocks_across; ++j) b[j / 2][j % 2] = y_slab[place_of_pack($tile_columns, $step, (int2)(j / 2 * 8, j % 2 * 4), layout / 2)];
    UNROLLED for (int i = 0; i < $blocks_down; ++i) {
        double a[4];
        UNROLLED for (int e = 0; e < 4; ++e) a[e] = x_slab[place_of_pack($tile_rows, $step, (int2)(16 * i + e % 2 * 8, e / 2 * 4), layout % 2)];
        UNROLLED for (int j = 0; j < $blocks_across; ++j) {
            asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+d"(sums[i][j][0]), "+d"(sums[i][j][1]), "+d"(sums[i][j][2]), "+d"(sums[i][j][3])
                : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[j][0]), "d"(b[j][1]));
        }
    }
}

//@ doubles_put
UNROLLED for (int i = 0; i < $blocks_down; ++i) {
    UNROLLED for (int j = 0; j < $blocks_across; ++j) {
        UNROLLED for (int e = 0; e < 4; ++e) PUT_SUM(own_row + 16 * i + lane / 4 + e / 2 * 8, own_column + 8 * j + lane % 4 * 2 + e % 2, sums[i][j][e]);
    }
}

//@ halves_helpers
// The tensor cores read these slabs by themselves, in PTX's layout with a swizzle of 128 bytes. A
// line has 64 elements, and the order of its packs depends on its place among eight lines.
static inline int place_of_pack(int side, int step, int2 at, bool is_deep)
{
    const int line = is_deep ? at.x : at.x / 64 * step + at.y, along = is_deep ? at.y : at.x % 64;
    return line * 64 + (along ^ line % 8 * 8);
}

$slabs_as_loaded

// PTX's descriptor of such a matrix. In units of 16 bytes, it has the distances between groups of 8
// lines and between groups of 64 lines, and then the address.
static inline ulong descriptor_of(local const staged* first, bool is_deep)
{
    const uint swizzle = 1u << 30;
    return upsample(swizzle | 1024 / 16, (is_deep ? 1 : 8192 / 16) << 16 | (uint)(size_t)first / 16);
}

//@ halves_start
// Four warps together multiply 64 rows of the tile, of which each keeps the sums of 16.
summed sums[$tile_columns / 2] = {0};

//@ halves_multiply
// The driver refuses these instructions, so they pass through it as comments: see device/nvidia.hpp.
UNROLLED for (int layout = 0; layout < 4; ++layout) {
    if (layout != x_is_deep + 2 * y_is_deep) continue;
    asm volatile("//sm_90a wgmma.fence.sync.aligned;" ::: "memory");
    UNROLLED for (int p = 0; p < $step; p += 16) {
        const ulong x = descriptor_of(x_slab + place_of_pack($tile_rows, $step, (int2)(item / 128 * 64, p), layout % 2), layout % 2);
        const ulong y = descriptor_of(y_slab + place_of_pack($tile_columns, $step, (int2)(0, p), layout / 2), layout / 2);
        #define MULTIPLY(transposes) asm volatile("//sm_90a wgmma.mma_async.sync.aligned.m64n${tile_columns}k16.f32.f16.f16 $asm_places, 1, 1, 1, " transposes ";" : $asm_sums : "l"(x), "l"(y) : "memory")
        if (layout == 0) MULTIPLY("1, 1");
        if (layout == 1) MULTIPLY("0, 1");
        if (layout == 2) MULTIPLY("1, 0");
        if (layout == 3) MULTIPLY("0, 0");
        #undef MULTIPLY
    }
    asm volatile("//sm_90a wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : $asm_sums :: "memory");
}

//@ halves_put
UNROLLED for (int e = 0; e < $tile_columns / 2; ++e) PUT_SUM(item / 32 * 16 + item % 32 / 4 + e / 2 % 2 * 8, e / 4 * 8 + item % 4 * 2 + e % 2, sums[e]);
