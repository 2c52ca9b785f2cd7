// Operations on complex numbers, in which `.x` is the real part and `.y` the imaginary one. The
// arithmetic rounds in NumPy's steps. The functions have the special values of C's Annex G, which
// NumPy inherits, and no step overflows where the result does not. Long ones are not inlined, since
// a kernel holds many copies of `compute` and would take many seconds to compile.

//@ multiply complex
static inline $T @multiply($T a, $T b)
{
    return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

//@ product complex
// Reductions pad with ones, which must not turn the partner of an infinite part into NaN.
static inline $T @product($T a, $T b)
{
    return @equal(a, ($T)(1, 0)) ? b : @equal(b, ($T)(1, 0)) ? a : @multiply(a, b);
}

//@ divide complex
// Smith's method: the divisor's parts are never squared.
static inline $T @divide($T a, $T b)
{
    if (b.x == 0 && b.y == 0) {
        return a / fabs(b);
    }
    if (fabs(b.x) >= fabs(b.y)) {
        const $R ratio = b.y / b.x;
        return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) * (1 / (b.x + b.y * ratio));
    }
    const $R ratio = b.x / b.y;
    return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) * (1 / (b.y + b.x * ratio));
}

//@ reciprocal complex
static inline $T @reciprocal($T z)
{
    if (fabs(z.x) >= fabs(z.y)) {
        const $R ratio = z.y / z.x;
        return ($T)(1, -ratio) / (z.x + z.y * ratio);
    }
    const $R ratio = z.x / z.y;
    return ($T)(ratio, -1) / (z.x * ratio + z.y);
}

//@ abs complex
static inline $R @abs($T z)
{
    // `hypot` is many times slower, and is needed only where the squares could leave the range.
    const $R squares = z.x * z.x + z.y * z.y;
    const bool is_safe = squares > ${FLT}_MIN / ${FLT}_EPSILON && squares <= ${FLT}_MAX;
    return is_safe || (z.x == 0 && z.y == 0) ? sqrt(squares) : hypot(z.x, z.y);
}

//@ larger_part complex
// It passes over a part that is NaN.
static inline $R @larger_part($T z)
{
    return fmax(fabs(z.x), fabs(z.y));
}

//@ sign complex
static inline $T @sign($T z)
{
    if (isinf(z.x) != isinf(z.y)) {
        return isinf(z.x) ? ($T)(sign(z.x), 0) : ($T)(0, sign(z.y));
    }
    const $R size = @larger_part(z);
    const $T scaled = z * (size > ${FLT}_MAX / 2 ? 0.5f : size < ${FLT}_MIN ? 0x1p60f : 1.0f);
    return z.x == 0 && z.y == 0 ? ($T)(0) : scaled / @abs(scaled);
}

//@ isfinite complex
static inline bool @isfinite($T z)
{
    return isfinite(z.x) && isfinite(z.y);
}

//@ isinf complex
static inline bool @isinf($T z)
{
    return isinf(z.x) || isinf(z.y);
}

//@ isnan complex
static inline bool @isnan($T z)
{
    return isnan(z.x) || isnan(z.y);
}

//@ equal complex
static inline bool @equal($T a, $T b)
{
    return a.x == b.x && a.y == b.y;
}

//@ less complex
static inline bool @less($T a, $T b)
{
    return a.x == b.x ? a.y < b.y : a.x < b.x && isordered(a.y, b.y);
}

//@ less_equal complex
static inline bool @less_equal($T a, $T b)
{
    return a.x == b.x ? a.y <= b.y : a.x < b.x && isordered(a.y, b.y);
}

//@ maximum complex
static inline $T @maximum($T a, $T b)
{
    return @isnan(a) || @less_equal(b, a) ? a : b;
}

//@ minimum complex
static inline $T @minimum($T a, $T b)
{
    return @isnan(a) || @less_equal(a, b) ? a : b;
}

//@ clip complex
static inline $T @clip($T z, $T low, $T high)
{
    return @minimum(@maximum(z, low), high);
}

//@ pow complex
// Small whole powers are products, as in NumPy.
__attribute__((noinline))
$T @pow($T base, $T power)
{
    if (power.x == 0 && power.y == 0) {
        return ($T)(1, 0);
    }
    if (base.x == 0 && base.y == 0) {
        return ($T)(power.x > 0 ? 0.0f : NAN);
    }
    if (power.y != 0 || !(fabs(power.x) < 100) || power.x != rint(power.x)) {
        return @exp(@multiply(power, @log(base)));
    }
    const int count = power.x;
    if (count >= 1 && count <= 3) {
        const $T square = @multiply(base, base);
        return count == 1 ? base : count == 2 ? square : @multiply(base, square);
    }
    $T result = ($T)(1, 0);
    for (uint left = abs(count); left != 0; left /= 2) {
        result = left % 2 != 0 ? @multiply(result, base) : result;
        base = @multiply(base, base);
    }
    return count < 0 ? @divide(($T)(1, 0), result) : result;
}

//@ sqrt complex
__attribute__((noinline))
$T @sqrt($T z)
{
    if (isinf(z.y) || (z.x == 0 && z.y == 0)) {
        return ($T)(fabs(z.y), z.y);
    }
    const $R size = @larger_part(z);
    const $R scale = size > ${FLT}_MAX / 4 ? 0.5f : size < ${FLT}_MIN * 16 ? 0x1p30f : 1.0f;
    const $T scaled = z * (scale * scale);
    const $R larger = sqrt((fabs(scaled.x) + @abs(scaled)) / 2) / scale;
    const $R smaller = fabs(z.y) / (2 * larger);
    return z.x >= 0 ? ($T)(larger, copysign(smaller, z.y)) : ($T)(smaller, copysign(larger, z.y));
}

//@ times_exp complex
// `factors * exp(x) * scale`, which can be finite where `exp(x)` is not.
static inline $T @times_exp($T factors, $R x, $R scale)
{
    if (x > ${FLT}_MAX_EXP * 0.69f) {
        const $R root = exp(x / 4);
        return factors * (root * scale) * root * root * root;
    }
    return factors * (exp(x) * scale);
}

//@ turn complex
// The point of the unit circle at this angle.
static inline $T @turn($R angle)
{
    $R cosine;
    const $R sine = sincos(angle, &cosine);
    return ($T)(cosine, sine);
}

//@ exp complex
static inline $T @exp($T z)
{
    if (z.y == 0) {
        return ($T)(exp(z.x), z.y);
    }
    if (isinf(z.x) && !isfinite(z.y)) {
        return z.x > 0 ? ($T)(z.x, NAN) : ($T)(0, copysign(($R)0, z.y));
    }
    return @times_exp(@turn(z.y), z.x, 1);
}

//@ expm1 complex
__attribute__((noinline))
$T @expm1($T z)
{
    const $R half_sine = sin(z.y / 2);
    return ($T)(expm1(z.x), exp(z.x)) * @turn(z.y) - ($T)(2 * half_sine * half_sine, 0);
}

//@ log_of_size complex
// `log(abs(z))`. Near the unit circle, the squares keep what rounding takes from them.
__attribute__((noinline))
$R @log_of_size($T z)
{
    const $R size = @larger_part(z);
    if (size > 0.5f && size < 1.25f) {
        const $T parts = fabs(z.x) > fabs(z.y) ? z : z.yx;
        const $T squares = parts * parts;
        const $T lost = fma(parts, parts, -squares);
        const $R gap = squares.x - 1;
        return log1p((gap + squares.y) + (lost.x + lost.y + (squares.x - (gap + 1)))) / 2;
    }
    const int shift = size > ${FLT}_MAX / 2 ? -1 : size < ${FLT}_MIN ? 60 : 0;
    return log(@abs(z * ldexp(1.0f, shift))) - shift * M_LN2$F;
}

//@ log complex
__attribute__((noinline))
$T @log($T z)
{
    return ($T)(@log_of_size(z), atan2(z.y, z.x));
}

//@ log2 complex
static inline $T @log2($T z)
{
    return @log(z) * M_LOG2E$F;
}

//@ log10 complex
static inline $T @log10($T z)
{
    return @log(z) * M_LOG10E$F;
}

//@ log1p complex
static inline $T @log1p($T z)
{
    const $T logarithm = @log(($T)(z.x + 1, z.y));
    return @larger_part(z) < 0.5f ? ($T)(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, logarithm.y) : logarithm;
}

//@ times_cosh_sinh complex
// `factors.x * cosh(x)` and `factors.y * sinh(x)`.
static inline $T @times_cosh_sinh($T factors, $R x)
{
    if (fabs(x) > 32) {
        return @times_exp(factors * ($T)(1, sign(x)), fabs(x), 0.5f);
    }
    return factors * ($T)(cosh(x), sinh(x));
}

//@ cosh complex
__attribute__((noinline))
$T @cosh($T z)
{
    if (z.y == 0) {
        return ($T)(cosh(z.x), copysign(($R)0, z.x) * z.y);
    }
    if (!isfinite(z.y)) {
        return ($T)(isinf(z.x) ? INFINITY : NAN, z.x == 0 ? 0.0f : NAN);
    }
    return @times_cosh_sinh(@turn(z.y), z.x);
}

//@ sinh complex
__attribute__((noinline))
$T @sinh($T z)
{
    if (z.y == 0) {
        return ($T)(sinh(z.x), z.y);
    }
    if (!isfinite(z.y)) {
        return ($T)(z.x == 0 || isinf(z.x) ? z.x : NAN, NAN);
    }
    return @times_cosh_sinh(@turn(z.y).yx, z.x).yx;
}

//@ tanh complex
__attribute__((noinline))
$T @tanh($T z)
{
    if (z.y == 0) {
        return ($T)(tanh(z.x), z.y);
    }
    if (!isfinite(z.y)) {
        return isinf(z.x) ? copysign(($T)(1, 0), z) : ($T)(z.x == 0 ? z.x : NAN, NAN);
    }
    const $T turn = @turn(z.y);
    if (fabs(z.x) > 20) {
        const $R decay = exp(-fabs(z.x));
        return ($T)(sign(z.x), 4 * turn.x * turn.y * decay * decay);
    }
    const $R growth = sinh(z.x);
    return ($T)(growth * cosh(z.x), turn.x * turn.y) / (growth * growth + turn.x * turn.x);
}

//@ cos complex
static inline $T @cos($T z)
{
    return @cosh(($T)(-z.y, z.x));
}

//@ sin complex
static inline $T @sin($T z)
{
    return @sinh(z.yx).yx;
}

//@ tan complex
static inline $T @tan($T z)
{
    return @tanh(z.yx).yx;
}

//@ asin complex
// Kahan's formula, in which nothing cancels. Far out, the two roots have one size.
__attribute__((noinline))
$T @asin($T z)
{
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        return ($T)(atan2(z.x, fabs(z.y)), copysign(@log_of_size(z) + M_LN2$F, z.y));
    }
    const $T below = @sqrt(($T)(1 - z.x, -z.y));
    const $T above = @sqrt(($T)(1 + z.x, z.y));
    return ($T)(z.x == 0 ? z.x : atan2(z.x, below.x * above.x - below.y * above.y),
                asinh(below.x * above.y - below.y * above.x));
}

//@ acos complex
__attribute__((noinline))
$T @acos($T z)
{
    const $R height = -@asin(z).y;
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        return ($T)(atan2(fabs(z.y), z.x), height);
    }
    const $R below = @sqrt(($T)(1 - z.x, -z.y)).x;
    const $R above = @sqrt(($T)(1 + z.x, z.y)).x;
    return ($T)(z.x == 0 ? M_PI_2$F : 2 * atan2(below, above), height);
}

//@ asinh complex
static inline $T @asinh($T z)
{
    return @asin(z.yx).yx;
}

//@ acosh complex
static inline $T @acosh($T z)
{
    return copysign(@acos(z).yx, ($T)(1, z.y));
}

//@ atanh complex
__attribute__((noinline))
$T @atanh($T z)
{
    const $R x = fabs(z.x);
    const $R y = fabs(z.y);
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        const $R half_size = @abs(z / 2);
        return copysign(($T)(@isinf(z) ? 0 : x / half_size / half_size / 4,
                             isnan(y) || (isnan(x) && !isinf(y)) ? NAN : M_PI_2$F), z);
    }
    const $R real = x == 0 ? 0
        : x == 1 && y < ${FLT}_EPSILON ? (M_LN2$F - log(y)) / 2
        : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return copysign(($T)(real, atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2), z);
}

//@ atan complex
static inline $T @atan($T z)
{
    return @atanh(z.yx).yx;
}
