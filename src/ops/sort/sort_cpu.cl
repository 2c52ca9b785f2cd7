// The CPU form of the sort that sort.cl describes.

//@ sort_cpu
#define SHORT_ROW $short_row
#define COUNTED_ROW 32

kernel void sort_short_rows(global const $K* in, long offset, global $K* out, global long* order,
                            long rows, int length, int descending, int has_out, int has_order)
{
    const $U flip = descending ? ALL_BITS : 0;
    $U keys[2][SHORT_ROW];
    ushort origins[2][SHORT_ROW];
    FOR_EACH(row, rows) {
        global const $K* from = in + offset + row * length;
        $U varying = 0;
        for (int i = 0; i < length; ++i) {
            keys[1][i] = key_of(from[i], flip);
            origins[1][i] = i;
            varying |= keys[1][i] ^ keys[1][0];
        }
        int side = 1;
        if (length <= COUNTED_ROW) {
            // Counting the smaller keys is quadratic, but has no branch to mispredict.
            for (int i = 0; i < length; ++i) {
                int place = 0;
                for (int j = 0; j < length; ++j) {
                    place += (keys[1][j] < keys[1][i]) | ((keys[1][j] == keys[1][i]) & (j < i));
                }
                origins[1][place] = i;
            }
            varying = 0;
        }
        for (int shift = 0; shift < $bits; shift += 8) {
            if ((varying >> shift) % DIGITS == 0) {
                continue;
            }
            ushort next[DIGITS] = {0};
            for (int i = 0; i < length; ++i) {
                ++next[(keys[side][i] >> shift) % DIGITS];
            }
            for (int digit = 0, sum = 0; digit < DIGITS; ++digit) {
                const int count = next[digit];
                next[digit] = sum;
                sum += count;
            }
            for (int i = 0; i < length; ++i) {
                const int place = next[(keys[side][i] >> shift) % DIGITS]++;
                keys[1 - side][place] = keys[side][i];
                origins[1 - side][place] = origins[side][i];
            }
            side = 1 - side;
        }
        for (int i = 0; has_out && i < length; ++i) {
            out[row * length + i] = from[origins[side][i]];
        }
        for (int i = 0; has_order && i < length; ++i) {
            order[row * length + i] = origins[side][i];
        }
    }
}

kernel void count_digits(PASS_PARAMETERS)
{
    LOCATE_CHUNK;
    // Neighbours use separate counts, so a run of one digit is no chain of dependent stores.
    uint counts[4][DIGITS] = {{0}};
    for (long i = first; i < end; ++i) {
        ++counts[i & 3][digit_of(in[i], flip, shift)];
    }
    for (int digit = 0; digit < DIGITS; ++digit) {
        table_entry(table, row, number, chunks)[digit] =
            counts[0][digit] + counts[1][digit] + counts[2][digit] + counts[3][digit];
    }
}

void find_starts(global uint* table, long row, uint number, uint chunks, uint* next)
{
    for (uint digit = 0, sum = 0; digit < DIGITS; ++digit) {
        next[digit] = sum + table_entry(table, row, number, chunks)[digit];
        sum += table_entry(table, row, chunks, chunks)[digit];
    }
}

kernel void scatter_values(PASS_PARAMETERS, global $K* out)
{
    LOCATE_CHUNK;
    uint next[DIGITS];
    find_starts(table, row, number, chunks, next);
    out += row * length;
    for (long i = first; i < end; ++i) {
        const $K bits = in[i];
        out[next[digit_of(bits, flip, shift)]++] = bits;
    }
}

kernel void scatter_pairs(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS)
{
    LOCATE_CHUNK;
    uint next[DIGITS];
    find_starts(table, row, number, chunks, next);
    for (long i = first; i < end; ++i) {
        const $K bits = in[i];
        const long place = row * length + next[digit_of(bits, flip, shift)]++;
        const uint index = IS_FIRST_PASS ? i : indices_in[row * length + i];
        if (has_out) {
            out[place] = bits;
        }
        if (IS_LAST_PASS) {
            order[place] = index;
        } else {
            indices_out[place] = index;
        }
    }
}

// Replaces each count by the sum over the earlier chunks, and writes the totals.
kernel void sum_counts(global uint* table, long rows, uint chunks, int segments)
{
    FOR_EACH(i, rows * DIGITS) {
        global uint* counts = table_entry(table, i / DIGITS, 0, chunks) + i % DIGITS;
        uint sum = 0;
        for (uint chunk = 0; chunk < chunks; ++chunk) {
            const uint count = counts[chunk * DIGITS];
            counts[chunk * DIGITS] = sum;
            sum += count;
        }
        counts[chunks * DIGITS] = sum;
    }
}
