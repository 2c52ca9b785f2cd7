// Complex numbers in the CPU form. A vector of eight is one of sixteen parts, as they lie in
// memory, so `.even` has the real parts and `.odd` the imaginary ones. An operation `NAME` uses the
// snippet `NAME_vector`, which takes the steps of complex.cl and selects where that branches. One
// that has no such snippet runs a lane at a time.

//@ spread complex
#define @spread(z) (z).s0101010101010101

//@ mask complex
#define @mask(holds) (-convert_$pair_mask((holds).s0011223344556677))

//@ from_parts complex
static inline $T @from_parts($R$N x, $R$N y)
{
    return (($T)(x, y)).s08192a3b4c5d6e7f;
}

//@ gather complex
static inline $T @gather(global const $S* restrict source, $address at)
{
    if (@is_run(at)) {
        return @read(source + at.s0);
    }
    @vector_lanes values;
    $each_lane: values.lanes[$lane_number] = source[at$lane];
    return values.vector;
}

//@ scatter complex
static inline void @scatter(global $S* target, $address at, $T values)
{
    const @vector_lanes given = {values};
    $each_lane: if (at$lane >= 0) target[at$lane] = given.lanes[$lane_number];
}

//@ read_lanes complex
__attribute__((noinline))
$T @read_lanes(global const $S* first, long stride, int length)
{
    @vector_lanes picked;
    $each_lane: picked.lanes[$lane_number] = first[min($lane_number, length - 1) * stride];
    return picked.vector;
}

//@ transpose_tile complex
// OpenCL C has no vector of eight complex numbers to turn.

//@ real_vector complex
#define @real_vector(z) (z).even

//@ imag_vector complex
#define @imag_vector(z) (z).odd

//@ angle_vector complex
#define @angle_vector(z) atan2((z).odd, (z).even)

//@ conj_vector complex
#define @conj_vector(z) @from_parts((z).even, -(z).odd)

//@ positive_vector complex
#define @positive_vector(z) (z)

//@ negative_vector complex
#define @negative_vector(z) (-(z))

//@ add_vector complex
#define @add_vector(a, b) ((a) + (b))

//@ subtract_vector complex
#define @subtract_vector(a, b) ((a) - (b))

//@ multiply_vector complex
static inline $T @multiply_vector($T a, $T b)
{
    const $T straight = a.s0022446688aaccee * b;
    const $T crossed = a.s1133557799bbddff * b.s1032547698badcfe;
    return @from_parts((straight - crossed).even, (straight + crossed).odd);
}

//@ square_vector complex
#define @square_vector(z) @multiply_vector(z, z)

//@ divide_vector complex
static inline $T @divide_vector($T a, $T b)
{
    const $R$N x = a.even, y = a.odd;
    const $part_mask is_wide = fabs(b.even) >= fabs(b.odd), is_zero = (b.even == 0) & (b.odd == 0);
    const $R$N larger = is_wide ? b.even : b.odd, smaller = is_wide ? b.odd : b.even;
    const $R$N ratio = smaller / larger;
    const $R$N scale = is_zero ? ($R$N)(INFINITY) : 1 / (larger + smaller * ratio);
    return @from_parts((is_zero ? x : is_wide ? x + y * ratio : x * ratio + y) * scale,
                       (is_zero ? y : is_wide ? y - x * ratio : y * ratio - x) * scale);
}

//@ reciprocal_vector complex
static inline $T @reciprocal_vector($T z)
{
    const $part_mask is_wide = fabs(z.even) >= fabs(z.odd);
    const $R$N larger = is_wide ? z.even : z.odd, smaller = is_wide ? z.odd : z.even;
    const $R$N ratio = smaller / larger, size = larger + smaller * ratio, one = 1;
    return @from_parts((is_wide ? one : ratio) / size, -(is_wide ? ratio : one) / size);
}

//@ abs_vector complex
static inline $R$N @abs_vector($T z)
{
    const $R$N x = z.even, y = z.odd, squares = x * x + y * y;
    const $part_mask is_safe = ((squares > ${FLT}_MIN / ${FLT}_EPSILON) & (squares <= ${FLT}_MAX)) | ((x == 0) & (y == 0));
    return @in_every_lane(is_safe) ? sqrt(squares) : is_safe ? sqrt(squares) : hypot(x, y);
}

//@ sign_vector complex
static inline $T @sign_vector($T z)
{
    const $R$N x = z.even, y = z.odd, size = fmax(fabs(x), fabs(y));
    const $R$N scale = size > ${FLT}_MAX / 2 ? ($R$N)(0.5f) : size < ${FLT}_MIN ? ($R$N)(0x1p60f) : ($R$N)(1);
    const $R$N length = @abs_vector(@from_parts(x * scale, y * scale)), zero = 0;
    const $part_mask is_on_axis = (isinf(x) != isinf(y)) | (length == 0);
    return @from_parts(!is_on_axis ? x * scale / length : isinf(x) ? sign(x) : zero,
                       !is_on_axis ? y * scale / length : isinf(y) ? sign(y) : zero);
}

//@ sqrt_vector complex
static inline $T @sqrt_vector($T z)
{
    const $R$N x = z.even, y = z.odd, size = fmax(fabs(x), fabs(y));
    const $R$N scale = size > ${FLT}_MAX / 4 ? ($R$N)(0.5f) : size < ${FLT}_MIN * 16 ? ($R$N)(0x1p30f) : ($R$N)(1);
    const $T scaled = @from_parts(x * (scale * scale), y * (scale * scale));
    const $part_mask is_plain = !(isinf(y) | ((x == 0) & (y == 0)));
    const $R$N larger = is_plain ? sqrt((fabs(scaled.even) + @abs_vector(scaled)) / 2) / scale : fabs(y);
    const $R$N smaller = is_plain ? fabs(y) / (2 * larger) : fabs(y);
    return @from_parts(x >= 0 ? larger : smaller, copysign(x >= 0 ? smaller : larger, y));
}

//@ exp_vector complex
static inline $T @exp_vector($T z)
{
    const $R$N x = z.even, y = z.odd;
    const $part_mask is_large = x > ${FLT}_MAX_EXP * 0.69f, has_no_angle = isinf(x) & !isfinite(y);
    const $R$N size = exp(is_large ? x / 4 : x), root = is_large ? size : ($R$N)(1);
    const $R$N real = @@cos(y) * size * root * root * root, imaginary = @@sin(y) * size * root * root * root;
    return @from_parts(has_no_angle ? size : real, y == 0 ? y : has_no_angle & (x < 0) ? copysign(size, y) : imaginary);
}

//@ round_vector complex
#define @round_vector(z) rint(z)

//@ where_vector complex
#define @where_vector(holds, a, b) ($mask(holds) ? (a) : (b))

//@ isfinite_vector complex
#define @isfinite_vector(z) $truth(isfinite((z).even) & isfinite((z).odd))

//@ isinf_vector complex
#define @isinf_vector(z) $truth(isinf((z).even) | isinf((z).odd))

//@ isnan_vector complex
#define @isnan_vector(z) $truth(isunordered((z).even, (z).odd))

//@ equal_vector complex
#define @equal_vector(a, b) $truth(((a).even == (b).even) & ((a).odd == (b).odd))

//@ not_equal_vector complex
#define @not_equal_vector(a, b) $truth(((a).even != (b).even) | ((a).odd != (b).odd))

//@ compare complex
#define @compare(a, is, b) $truth((a).even == (b).even ? (a).odd is (b).odd : ((a).even < (b).even) & isordered((a).odd, (b).odd))

//@ less_vector complex
#define @less_vector(a, b) @compare(a, <, b)

//@ less_equal_vector complex
#define @less_equal_vector(a, b) @compare(a, <=, b)

//@ greater_vector complex
#define @greater_vector(a, b) @compare(b, <, a)

//@ greater_equal_vector complex
#define @greater_equal_vector(a, b) @compare(b, <=, a)

//@ maximum_vector complex
#define @maximum_vector(a, b) @where_vector(@isnan_vector(a) | @compare(b, <=, a), a, b)

//@ minimum_vector complex
#define @minimum_vector(a, b) @where_vector(@isnan_vector(a) | @compare(a, <=, b), a, b)
