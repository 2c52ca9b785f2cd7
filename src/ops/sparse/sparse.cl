// Sparse matrices in compressed rows. Indices are checked once, by `check_indices` and by the host.

//@ sparse_pattern
// Making a matrix, and taking parts of one.
#include "each_$form"

// Narrows indices, and leaves in `first_fault` the place of the first that is out of range.
kernel void check_indices(global const long* given, long offset, long count, long extent,
                          global int* indices, global int* first_fault)
{
    FOR_EACH(i, count) {
        const long index = given[offset + i];
        indices[i] = (int)index;
        if ((ulong)index >= (ulong)extent) {
            atomic_min(first_fault, (int)i);
        }
    }
}

// Makes a table of padded.cl.
kernel void pad_rows(global const $T* data, global const int* indices, global const int* indptr,
                     long rows, long pitch, int longest, global long* table)
{
    global $T* const values = (global $T*)(table + 16);
    global int* const columns = (global int*)(values + pitch * longest);
    FOR_EACH(row, rows) {
        if (row == 0) {
            table[0] = pitch;
            table[1] = longest;
        }
        const int start = indptr[row], length = indptr[row + 1] - start;
        for (int j = 0; j < longest; ++j) {
            values[j * pitch + row] = j < length ? data[start + j] : ($T)(0);
            columns[j * pitch + row] = j < length ? indices[start + j] : -1;
        }
    }
}

kernel void find_rows(global const int* indptr, int rows, long entries, global int* row_of)
{
    FOR_EACH(entry, entries) {
        int row = 0;
        for (int left = rows; left > 1; left -= left / 2) {
            row += indptr[row + left / 2] <= entry ? left / 2 : 0;
        }
        row_of[entry] = row;
    }
}

// An entry's place is its position in the dense matrix.
kernel void find_places_of_entries(global const int* row_of, global const int* column_of,
                                   long entries, long columns, global long* places)
{
    FOR_EACH(i, entries) {
        places[i] = row_of[i] * columns + column_of[i];
    }
}

kernel void mark_new_places(global const long* places, long entries, global uchar* is_new)
{
    FOR_EACH(i, entries) {
        is_new[i] = i == 0 || places[i] != places[i - 1];
    }
}

// `places` is sorted, `order` leads back to `data`, and each run of equal places has a start.
kernel void add_repeats(global const $T* data, global const long* places, global const long* order,
                        long entries, global const long* starts, long runs, long columns,
                        global $T* sums, global int* indices)
{
    FOR_EACH(run, runs) {
        const long start = starts[min(run, runs - 1)];
        const long end = run + 1 < runs ? starts[run + 1] : entries;
        $T sum = data[order[start]];
        for (long i = start + 1; i < end; ++i) {
            sum += data[order[i]];
        }
        sums[run] = sum;
        indices[run] = (int)(places[start] % columns);
    }
}

kernel void find_row_starts(global const long* places, global const long* starts, long runs,
                            long rows, long columns, global int* indptr)
{
    FOR_EACH(row, rows + 1) {
        long found = 0;
        for (long left = runs; left > 0; left /= 2) {
            found += places[starts[found + left / 2]] < row * columns ? left - left / 2 : 0;
        }
        indptr[row] = (int)found;
    }
}

// A tile of the product's merge path starts after the rows that end before it.
kernel void find_tile_rows(global const int* indptr, long rows, long tiles, int tile_length,
                           global int* tile_rows)
{
    FOR_EACH(tile, tiles + 1) {
        long found = 0;
        for (long left = rows; left > 0; left /= 2) {
            const long probe = found + left / 2;
            found += indptr[probe + 1] + probe < tile * tile_length ? left - left / 2 : 0;
        }
        tile_rows[tile] = (int)found;
    }
}

kernel void take_diagonal(global const $T* data, global const int* indices, global const int* indptr,
                          long first_row, long first_column, long count, global $T* diagonal)
{
    FOR_EACH(i, count) {
        $T sum = ($T)(0);
        for (int k = indptr[first_row + i], end = indptr[first_row + i + 1]; k < end; ++k) {
            if (indices[k] == first_column + i) {
                sum += data[k];
            }
        }
        diagonal[i] = sum;
    }
}

//@ sparse_product
// A product for any lengths of rows, by Merrill and Garland's merge path. The path lists each row's
// entries and then its end, so the end of row r is item indptr[r + 1] + r. Tiles are equal pieces
// of the path. A tile stores the rows that end in it, and leaves the sum of an unfinished one in
// `carries`. `x` and `y` have `width` columns.
#include "each_$form"

#define TILE_PARAMETERS \
    global const $T* restrict data, global const int* restrict indices, \
    global const int* restrict indptr, global const int* restrict tile_rows, long tiles, \
    int tile_length, long entries, global const $T* restrict x, long x_offset, long width, \
    global $T* restrict y, global $T* restrict carries

#include "multiply_tiles_$form"

// Completes each row that ends in a later tile than it starts in.
kernel void add_carries(global const int* indptr, global const int* tile_rows, long tiles,
                        int tile_length, long width, global const $T* carries, global $T* y)
{
    FOR_EACH(job, tiles * width) {
        const long tile = job / width, column = job % width, row = tile_rows[tile];
        if (row < tile_rows[tile + 1]) {
            $T sum = ($T)(0);
            for (long earlier = (indptr[row] + row) / tile_length; earlier < tile; ++earlier) {
                sum += carries[earlier * width + column];
            }
            y[row * width + column] += sum;
        }
    }
}

//@ multiply_tiles_cpu
// Some entries of a row times `count` neighbouring columns, which is a constant of at most 4.
static inline void multiply_row(global const $T* restrict data, global const int* restrict indices,
                                int start, int end, global const $T* restrict x, long width,
                                global $T* restrict results, int count)
{
    $T sums[4] = {($T)(0), ($T)(0), ($T)(0), ($T)(0)};
    for (int entry = start; entry < end; ++entry) {
        for (int j = 0; j < count; ++j) {
            sums[j] = @add_product(sums[j], data[entry], x[indices[entry] * width + j]);
        }
    }
    for (int j = 0; j < count; ++j) {
        results[j] = sums[j];
    }
}

kernel void multiply_tiles(TILE_PARAMETERS)
{
    x += x_offset;
    FOR_EACH(tile, tiles) {
        const int last_row = tile_rows[tile + 1];
        const int last_entry = (int)min((tile + 1) * tile_length - last_row, entries);
        int start = (int)(tile * tile_length - tile_rows[tile]);
        for (long row = tile_rows[tile]; row <= last_row; ++row) {
            const int end = row < last_row ? indptr[row + 1] : last_entry;
            global $T* const results = row < last_row ? y + row * width : carries + tile * width;
            long column = 0;
            for (; column + 4 <= width; column += 4) {
                multiply_row(data, indices, start, end, x + column, width, results + column, 4);
            }
            for (; column < width; ++column) {
                multiply_row(data, indices, start, end, x + column, width, results + column, 1);
            }
            start = end;
        }
    }
}

//@ multiply_tiles_gpu
#include "whole_group"
#include "unrolled"

// The items of the path for each work-item, as in `tiles_for`. A longer share would leave room for
// fewer groups.
#define SHARE ($unroll < 7 ? $unroll : 7)

// The sum that the work-items before `stop` have left for `row` of the tile.
$T carried_to(int row, int stop, local const ushort* ends, local const $T* tails)
{
    $T sum = ($T)(0);
    for (int item = row == 0 ? 0 : (ends[row - 1] + row) / SHARE; item < stop; ++item) {
        sum += tails[item];
    }
    return sum;
}

// A group reads the products of a tile and one column side by side.
// Then each work-item walks its share of the path.
WHOLE_GROUP
kernel void multiply_tiles(TILE_PARAMETERS)
{
    local $T products[$group * SHARE];
    local ushort ends[$group * SHARE];
    local $T tails[$group];
    const int item = get_local_id(0);
    const uint tile = (uint)get_group_id(0) / (uint)width;
    const uint column = (uint)get_group_id(0) % (uint)width;
    const int first_row = tile_rows[tile], rows = tile_rows[tile + 1] - first_row;
    const int first_entry = (int)((long)tile * tile_length - first_row);
    const int count = (int)min((long)tile_length - rows, entries - first_entry);
    data += first_entry;
    indices += first_entry;
    x += x_offset + column;
    y += first_row * width + column;

    // Each kind of load is issued for all turns before any is used.
    int places[SHARE];
    $T values[SHARE], factors[SHARE];
    UNROLLED
    for (int turn = 0; turn < SHARE; ++turn) {
        const int i = turn * $group + item;
        places[turn] = i < count ? indices[i] : -1;
        values[turn] = i < count ? data[i] : ($T)(0);
    }
    UNROLLED
    for (int turn = 0; turn < SHARE; ++turn) {
        factors[turn] = places[turn] >= 0 ? x[places[turn] * width] : ($T)(0);
    }
    for (int row = item; row < rows; row += $group) {
        ends[row] = (ushort)(indptr[first_row + row + 1] - first_entry);
    }
    UNROLLED
    for (int turn = 0; turn < SHARE; ++turn) {
        products[turn * $group + item] = @add_product(($T)(0), values[turn], factors[turn]);
    }
    LOCAL_BARRIER;

    int own_row = 0;
    for (int left = rows; left > 0; left /= 2) {
        const int probe = own_row + left / 2;
        own_row += ends[probe] + probe < item * SHARE ? left - left / 2 : 0;
    }
    int row = own_row, entry = item * SHARE - own_row;
    $T sum = ($T)(0), head = ($T)(0);
    UNROLLED
    for (int turn = 0; turn < SHARE; ++turn) {
        if (row >= rows || entry < ends[row]) {
            sum += products[entry++]; // Past the last entry, they are 0.
            continue;
        }
        if (row == own_row) {
            head = sum; // Earlier work-items may hold more of this row.
        } else {
            y[row * width] = sum;
        }
        sum = ($T)(0);
        ++row;
    }
    tails[item] = sum;
    LOCAL_BARRIER;

    if (row > own_row) {
        y[own_row * width] = carried_to(own_row, item, ends, tails) + head;
    }
    if (item == $group - 1) {
        carries[get_group_id(0)] = carried_to(rows, $group, ends, tails);
    }
}
