// The CPU form of a program with reductions. It stages operands as cpu.cl does.
//
// Two axes, of `width` and `height`, are cut into tiles; at most one of them is kept. A task takes
// the outputs of one kept tile through one of `parts` runs of the `reduced_tiles`. The tiles form
// a grid of `kept_across` by `kept_down`, or of `reduced_across` by `reduced_down`, for each index
// of the other kept or reduced axes.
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
// Merges `count` vectors that lie `pitch` elements apart.
static inline $T ${name}_column(global const $S* values, long pitch, int count)
{
    $T total = ($T)(${name}_start());
    #pragma unroll 1
    for (; count >= 4; count -= 4, values += 4 * pitch) {
        const $T first = ${name}_merge$N(@read(values), @read(values + pitch));
        const $T second = ${name}_merge$N(@read(values + 2 * pitch), @read(values + 3 * pitch));
        total = ${name}_merge$N(total, ${name}_merge$N(first, second));
    }
    #pragma unroll 1
    for (; count > 0; --count, values += pitch) {
        total = ${name}_merge$N(total, @read(values));
    }
    return total;
}

static inline $S ${name}_line(global const $S* values, long pitch, int count)
{
    $S total = ${name}_start();
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < count; ++i) {
        total = ${name}_merge(total, values[i * pitch]);
    }
    return total;
}

// Adds a part's values to the totals of its columns, of its rows or of all of it. No plain sum
// here is longer than 16 steps.
__attribute__((noinline))
void ${name}_fold(global $S* totals, global $S* errors, global const $S* values, long pitch,
                  tile part, int2 is_kept, long first_number, long2 number_stride)
{
    if (is_kept.x && part.joined) {
        // $width narrow rows make whole vectors, in which a column recurs every `part.width` lanes.
        union {
            $T vectors[$short_row];
            $S lanes[$width * $short_row];
        } merged;
        for (int y = 0; y < part.height; y += 64 * $width) {
            const int count = min(part.height - y, 64 * $width);
            const int bands = count / $width;
            global const $S* block = values + y * pitch;
            for (int i = 0; i < (bands > 0 ? part.width : 0); ++i) {
                merged.vectors[i] = ${name}_column(block + i * $width, part.width * $width, bands);
            }
            for (int x = 0; x < part.width; ++x) {
                $S sum = ${name}_line(block + bands * $width * pitch + x, pitch, count % $width);
                #pragma unroll 1
                for (int i = 0; i < (bands > 0 ? $width : 0); ++i) {
                    sum = ${name}_merge(sum, merged.lanes[i * part.width + x]);
                }
                $S error = errors[x];
                totals[x] = ${name}_add(totals[x], sum, &error);
                errors[x] = error;
            }
        }
    } else if (is_kept.x) {
        for (int y = 0; y < part.height; y += 64) {
            #pragma unroll 1
            for (long x = 0; x < part.width; x += $width) {
                const $T sum = ${name}_column(values + y * pitch + x, pitch, min(part.height - y, 64));
                $T error = @read(errors + x);
                @write(totals + x, ${name}_add$N(@read(totals + x), sum, &error));
                @write(errors + x, error);
            }
        }
    } else {
        const int length = is_kept.y ? part.width : part.length;
        const int whole = length - length % $width;
        for (int y = 0; y < (is_kept.y ? part.height : part.rows); ++y, values += pitch) {
            const int k = is_kept.y ? y : 0;
            $S error = errors[k];
            $S total = ${name}_add(totals[k], ${name}_line(values + whole, 1, length - whole), &error);
            for (int x = 0; x < whole; x += 64 * $width) {
                const $T lanes = ${name}_column(values + x, $width, min((whole - x) / $width, 64));
                total = ${name}_add(total, ${name}_across_lanes(lanes), &error);
            }
            totals[k] = total;
            errors[k] = error;
        }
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

// Multiplies a part's values into the totals of its columns, of its rows or of all of it.
__attribute__((noinline))
void ${name}_fold(global ${name}_state* totals, global $S* errors, global const $S* values, long pitch,
                  tile part, int2 is_kept, long first_number, long2 number_stride)
{
    int whole = 0;
#if $width > 1
    whole = part.width - part.width % $width;
    for (int x = 0; is_kept.x && x < whole; x += $width) {
        ${name}_take_vectors(totals + x, 1, values + x, pitch, part.height);
    }
    for (int y = 0; !is_kept.x && y < part.height; ++y) {
        ${name}_take_vectors(totals + y * is_kept.y, 0, values + y * pitch, $width, whole / $width);
    }
#endif
    for (int y = 0; y < part.height; ++y) {
        for (int x = whole; x < part.width; ++x) {
            ${name}_take(totals + x * is_kept.x + y * is_kept.y, values[y * pitch + x]);
        }
    }
}

//@ fold_numbered
// Adds a part's values to the totals of its columns, of its rows or of all of it. Once a good value
// is known, few others come near it, so a vector's worth is ruled out at a time.
__attribute__((noinline))
void ${name}_fold(global ${name}_state* totals, global $S* errors, global const $S* values, long pitch,
                  tile part, int2 is_kept, long first_number, long2 number_stride)
{
    for (int y = 0; y < part.height; ++y, values += pitch, totals += is_kept.y) {
        for (int x = 0; x < part.width; x += $width) {
            const int count = min(part.width - x, $width);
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
kernel void reduce_tiles(
    $parameters)
{
    scratch += get_global_id(0) * $slot_count * slot_bytes;
    $all_operands: slot ${name}_slot = {scratch + $slot * slot_bytes, 0, 0, 0};
    $all_operands: const int3 ${name}_step = (int3)(convert_int2_sat(${name}_stride), 0);
    $all_reductions: global ${name}_state* ${name}_totals = (global ${name}_state*)(scratch + $first_slot * slot_bytes);
    $all_reductions: global $S* ${name}_errors = (global $S*)(scratch + ($first_slot + 1) * slot_bytes);
    const int2 is_kept = (int2)(x_is_kept, y_is_kept);
    const ulong end_task = tasks * (get_global_id(0) + 1) / get_global_size(0);

    for (ulong task = tasks * get_global_id(0) / get_global_size(0); task < end_task; ++task) {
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

//@ map_part
for (long row = 0; row < piece.rows; ++row) {
    #pragma unroll 1
    for (long i = 0; i < piece.length; i += $width) {
        $computed_inputs: const $T ${name}_value = @read(${name}_rows + row * ${name}_pitch + i);
        $computed: $T ${name}_value;
        $compute;
        $computed: @write(${name}_rows + row * ${name}_pitch + i, ${name}_value);
    }
}

//@ walk_tiles
for (ulong number = first_tile; number < end_tile; ++number) {
    const long x = number % reduced_across * tile_width;
    ulong reduced = number / reduced_across;
    const long y = reduced % reduced_down * tile_height;
    reduced /= reduced_down;
    $operands: long ${name}_at = ${name}_index + x * ${name}_stride.x + y * ${name}_stride.y;
    $locate_reduced

    const int columns = min(width - kept_x - x, (long)tile_width);
    for (int done = 0; done < columns;) {
        const tile piece = first_part(columns - done, min(height - kept_y - y, (long)tile_height), width < $short_row);
        $loads: global const $S* ${name}_rows = @fetch($name + ${name}_at, ${name}_step, piece, &${name}_slot);
        $loads: const long ${name}_pitch = pitch_of(piece, ${name}_step);
        $computed_positions: global const long* ${name}_rows = @list_positions(${name}_at, ${name}_step, piece, &${name}_slot);
        $computed_positions: const long ${name}_pitch = piece.width;
        $computed_reductions: global $S* ${name}_rows = (global $S*)${name}_slot.memory;
        $computed_reductions: const long ${name}_pitch = piece.width;
        $stores: global $S* ${name}_rows = in_place(piece, ${name}_step) ? $name + ${name}_at : (global $S*)${name}_slot.memory;
        $stores: const long ${name}_pitch = pitch_of(piece, ${name}_step);
        $if_computing: $map_part
        $reductions: if (active & $bit) ${name}_fold(${name}_totals + done * x_is_kept, ${name}_errors + done * x_is_kept, ${values}_rows, ${values}_pitch, piece, is_kept, $numbers);
        $stores: if (active & $bit) @deliver($name + ${name}_at, ${name}_step, piece, &${name}_slot);
        $operands: ${name}_at += piece.width * ${name}_stride.x;
        done += piece.width;
    }
}

//@ hand_over_tile
// A launch that splits the work for an output leaves partial results, for another to combine.
if ((active & $bit) != 0 && first_partial >= 0) {
    #pragma unroll 1
    for (long k = 0; k < own_outputs; ++k) {
        $partials[place_index + k * place_further + (first_partial + part) * outputs] = ${name}_totals[k];
    }
} else if ((active & $bit) != 0) {
    const long further = x_is_kept ? ${name}_stride.x : ${name}_stride.y;
    for (long k = 0; k < (further == 1 ? own_outputs : 0); ++k) {
        $name[${name}_index + k] = $finishing${name}_totals[k]$finish;
    }
    #pragma unroll 1
    for (long k = 0; k < (further != 1 ? own_outputs : 0); ++k) {
        $name[${name}_index + k * further] = $finishing${name}_totals[k]$finish;
    }
}

//@ reduce_tiles_reducing_pass
// $title
if (active & $pass_bits) {
    for (int k = 0; k < own_outputs; ++k) {
        $reductions: ${name}_totals[k] = ${name}_start();
        $reductions: ${name}_errors[k] = 0;
    }
    $walk_tiles
    const long place_further = x_is_kept ? place_stride.x : place_stride.y;
    #pragma unroll 1
    for (long k = 0; k < (combining ? own_outputs : 0); ++k) {
        $reductions: $S ${name}_error = 0;
        #pragma unroll 1
        for (long i = 0; i < (x_is_kept ? height : width); ++i) {
            $reductions: if (active & $bit) ${name}_totals[k] = ${name}_add(${name}_totals[k], $partials[place_index + k * place_further + i * outputs], &${name}_error);
        }
    }
    $reductions: $hand_over_tile
}

//@ reduce_tiles_storing_pass
// $title
if (active & $pass_bits) {
    $walk_tiles
}
