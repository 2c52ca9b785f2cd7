// The scatter of a radix pass, in the GPU form. It sorts each tile by its digit in local memory, so
// that the writes for a digit lie side by side. Any device can rank a tile by counting nibbles, and
// one whose warps vote does it in half the instructions.

//@ scatter_by_nibbles
typedef struct {
    $U tile[$group * ($unroll > 9 ? $unroll : 9)];
    uint sums[2 * $group];
    uint next[DIGITS];      // Where in the row each digit's next element goes.
    uint distance[DIGITS];  // From a digit's place in the sorted tile to its place in the row.
    ushort run_start[DIGITS];
    ushort run_end[DIGITS];
} workspace;

// Takes this work-item's $unroll neighbours from the tile, which is then free.
__attribute__((always_inline)) void take_neighbours(local workspace* shared, $U* values)
{
    LOCAL_BARRIER;
    EACH_TURN(turn) {
        values[turn] = shared->tile[get_local_id(0) * $unroll + turn];
    }
    LOCAL_BARRIER;
}

__attribute__((always_inline)) void put_at(local workspace* shared, const $U* values, const uint* places)
{
    EACH_TURN(turn) {
        shared->tile[places[turn]] = values[turn];
    }
}

// Where a stable sort of the tile by four bits of the key puts each of `values`.
__attribute__((always_inline)) void rank_by_nibble(local workspace* shared, const $U* values, $U flip,
                                                   int shift, uint* places)
{
    const int item = get_local_id(0);
    ulong counts = 0;  // Four bits for each nibble.
    EACH_TURN(turn) {
        const uint nibble = digit_of(values[turn], flip, shift) % 16;
        places[turn] = ((uint)(counts >> 4 * nibble) & 15) | nibble << 4;
        counts += (ulong)1 << 4 * nibble;
    }

    // A word holds a work-item's counts of nibbles n and n + 8, so that one scan sums both. With a
    // ninth row of zeros, each work-item scans an odd number of words, free of bank conflicts.
    UNROLLED
    for (int n = 0; n < 8; ++n) {
        shared->tile[n * $group + item] =
            ((uint)counts >> 4 * n & 15) | ((uint)(counts >> 32) >> 4 * n & 15) << 16;
    }
    shared->tile[8 * $group + item] = 0;
    LOCAL_BARRIER;
    uint before[9];
    uint own = 0;
    UNROLLED
    for (int k = 0; k < 9; ++k) {
        before[k] = own;
        own += (uint)shared->tile[item * 9 + k];
    }
    uint total;
    uint base = sum_before(own, shared->sums, &total);
    base += total << 16;
    UNROLLED
    for (int k = 0; k < 9; ++k) {
        shared->tile[item * 9 + k] = base + before[k];
    }
    LOCAL_BARRIER;

    EACH_TURN(turn) {
        const uint word = shared->tile[(places[turn] >> 4 & 7) * $group + item];
        places[turn] = (places[turn] & 15) + (places[turn] >= 8 << 4 ? word >> 16 : word & 0xffff);
    }
    LOCAL_BARRIER;
}

__attribute__((always_inline)) void scatter(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS,
                                            bool has_indices, local workspace* shared)
{
    const int item = get_local_id(0);
    LOCATE_CHUNK;
    find_starts(table, row, number, chunks, shared->sums, shared->next);
    EACH_OWN_DIGIT(digit) {
        shared->run_start[digit] = 0;
        shared->run_end[digit] = 0;
    }

    for (long tile_start = first; tile_start < end; tile_start += TILE) {
        const int count = min(end - tile_start, (long)TILE);
        const int left = count - item;
        $U values[$unroll];
        EACH_TURN(turn) {
            values[turn] = turn * $group < left ? in[tile_start + item + turn * $group] : last_in_order(flip);
        }
        EACH_TURN(turn) {
            shared->tile[item + turn * $group] = values[turn];
        }
        uint by_low[$unroll];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift, by_low);
        put_at(shared, values, by_low);
        uint by_high[$unroll];
        take_neighbours(shared, values);
        rank_by_nibble(shared, values, flip, shift + 4, by_high);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;

        // The padding sorts last, so it can only lengthen the last digit's run in the last tile.
        uint places[$unroll];
        EACH_TURN(turn) {
            const int i = item + turn * $group;
            values[turn] = shared->tile[i];
            places[turn] = digit_of(values[turn], flip, shift);
            const uint previous = digit_of(shared->tile[max(i - 1, 0)], flip, shift);
            if (previous != places[turn]) {
                shared->run_end[previous] = i;
                shared->run_start[places[turn]] = i;
            }
        }
        if (item == $group - 1) {
            shared->run_end[places[$unroll - 1]] = TILE;
        }
        LOCAL_BARRIER;
        EACH_OWN_DIGIT(digit) {
            shared->distance[digit] = shared->next[digit] - shared->run_start[digit];
            shared->next[digit] = shared->distance[digit] + shared->run_end[digit];
            shared->run_start[digit] = 0;
            shared->run_end[digit] = 0;
        }
        LOCAL_BARRIER;
        EACH_TURN(turn) {
            places[turn] = shared->distance[places[turn]] + item + turn * $group;
            if (turn * $group < left && has_out) {
                out[row * length + places[turn]] = values[turn];
            }
        }
        if (!has_indices) {
            continue;
        }

        // The indices repeat the values' moves.
        EACH_TURN(turn) {
            const long i = tile_start + item + turn * $group;
            values[turn] = !IS_FIRST_PASS && turn * $group < left ? indices_in[row * length + i] : (uint)i;
        }
        EACH_TURN(turn) {
            shared->tile[item + turn * $group] = values[turn];
        }
        take_neighbours(shared, values);
        put_at(shared, values, by_low);
        take_neighbours(shared, values);
        put_at(shared, values, by_high);
        LOCAL_BARRIER;
        store_indices(shared->tile, places, count, row * length, shift, indices_out, order);
    }
}

//@ scatter_by_warps
// A group has a work-item for each digit.
#define WARPS ($group / 32)
#define WARP_BARRIER asm volatile("bar.warp.sync -1;" ::: "memory")

typedef struct {
    $U tile[TILE];
    uint sums[2 * $group];
    uint next[DIGITS];      // Where in the row each digit's next element goes.
    uint distance[DIGITS];  // From a digit's place in the sorted tile to its place in the row.
    ushort counts[WARPS][DIGITS];
} workspace;

// A bit for each work-item of the warp that has this digit.
__attribute__((always_inline)) uint peers_of(uint digit)
{
    uint peers = -1;
    UNROLLED
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint agreeing;
        asm volatile("{ .reg .pred p; .reg .b32 others; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1;"
                     "not.b32 others, %0; selp.b32 %0, %0, others, p; }" : "=r"(agreeing) : "r"(digit & bit));
        peers &= agreeing;
    }
    return peers;
}

// Where a stable sort of the tile by its digits puts each of `values`, which lie a warp apart.
__attribute__((always_inline)) void rank_by_votes(local workspace* shared, const $U* values, $U flip,
                                                  int shift, uint* places)
{
    const int item = get_local_id(0);
    local ushort* counts = shared->counts[item / 32];
    UNROLLED
    for (int digit = 0; digit < DIGITS; digit += 32) {
        counts[digit + item % 32] = 0;
    }
    EACH_TURN(turn) {
        const uint digit = digit_of(values[turn], flip, shift);
        const uint peers = peers_of(digit);
        const uint earlier = popcount(peers & ((1U << item % 32) - 1));
        WARP_BARRIER;
        const uint count = counts[digit];
        WARP_BARRIER;
        if (earlier == 0) {
            counts[digit] = count + popcount(peers);
        }
        places[turn] = (count + earlier) * DIGITS + digit;
    }
    LOCAL_BARRIER;

    // Each warp's count of a digit becomes the place of its first element with that digit.
    uint own = 0;
    UNROLLED
    for (int warp = 0; warp < WARPS; ++warp) {
        own += shared->counts[warp][item];
    }
    uint total;
    uint start = sum_before(own, shared->sums, &total);
    shared->distance[item] = shared->next[item] - start;
    shared->next[item] += own;
    UNROLLED
    for (int warp = 0; warp < WARPS; ++warp) {
        const uint count = shared->counts[warp][item];
        shared->counts[warp][item] = start;
        start += count;
    }
    LOCAL_BARRIER;
    EACH_TURN(turn) {
        places[turn] = counts[places[turn] % DIGITS] + places[turn] / DIGITS;
    }
}

__attribute__((always_inline)) void scatter(PASS_PARAMETERS, global $K* out, INDEX_PARAMETERS,
                                            bool has_indices, local workspace* shared)
{
    const int item = get_local_id(0);
    const int own_first = item / 32 * 32 * $unroll + item % 32;
    LOCATE_CHUNK;
    find_starts(table, row, number, chunks, shared->sums, shared->next);

    for (long tile_start = first; tile_start < end; tile_start += TILE) {
        // The padding sorts last, so it stays past `count`.
        const int count = min(end - tile_start, (long)TILE);
        $U values[$unroll];
        EACH_TURN(turn) {
            values[turn] = own_first + turn * 32 < count ? in[tile_start + own_first + turn * 32] : last_in_order(flip);
        }
        uint ranks[$unroll];
        rank_by_votes(shared, values, flip, shift, ranks);
        EACH_TURN(turn) {
            shared->tile[ranks[turn]] = values[turn];
        }
        LOCAL_BARRIER;
        uint places[$unroll];
        EACH_TURN(turn) {
            const int i = item + turn * $group;
            const $U value = shared->tile[i];
            places[turn] = shared->distance[digit_of(value, flip, shift)] + i;
            if (i < count && has_out) {
                out[row * length + places[turn]] = value;
            }
        }
        if (!has_indices) {
            continue;
        }

        // The indices repeat the values' moves.
        EACH_TURN(turn) {
            const long i = tile_start + own_first + turn * 32;
            values[turn] = !IS_FIRST_PASS && i < end ? indices_in[row * length + i] : (uint)i;
        }
        LOCAL_BARRIER;
        EACH_TURN(turn) {
            shared->tile[ranks[turn]] = values[turn];
        }
        LOCAL_BARRIER;
        store_indices(shared->tile, places, count, row * length, shift, indices_out, order);
    }
}
