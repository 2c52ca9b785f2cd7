// Convolves the lines of a contiguous $T array with long taps, by overlap-save. Blocks of `points`
// complex numbers are transformed in place, three bits of their index a pass. The forward passes
// leave the frequencies in bit-reversed order and the inverse ones take them so, which is all that a
// product needs. Block 0 holds the taps. Unlike a plan of VkFFT, these kernels take any size.

//@ block_packing floating
// Real taps keep the two parts of a block apart, so each part holds a piece of the line.
#define PIECES 2
#define PACK(piece) ((${R}2)(piece(0), piece(1)))
#define UNPACK(z, number) ((number) == 0 ? (z).x : (z).y)
#define PRODUCT(a, b) ((a) * (b))
#define IS_FINITE(x) isfinite(x)
#define IS_NAN(x) isnan(x)

//@ block_packing complex
#define PIECES 1
#define PACK(piece) piece(0)
#define UNPACK(z, number) (z)
#define PRODUCT(a, b) times(a, b)
#define IS_FINITE(z) all(isfinite(z))
#define IS_NAN(z) all(isnan(z))

//@ overlap_save
#include "block_packing"

#include "each_$form"

typedef ${R}2 point;

#define INLINE static inline __attribute__((always_inline))
#define EACH_OF_EIGHT(k) _Pragma("unroll") for (int k = 0; k < 8; ++k)

INLINE point times(point a, point b)
{
    return a.xx * b + (point)(-a.y, a.y) * b.yx;
}

// z turned clockwise by up to three eighths of a circle.
INLINE point turned(point z, int eighths)
{
    z = eighths & 1 ? (z + (point)(z.y, -z.x)) * M_SQRT1_2$F : z;
    return eighths & 2 ? (point)(z.y, -z.x) : z;
}

// Transforms each `span` neighbours of z, into bit-reversed order; or the transpose of that.
INLINE void butterflies(point* z, int span, bool is_transposed)
{
    #pragma unroll
    for (int stage = 0; stage < 3; ++stage) {
        const int reach = is_transposed ? 1 << stage : 4 >> stage;
        if (reach < span) {
            EACH_OF_EIGHT(k) {
                if ((k & reach) == 0) {
                    const int eighths = k % reach * 4 / reach;
                    const point a = z[k];
                    const point b = is_transposed ? turned(z[k + reach], eighths) : z[k + reach];
                    z[k] = a + b;
                    z[k + reach] = is_transposed ? a - b : turned(a - b, eighths);
                }
            }
        }
    }
}

// Multiplies each frequency, in bit-reversed order, by that power of `root`.
INLINE void twiddle(point* z, point root)
{
    const point second = times(root, root), third = times(second, root);
    const point fourth = times(second, second);
    z[1] = times(z[1], fourth);
    z[2] = times(z[2], second);
    z[3] = times(z[3], times(third, third));
    z[4] = times(z[4], root);
    z[5] = times(z[5], times(fourth, root));
    z[6] = times(z[6], third);
    z[7] = times(z[7], times(fourth, third));
}

// The first eighth of a clockwise circle of `points` steps.
kernel void make_roots(global point* roots, long points)
{
    FOR_EACH(i, points / 8) {
        const $R half_turns = ($R)(2 * i) / points;
        roots[i] = (point)(cospi(half_turns), -sinpi(half_turns));
    }
}

// Element i of an output line is element `start + i` of the full convolution, for i below `count`.
// A block has 2^bits points, and a work-item takes eight that lie 2^stride_bits apart.
#define PASS_PARAMETERS \
    global point* restrict blocks, global const point* restrict roots, int bits, int stride_bits, \
    long items, global const $T* restrict in, long offset, long length, long inner, \
    global const $T* restrict taps, long first_tap, long tap_count, long start, long per_line
#define LOCATE_POINTS(number) \
    const long stride = 1L << stride_bits; \
    const long phase = (number) & (stride - 1); \
    global point* own = blocks + 8 * (number) - 7 * phase; \
    const point root = roots[phase << (bits - 3 - stride_bits)]; \
    point z[8]
#define LOCATE_LINE(block) \
    const long hop = (1L << bits) - tap_count + 1; \
    const long line = (block) / per_line; \
    const long slab = line / inner, column = line - slab * inner; \
    const long first = ((block) - line * per_line) * PIECES * hop - (tap_count - 1) + phase; \
    global const $T* from = in + offset + slab * length * inner + column

INLINE $T element_or_zero(global const $T* from, long place, long length, long stride)
{
    return place >= 0 && place < length ? from[place * stride] : ($T)(0);
}

// The first pass reads the lines and the taps.
kernel void transform_blocks(PASS_PARAMETERS)
{
    FOR_EACH(item, items) {
        LOCATE_POINTS(item);
        const long block = item >> (bits - 3);
        if (stride_bits != bits - 3) {
            EACH_OF_EIGHT(k) z[k] = own[k * stride];
        } else if (block == 0) {
#define TAP(piece) element_or_zero(taps + first_tap, piece == 0 ? phase + k * stride : -1, tap_count, 1)
            EACH_OF_EIGHT(k) z[k] = PACK(TAP) / ($R)(8 * stride);
        } else {
            LOCATE_LINE(block - 1);
#define SAMPLE(piece) element_or_zero(from, start + first + piece * hop + k * stride, length, inner)
            EACH_OF_EIGHT(k) z[k] = PACK(SAMPLE);
        }
        butterflies(z, 8, false);
        twiddle(z, root);
        EACH_OF_EIGHT(k) own[k * stride] = z[k];
    }
}

// The last forward pass, the product and the first inverse pass. The inverse of a transform is its
// transpose between conjugates.
kernel void multiply_spectra(global ${R}16* blocks, int bits, int span, long items)
{
    const long per_block = 1L << (bits - 3);
    FOR_EACH(item, items) {
        union {
            ${R}16 all;
            point each[8];
        } z = {blocks[per_block + item]}, response = {blocks[item & (per_block - 1)]};
        butterflies(z.each, span, false);
        butterflies(response.each, span, false);
        EACH_OF_EIGHT(k) z.each[k] = times(z.each[k], response.each[k]) * (point)(1, -1);
        butterflies(z.each, span, true);
        blocks[per_block + item] = z.all;
    }
}

// A transform spreads a NaN or an infinity over its whole block, so such results are summed again.
__attribute__((noinline))
$T summed_directly(global const $T* from, long length, long inner, global const $T* taps,
                   long tap_count, long place)
{
    $T sum = ($T)(0);
    for (long k = max(place - length + 1, 0L); k <= min(place, tap_count - 1) && !IS_NAN(sum); ++k) {
        sum += PRODUCT(taps[k], from[(place - k) * inner]);
    }
    return sum;
}

// The last pass writes the output.
kernel void restore_blocks(PASS_PARAMETERS, global $T* restrict out, long count)
{
    FOR_EACH(item, items) {
        LOCATE_POINTS(item + (1L << (bits - 3)));
        EACH_OF_EIGHT(k) z[k] = own[k * stride];
        twiddle(z, root);
        butterflies(z, 8, true);
        if (stride_bits != bits - 3) {
            EACH_OF_EIGHT(k) own[k * stride] = z[k];
            continue;
        }
        LOCATE_LINE(item >> (bits - 3));
        global $T* to = out + slab * count * inner + column;
        EACH_OF_EIGHT(k) {
            #pragma unroll
            for (int piece = 0; piece < PIECES; ++piece) {
                const long place = first + piece * hop + k * stride;
                const $T value = UNPACK(z[k] * (point)(1, -1), piece);
                if (phase + k * stride >= tap_count - 1 && place < count) {
                    to[place * inner] =
                        IS_FINITE(value) ? value
                                         : summed_directly(from, length, inner, taps + first_tap,
                                                           tap_count, start + place);
                }
            }
        }
    }
}
