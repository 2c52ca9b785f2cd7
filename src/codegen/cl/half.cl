// Halves are held as their bits, since many devices have no arithmetic on them. Converting them in
// memory needs no extension. An operation with no snippet here runs in float, and is then rounded.

//@ widen half
static inline float$N @widen($T x)
{
    return vload_half$N(0, (const half*)&x);
}

//@ rounded half
static inline $T @rounded(float$N x)
{
    $T bits;
    vstore_half${N}_rte(x, 0, (half*)&bits);
    return bits;
}

//@ rounded_from_double half
// An inexact float is made odd, so that it is no tie and the second rounding adds no error.
static inline $T @rounded_from_double(double$N x)
{
    const float$N near = convert_float$N(x);
    const double$N excess = fabs(convert_double$N(near)) - fabs(x);
    const int$N is_beyond = convert_int$N(excess > 0) & 1;
    const int$N is_inexact = convert_int$N(fabs(excess) > 0) & 1;
    return @rounded(as_float$N((as_int$N(near) - is_beyond) | is_inexact));
}

//@ sign_of half
#define @sign_of(x) ((x) & ($T)(0x8000))

//@ abs half
// This and those below work on the bits, because a GPU's conversion drops the sign of a NaN.
static inline $T @abs($T x)
{
    return x ^ @sign_of(x);
}

//@ negative half
static inline $T @negative($T x)
{
    return x ^ ($T)(0x8000);
}

//@ signbit half
static inline $B @signbit($T x)
{
    return $truth(@sign_of(x) != ($T)(0));
}

//@ copysign half
static inline $T @copysign($T x, $T y)
{
    return @abs(x) | @sign_of(y);
}

//@ where half
static inline $T @where($B condition, $T x, $T y)
{
    return $mask(condition) ? x : y;
}

//@ maximum half
// Of two zeros, NumPy's halves take the first and its floats the second.
static inline $T @maximum($T x, $T y)
{
    return @where($truth(@widen(x) >= @widen(y) || isnan(@widen(x))), x, y);
}

//@ minimum half
static inline $T @minimum($T x, $T y)
{
    return @where($truth(@widen(x) <= @widen(y) || isnan(@widen(x))), x, y);
}

//@ clip half
static inline $T @clip($T x, $T low, $T high)
{
    return @minimum(@maximum(x, low), high);
}

//@ nextafter half
static inline $T @nextafter($T x, $T y)
{
    const $T one = ($T)(1);
    const $T stepped = @sign_of(x) == @sign_of(y) && @abs(x) < @abs(y) ? x + one : x - one;
    const $T moved = @abs(x) == ($T)(0) ? @sign_of(y) | one : stepped;
    const $T next = x == y || (@abs(x) | @abs(y)) == ($T)(0) ? y : moved;
    return @abs(x) > ($T)(0x7c00) || @abs(y) > ($T)(0x7c00) ? ($T)(0x7e00) : next;
}
