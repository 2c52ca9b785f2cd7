// Products of arrays in memory. The CPU form multiplies matrices. The GPU form multiplies a matrix
// by a vector, and leaves two matrices to generated kernels. Elements are $T, and sums are $T1.

//@ matmul
#include "product_of_numbers"
#include "real_factors"
#include "products"

//@ boolean_matmul
#define PLUS(a, b) ((a) | (b))
#define TIMES(a, b) ((a) & (b))
#include "real_factors"
#include "products"

//@ complex_matmul
#include "product_of_numbers"
// A complex product is a real one with twice the columns and twice the depth: a row of x lists
// real and imaginary parts in turn, and each element of y stands for the block (re, im; -im, re).
#define PARTS 2
#define X_AT(i, p) x[2 * ((i) * x_stride.s0 + ((p) >> 1) * x_stride.s1) + ((p) & 1)]
#define Y_AT(p, j) (((p) & ~(j) & 1 ? -1 : 1) * \
    y[2 * (((p) >> 1) * y_stride.s0 + ((j) >> 1) * y_stride.s1) + (((p) ^ (j)) & 1)])
#include "products"

//@ product_of_numbers
#define PLUS(a, b) ((a) + (b))
#define TIMES(a, b) ((a) * (b))

//@ real_factors
#define PARTS 1
#define X_AT(i, p) x[(i) * x_stride.s0 + (p) * x_stride.s1]
#define Y_AT(p, j) y[(p) * y_stride.s0 + (j) * y_stride.s1]

//@ products
#pragma OPENCL FP_CONTRACT ON
#include "whole_group"
#include "unrolled"

// Two batch axes, inner first, and the rows and columns of each matrix. With more than one part,
// each takes a share of the depth and leaves its sums in `partials`, in C order.
#define RESULT_PARAMETERS \
    long2 batch, long2 size, long parts, global $T* partials, \
    global $T* result, long result_offset, long2 result_batch_stride, long2 result_stride, \
    int subtracts
#define TILE_PARAMETERS \
    RESULT_PARAMETERS, long first_tile, long whole_depth, \
    global const $T* x, long x_offset, long2 x_batch_stride, long2 x_stride, \
    global const $T* y, long y_offset, long2 y_batch_stride, long2 y_stride

#define START_OF(name) PARTS * (name##_offset + matrix % batch.s0 * name##_batch_stride.s0 + \
                                matrix / batch.s0 * name##_batch_stride.s1)
#define PLACE_OF(i, j) \
    (PARTS * ((i) * result_stride.s0 + (j) / PARTS * result_stride.s1) + (j) % PARTS)

#define STORE(place, sum) result[place] = subtracts ? result[place] - (sum) : (sum)

// Moves the pointers to this group's matrices, and finds its tile and its share of the depth.
#define FIND_TILE \
    const long rows = size.s0, columns = PARTS * size.s1; \
    const long across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS; \
    const long down = (rows + TILE_ROWS - 1) / TILE_ROWS; \
    const long tile = first_tile + get_group_id(0), layer = tile / (across * down); \
    const long left = tile % across * TILE_COLUMNS, top = tile / across % down * TILE_ROWS; \
    const long matrix = layer / parts, share = (whole_depth + parts - 1) / parts; \
    const long begin = PARTS * share * (layer % parts); \
    const long end = min(begin + PARTS * share, PARTS * whole_depth); \
    x += START_OF(x); \
    y += START_OF(y); \
    result = parts > 1 ? partials + layer * rows * columns : result + START_OF(result); \
    subtracts &= parts == 1; \
    result_stride = parts > 1 ? (long2)(size.s1, 1) : result_stride

// `add_parts` numbers the elements of the result in C order.
#define FIND_ELEMENT(at) \
    const long columns = PARTS * size.s1, elements = size.s0 * columns; \
    const long matrix = (at) / elements, place = (at) % elements
#define PARTIAL(part) partials[(matrix * parts + (part)) * elements + place]
#define STORE_ELEMENT(sum) \
    STORE(START_OF(result) + PLACE_OF(place / columns, place % columns), sum)

#include "tiles_$form"

//@ tiles_gpu
// A matrix times a vector. The group is `slots` wide and `team` deep: a work-item takes four rows,
// `slots` apart, and every `team`th column of them. Neighbours lie along the shorter stride.
#define TILE_ROWS (4 * slots)
#define TILE_COLUMNS 1
WHOLE_GROUP
kernel void multiply_vector(TILE_PARAMETERS, uint team)
{
    local $T1 shares[4 * $group];
    const uint item = get_local_id(0), slots = $group / team;
    FIND_TILE;
    const bool depth_first = abs(x_stride.s1) <= abs(x_stride.s0);
    const uint member = depth_first ? item % team : item / slots;
    const uint slot = depth_first ? item / team : item % slots;
    global const $T* lines[4];
    UNROLLED
    for (int r = 0; r < 4; ++r) {
        lines[r] = x + min(top + slot + r * slots, rows - 1) * x_stride.s0
                     + (begin + member) * x_stride.s1;
    }
    y += (begin + member) * y_stride.s0;
    const long x_step = team * x_stride.s1, y_step = team * y_stride.s0;
    $T1 sums[4] = {0, 0, 0, 0};
    long p = begin;
    // This loop holds no condition and no product of indices, and is not unrolled further. That is
    // what leaves a compiler the registers to keep the loads in flight together.
#pragma unroll 1
    for (; p + 4 * team <= end; p += 4 * team) {
        $T1 a[4][4], b[4];
        UNROLLED
        for (int u = 0; u < 4; ++u, y += y_step) {
            b[u] = *y;
            UNROLLED
            for (int r = 0; r < 4; ++r) {
                a[u][r] = *lines[r];
                lines[r] += x_step;
            }
        }
        UNROLLED
        for (int r = 0; r < 4; ++r) {
            UNROLLED
            for (int u = 0; u < 4; ++u) {
                sums[r] = PLUS(sums[r], TIMES(a[u][r], b[u]));
            }
        }
    }
#pragma unroll 1
    for (p += member; p < end; p += team, y += y_step) {
        const $T1 b = *y;
        UNROLLED
        for (int r = 0; r < 4; ++r) {
            sums[r] = PLUS(sums[r], TIMES(*lines[r], b));
            lines[r] += x_step;
        }
    }
    UNROLLED
    for (int r = 0; r < 4; ++r) {
        shares[(slot + r * slots) * team + member] = sums[r];
    }
    LOCAL_BARRIER;
    for (uint row = item; row < TILE_ROWS && top + row < rows; row += $group) {
        $T1 sum = 0;
        for (uint k = 0; k < team; ++k) {
            // Each row starts at a different member, so neighbours read different banks.
            sum = PLUS(sum, shares[row * team + ((k + row) & (team - 1))]);
        }
        STORE(PLACE_OF(top + row, 0), sum);
    }
}

// A group takes PARTS_ACROSS elements, and shares out their parts.
#define PARTS_ACROSS ($group < 16 ? $group : 16)
WHOLE_GROUP
kernel void add_parts(RESULT_PARAMETERS)
{
    local $T1 shares[$group];
    const uint item = get_local_id(0);
    const long count = batch.s0 * batch.s1 * size.s0 * PARTS * size.s1;
    const long at = (long)get_group_id(0) * PARTS_ACROSS + item % PARTS_ACROSS;
    FIND_ELEMENT(min(at, count - 1));
    $T1 sum = 0;
#pragma unroll 8
    for (int part = item / PARTS_ACROSS; part < (int)parts; part += $group / PARTS_ACROSS) {
        sum = PLUS(sum, PARTIAL(part));
    }
    shares[item] = sum;
    LOCAL_BARRIER;
    if (item < PARTS_ACROSS && at < count) {
        for (uint other = item + PARTS_ACROSS; other < $group; other += PARTS_ACROSS) {
            sum = PLUS(sum, shares[other]);
        }
        STORE_ELEMENT(sum);
    }
}

//@ tiles_cpu
// A work-item copies slabs of both factors into contiguous scratch memory, and multiplies them four
// rows by one vector at a time. All of that fits the first-level cache.
#define TILE_ROWS ($tile_bytes / (int)sizeof($T1))
#define TILE_COLUMNS TILE_ROWS
#define STEP 32
#define VECTORS (TILE_COLUMNS / 16)

WHOLE_GROUP
kernel void multiply_tiles(TILE_PARAMETERS)
{
    local $T1 x_slab[TILE_ROWS][STEP];
    local ${T1}16 y_slab[STEP][VECTORS];
    local ${T1}16 sums[TILE_ROWS][VECTORS];
    FIND_TILE;
    const int height = min(rows - top, (long)TILE_ROWS);
    const int width = min(columns - left, (long)TILE_COLUMNS);
    // The rows and lanes that round these up repeat the last one.
    const int padded_height = (height + 3) / 4 * 4, vectors = (width + 15) / 16;
    for (int i = 0; i < padded_height; ++i) {
        for (int v = 0; v < vectors; ++v) {
            sums[i][v] = 0;
        }
    }
    for (long start = begin; start < end; start += STEP) {
        const int steps = min(end - start, (long)STEP);
        for (int i = 0; i < padded_height; ++i) {
            const long source = top + min(i, height - 1);
            int p = 0;
            for (; x_stride.s1 == 1 && p + 16 <= steps; p += 16) {
                vstore16(convert_${T1}16(vload16(0, &X_AT(source, start + p))), 0, &x_slab[i][p]);
            }
            for (; p < steps; ++p) {
                x_slab[i][p] = X_AT(source, start + p);
            }
        }
        for (int p = 0; p < steps; ++p) {
            int j = 0;
            for (; PARTS == 1 && y_stride.s1 == 1 && j + 16 <= width; j += 16) {
                y_slab[p][j / 16] =
                    convert_${T1}16(vload16(0, y + (start + p) * y_stride.s0 + left + j));
            }
            for (; j < 16 * vectors; ++j) {
                ((local $T1*)y_slab[p])[j] = Y_AT(start + p, left + min(j, width - 1));
            }
        }
        for (int i = 0; i < padded_height; i += 4) {
            for (int v = 0; v < vectors; ++v) {
                ${T1}16 sum0 = sums[i][v], sum1 = sums[i + 1][v];
                ${T1}16 sum2 = sums[i + 2][v], sum3 = sums[i + 3][v];
                for (int p = 0; p < steps; ++p) {
                    const ${T1}16 b = y_slab[p][v];
                    sum0 = PLUS(sum0, TIMES(x_slab[i][p], b));
                    sum1 = PLUS(sum1, TIMES(x_slab[i + 1][p], b));
                    sum2 = PLUS(sum2, TIMES(x_slab[i + 2][p], b));
                    sum3 = PLUS(sum3, TIMES(x_slab[i + 3][p], b));
                }
                sums[i][v] = sum0;
                sums[i + 1][v] = sum1;
                sums[i + 2][v] = sum2;
                sums[i + 3][v] = sum3;
            }
        }
    }
    for (int i = 0; i < height; ++i) {
        for (int j = 0; j < width; ++j) {
            STORE(PLACE_OF(top + i, left + j), ((local $T1*)sums[i])[j]);
        }
    }
}

#include "each_cpu"

kernel void add_parts(RESULT_PARAMETERS)
{
    FOR_EACH(at, batch.s0 * batch.s1 * size.s0 * PARTS * size.s1) {
        FIND_ELEMENT(at);
        $T1 sum = 0;
        for (long part = 0; part < parts; ++part) {
            sum = PLUS(sum, PARTIAL(part));
        }
        STORE_ELEMENT(sum);
    }
}
