// A product with padded rows, as one operation of an ordinary statement.
//
// A table starts with 16 longs, of which the first two are the pitch and the longest row's length.
// Then come the values, and then their columns as ints. In both, entry j of row i is at
// j * pitch + i, so neighbouring rows read neighbouring memory. Padding has the column -1.

//@ add_product
static inline $T @add_product($T sum, $T a, $T b) { return sum + a * b; }

//@ add_product signed
static inline $T @add_product($T sum, $T a, $T b) { return $wrap($unsigned(sum) + $unsigned(a) * $unsigned(b)); }

//@ add_product complex
static inline $T @add_product($T sum, $T a, $T b) { return sum + @multiply(a, b); }

//@ sparse_row
// A row of `table` times a column of `x`. From its lowest bit on, `job` holds the row in 31 bits,
// and then in 16 bits each the column and the number of the last column.
static inline $T @sparse_row($address job, global const long* restrict table, global const $S* restrict x)
{
    const $address row = job & 0x7fffffffL, column = job >> 31 & 0xffffL, width = (job >> 47) + 1L;
    const long pitch = table[0];
    const int longest = (int)table[1];
    global const $S* data = (global const $S*)(table + (longest > 0 ? 16 : 0));
    global const int* indices = (global const int*)(data + pitch * longest);
    $T sum = ($T)(0);
#if $width == 1
    // Each kind of load is issued for eight entries before any is used. Addresses are products of
    // 32-bit numbers, which a GPU makes in one instruction.
    data += row;
    indices += row;
    x += column;
    #pragma unroll 1
    for (int left = longest; left > 0; left -= 8, data += 8 * pitch, indices += 8 * pitch) {
        int places[8];
        $T values[8], factors[8];
        #pragma unroll
        for (int j = 0; j < 8; ++j) {
            places[j] = j < left ? indices[(ulong)(uint)pitch * j] : -1;
            values[j] = j < left ? data[(ulong)(uint)pitch * j] : ($T)(0);
        }
        #pragma unroll
        for (int j = 0; j < 8; ++j) {
            factors[j] = places[j] >= 0 ? x[(ulong)(uint)places[j] * (uint)width] : ($T)(0);
        }
        #pragma unroll
        for (int j = 0; j < 8; ++j) {
            sum = @add_product(sum, values[j], factors[j]);
        }
    }
#else
    const $address gaps = row - ($address)($lane_numbers) - row.s0;
    long any_gap = 0;
    $each_lane: any_gap |= gaps$lane;
    for (int j = 0; j < longest; ++j, data += pitch, indices += pitch) {
        int$N places;
        $T values, factors;
        if (any_gap == 0) {
            // A processor's own prefetcher does not keep up with two streams for each entry.
            for (size_t byte = 0; byte < sizeof($T); byte += 64) $prefetch((void*)((size_t)(data + row.s0) + byte + 1024));
            $prefetch((void*)((size_t)(indices + row.s0) + 512));
            places = vload$N(0, indices + row.s0);
            values = vload$N(0, data + row.s0);
        } else {
            $each_lane: places$lane = indices[row$lane], values$lane = data[row$lane];
        }
        // On a mesh, neighbouring rows have neighbouring columns.
        const int$N skips = places - (int$N)($lane_numbers) - places.s0;
        int any_skip = places.s0 < 0 || width.s0 != 1;
        $each_lane: any_skip |= skips$lane;
        if (any_skip == 0) {
            sum = @add_product(sum, values, vload$N(0, x + places.s0));
            continue;
        }
        const $address at = convert_long$N(places < 0 ? (int$N)(0) : places) * width + column;
        $each_lane: factors$lane = x[at$lane];
        sum = @add_product(sum, values, $mask($truth(places < 0)) ? ($T)(0) : factors);
    }
#endif
    return sum;
}
