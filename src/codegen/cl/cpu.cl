// The CPU form of an elementwise program: a few work-items, each walking tiles with one vector
// loop. An operand that the loop cannot reach in place is staged through a slot of scratch memory,
// which stays in the cache. The last vector of a line overlaps the one before it. The kernel
// only calls a function, since PoCL would compile a kernel's own body three times over.

//@ run
#define ${entry}_PARAMETERS \
    $continued_parameters
__attribute__((noinline)) void run_$entry(size_t item, size_t items, ${entry}_PARAMETERS)

//@ usually
#define usually(condition) __builtin_expect(condition, 1)

//@ unaligned
// A vector at any address. PoCL cuts vloadn and vstoren into small accesses, but not these.
typedef struct __attribute__((packed)) { $T value; } @unaligned;

//@ read
#define @read(from) ((global const @unaligned*)(from))->value

//@ write
#define @write(to, vector) (((global @unaligned*)(to))->value = (vector))

//@ copy_tile
__attribute__((noinline)) void @copy_tile(global $S* to, int2 to_step, global const $S* from, int2 from_step, int2 size) {
    $transpose_tile
    if (size.x < 8) to_step = to_step.yx, from_step = from_step.yx, size = size.yx;
    for (int y = 0; y < size.y; ++y, to += to_step.y, from += from_step.y) {
        #pragma clang loop vectorize(disable) unroll_count(4)
        for (long x = 0; x < size.x; ++x) to[x * to_step.x] = from[x * from_step.x];
    }
}

//@ transpose_tile
typedef struct __attribute__((packed)) { ${S}8 value; } row;
if (to_step.x == 1 && from_step.y == 1 && all(size >= 8)) for (; size.x >= 8; size.x -= 8, to += 8, from += 8L * from_step.x) _Pragma("nounroll") for (long next = 0, y = 0; next < size.y; y = min(next += 8, size.y - 8L)) {
    ${S}16 twos[4], fours[4]; // A square of side 8 is turned in registers, by interleaving two of its rows and then four.
    _Pragma("unroll") for (long k = 0; k < 4; ++k) twos[k] = ((${S}16)(((global row*)(from + 2 * k * from_step.x + y))->value, ((global row*)(from + (2 * k + 1) * from_step.x + y))->value)).s08194c5d2a3b6e7f;
    _Pragma("unroll") for (long k = 0; k < 4; ++k) fours[k] = (k % 2 ? (${S}16)(twos[k & 2].hi, twos[k | 1].hi) : (${S}16)(twos[k & 2].lo, twos[k | 1].lo)).s018945cd23ab67ef;
    _Pragma("unroll") for (long k = 0; k < 8; ++k) ((global row*)(to + (y + k) * to_step.y))->value = (${S}8)(((${S}4*)&fours[k / 2 % 2])[k % 2 * 2 + k / 4], ((${S}4*)&fours[k / 2 % 2 + 2])[k % 2 * 2 + k / 4]);
}

//@ is_dense
// Whether a tile lies in memory as the loop walks it: row by row, or as one line if `lines` is 1.
#define is_dense(stride) (length >= $width && stride.x == 1 && (lines == size.y || stride.y == size.x))

//@ cursor
// The elements of a `line` are `step` apart, which is 1, 0 or -1.
typedef struct { global const $S *line, *staged; int step, pitch; } @cursor;

//@ take
static inline $T @take(@cursor from, long i) {
    if (from.step == 1) return @read(from.line + i);
    return from.step == 0 ? $spread(*from.line) : @read(from.line - i - ($width - 1))$reversed;
}

//@ positions
// The positions of a vector from element `i` of a line on. The quotient is exact below 2^17.
static inline $T @positions(long first, int3 stride, int i, int length, int columns) {
    const int$N at = min((int$N)($lane_numbers) + i, (int$N)(length - 1));
    if (usually(length == columns)) return first + convert_long$N(at * stride.x);
    const int$N row = convert_int$N((convert_float$N(at) + 0.5f) * (1.0f / columns));
    return first + convert_long$N((at - row * columns) * stride.x + row * stride.y);
}

//@ open_load
global const $S* const ${name}_source = $name + ${name}_offset + ${name}_index;
const bool ${name}_is_staged = ${name}_at.staged == ${name}_source && all(size == last_size); // As a broadcast is.
${name}_at = (@cursor){${name}_source, 0, ${name}_stride.x, ${name}_stride.y};
if (!is_dense(${name}_stride) && (length < $width || lines < size.y || abs(${name}_stride.x) > 1)) {
    ${name}_at = (@cursor){(global $S*)(scratch + $slot * slot_bytes), ${name}_source, 1, size.x};
    if (!${name}_is_staged) @write(${name}_at.line, $spread(${name}_source[(size.x - 1) * ${name}_stride.x + (size.y - 1) * ${name}_stride.y])); // Spare lanes repeat the last element.
    if (!${name}_is_staged) @copy_tile((global $S*)${name}_at.line, (int2)(1, size.x), ${name}_source, ${name}_stride.xy, size);
} else is_plain &= ${name}_stride.x == 1;

//@ tiled
// Any layout. Each work-item takes a run of tiles of `step.x` by `step.y` elements.
$run
{
    scratch += item * $operand_count * slot_bytes;
    $loads: @cursor ${name}_at = {0};
    const uint across = (extent.x + step.x - 1) / step.x, down = (extent.y + step.y - 1) / step.y;
    const ulong tiles = across * down * extent.z, last = tiles * (item + 1) / items;
    int2 size = 0, last_size = 0;
    for (uint number = tiles * item / items; number < last; ++number, last_size = size) {
        const int x = number % across * step.x, y = number / across % down * step.y;
        uint z = number / across / down;
        $locate
        size = min(step, extent.xy - (int2)(x, y));
        const int lines = size.x < $short_row ? 1 : size.y, length = size.x * size.y / lines;
        bool is_plain = true; // Whether every load has a step of 1.
        $loads: $open_load
        $stores: global $S* const ${name}_first = is_dense(${name}_stride) ? $name + ${name}_offset + ${name}_index : (global $S*)(scratch + $slot * slot_bytes);
        for (int line = 0; line < lines; ++line) {
            $stores: global $S* ${name}_line = ${name}_first + line * (is_dense(${name}_stride) ? ${name}_stride.y : size.x);
            $stores: $T ${name}_value = 0; // It is stored only after the next vector has been read.
            #pragma unroll 1
            for (long i = 0, before = -1;; before = i, i += $width) {
                if (!usually(i <= length - $width)) { if (i >= length) break; i = max(length - $width, 0); }
                $loads: const $T ${name}_value = usually(is_plain) ? @read(${name}_at.line + i) : @take(${name}_at, i);
                $positions: const $T ${name}_value = @positions(${name}_offset + ${name}_index + line * ${name}_stride.y, ${name}_stride, i, length, size.x);
                $stores: if (usually(before >= 0)) @write(${name}_line + before, ${name}_value);
                $compute;
            }
            $stores: @write(${name}_line + max(length - $width, 0), ${name}_value);
            $loads: ${name}_at.line += ${name}_at.pitch;
        }
        $stores: if (!is_dense(${name}_stride)) @copy_tile($name + ${name}_offset + ${name}_index, ${name}_stride.xy, ${name}_first, (int2)(1, size.x), size);
    }
}
kernel void tiled(tiled_PARAMETERS) { run_tiled(get_global_id(0), get_global_size(0), $arguments); }
