// Counter-based random numbers. Philox4x32-10 turns the seed and the draw number into a stream: a
// start and a key. The element at a position gets the 64 bits of Philox2x32-10, under that key, at
// the start plus the position. The stream is the same for all elements, so compilers lift it out
// of their loops, provided that these functions are inlined.
//
// The values are part of kiln's interface, and must not depend on the device. So the floating-point
// code uses only +, -, * and conversions, which every device must round correctly.

//@ word
// 32 bits of Philox's state. In a vector they stay in the low halves of 64-bit lanes, where a CPU's
// widening multiplication wants them, and the high halves hold rubbish.
#if $width == 1
typedef uint @word;
#else
typedef ulong$N @word;
#endif

//@ low_product
#if $width == 1
#define @low_product(x, factor) ((x) * factor)
#else
#define @low_product(x, factor) (((x) & 0xffffffffu) * factor)
#endif

//@ high_product
// A GPU makes both halves with one instruction, and spends more on a product of two ulongs. On PoCL
// it is mul_hi that is slow.
#if $width == 1 && !defined(POCL_DEVICE_ADDRESS_BITS)
#define @high_product(x, factor) mul_hi(x, factor)
#else
#define @high_product(x, factor) (@word)(((x) & 0xfffffffful) * factor >> 32)
#endif

//@ stream
typedef struct {
    ulong$N start;
    ulong$N key;
} @stream;

//@ stream_of
// Philox4x32-10 of the counter (draw, 0), with the seed as its key.
static inline __attribute__((always_inline)) @stream @stream_of(ulong$N seed, ulong$N draw)
{
    @word a = draw, b = draw >> 32, c = 0, d = 0;
    @word key_low = seed, key_high = seed >> 32;
    #pragma unroll
    for (int pass = 0; pass < 10; ++pass, key_low += 0x9E3779B9u, key_high += 0xBB67AE85u) {
        const @word next_a = @high_product(c, 0xCD9E8D57u) ^ b ^ key_low;
        b = @low_product(c, 0xCD9E8D57u);
        c = @high_product(a, 0xD2511F53u) ^ d ^ key_high;
        d = @low_product(a, 0xD2511F53u);
        a = next_a;
    }
    return (@stream){(ulong$N)(b) << 32 | (a & 0xffffffffu), c & 0xffffffffu};
}

//@ philox
// Philox2x32-10. The first word of the counter, and of the result, is the low half.
static inline __attribute__((always_inline)) ulong$N @philox(ulong$N counter, ulong$N stream_key)
{
    @word a = counter, b = counter >> 32, key = stream_key;
    #pragma unroll
    for (int pass = 0; pass < 10; ++pass, key += 0x9E3779B9u) {
        const @word next_a = @high_product(a, 0xD256D193u) ^ b ^ key;
        b = @low_product(a, 0xD256D193u);
        a = next_a;
    }
    return (ulong$N)(b) << 32 | (a & 0xffffffffu);
}

//@ more_philox
// 64 more bits for the same element, from a counter that no position reaches.
#define @more_philox(counter, key) @philox((counter) ^ 1ul << 63, key)

//@ random_integer
// From 0 to `last`: the random bits as a fraction, times the number of choices. The fraction has at
// least 32 bits more than that number, which bounds the bias.
static inline __attribute__((always_inline)) $T @random_integer($T counter, $T key, $T last)
{
    const $T bits = @philox(counter, key);
    const $T choices = last + 1ul;
    if (!$any(last > ($T)(0xfffffffful))) {
        return ((bits >> 32) * choices + ((bits & 0xfffffffful) * choices >> 32)) >> 32;
    }
    const $T fraction = bits * choices;
    const $T carried = fraction + mul_hi(@more_philox(counter, key), choices);
    const $T whole = mul_hi(bits, choices) + (carried < fraction ? ($T)(1) : ($T)(0));
    return choices == ($T)(0) ? bits : whole;
}

//@ random_uniform
// In [0, 1). It takes only as many bits as the type holds, so nothing rounds up to 1.
static inline __attribute__((always_inline)) $T @random_uniform(ulong$N counter, ulong$N key)
{
#if $bits == 32
    return convert_$T(convert_int$N(@philox(counter, key) >> 40)) * 0x1p-24f;
#else
    return convert_$T(as_long$N(@philox(counter, key) >> 11)) * 0x1p-53;
#endif
}

//@ minus_twice_log
// -2 log(u) for 0 < u <= 1. With u = (1 + f) 2^e and 1 + f within a factor of sqrt(2) of 1, the
// terms interpolate -2 log(1 + f) / f at Chebyshev's points.
static inline __attribute__((always_inline)) $T @minus_twice_log($T u)
{
#if $bits == 32
    const int$N e = (as_int$N(u) - 0x3f3504f3) >> 23;
    const $T f = as_$T(as_int$N(u) - e * (1 << 23)) - 1.0f;
    const $T whole = convert_$T(e) * -0x1.62e430p+0f;
    const $S terms[] = {
        -0x1.5d8646p-3f, 0x1.243c02p-2f, -0x1.32bcb8p-2f, 0x1.53846ep-2f, -0x1.98b290p-2f,
        0x1.00038cp-1f, -0x1.555796p-1f, 0x1.fffffep-1f, -2.0f};
#else
    const long$N e = (as_long$N(u) - 0x3fe6a09e667f3bcdl) >> 52;
    const $T f = as_$T(as_long$N(u) - e * (1l << 52)) - 1.0;
    const $T whole = convert_$T(convert_int$N(e)) * -0x1.62e42fefa39efp+0;
    const $S terms[] = {
        -0x1.a1a07063e1f4cp-5, 0x1.e54e6e031fa21p-4, -0x1.0b4d03bd1f9f7p-3, 0x1.d3914dbd3ebe7p-4,
        -0x1.d0371db232746p-4, 0x1.fb16f6a9a7b43p-4, -0x1.11c9ecec742c1p-3, 0x1.24dfeebfc6a64p-3,
        -0x1.3b0c419f8a2f5p-3, 0x1.555045ff6ea70p-3, -0x1.745d2f1d9ad65p-3, 0x1.9999ca853bcdcp-3,
        -0x1.c71c729aa05edp-3, 0x1.fffffeee219efp-3, -0x1.2492492056ea3p-2, 0x1.55555556f451cp-2,
        -0x1.99999999a6b5ap-2, 0x1.fffffffffdbffp-2, -0x1.55555555554ebp-1, 0x1.0000000000004p+0,
        -2.0};
#endif
    $T sum = terms[0];
    #pragma unroll
    for (int k = 1; k < (int)(sizeof terms / sizeof *terms); ++k) {
        sum = sum * f + terms[k];
    }
    return fabs(whole + sum * f);
}

//@ root
// sqrt(x) for x >= 0, by Newton's method for 1 / sqrt(x) from a guess that halves the exponent.
static inline __attribute__((always_inline)) $T @root($T x)
{
#if $bits == 32
    $T inverse = as_$T(0x5f376000 - (as_int$N(x) >> 1));
#else
    $T inverse = as_$T(0x5fe6ec0000000000l - (as_long$N(x) >> 1));
#endif
    #pragma unroll
    for (int pass = 0; pass < ($bits == 32 ? 3 : 4); ++pass) {
        inverse *= ($T)(1.5f) - ($T)(0.5f) * x * inverse * inverse;
    }
    return x * inverse;
}

//@ quarter_sine
// sin(pi t / 2) for |t| <= 1. The terms interpolate sin(pi t / 2) / t at Chebyshev's points of t^2.
static inline __attribute__((always_inline)) $T @quarter_sine($T t)
{
#if $bits == 32
    const $S terms[] = {
        0x1.3e1420p-13f, -0x1.32531ep-8f, 0x1.4668f0p-4f, -0x1.4abbc4p-1f, 0x1.921fb6p+0f};
#else
    const $S terms[] = {
        0x1.9d462020fcc78p-38, -0x1.6f7acdb8f6580p-31, 0x1.e8f3675ee37ddp-25,
        -0x1.e3074dfaf87afp-19, 0x1.5078348551854p-13, -0x1.32d2cce627c86p-8,
        0x1.466bc6775aa7dp-4, -0x1.4abbce625be52p-1, 0x1.921fb54442d18p+0};
#endif
    $T sum = terms[0];
    #pragma unroll
    for (int k = 1; k < (int)(sizeof terms / sizeof *terms); ++k) {
        sum = sum * (t * t) + terms[k];
    }
    return sum * t;
}

//@ random_normal
// Box and Muller's method, with u in (0, 1] and t in (-1, 1) at the middles of their steps. Over
// half a turn the sine has the same distribution as over a whole one.
static inline __attribute__((always_inline)) $T @random_normal(ulong$N counter, ulong$N key)
{
    const ulong$N bits = @philox(counter, key);
#if $bits == 32
    const $T coarse = convert_$T(convert_int$N(bits >> 40)) * 0x1p-24f;
    const $T fine = convert_$T(convert_int$N(bits >> 23 & 0x1fffful) | 1) * 0x1p-41f;
    const $T t = convert_$T((as_int$N(convert_uint$N(bits) << 8) >> 7) | 1) * 0x1p-24f;
#else
    const $T coarse = convert_$T(convert_uint$N(bits >> 32)) * 0x1p-32;
    const $T fine = (convert_$T(convert_uint$N(bits)) + 0.5) * 0x1p-64;
    const $T t = convert_$T((as_long$N(@more_philox(counter, key)) >> 10) | 1l) * 0x1p-53;
#endif
    return @root(@minus_twice_log(coarse + fine)) * @quarter_sine(t);
}
