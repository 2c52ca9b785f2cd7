// Stable sorting of the rows of a contiguous array. Elements move as their bits, and are compared
// by a key that is computed at each use, so -0.0 and a NaN's payload survive.
//
// Short rows are sorted whole in local or private memory. Long ones get a radix sort, one byte a
// pass from the lowest: `count_digits` counts each chunk's digits, `sum_counts` sums them over
// the chunks, and a scatter moves each chunk's elements to their places. For each row, the table
// holds DIGITS numbers for every chunk, and then DIGITS totals.

//@ key_bits
#define ALL_BITS (($U)($K)-1)
#define SIGN_BIT (($U)1 << ($bits - 1))

//@ key unsigned
#include "key_bits"
// Keys order as their elements do, or the other way if `flip` is ALL_BITS.
$U key_of($U bits, $U flip) { return bits ^ flip; }
$U last_in_order($U flip) { return ALL_BITS ^ flip; }
bool is_nan($U bits) { return false; }

//@ key signed
#include "key_bits"
// Keys order as their elements do, or the other way if `flip` is ALL_BITS.
$U key_of($U bits, $U flip) { return bits ^ SIGN_BIT ^ flip; }
$U last_in_order($U flip) { return ALL_BITS ^ SIGN_BIT ^ flip; }
bool is_nan($U bits) { return false; }

//@ key half
#define INFINITY_BITS 0x7c00
#include "floating_key"

//@ key floating
#define INFINITY_BITS as_$U(($T)INFINITY)
#include "floating_key"

//@ floating_key
#include "key_bits"
bool is_nan($U bits) { return (bits & ~SIGN_BIT) > INFINITY_BITS; }

// Keys order as their elements do, or the other way if `flip` is ALL_BITS. The two zeros have one
// key, and every NaN has the last.
$U key_of($U bits, $U flip)
{
    const $U key = (bits & SIGN_BIT) != 0 ? -bits & ALL_BITS : bits | SIGN_BIT;
    return is_nan(bits) ? ALL_BITS : key ^ flip;
}

$U last_in_order($U flip) { return ALL_BITS; }

//@ sort
#include "key"

#include "each_$form"

#include "unrolled"

#define DIGITS 256

uint digit_of($U bits, $U flip, int shift) { return (uint)(key_of(bits, flip) >> shift) % DIGITS; }

global uint* table_entry(global uint* table, long row, uint chunk, uint chunks)
{
    return table + (row * (chunks + 1) + chunk) * DIGITS;
}

// What the kernels of a pass share. A group takes one chunk of one row.
#define PASS_PARAMETERS \
    global const $K* in, long offset, global uint* table, long length, long chunk, uint chunks, \
    int descending, int shift
#define PASS_ARGUMENTS in, offset, table, length, chunk, chunks, descending, shift
#define LOCATE_CHUNK \
    const long row = (uint)get_group_id(0) / chunks; \
    const uint number = (uint)get_group_id(0) % chunks; \
    const long first = number * chunk; \
    const long end = min(first + chunk, length); \
    const $U flip = descending ? ALL_BITS : 0; \
    in += offset + row * length

// Indices within the row travel as uint. The first pass has no `indices_in`, and the last one
// writes `order` in place of `indices_out`. It has no `out` if only the order is wanted.
#define INDEX_PARAMETERS \
    global const uint* indices_in, global uint* indices_out, global long* order, int has_out
#define IS_FIRST_PASS (shift == 0)
#define IS_LAST_PASS (shift == 8 * ((int)sizeof($K) - 1))

#include "sort_$form"
