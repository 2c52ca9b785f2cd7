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

//@ slabs_by_depth
// A slab has a row for each place in the depth. Four spare elements spread a column over the banks.
__attribute__((always_inline)) void put_pack(local staged* slab, int side, int2 at, bool is_deep, staged_pack values)
{
    slab += at.y * (side + 4) + at.x;
    if (is_deep) {
        UNROLLED for (int e = 0; e < $pack; ++e) slab[e * (side + 4)] = values.elements[e];
    } else {
        *(local $pack_bits*)slab = values.bits;
    }
}

//@ scalars_helpers
$slabs_by_depth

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

//@ cores_start
// NVIDIA's tensor cores multiply blocks of 16 rows by 8 columns, of which each work-item of a warp
// keeps four sums. The group's eight warps lie in two rows.
const int lane = item % 32;
const int own_row = item / 32 % 2 * ($tile_rows / 2);
const int own_column = item / 64 * ($tile_columns / 4);
summed sums[$blocks_down][$blocks_across][4] = {0};

//@ cores_put
UNROLLED for (int i = 0; i < $blocks_down; ++i) {
    UNROLLED for (int j = 0; j < $blocks_across; ++j) {
        UNROLLED for (int e = 0; e < 4; ++e) PUT_SUM(own_row + 16 * i + lane / 4 + e / 2 * 8, own_column + 8 * j + lane % 4 * 2 + e % 2, sums[i][j][e]);
    }
}

//@ doubles_helpers
$slabs_by_depth

//@ doubles_multiply
x_slab += lane % 4 * ($tile_rows + 4) + own_row + lane / 4;
y_slab += lane % 4 * ($tile_columns + 4) + own_column + lane / 4;
UNROLLED for (int p = 0; p < $step; p += 8) {
    double b[$blocks_across][2];
    UNROLLED for (int j = 0; j < 2 * $blocks_across; ++j) b[j / 2][j % 2] = y_slab[(p + j % 2 * 4) * ($tile_columns + 4) + j / 2 * 8];
    UNROLLED for (int i = 0; i < $blocks_down; ++i) {
        double a[4];
        UNROLLED for (int e = 0; e < 4; ++e) a[e] = x_slab[(p + e / 2 * 4) * ($tile_rows + 4) + 16 * i + e % 2 * 8];
        UNROLLED for (int j = 0; j < $blocks_across; ++j) {
            asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+d"(sums[i][j][0]), "+d"(sums[i][j][1]), "+d"(sums[i][j][2]), "+d"(sums[i][j][3])
                : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[j][0]), "d"(b[j][1]));
        }
    }
}

//@ halves_helpers
// A slab keeps its packs as they were loaded. A spare pack in each row puts the packs of eight rows
// in different banks.
static inline int place_of_pack(int side, int2 at, bool is_deep)
{
    return is_deep ? at.x * ($step + 8) + at.y : at.y * (side + 8) + at.x;
}

__attribute__((always_inline)) void put_pack(local staged* slab, int side, int2 at, bool is_deep, staged_pack values)
{
    *(local uint4*)(slab + place_of_pack(side, at, is_deep)) = values.bits;
}

// A warp reads four blocks of 8 by 8 as the tensor cores want them. `at` is this work-item's block.
static inline uint4 read_blocks(local const staged* slab, int side, int2 at, bool is_deep)
{
    const int line = get_local_id(0) % 8;
    const uint address = (size_t)(slab + place_of_pack(side, at + (is_deep ? (int2)(line, 0) : (int2)(0, line)), is_deep));
    uint a, b, c, d;
    if (is_deep) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(address) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(address) : "memory");
    }
    return (uint4)(a, b, c, d);
}

//@ halves_multiply
// Each of the four layouts gets its own copy, with constant addresses.
UNROLLED for (int layout = 0; layout < 4; ++layout) {
    if (layout != x_is_deep + 2 * y_is_deep) continue;
    UNROLLED for (int p = 0; p < $step; p += 16) {
        uint4 b[$blocks_across / 2];
        UNROLLED for (int j = 0; j < $blocks_across / 2; ++j) b[j] = read_blocks(y_slab, $tile_columns, (int2)(own_column + 16 * j + (lane & 16) / 2, p + (lane & 8)), layout / 2);
        UNROLLED for (int i = 0; i < $blocks_down; ++i) {
            const uint4 a = read_blocks(x_slab, $tile_rows, (int2)(own_row + 16 * i + (lane & 8), p + (lane & 16) / 2), layout % 2);
            UNROLLED for (int j = 0; j < $blocks_across; ++j) {
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(sums[i][j][0]), "+f"(sums[i][j][1]), "+f"(sums[i][j][2]), "+f"(sums[i][j][3])
                    : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(j % 2 ? b[j / 2].z : b[j / 2].x), "r"(j % 2 ? b[j / 2].w : b[j / 2].y));
            }
        }
    }
}
