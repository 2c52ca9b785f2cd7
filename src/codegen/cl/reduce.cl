// What a reduction carries for one result, and how it takes in more. $name is the reduction, $T
// the type of its input, $merge its row in the table of operations, and $start its identity.

//@ plain_state
typedef $T ${name}_state;

static inline $T ${name}_start(void)
{
    return $start;
}

//@ repeats_count
static inline $state ${name}_if(bool is_new, $state x)
{
    return is_new ? x : ${name}_start();
}

//@ repeats_are_harmless
static inline $state ${name}_if(bool is_new, $state x)
{
    return x;
}

//@ plain_merge
static inline $T ${name}_merge$N($T x, $T y)
{
    return $merge;
}

//@ numbered_state
typedef struct {
    $T value;
    long number;
} ${name}_state;

static inline ${name}_state ${name}_numbered($T value, long number)
{
    const ${name}_state state = {value, number};
    return state;
}

static inline ${name}_state ${name}_start(void)
{
    return ${name}_numbered($start, LONG_MAX);
}

static inline bool ${name}_beats($T x, $T y)
{
    return $merge;
}

// Of two that are equally good, the first wins.
static inline ${name}_state ${name}_merge(${name}_state x, ${name}_state y)
{
    const bool takes_x = ${name}_beats(x.value, y.value) | (!${name}_beats(y.value, x.value) & (x.number < y.number));
    return ${name}_numbered(takes_x ? x.value : y.value, takes_x ? x.number : y.number);
}

//@ scaled_state
// A product is value * 2^exponent. The value stays within 2^30 of 1, unless it is 0 or not finite,
// so that no product of two leaves the range of $T.
typedef struct {
    $T value;
    long exponent;
} ${name}_state;

static inline ${name}_state ${name}_scaled($T value, long exponent)
{
    const $R size = $size_of_value;
    if ((size < 0x1p-30f || size > 0x1p30f) && size != 0 && isfinite(size)) {
        const int shift = ilogb(size);
        value = ldexp(value, ($exponents)(-shift));
        exponent += shift;
    }
    const ${name}_state state = {value, exponent};
    return state;
}

static inline ${name}_state ${name}_start(void)
{
    const ${name}_state state = {$start, 0};
    return state;
}

static inline ${name}_state ${name}_merge(${name}_state first, ${name}_state second)
{
    const $T x = first.value, y = second.value;
    return ${name}_scaled($merge, first.exponent + second.exponent);
}

static inline $T ${name}_unscaled(${name}_state state)
{
    return ldexp(state.value, ($exponents)(int)clamp(state.exponent, -4096L, 4096L));
}

//@ scaled_part
static inline $T ${name}_part(${name}_state state, $R wants_exponent)
{
    return wants_exponent != 0 ? ($T)(($R)state.exponent) : state.value;
}

//@ plain_add
static inline $state ${name}_add$N($state total, $state block, $T* error)
{
    return ${name}_merge$N(total, block);
}

//@ compensated_add
// Kahan's sum: what one addition rounds away goes into the next, so a long sum does not drift.
static inline $T ${name}_add$N($T total, $T block, $T* error)
{
    const $T corrected = block - *error;
    const $T sum = total + corrected;
    const $T lost = (sum - total) - corrected;
    *error = fabs(lost) < ($T)(INFINITY) ? lost : ($T)(0);
    return sum;
}

//@ locate_kept
// Where each operand has the elements of output `kept`. The table describes the middle axes.
#pragma unroll 1
for (int axis = 0; axis < kept_table_axes; ++axis) {
    global const long* entry = table + (reduced_table_axes + axis) * (1 + $operand_count);
    const long along = kept % entry[0];
    kept /= entry[0];
    $all_operands: ${name}_index += along * entry[1 + $slot];
}
$all_operands: ${name}_index += (long)kept * ${name}_outer.y;

//@ locate_reduced
#pragma unroll 1
for (int axis = 0; axis < reduced_table_axes; ++axis) {
    global const long* entry = table + axis * (1 + $operand_count);
    const long along = reduced % entry[0];
    reduced /= entry[0];
    $operands: ${name}_at += along * entry[1 + $slot];
}
$operands: ${name}_at += (long)reduced * ${name}_outer.x;

//@ partials
((global ${name}_state*)(partials + $ordinal * partial_bytes))
