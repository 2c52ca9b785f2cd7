// The CPU form of a program with reductions. Vectors lie along x, as lines.cl describes.
//
// Two axes, of `width` and `height`, are cut into tiles; at most one of them is kept. A task takes
// the outputs of one kept tile through one of `parts` runs of the `reduced_tiles`. The tiles form
// a grid of `kept_across` by `kept_down`, or of `reduced_across` by `reduced_down`, for each index
// of the other kept or reduced axes.
// With `stores_once`, the stores have a stride of 0 along the reduced axes, and are written once.
//
// The loops prefetch each cache line, since a CPU's own prefetcher stops at the end of a page. They
// look less far ahead where a tile's rows are read side by side.
//
// Of an operand's strides, `_stride` is along the two tiled axes, `_outer.x` along the last of the
// other reduced axes and `_outer.y` along the last of the other kept ones.

//@ across_lanes
static inline $S ${name}_across_lanes($T lanes)
{
    $halvings
    return lanes$first_lane;
}

//@ fold_plain
// Adds the vector of a line, or of some columns from `k` on, to the totals.
static inline void ${name}_fold(global $S* totals, global $S* errors, int k, bool down, $T block)
{
    if (down) {
        $T error = @read(errors + k);
        @write(totals + k, ${name}_add$N(@read(totals + k), block, &error));
        @write(errors + k, error);
    } else {
        $S error = errors[k];
        totals[k] = ${name}_add(totals[k], ${name}_across_lanes(block), &error);
        errors[k] = error;
    }
}

//@ fold_scaled
static inline void ${name}_take(global ${name}_state* total, $S factor)
{
    *total = ${name}_merge(*total, ${name}_scaled(factor, 0));
}

#if $width > 1
// Multiplies `count` vectors that lie `pitch` elements apart into totals that lie `spacing` apart.
// The lanes gather factors for as long as their products stay well within range.
static inline void ${name}_take_vectors(global ${name}_state* totals, int spacing, global const $S* values, long pitch, int count)
{
    for (int i = 0; i < count;) {
        $T product = @read(values + i * pitch);
        for (++i; i < count; ++i) {
            const $T next = product * @read(values + i * pitch);
            if (!@in_every_lane((fabs(next) > ($T)(0x1p-100f)) & (fabs(next) < ($T)(0x1p100f)))) {
                break;
            }
            product = next;
        }
        const union {
            $T all;
            $S each[$width];
        } lanes = {product};
        #pragma unroll 1
        for (int lane = 0; lane < $width; ++lane) {
            ${name}_take(totals + lane * spacing, lanes.each[lane]);
        }
    }
}
#endif

// Multiplies a tile's values into the totals of its columns, of its rows or of all of it.
__attribute__((noinline))
void ${name}_fold(global ${name}_state* totals, global const $S* values, long pitch, int2 size,
                  int2 is_kept, long first_number, long2 number_stride)
{
    int whole = 0;
#if $width > 1
    whole = size.x - size.x % $width;
    for (int x = 0; is_kept.x && x < whole; x += $width) {
        ${name}_take_vectors(totals + x, 1, values + x, pitch, size.y);
    }
    for (int y = 0; !is_kept.x && y < size.y; ++y) {
        ${name}_take_vectors(totals + y * is_kept.y, 0, values + y * pitch, $width, whole / $width);
    }
#endif
    for (int y = 0; y < size.y; ++y) {
        for (int x = whole; x < size.x; ++x) {
            ${name}_take(totals + x * is_kept.x + y * is_kept.y, values[y * pitch + x]);
        }
    }
}

//@ fold_numbered
// Adds a tile's values to the totals of its columns, of its rows or of all of it. Once a good value
// is known, few others come near it, so a vector's worth is ruled out at a time.
__attribute__((noinline))
void ${name}_fold(global ${name}_state* totals, global const $S* values, long pitch, int2 size,
                  int2 is_kept, long first_number, long2 number_stride)
{
    for (int y = 0; y < size.y; ++y, values += pitch, totals += is_kept.y) {
        for (int x = 0; x < size.x; x += $width) {
            const int count = min(size.x - x, $width);
#if $width > 1
            if (!is_kept.x && count == $width && @in_every_lane(@read(values + x) $worse ($T)(totals->value))) {
                continue;
            }
#endif
            #pragma unroll 1
            for (int i = x; i < x + count; ++i) {
                global ${name}_state* total = totals + i * is_kept.x;
                if (!(values[i] $worse total->value)) {
                    const long number = first_number + i * number_stride.x + y * number_stride.y;
                    *total = ${name}_merge(*total, ${name}_numbered(values[i], number));
                }
            }
        }
    }
}

//@ reduce_tiles
// Any axes and any layout. A launch runs the passes whose reductions or stores are `active`.
$run
{
    scratch += item * $slot_count * slot_bytes;
    $all_reductions: global ${name}_state* ${name}_totals = (global ${name}_state*)(scratch + $first_slot * slot_bytes);
    $all_reductions: global $S* ${name}_errors = (global $S*)(scratch + ($first_slot + 1) * slot_bytes);
    $all_paired: global $S* ${name}_values = (global $S*)(scratch + ($first_slot + 2) * slot_bytes);
    const int2 is_kept = (int2)(x_is_kept, y_is_kept);
    const ulong end_task = tasks * (item + 1) / items;

    for (ulong task = tasks * item / items; task < end_task; ++task) {
        const long part = task % parts;
        ulong kept = task / parts;
        const long kept_x = kept % kept_across * tile_width;
        kept /= kept_across;
        const long kept_y = kept % kept_down * tile_height;
        kept /= kept_down;
        $all_operands: long ${name}_index = ${name}_offset + kept_x * ${name}_stride.x + kept_y * ${name}_stride.y;
        $locate_kept
        const int own_outputs = x_is_kept ? min(width - kept_x, (long)tile_width) : y_is_kept ? min(height - kept_y, (long)tile_height) : 1;
        const ulong first_tile = reduced_tiles * part / parts;
        const ulong end_tile = combining ? 0 : reduced_tiles * (part + 1) / parts;

        $passes
    }
}
kernel void reduce_tiles(reduce_tiles_PARAMETERS) { run_reduce_tiles(get_global_id(0), get_global_size(0), $arguments); }

//@ find_tile
const long x = number % reduced_across * tile_width;
ulong reduced = number / reduced_across;
const long y = reduced % reduced_down * tile_height;
reduced /= reduced_down;
$operands: long ${name}_at = ${name}_index + x * ${name}_stride.x + y * ${name}_stride.y;
$locate_reduced
const int2 size = convert_int2(min((long2)(width - kept_x - x, height - kept_y - y), largest));
const int last_x = max(size.x - $width, 0);
$operands: const bool ${name}_dense = size.x >= $width && ${name}_stride.x == 1;

//@ reduce_tile
// A plain reduction takes up to 32 turns in registers: down the tile if x is kept, else along it.
// Two vectors take the turns in alternation, so that an addition need not wait for the last.
// A vector that overlaps the one before it has a block of its own, whose spare lanes are then cleared.
const int vectors = (size.x + $width - 1) / $width;
const int turns = x_is_kept ? size.y : vectors, whole_turns = x_is_kept ? size.y : size.x / $width;
const int2 step = x_is_kept ? (int2)(0, 1) : (int2)($width, 0);
$operands: const long ${name}_step = step.x * ${name}_stride.x + step.y * ${name}_stride.y;
for (int line = 0; line < (x_is_kept ? vectors : size.y); ++line) {
    for (int turn = 0; turn < turns;) {
        const long row = x_is_kept ? turn : line;
        const int wanted = (x_is_kept ? line : turn) * $width, at = min(wanted, last_x);
        const int count = clamp(whole_turns - turn, 1, 32);
        $loads: global const $S* ${name}_next = $name + ${name}_at + row * ${name}_stride.y + at * ${name}_stride.x;
        $plain: $T ${name}_block = $spread(${name}_start()), ${name}_other = ${name}_block;
        #pragma unroll 1
        for (long k = 0; k < count; ++k) {
            $loads: for (size_t byte = 0; byte < sizeof($T); byte += 64) $prefetch((void*)((size_t)${name}_next + byte + (x_is_kept ? 256 : 4096)));
            $loads: const $T ${name}_value = @read_at(${name}_next, 0, ${name}_dense, ${name}_stride.x, size.x);
            $loads: ${name}_next += ${name}_step;
            $positions: const $T ${name}_value = @count_along(${name}_at + row * ${name}_stride.y + k * ${name}_step, ${name}_stride.x, at, size.x);
            $sinks: $T ${name}_value;
            $compute;
            $paired: @write(${name}_values + (row + k * step.y) * (size.x + $width) + at + k * step.x, ${name}_value);
            $plain: ${name}_value = ${name}_merge$N(${name}_other, ${name}_value), ${name}_other = ${name}_block, ${name}_block = ${name}_value;
        }
        $plain: ${name}_block = ${name}_merge$N(${name}_other, ${name}_block);
        turn += count;
        if (!usually(wanted + $width <= size.x)) {
            const int$N lanes = (int$N)($lane_numbers) + at;
            $plain: ${name}_block = $mask($truth(lanes >= wanted && lanes < size.x)) ? ${name}_block : $spread(${name}_start());
        }
        $plain: ${name}_fold((global $S*)${name}_totals, ${name}_errors, x_is_kept ? at : line * y_is_kept, x_is_kept, ${name}_block);
    }
}
$paired: if (active & $bit) ${name}_fold(${name}_totals, ${name}_values, size.x + $width, size, is_kept, $numbers);

//@ store_tile
for (long row = 0; row < size.y; ++row) {
    $stores: $T ${name}_value = 0; // It is stored only after the next vector has been read.
    #pragma unroll 1
    for (int at = -$width; at < last_x;) {
        const int before = at;
        at = min(at + $width, last_x);
        $loads: for (size_t byte = 0; byte < sizeof($T); byte += 64) $prefetch((void*)((size_t)($name + ${name}_at + row * ${name}_stride.y + at) + byte + (x_is_kept ? 256 : 4096)));
        $loads: const $T ${name}_value = @read_at($name + ${name}_at + row * ${name}_stride.y, at, ${name}_dense, ${name}_stride.x, size.x);
        $positions: const $T ${name}_value = @count_along(${name}_at + row * ${name}_stride.y, ${name}_stride.x, at, size.x);
        $stores: if (before >= 0 && (active & $bit) != 0) @write_at($name + ${name}_at + row * ${name}_stride.y, before, ${name}_dense, ${name}_stride.x, size.x, ${name}_value);
        $compute;
    }
    $stores: if (active & $bit) @write_at($name + ${name}_at + row * ${name}_stride.y, last_x, ${name}_dense, ${name}_stride.x, size.x, ${name}_value);
}

//@ hand_over_tile
// A launch that splits the work for an output leaves partial results, for another to combine.
if ((active & $bit) != 0 && first_partial >= 0) {
    $partials[place_index + k * place_further + (first_partial + part) * outputs] = ${name}_totals[k];
} else if ((active & $bit) != 0) {
    $name[${name}_index + k * (x_is_kept ? ${name}_stride.x : ${name}_stride.y)] = $finishing${name}_totals[k]$finish;
}

//@ reduce_tiles_reducing_pass
// $title
if (active & $pass_bits) {
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int k = 0; k < own_outputs; k += $width) {
        $plain: @write((global $S*)${name}_totals + k, $spread(${name}_start())), @write(${name}_errors + k, ($T)(0));
        $paired: for (int lane = 0; lane < $width; ++lane) ${name}_totals[k + lane] = ${name}_start();
    }
    for (ulong number = first_tile; number < end_tile; ++number) {
        const long2 largest = (long2)(tile_width, tile_height);
        $find_tile
        $reduce_tile
    }
    const long place_further = x_is_kept ? place_stride.x : place_stride.y;
    // Plain results, which need no `finishing`, are handed over in vectors if they lie side by side.
    int whole = combining || first_partial >= 0 ? 0 : own_outputs - own_outputs % $width;
    $paired: whole = 0;
    $plain: whole = (x_is_kept ? ${name}_stride.x : ${name}_stride.y) == 1 ? whole : 0;
    #pragma unroll 1
    for (long k = 0; k < whole; k += $width) {
        $plain: if (active & $bit) @write($name + ${name}_index + k, @read((global $S*)${name}_totals + k)$finish);
    }
    #pragma unroll 1
    for (long k = whole; k < own_outputs; ++k) {
        $reductions: $S ${name}_error = 0;
        #pragma unroll 1
        for (long i = 0; i < (!combining ? 0 : x_is_kept ? height : width); ++i) {
            $reductions: if (active & $bit) ${name}_totals[k] = ${name}_add(${name}_totals[k], $partials[place_index + k * place_further + i * outputs], &${name}_error);
        }
        $reductions: $hand_over_tile
    }
}

//@ reduce_tiles_storing_pass
// $title
for (ulong number = first_tile; number < ((active & $pass_bits) == 0 ? 0 : stores_once ? 1 : end_tile); ++number) {
    const long2 largest = (long2)(x_is_kept || !stores_once ? tile_width : 1, y_is_kept || !stores_once ? tile_height : 1);
    $find_tile
    $store_tile
}
