// Operations too long for a row of the table. Each works on scalars and on vectors.

//@ floor_divide unsigned
static inline $T @floor_divide($T x, $T y)
{
    const $T divisor = y == ($T)(0) ? ($T)(1) : y;
    return y == ($T)(0) ? ($T)(0) : x / divisor;
}

//@ floor_divide signed
static inline $T @floor_divide($T x, $T y)
{
    // Dividing by 0, or the most negative number by -1, traps on a CPU.
    const $T divisor = y == ($T)(0) || y == ($T)(-1) ? ($T)(1) : y;
    const $T quotient = x / divisor;
    const $T rest = x - quotient * divisor;
    const $T floored = rest != ($T)(0) && (rest ^ y) < ($T)(0) ? quotient - ($T)(1) : quotient;
    return y == ($T)(0) ? ($T)(0) : y == ($T)(-1) ? $wrap(-$unsigned(x)) : floored;
}

//@ fmod floating
// With AVX-512, PoCL's fmod on 64-bit lanes can hang if one of them is zero, infinite or NaN.
static inline $T @fmod($T x, $T y)
{
#if $width > 1 && $bits == 64
    // A quotient that fits the significand is at most one too large, and leaves an exact rest.
    const $T quotient = trunc(fabs(x / y));
    const $T left = fma(-quotient, fabs(y), fabs(x));
    const $T rest = left < ($T)(0) ? left + fabs(y) : left;
    if (@in_every_lane(quotient < ($T)(0x1p52f) && rest < fabs(y))) {
        return copysign(rest, x);
    }
    $S dividends[$width], divisors[$width];
    vstore$width(x, 0, dividends);
    vstore$width(y, 0, divisors);
    #pragma unroll 1
    for (int lane = 0; lane < $width; ++lane) {
        dividends[lane] = fmod(dividends[lane], divisors[lane]);
    }
    return vload$width(0, dividends);
#else
    return fmod(x, y);
#endif
}

//@ floor_divide floating
static inline $T @floor_divide($T x, $T y)
{
    const $T rest = @fmod(x, y);
    const $T exact = (x - rest) / y;
    const $T quotient = rest != ($T)(0) && (y < ($T)(0)) != (rest < ($T)(0)) ? exact - ($T)(1) : exact;
    const $T floored = floor(quotient);
    const $T nearest = quotient - floored > ($T)(0.5f) ? floored + ($T)(1) : floored;
    return y == ($T)(0) ? x / y : quotient == ($T)(0) ? copysign(($T)(0), x / y) : nearest;
}

//@ remainder unsigned
static inline $T @remainder($T x, $T y)
{
    return x % (y == ($T)(0) ? ($T)(1) : y);
}

//@ remainder signed
static inline $T @remainder($T x, $T y)
{
    // Dividing by 0, or the most negative number by -1, traps on a CPU.
    const $T rest = x % (y == ($T)(0) || y == ($T)(-1) ? ($T)(1) : y);
    return rest != ($T)(0) && (rest ^ y) < ($T)(0) ? rest + y : rest;
}

//@ remainder floating
static inline $T @remainder($T x, $T y)
{
    const $T rest = @fmod(x, y);
    const $T shifted = (y < ($T)(0)) != (rest < ($T)(0)) ? rest + y : rest;
    return rest == ($T)(0) ? copysign(($T)(0), y) : shifted;
}

//@ pow integer
static inline $T @pow($T x, $T y)
{
    // Only 1 and -1 have a negative power that does not truncate to 0.
    $T exponent = y < ($T)(0) ? y & ($T)(1) : y;
    $T result = y < ($T)(0) && x != ($T)(1) && x != ($T)(-1) ? ($T)(0) : ($T)(1);
    for (; $any(exponent != ($T)(0)); exponent >>= 1) {
        result = (exponent & ($T)(1)) != ($T)(0) ? $wrap($unsigned(result) * $unsigned(x)) : result;
        x = $wrap($unsigned(x) * $unsigned(x));
    }
    return result;
}

//@ any_power floating
static inline $T @any_power($T x, $T y)
{
#if $bits == 64 && $width > 4
    // In PoCL's pow of eight such numbers, an extreme lane spoils the others.
    union { $T all; ${S}4 quads[$width / 4]; } bases = {x}, powers = {y};
    for (int i = 0; i < $width / 4; ++i) {
        bases.quads[i] = pow(bases.quads[i], powers.quads[i]);
    }
    return bases.all;
#else
    return pow(x, y);
#endif
}

//@ pow floating
static inline $T @pow($T x, $T y)
{
    // As in NumPy, a square is exact, and costs one multiplication.
    if (!$any(y != ($T)(2))) {
        return x * x;
    }
    // The other multiples of a half up to 3 take a few roundings, and a tenth of the time.
    const $T size = fabs(y), whole = trunc(size);
    $T quick = whole > ($T)(0) ? x : ($T)(1);
    quick *= whole > ($T)(1) ? x : ($T)(1);
    quick *= whole > ($T)(2) ? x : ($T)(1);
    if ($any(size != whole)) {
        quick *= size != whole ? sqrt(x) : ($T)(1);
    }
    if ($any(y < ($T)(0))) {
        quick = y < ($T)(0) ? ($T)(1) / quick : quick;
    }
#define IS_QUICK (size <= ($T)(3) && size + size == trunc(size + size) && fabs(x) > ($T)(0x1p-40f) && fabs(x) < ($T)(0x1p40f))
    if (!$any(!IS_QUICK)) {
        return quick;
    }
    return y == ($T)(2) ? x * x : IS_QUICK ? quick : @any_power(x, y);
#undef IS_QUICK
}

//@ left_shift integer
static inline $T @left_shift($T x, $T count)
{
    // OpenCL C takes the count modulo the width.
    return $unsigned(count) < ($U)($bits) ? $wrap($unsigned(x) << $unsigned(count)) : ($T)(0);
}

//@ right_shift integer
static inline $T @right_shift($T x, $T count)
{
    // OpenCL C takes the count modulo the width.
    return $unsigned(count) < ($U)($bits) ? x >> count : x >> ($bits - 1) >> 1;
}

//@ maximum floating
static inline $T @maximum($T x, $T y)
{
    return x != x ? x : x > y ? x : y;
}

//@ minimum floating
static inline $T @minimum($T x, $T y)
{
    return x != x ? x : x < y ? x : y;
}

//@ any_lane
// PoCL's own `any` tests one lane at a time.
#if defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ >= 14
#define any_lane(condition) (__builtin_reduce_or(condition) != 0)
#else
#define any_lane(condition) any(condition)
#endif

//@ to_longs floating
// Most processors convert whole vectors only to 32 bits.
static inline long$N @to_longs($T x)
{
    if (@in_every_lane(fabs(x) < ($T)(0x1p31f))) {
        return convert_long$N(convert_int$N(x));
    }
    return convert_long${N}_sat(isnan(x) ? ($T)(0) : x);
}

//@ in_every_lane
// For conditions that usually hold.
#define @in_every_lane(condition) __builtin_expect(!$any(!(condition)), 1)

//@ is_small floating
// PoCL's sin, cos and tan get small lanes wrong when another lane is large, infinite or NaN.
#define @is_small(x) (fabs(x) < ($T)(125))

//@ has_large_lane floating
static inline bool @has_large_lane($T x)
{
#if $width == 1
    return false;
#else
    return !@in_every_lane(@is_small(x));
#endif
}

//@ sin floating
static inline $T @sin($T x)
{
    if (@has_large_lane(x)) {
        return @is_small(x) ? sin(@is_small(x) ? x : ($T)(0)) : sin(x);
    }
    return sin(x);
}

//@ cos floating
static inline $T @cos($T x)
{
    if (@has_large_lane(x)) {
        return @is_small(x) ? cos(@is_small(x) ? x : ($T)(0)) : cos(x);
    }
    return cos(x);
}

//@ tan floating
static inline $T @tan($T x)
{
    if (@has_large_lane(x)) {
        return @is_small(x) ? tan(@is_small(x) ? x : ($T)(0)) : tan(x);
    }
    return tan(x);
}

//@ logaddexp floating
static inline $T @logaddexp($T x, $T y)
{
    // Equal infinities would subtract to NaN.
    const $T gap = x == y ? ($T)(0) : fabs(x - y);
    return (x > y ? x : y) + log1p(exp(-gap));
}

//@ truth
// A vector comparison gives -1 for true, in the width of its operands.
#define truth(comparison) (convert_uchar$width(comparison) & (uchar$width)(1))
