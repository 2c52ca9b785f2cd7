// Recursive filters along the lines of a contiguous $T array of shape (outer, length, inner): a
// cascade of `sections` filters of order `width`, each in transposed direct form II.
//
// Few long lines are cut into chunks. One pass finds the state in which each chunk would end if it
// started at rest. The true state after chunk c is that, plus the state after chunk c - 1 times a
// power of the transition matrix, and `carry_states` solves this recurrence by doubling. A second
// pass then filters each chunk from its true state.
//
// A narrow filter's transition matrix has large entries that cancel, so the powers and the carries
// have twice the precision of $T. If even that is too little, or a power overflows, `is_tame` is 0
// and the second pass takes each line whole.

//@ filter_lanes_gpu
#define LANES 1
#define BATCH 8
typedef $T lanes;
#define LOAD_LANES(from) (*(from))
#define STORE_LANES(value, to) (*(to) = (value))

//@ filter_lanes_cpu
// Each step waits for the one before, so a work-item filters several runs side by side.
#define LANES 8
#define BATCH 16
typedef ${T}8 lanes;
#define LOAD_LANES(from) vload8(0, from)
#define STORE_LANES(value, to) vstore8(value, 0, to)

//@ recursive_filter
#include "filter_lanes_$form"

#include "each_$form"

#include "whole_group"

#define MOST_STATES 16
#define UNROLL _Pragma("unroll")
// Up to this size of a diagonal entry, the carries add less error than the steps do.
#define TAME ($bits == 32 ? 0x1p11f : 0x1p25f)

// The coefficients of section s start at 6 s. With a `b_count` of 0, the numerator equals a[0].
#define FILTER_PARAMETERS \
    global const $T* restrict b, long b_offset, int b_count, global const $T* restrict a, \
    long a_offset, int a_count, int sections, int width
#define LEADING(s) a[a_offset + 6 * (s)]
#define FORWARD(s, j) \
    ((s) >= sections || b_count == 0 ? (j) == 0 \
                                     : (j) < b_count ? b[b_offset + 6 * (s) + (j)] / LEADING(s) : 0)
#define BACK(s, j) ((s) < sections && (j) < a_count ? a[a_offset + 6 * (s) + (j)] / LEADING(s) : 0)

// A number as the sum of x and the much smaller y.
typedef ${T}2 twofold;

twofold add_product(twofold sum, twofold p, twofold q)
{
    const $T product = p.x * q.x;
    const $T rounded = sum.x + product;
    const $T added = rounded - sum.x;
    const $T error = ((sum.x - (rounded - added)) + (product - added)) +
                     (sum.y + (fma(p.x, q.x, -product) + (p.x * q.y + p.y * q.x)));
    const $T high = rounded + error;
    return (twofold)(high, error - (high - rounded));
}

// One group writes `levels` matrices: that of one step with no input, and each later one the square
// of the last.
WHOLE_GROUP
kernel void square_transitions(FILTER_PARAMETERS, int levels, global twofold* powers,
                               global int* is_tame)
{
    const int order = sections * width;
    const int item = get_local_id(0);
    const twofold zero = 0, one = (twofold)(1, 0);
    for (int column = item; column < order; column += $group) {
        twofold x = zero;
        for (int s = 0; s < sections; ++s) {
            const twofold y =
                add_product(s * width == column ? one : zero, (twofold)(FORWARD(s, 0), 0), x);
            for (int j = 1; j <= width; ++j) {
                const twofold shifted = j < width && s * width + j == column ? one : zero;
                powers[(s * width + j - 1) * order + column] =
                    add_product(add_product(shifted, (twofold)(FORWARD(s, j), 0), x),
                                (twofold)(-BACK(s, j), 0), y);
            }
            x = y;
        }
    }
    if (item == 0) {
        *is_tame = 1;
    }
    for (int level = 1; level < levels; ++level) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        global twofold* last = powers + (level - 1) * order * order;
        for (int entry = item; entry < order * order; entry += $group) {
            const int row = entry / order, column = entry - row * order;
            twofold sum = zero;
            for (int k = 0; k < order; ++k) {
                sum = add_product(sum, last[row * order + k], last[k * order + column]);
            }
            last[order * order + entry] = sum;
            // The gains of the sections scale the other entries, and do no harm.
            if (!isfinite(sum.x) || (row == column && fabs(sum.x) > TAME)) {
                atomic_and(is_tame, 0);
            }
        }
    }
}

// Carries have the shape (order, runs). To each it adds the matrix at `level` times the carry that
// lies `reach` runs earlier.
kernel void carry_states(global const twofold* restrict powers, int level, int order,
                         global const twofold* restrict before, global twofold* restrict after,
                         long runs, long reach)
{
    FOR_EACH(item, order * runs) {
        const long row = item / runs, run = item - row * runs;
        twofold sum = before[item];
        for (int k = 0; run >= reach && k < order; ++k) {
            sum = add_product(sum, powers[(level * order + row) * order + k],
                              before[k * runs + run - reach]);
        }
        after[item] = sum;
    }
}

// A run is `rows` elements of a line, and there are `chunks` of them from `first_row` on. States
// have the shape (sections, outer, width, inner). The first pass writes `carries` alone, and the
// second reads them. `in` may be `out`, and with one chunk `state_in` may be `state_out`.
#define RUN_PARAMETERS \
    FILTER_PARAMETERS, global const $T* in, long offset, global $T* out, long outer, long length, \
    long inner, long first_row, long rows, long chunks, global const $T* state_in, \
    long state_in_offset, int has_state, global $T* state_out, long state_out_offset, \
    global twofold* carries, global const int* is_tame, int is_first_pass
#define STATE(k) (state_starts[lane] + ((k) / WIDTH * outer * width + (k) % WIDTH) * inner)

#define SECTIONS 1
#define WIDTH 2
kernel void filter_order_2(RUN_PARAMETERS)
#include "filter_runs"

#define SECTIONS 1
#define WIDTH 8
kernel void filter_order_8(RUN_PARAMETERS)
#include "filter_runs"

#define SECTIONS 1
#define WIDTH 16
kernel void filter_order_16(RUN_PARAMETERS)
#include "filter_runs"

#define SECTIONS 4
#define WIDTH 2
kernel void filter_4_sections(RUN_PARAMETERS)
#include "filter_runs"

// A longer filter is a convolution with its numerator, to which the state is added, and then
// feedback through its denominator. States have the shape (outer, order, inner).

kernel void divide_taps(global const $T* restrict b, long b_offset, global const $T* restrict a,
                        long a_offset, long count, global $T* restrict out)
{
    FOR_EACH(i, count) {
        out[i] = b[b_offset + i] / a[a_offset];
    }
}

kernel void add_state(global const $T* restrict state, long offset, long order, long length,
                      long inner, long count, global $T* restrict out)
{
    FOR_EACH(i, count) {
        const long slab = i / (order * inner), within = i - slab * order * inner;
        if (within < length * inner) {
            out[slab * length * inner + within] += state[offset + i];
        }
    }
}

// For a denominator that is too long for registers. A work-item takes a whole line, in place.
kernel void feed_back(global const $T* restrict a, long a_offset, long a_count, long length,
                      long inner, long lines, global $T* restrict out)
{
    FOR_EACH(line, lines) {
        global $T* y = out + line / inner * length * inner + line % inner;
        for (long i = 0; i < length; ++i) {
            $T sum = 0;
            for (long j = min(i, a_count - 1); j > 0; --j) {
                sum += a[a_offset + j] * y[(i - j) * inner];
            }
            y[i * inner] -= sum / a[a_offset];
        }
    }
}

// The state is what the last inputs and outputs, and the first state, still owe to later outputs.
kernel void find_last_state(global const $T* restrict b, long b_offset, long b_count,
                            global const $T* restrict a, long a_offset, long a_count,
                            global const $T* restrict x, long x_offset, global const $T* restrict y,
                            global const $T* restrict first, long first_offset, long order,
                            long length, long inner, long count, global $T* restrict last)
{
    FOR_EACH(i, count) {
        const long row = i / inner, slab = row / order, k = row - slab * order;
        const long end = ((slab + 1) * length - 1) * inner + (i - row * inner);
        $T sum = 0;
        for (long j = 0; j < min(length, b_count - 1 - k); ++j) {
            sum += b[b_offset + k + 1 + j] * x[x_offset + end - j * inner];
        }
        for (long j = 0; j < min(length, a_count - 1 - k); ++j) {
            sum -= a[a_offset + k + 1 + j] * y[end - j * inner];
        }
        last[i] = sum / a[a_offset] +
                  (k + length < order ? first[first_offset + i + length * inner] : 0);
    }
}

//@ filter_runs
// The body of a kernel with room in registers for SECTIONS of order WIDTH. Those to spare pass the
// signal on. As a function with such parameters, it would be optimised before they were known.
{
    if (chunks > 1 && !*is_tame) {
        rows *= chunks;
        chunks = is_first_pass ? 0 : 1;
    }
    $T forward[MOST_STATES + 1], back[MOST_STATES + 1];
    UNROLL for (int k = 0; k < SECTIONS * (WIDTH + 1); ++k) {
        forward[k] = FORWARD(k / (WIDTH + 1), k % (WIDTH + 1));
        back[k] = BACK(k / (WIDTH + 1), k % (WIDTH + 1));
    }
    const int order = sections * width;
    const long lines = outer * inner, runs = chunks * lines;
    FOR_EACH(item, (runs + LANES - 1) / LANES) {
        const int busy = min(runs - item * LANES, (long)LANES);
        long starts[LANES], state_starts[LANES];
        $T staged[MOST_STATES][LANES];
        for (int lane = 0; lane < LANES; ++lane) {
            const long run = item * LANES + min(lane, busy - 1);
            const long chunk = run / lines, line = run - chunk * lines;
            const long slab = line / inner, column = line - slab * inner;
            starts[lane] = (slab * length + first_row + chunk * rows) * inner + column;
            state_starts[lane] = slab * width * inner + column;
            UNROLL for (int k = 0; k < SECTIONS * WIDTH; ++k) {
                staged[k][lane] = k >= order ? 0
                                  : chunk == 0 ? (has_state ? state_in[state_in_offset + STATE(k)] : 0)
                                  : is_first_pass ? 0 : carries[k * runs + run - lines].x;
            }
        }
        lanes z[MOST_STATES];
        UNROLL for (int k = 0; k < SECTIONS * WIDTH; ++k) {
            z[k] = LOAD_LANES(staged[k]);
        }

        for (long row = 0; row < rows; row += BATCH) {
            const int count = min(rows - row, (long)BATCH);
            for (int lane = 0; lane < LANES; ++lane) {
                global const $T* from = in + offset + starts[lane] + row * inner;
                UNROLL for (int t = 0; t < BATCH; ++t) {
                    staged[t][lane] = from[min(t, count - 1) * inner];
                }
            }
#if LANES == 1
            UNROLL
#endif
            for (int t = 0; t < BATCH; ++t) {
                if (t < count) {
                    lanes x = LOAD_LANES(staged[t]);
                    UNROLL for (int s = 0; s < SECTIONS; ++s) {
                        const int at = s * WIDTH, c = s * (WIDTH + 1);
                        const lanes y = z[at] + forward[c] * x;
                        UNROLL for (int j = 1; j < WIDTH; ++j) {
                            z[at + j - 1] = z[at + j] + forward[c + j] * x - back[c + j] * y;
                        }
                        z[at + WIDTH - 1] = forward[c + WIDTH] * x - back[c + WIDTH] * y;
                        x = y;
                    }
                    STORE_LANES(x, staged[t]);
                }
            }
            for (int lane = 0; lane < LANES && lane < busy && !is_first_pass; ++lane) {
                global $T* to = out + starts[lane] + row * inner;
                UNROLL for (int t = 0; t < BATCH; ++t) {
                    if (t < count) {
                        to[t * inner] = staged[t][lane];
                    }
                }
            }
        }

        UNROLL for (int k = 0; k < SECTIONS * WIDTH; ++k) {
            STORE_LANES(z[k], staged[k]);
        }
        for (int lane = 0; lane < LANES && lane < busy; ++lane) {
            const long run = item * LANES + lane;
            UNROLL for (int k = 0; k < SECTIONS * WIDTH; ++k) {
                if (k < order && is_first_pass) {
                    carries[k * runs + run] = (twofold)(staged[k][lane], 0);
                } else if (k < order && run >= runs - lines) {
                    state_out[state_out_offset + STATE(k)] = staged[k][lane];
                }
            }
        }
    }
}
#undef SECTIONS
#undef WIDTH
