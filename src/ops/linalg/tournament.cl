// One round of a tournament for the pivots of a panel of `side` columns. A job eliminates `chunk`
// of the `total` candidate rows, and lists its pivots' rows in `winners`. In the first round, the
// candidates are all the rows.

//@ tournament_cpu
WHOLE_GROUP
kernel void choose_pivots(TEAM_PARAMETERS, int side, int chunk, long total, int is_first,
                          MATRICES(panel), global const int* candidates, global int* winners,
                          long list_pitch)
{
    OPEN(panel);
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        // An extra column numbers the rows. Rows of zeros fill the last chunk, and never win.
        const tile a = {t.room, chunk, side + 1, (side + 1) | 1};
#define CANDIDATE(i) (is_first ? top + (i) : candidates[matrix * list_pitch + top + (i)])
        EACH_LANE {
            const long matrix = matrix_of(t, lane), top = chunk_of(t, lane) * chunk;
            const int last = min(total - top, (long)chunk) - 1;
            EACH_ELEMENT(chunk, side, false,
                         const $T value = ELEMENT(panel, matrix, CANDIDATE(min(i, last)), j);
                         PUT(SCRATCH, &AT(a, i, j), lane, i <= last ? value : ($T)0))
        }
        EACH(i, 0, chunk) {
            AT(a, i, side) = from_real((part)i);
        }
        SYNC;
        eliminate(t, a, side, side, (SCRATCH part*)(t.room + chunk * a.pitch));
        EACH_LANE {
            const long matrix = matrix_of(t, lane), top = chunk_of(t, lane) * chunk;
            EACH(k, 0, has_job(t, lane) ? min(total - top, (long)side) : 0) {
                const part row = size_of(AT(a, k, side));
                winners[matrix * list_pitch + chunk_of(t, lane) * side + k] =
                    CANDIDATE((int)LANE_OF(row, lane));
            }
        }
    }
}

//@ tournament_gpu
#include "unrolled"

// A group takes a chunk, and keeps its rows in registers. Each step shifts them left by a column.
#define CHUNK (sizeof($T) > 8 ? 128 : 256)
#define OWN_ROWS (CHUNK / $group)
#define WIDEST 32

// The leading 23 bits of a size, which are enough to choose a pivot. Only zero gives 0.
INLINE uint rank_of(part size)
{
    const union { part size; uint words[sizeof(part) / 4]; } bits = {size};
    return max((bits.words[sizeof(part) / 4 - 1] & 0x7fffffff) >> 8, (uint)(size != 0));
}

WHOLE_GROUP
kernel void choose_pivots(long chunks, int side, long total, int is_first, MATRICES(panel),
                          global const int* candidates, global int* winners, long list_pitch)
{
    OPEN(panel);
    local uint best[WIDEST];
    local number pivot_row[WIDEST];
    const int item = get_local_id(0);
    const long matrix = get_group_id(0) / chunks, chunk = get_group_id(0) % chunks;
    number rows[OWN_ROWS][WIDEST];
    int numbers[OWN_ROWS]; // Each row's number in the panel, or -1 if it has won or is padding.
    UNROLLED for (int r = 0; r < OWN_ROWS; ++r) {
        const long i = chunk * CHUNK + r * $group + item;
        numbers[r] = i >= total ? -1 : is_first ? i : candidates[matrix * list_pitch + i];
        UNROLLED for (int j = 0; j < WIDEST; ++j) {
            rows[r][j] = numbers[r] >= 0 && j < side ? ELEMENT(panel, matrix, numbers[r], j) : ($T)0;
        }
    }
    for (int k = item; k < WIDEST; k += $group) {
        best[k] = 0;
    }
    LOCAL_BARRIER;

    #pragma unroll 1
    for (int k = 0; k < min(total - chunk * CHUNK, (long)side); ++k) {
        uint keys[OWN_ROWS], largest = 0;
        UNROLLED for (int r = 0; r < OWN_ROWS; ++r) {
            keys[r] = numbers[r] < 0 ? 0 : 1u << 31 | rank_of(size_of(rows[r][0])) << 8 | (255 - r * $group - item);
            largest = max(largest, keys[r]);
        }
        atomic_max(best + k, largest);
        LOCAL_BARRIER;
        UNROLLED for (int r = 0; r < OWN_ROWS; ++r) {
            if (keys[r] == best[k]) {
                UNROLLED for (int j = 0; j < WIDEST; ++j) pivot_row[j] = rows[r][j];
                winners[matrix * list_pitch + chunk * side + k] = numbers[r];
                numbers[r] = -1;
            }
        }
        LOCAL_BARRIER;
        UNROLLED for (int r = 0; r < OWN_ROWS; ++r) {
            const number factor = over(rows[r][0], one_for_zero(pivot_row[0]));
            UNROLLED for (int j = 1; j < WIDEST; ++j) rows[r][j - 1] = minus_product(rows[r][j], factor, pivot_row[j]);
        }
    }
}
