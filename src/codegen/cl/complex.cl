// Operations on complex numbers, in which `.x` is the real part and `.y` the imaginary one. The
// arithmetic rounds in NumPy's steps. The functions have the special values of C's Annex G, which
// NumPy inherits, and no step overflows where the result does not. Long ones are not inlined, since
// a kernel holds many copies of `compute` and would take many seconds to compile.

//@ multiply complex
static inline $S @multiply($S a, $S b)
{
    return ($S)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

//@ product complex
// Reductions pad with ones, which must not turn the partner of an infinite part into NaN.
static inline $S @product($S a, $S b)
{
    return @equal(a, ($S)(1, 0)) ? b : @equal(b, ($S)(1, 0)) ? a : @multiply(a, b);
}

//@ divide complex
// Smith's method: the divisor's parts are never squared.
static inline $S @divide($S a, $S b)
{
    if (b.x == 0 && b.y == 0) {
        return a / fabs(b);
    }
    if (fabs(b.x) >= fabs(b.y)) {
        const $R ratio = b.y / b.x;
        return ($S)(a.x + a.y * ratio, a.y - a.x * ratio) * (1 / (b.x + b.y * ratio));
    }
    const $R ratio = b.x / b.y;
    return ($S)(a.x * ratio + a.y, a.y * ratio - a.x) * (1 / (b.y + b.x * ratio));
}

//@ reciprocal complex
static inline $S @reciprocal($S z)
{
    if (fabs(z.x) >= fabs(z.y)) {
        const $R ratio = z.y / z.x;
        return ($S)(1, -ratio) / (z.x + z.y * ratio);
    }
    const $R ratio = z.x / z.y;
    return ($S)(ratio, -1) / (z.x * ratio + z.y);
}

//@ abs complex
static inline $R @abs($S z)
{
    // `hypot` is many times slower, and is needed only where the squares could leave the range.
    const $R squares = z.x * z.x + z.y * z.y;
    const bool is_safe = squares > ${FLT}_MIN / ${FLT}_EPSILON && squares <= ${FLT}_MAX;
    return is_safe || (z.x == 0 && z.y == 0) ? sqrt(squares) : hypot(z.x, z.y);
}

//@ larger_part complex
// It passes over a part that is NaN.
static inline $R @larger_part($S z)
{
    return fmax(fabs(z.x), fabs(z.y));
}

//@ sign complex
static inline $S @sign($S z)
{
    if (isinf(z.x) != isinf(z.y)) {
        return isinf(z.x) ? ($S)(sign(z.x), 0) : ($S)(0, sign(z.y));
    }
    const $R size = @larger_part(z);
    const $S scaled = z * (size > ${FLT}_MAX / 2 ? 0.5f : size < ${FLT}_MIN ? 0x1p60f : 1.0f);
    return z.x == 0 && z.y == 0 ? ($S)(0) : scaled / @abs(scaled);
}

//@ isfinite complex
static inline bool @isfinite($S z)
{
    return isfinite(z.x) && isfinite(z.y);
}

//@ isinf complex
static inline bool @isinf($S z)
{
    return isinf(z.x) || isinf(z.y);
}

//@ isnan complex
static inline bool @isnan($S z)
{
    return isnan(z.x) || isnan(z.y);
}

//@ equal complex
static inline bool @equal($S a, $S b)
{
    return a.x == b.x && a.y == b.y;
}

//@ less complex
static inline bool @less($S a, $S b)
{
    return a.x == b.x ? a.y < b.y : a.x < b.x && isordered(a.y, b.y);
}

//@ less_equal complex
static inline bool @less_equal($S a, $S b)
{
    return a.x == b.x ? a.y <= b.y : a.x < b.x && isordered(a.y, b.y);
}

//@ maximum complex
static inline $S @maximum($S a, $S b)
{
    return @isnan(a) || @less_equal(b, a) ? a : b;
}

//@ minimum complex
static inline $S @minimum($S a, $S b)
{
    return @isnan(a) || @less_equal(a, b) ? a : b;
}

//@ clip complex
static inline $S @clip($S z, $S low, $S high)
{
    return @minimum(@maximum(z, low), high);
}

//@ pow complex
// Small whole powers are products, as in NumPy.
__attribute__((noinline))
$S @pow($S base, $S power)
{
    if (power.x == 0 && power.y == 0) {
        return ($S)(1, 0);
    }
    if (base.x == 0 && base.y == 0) {
        return ($S)(power.x > 0 ? 0.0f : NAN);
    }
    if (power.y != 0 || !(fabs(power.x) < 100) || power.x != rint(power.x)) {
        return @exp(@multiply(power, @log(base)));
    }
    const int count = power.x;
    if (count >= 1 && count <= 3) {
        const $S square = @multiply(base, base);
        return count == 1 ? base : count == 2 ? square : @multiply(base, square);
    }
    $S result = ($S)(1, 0);
    for (uint left = abs(count); left != 0; left /= 2) {
        result = left % 2 != 0 ? @multiply(result, base) : result;
        base = @multiply(base, base);
    }
    return count < 0 ? @divide(($S)(1, 0), result) : result;
}

//@ sqrt complex
__attribute__((noinline))
$S @sqrt($S z)
{
    if (isinf(z.y) || (z.x == 0 && z.y == 0)) {
        return ($S)(fabs(z.y), z.y);
    }
    const $R size = @larger_part(z);
    const $R scale = size > ${FLT}_MAX / 4 ? 0.5f : size < ${FLT}_MIN * 16 ? 0x1p30f : 1.0f;
    const $S scaled = z * (scale * scale);
    const $R larger = sqrt((fabs(scaled.x) + @abs(scaled)) / 2) / scale;
    const $R smaller = fabs(z.y) / (2 * larger);
    return z.x >= 0 ? ($S)(larger, copysign(smaller, z.y)) : ($S)(smaller, copysign(larger, z.y));
}

//@ times_exp complex
// `factors * exp(x) * scale`, which can be finite where `exp(x)` is not.
static inline $S @times_exp($S factors, $R x, $R scale)
{
    if (x > ${FLT}_MAX_EXP * 0.69f) {
        const $R root = exp(x / 4);
        return factors * (root * scale) * root * root * root;
    }
    return factors * (exp(x) * scale);
}

//@ turn complex
// The point of the unit circle at this angle.
static inline $S @turn($R angle)
{
    $R cosine;
    const $R sine = sincos(angle, &cosine);
    return ($S)(cosine, sine);
}

//@ exp complex
static inline $S @exp($S z)
{
    if (z.y == 0) {
        return ($S)(exp(z.x), z.y);
    }
    if (isinf(z.x) && !isfinite(z.y)) {
        return z.x > 0 ? ($S)(z.x, NAN) : ($S)(0, copysign(($R)0, z.y));
    }
    return @times_exp(@turn(z.y), z.x, 1);
}

//@ expm1 complex
__attribute__((noinline))
$S @expm1($S z)
{
    const $R half_sine = sin(z.y / 2);
    return ($S)(expm1(z.x), exp(z.x)) * @turn(z.y) - ($S)(2 * half_sine * half_sine, 0);
}

//@ log_of_size complex
// `log(abs(z))`. Near the unit circle, the squares keep what rounding takes from them.
__attribute__((noinline))
$R @log_of_size($S z)
{
    const $R size = @larger_part(z);
    if (size > 0.5f && size < 1.25f) {
        const $S parts = fabs(z.x) > fabs(z.y) ? z : z.yx;
        const $S squares = parts * parts;
        const $S lost = fma(parts, parts, -squares);
        const $R gap = squares.x - 1;
        return log1p((gap + squares.y) + (lost.x + lost.y + (squares.x - (gap + 1)))) / 2;
    }
    const int shift = size > ${FLT}_MAX / 2 ? -1 : size < ${FLT}_MIN ? 60 : 0;
    return log(@abs(z * ldexp(1.0f, shift))) - shift * M_LN2$F;
}

//@ log complex
__attribute__((noinline))
$S @log($S z)
{
    return ($S)(@log_of_size(z), atan2(z.y, z.x));
}

//@ log2 complex
static inline $S @log2($S z)
{
    return @log(z) * M_LOG2E$F;
}

//@ log10 complex
static inline $S @log10($S z)
{
    return @log(z) * M_LOG10E$F;
}

//@ log1p complex
static inline $S @log1p($S z)
{
    const $S logarithm = @log(($S)(z.x + 1, z.y));
    return @larger_part(z) < 0.5f ? ($S)(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, logarithm.y) : logarithm;
}

//@ times_cosh_sinh complex
// `factors.x * cosh(x)` and `factors.y * sinh(x)`.
static inline $S @times_cosh_sinh($S factors, $R x)
{
    if (fabs(x) > 32) {
        return @times_exp(factors * ($S)(1, sign(x)), fabs(x), 0.5f);
    }
    return factors * ($S)(cosh(x), sinh(x));
}

//@ cosh complex
__attribute__((noinline))
$S @cosh($S z)
{
    if (z.y == 0) {
        return ($S)(cosh(z.x), copysign(($R)0, z.x) * z.y);
    }
    if (!isfinite(z.y)) {
        return ($S)(isinf(z.x) ? INFINITY : NAN, z.x == 0 ? 0.0f : NAN);
    }
    return @times_cosh_sinh(@turn(z.y), z.x);
}

//@ sinh complex
__attribute__((noinline))
$S @sinh($S z)
{
    if (z.y == 0) {
        return ($S)(sinh(z.x), z.y);
    }
    if (!isfinite(z.y)) {
        return ($S)(z.x == 0 || isinf(z.x) ? z.x : NAN, NAN);
    }
    return @times_cosh_sinh(@turn(z.y).yx, z.x).yx;
}

//@ tanh complex
__attribute__((noinline))
$S @tanh($S z)
{
    if (z.y == 0) {
        return ($S)(tanh(z.x), z.y);
    }
    if (!isfinite(z.y)) {
        return isinf(z.x) ? copysign(($S)(1, 0), z) : ($S)(z.x == 0 ? z.x : NAN, NAN);
    }
    const $S turn = @turn(z.y);
    if (fabs(z.x) > 20) {
        const $R decay = exp(-fabs(z.x));
        return ($S)(sign(z.x), 4 * turn.x * turn.y * decay * decay);
    }
    const $R growth = sinh(z.x);
    return ($S)(growth * cosh(z.x), turn.x * turn.y) / (growth * growth + turn.x * turn.x);
}

//@ cos complex
static inline $S @cos($S z)
{
    return @cosh(($S)(-z.y, z.x));
}

//@ sin complex
static inline $S @sin($S z)
{
    return @sinh(z.yx).yx;
}

//@ tan complex
static inline $S @tan($S z)
{
    return @tanh(z.yx).yx;
}

//@ asin complex
// Kahan's formula, in which nothing cancels. Far out, the two roots have one size.
__attribute__((noinline))
$S @asin($S z)
{
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        return ($S)(atan2(z.x, fabs(z.y)), copysign(@log_of_size(z) + M_LN2$F, z.y));
    }
    const $S below = @sqrt(($S)(1 - z.x, -z.y));
    const $S above = @sqrt(($S)(1 + z.x, z.y));
    return ($S)(z.x == 0 ? z.x : atan2(z.x, below.x * above.x - below.y * above.y),
                asinh(below.x * above.y - below.y * above.x));
}

//@ acos complex
__attribute__((noinline))
$S @acos($S z)
{
    const $R height = -@asin(z).y;
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        return ($S)(atan2(fabs(z.y), z.x), height);
    }
    const $R below = @sqrt(($S)(1 - z.x, -z.y)).x;
    const $R above = @sqrt(($S)(1 + z.x, z.y)).x;
    return ($S)(z.x == 0 ? M_PI_2$F : 2 * atan2(below, above), height);
}

//@ asinh complex
static inline $S @asinh($S z)
{
    return @asin(z.yx).yx;
}

//@ acosh complex
static inline $S @acosh($S z)
{
    return copysign(@acos(z).yx, ($S)(1, z.y));
}

//@ atanh complex
__attribute__((noinline))
$S @atanh($S z)
{
    const $R x = fabs(z.x);
    const $R y = fabs(z.y);
    if (@larger_part(z) > 1 / ${FLT}_EPSILON) {
        const $R half_size = @abs(z / 2);
        return copysign(($S)(@isinf(z) ? 0 : x / half_size / half_size / 4,
                             isnan(y) || (isnan(x) && !isinf(y)) ? NAN : M_PI_2$F), z);
    }
    const $R real = x == 0 ? 0
        : x == 1 && y < ${FLT}_EPSILON ? (M_LN2$F - log(y)) / 2
        : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return copysign(($S)(real, atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2), z);
}

//@ atan complex
static inline $S @atan($S z)
{
    return @atanh(z.yx).yx;
}
