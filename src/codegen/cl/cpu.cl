// The CPU form of an elementwise program: a few work-items, each walking tiles with one vector
// loop. An operand that the loop cannot reach in place is staged through a slot of scratch memory,
// which stays in the cache.

//@ tile
// A block of `height` rows of `width` elements, which the loop sees as `rows` rows of `length`.
typedef struct {
    int width;
    int height;
    int rows;
    int length;
    bool joined;
} tile;

// The first part of a block. Ragged ends and short rows are joined into one long row.
static inline tile first_part(int width, int height, bool short_rows)
{
    const bool joined = width < $width || (short_rows && width % $width != 0);
    const int taken = joined ? width : width - width % $width;
    const tile part = {taken, height, joined ? 1 : height, joined ? taken * height : taken, joined};
    return part;
}

// An operand's scratch memory, and what was last staged there.
typedef struct {
    global void* memory;
    global const void* source;
    int width;
    int height;
} slot;

static inline bool in_place(tile part, int3 stride)
{
    const bool joins = part.length % $width == 0 && (part.height == 1 || stride.y == part.width);
    return stride.x == 1 && (!part.joined || joins);
}

static inline int pitch_of(tile part, int3 stride)
{
    return in_place(part, stride) ? stride.y : part.width;
}

//@ usually
// Keeps taken branches out of a loop.
#ifdef __clang__
#define usually(condition) __builtin_expect(condition, 1)
#else
#define usually(condition) (condition)
#endif

//@ unaligned
// A vector at any address. PoCL cuts vloadn and vstoren into small accesses, but not these.
typedef struct __attribute__((packed)) {
    $T value;
} @unaligned;

//@ read
static inline $T @read(global const $S* from)
{
    return ((global const @unaligned*)from)->value;
}

//@ write
static inline void @write(global $S* to, $T value)
{
    ((global @unaligned*)to)->value = value;
}

//@ transpose_8x8
static inline void @transpose_8x8(global $S* to, long to_pitch, global const $S* from, long from_pitch)
{
    typedef struct __attribute__((packed)) line {
        ${S}8 value;
    } line;
    ${S}16 pairs[4];
    ${S}16 quads[4];
    #pragma unroll
    for (int k = 0; k < 4; ++k) {
        const ${S}16 two_rows = (${S}16)(((global const line*)(from + 2 * k * from_pitch))->value,
                                         ((global const line*)(from + (2 * k + 1) * from_pitch))->value);
        pairs[k] = two_rows.s08194c5d2a3b6e7f;
    }
    #pragma unroll
    for (int k = 0; k < 4; k += 2) {
        quads[k] = ((${S}16)(pairs[k].lo, pairs[k + 1].lo)).s018945cd23ab67ef;
        quads[k + 1] = ((${S}16)(pairs[k].hi, pairs[k + 1].hi)).s018945cd23ab67ef;
    }
    #pragma unroll
    for (int k = 0; k < 2; ++k) {
        ((global line*)(to + 2 * k * to_pitch))->value = (${S}8)(quads[k].s0123, quads[k + 2].s0123);
        ((global line*)(to + (2 * k + 1) * to_pitch))->value = (${S}8)(quads[k].s89ab, quads[k + 2].s89ab);
        ((global line*)(to + (2 * k + 4) * to_pitch))->value = (${S}8)(quads[k].s4567, quads[k + 2].s4567);
        ((global line*)(to + (2 * k + 5) * to_pitch))->value = (${S}8)(quads[k].scdef, quads[k + 2].scdef);
    }
}

//@ transpose_8x8 complex
static inline void @transpose_8x8(global $S* to, long to_pitch, global const $S* from, long from_pitch)
{
    for (int k = 0; k < 64; ++k) {
        to[k / 8 * to_pitch + k % 8] = from[k % 8 * from_pitch + k / 8];
    }
}

//@ copy_block
// Copies a block between two layouts. Vector steps end by overlapping the one before.
__attribute__((noinline))
void @copy_block(global $S* to, int2 to_stride, global const $S* from, int2 from_stride, int width, int height)
{
    if (to_stride.x == 1 && abs(from_stride.x) <= 1 && width >= $width) {
        for (int y = 0; y < height; ++y, to += to_stride.y, from += from_stride.y) {
            #pragma unroll 1
            for (int next = 0; next < width; next += $width) {
                const int x = min(next, width - $width);
                @write(to + x, from_stride.x == 0 ? ($T)(*from)
                    : from_stride.x == 1 ? @read(from + x)
                    : @read(from - x - ($width - 1))$reversed);
            }
        }
    } else if (to_stride.x == 1 && from_stride.y == 1 && width >= 8 && height >= 8) {
        for (int next_x = 0; next_x < width; next_x += 8) {
            #pragma unroll 1
            for (int next_y = 0; next_y < height; next_y += 8) {
                const int x = min(next_x, width - 8);
                const int y = min(next_y, height - 8);
                @transpose_8x8(to + x + y * to_stride.y, to_stride.y,
                               from + x * from_stride.x + y, from_stride.x);
            }
        }
    } else {
        const int2 counts = width < 8 ? (int2)(height, width) : (int2)(width, height);
        const int2 to_steps = width < 8 ? to_stride.yx : to_stride;
        const int2 from_steps = width < 8 ? from_stride.yx : from_stride;
        for (int j = 0; j < counts.y; ++j, to += to_steps.y, from += from_steps.y) {
            #pragma clang loop vectorize(disable) unroll_count(4)
            for (long i = 0; i < counts.x; ++i) {
                to[i * to_steps.x] = from[i * from_steps.x];
            }
        }
    }
}

//@ fetch
// Where the loop reads a part: in place, or from the slot. A broadcast is staged only once.
static inline global const $S* @fetch(global const $S* source, int3 stride, tile part, slot* staged)
{
    if (in_place(part, stride)) {
        return source;
    }
    global $S* copy = (global $S*)staged->memory;
    if (staged->source != source || staged->width != part.width || staged->height != part.height) {
        @copy_block(copy, (int2)(1, part.width), source, stride.xy, part.width, part.height);
        @write(copy + part.width * part.height, ($T)(*source)); // Fills the last vector.
        staged->source = source;
        staged->width = part.width;
        staged->height = part.height;
    }
    return copy;
}

//@ cursor
// The row that the loop is reading. Its elements are `step` apart, which is 1, 0 or -1.
typedef struct {
    global const $S* row;
    int step;
    int pitch;
} @cursor;

//@ start
static inline @cursor @start(global const $S* source, int3 stride, tile part, slot* staged)
{
    if (!part.joined && abs(stride.x) <= 1) {
        return (@cursor){source, stride.x, stride.y};
    }
    return (@cursor){@fetch(source, stride, part, staged), 1, pitch_of(part, stride)};
}

//@ take
static inline $T @take(@cursor from, long i)
{
    if (usually(from.step == 1)) {
        return @read(from.row + i);
    }
    return from.step == 0 ? ($T)(*from.row) : @read(from.row - i - ($width - 1))$reversed;
}

//@ list_positions
static inline global const long* @list_positions(long first, int3 stride, tile part, slot* staged)
{
    global long* list = (global long*)staged->memory;
    for (int y = 0; y < part.height; ++y) {
        for (int x = 0; x < part.width; ++x) {
            list[y * part.width + x] = first + (x * stride.x + y * stride.y);
        }
    }
    @write(list + part.width * part.height, ($T)(first)); // Fills the last vector.
    return list;
}

//@ tiled
// Any layout. Each work-item takes a run of tiles of `step.x` by `step.y` elements.
kernel void tiled(
    $parameters)
{
    $arrays: $name += ${name}_offset;
    scratch += get_global_id(0) * $operand_count * slot_bytes;
    $operands: slot ${name}_slot = {scratch + $slot * slot_bytes, 0, 0, 0};
    const uint across = (extent.x + step.x - 1) / step.x;
    const uint down = (extent.y + step.y - 1) / step.y;
    const ulong tiles = across * down * extent.z;
    const uint last = tiles * (get_global_id(0) + 1) / get_global_size(0);

    for (uint number = tiles * get_global_id(0) / get_global_size(0); number < last; ++number) {
        const int x = number % across * step.x;
        const int y = number / across % down * step.y;
        uint z = number / across / down;
        $locate

        for (int rest = min(step.x, extent.x - x); rest > 0;) {
            const tile part = first_part(rest, min(step.y, extent.y - y), extent.x < $short_row);
            $loads: @cursor ${name}_cursor = @start($name + ${name}_index, ${name}_stride, part, &${name}_slot);
            $positions: global const long* ${name}_row = @list_positions(${name}_offset + ${name}_index, ${name}_stride, part, &${name}_slot);
            $stores: global $S* ${name}_row = in_place(part, ${name}_stride) ? $name + ${name}_index : (global $S*)${name}_slot.memory;

            for (int row = 0; row < part.rows; ++row) {
                #pragma unroll 1
                for (long i = 0; i < part.length; i += $width) {
                    $loads: const $T ${name}_value = @take(${name}_cursor, i);
                    $positions: const $T ${name}_value = @read(${name}_row + i);
                    $stores: $T ${name}_value;
                    $if_printing: const int live_lanes = part.length - i;
                    $compute;
                    $stores: @write(${name}_row + i, ${name}_value);
                }
                $loads: ${name}_cursor.row += ${name}_cursor.pitch;
                $stores: ${name}_row += pitch_of(part, ${name}_stride);
                $positions: ${name}_row += part.width;
            }

            $stores: @deliver($name + ${name}_index, ${name}_stride, part, &${name}_slot);
            $operands: ${name}_index += part.width * ${name}_stride.x;
            rest -= part.width;
        }
    }
}

//@ deliver
// Moves a part that the loop wrote to the slot on to its destination.
static inline void @deliver(global $S* target, int3 stride, tile part, const slot* staged)
{
    if (!in_place(part, stride)) {
        @copy_block(target, stride.xy, (global const $S*)staged->memory, (int2)(1, part.width), part.width, part.height);
    }
}
