// Gaussian elimination, substitution and Cholesky's method on matrices that fit a team's room.

//@ elimination
#include "lanes_$form"
#include "teams_$form"
#include "each_$form"

INLINE void subtract_multiple(SCRATCH number* restrict row, SCRATCH const number* restrict other,
                              number factor, int count)
{
    BY_FOUR
    for (int j = 0; j < count; ++j) {
        row[j] = minus_product(row[j], factor, other[j]);
    }
}

// `from` minus the sum of `count` products, with the elements of `x` conjugated if asked.
INLINE number minus_products(number from, SCRATCH const number* x, int x_stride, bool conjugates,
                             SCRATCH const number* y, int y_stride, int count)
{
    BY_FOUR
    for (int j = 0; j < count; ++j, x += x_stride, y += y_stride) {
        from = minus_product(from, conjugates ? conjugate(*x) : *x, *y);
    }
    return from;
}

INLINE number one_for_zero(number a) { return a + from_real(CHOOSE(size_of(a) == 0, 1, 0)); }

// The first row from `k` on with the largest element in column `k`. A few members each search some
// of the rows.
INLINE part find_pivot(team t, tile a, int k, SCRATCH part* notes)
{
    const int scouts = a.rows > 32 ? min(t.size, 16) : min(t.size, 4);
    part largest = size_of(AT(a, k, k)), row = (part)k;
    if (t.member < scouts) {
        BY_FOUR
        for (int i = k + 1 + t.member; i < a.rows; i += scouts) {
            const part size = size_of(AT(a, i, k));
            row = CHOOSE(size > largest, i, row);
            largest = CHOOSE(size > largest, size, largest);
        }
        notes[2 * t.member] = largest;
        notes[2 * t.member + 1] = row;
    }
    SYNC;
    BY_FOUR
    for (int scout = 0; scout < scouts; ++scout) {
        const part size = notes[2 * scout], found = notes[2 * scout + 1];
        row = CHOOSE(size > largest || (size == largest && found < row), found, row);
        largest = CHOOSE(size > largest, size, largest);
    }
    return row;
}

// Factors the first `side` columns into L and U. An exchange moves whole rows of the tile, and
// negates one of the two, so that the determinant is the product of the pivots. L is whole only
// after a further SYNC.
INLINE void eliminate(team t, tile a, int side, int steps, SCRATCH part* notes)
{
    // If there are members to spare, several *layers* of them share each row.
    const int lines = min(t.size, 1 << (32 - clz(a.rows - 1))), layers = t.size / lines;
    const int line = t.member % lines, layer = t.member / lines;
    for (int k = 0; k < steps; ++k) {
        const part chosen = find_pivot(t, a, k, notes);
        EACH_LANE {
            const int other = (int)LANE_OF(chosen, lane);
            EACH(j, 0, other != k ? a.columns : 0) {
                const $T moved = GET(SCRATCH, &AT(a, k, j), lane);
                PUT(SCRATCH, &AT(a, k, j), lane, GET(SCRATCH, &AT(a, other, j), lane));
                PUT(SCRATCH, &AT(a, other, j), lane, -moved);
            }
        }
        SYNC;
        const number pivot = one_for_zero(AT(a, k, k));
        const int each = (side - k - 2 + layers) >> popcount(layers - 1);
        const int first = min(k + 1 + layer * each, side);
        number factor = pivot;
        for (int i = k + 1 + line; i < a.rows; i += lines) {
            factor = over(AT(a, i, k), pivot);
            if (layers == 1) {
                AT(a, i, k) = factor;
            }
            subtract_multiple(&AT(a, i, first), &AT(a, k, first), factor, min(each, side - first));
        }
        SYNC;
        if (layer == 1 && k + 1 + line < a.rows) {
            AT(a, k + 1 + line, k) = factor; // No other layer needs the old value now.
        }
    }
}

// The bits of `solve_option` in elimination.hpp.
#define IS_GENERAL 1
#define HAS_UNIT_DIAGONAL 2
#define IS_CONJUGATED 4
#define INVERTS 8
#define STORES_PIVOTS 16
#define REPLACES_ZERO_PIVOTS 32

// Solves `a x = b`, where `a` is upper triangular unless it IS_GENERAL. A job takes `chunk` of the
// `width` columns of `b`, which may be `x` itself.
WHOLE_GROUP
kernel void solve_small(TEAM_PARAMETERS, int side, int chunk, long width, int options, MATRICES(a),
                        MATRICES(b), MATRICES(x), MATRICES(pivots), FAULT_PARAMETERS)
{
    OPEN(a);
    OPEN(b);
    OPEN(x);
    OPEN(pivots);
    const int pitch = (side + chunk) | 1, steps = options & IS_GENERAL ? side - 1 : 0;
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        const tile both = {t.room, side, side + chunk, pitch};
        const tile square = {t.room, side, side, pitch};
        const tile sides = {t.room + side, side, chunk, pitch};
        load_tile(t, square, a, side);
        if (options & INVERTS) {
            EACH_ELEMENT(side, chunk, false, AT(sides, i, j) = from_real((part)(i == j ? 1 : 0)))
        } else {
            load_tile(t, sides, b, width);
        }
        SYNC;
        EACH(i, 0, options & (IS_CONJUGATED | HAS_UNIT_DIAGONAL) ? side : 0) {
            for (int j = 0; j < (options & IS_CONJUGATED ? side : 0); ++j) {
                AT(square, i, j) = conjugate(AT(square, i, j));
            }
            AT(square, i, i) = options & HAS_UNIT_DIAGONAL ? from_real((part)1) : AT(square, i, i);
        }
        SYNC;
        eliminate(t, both, side, steps, (SCRATCH part*)(t.room + side * pitch));
        const tile diagonal = {t.room, options & STORES_PIVOTS ? side : 0, 1, pitch + 1};
        store_tile(t, diagonal, pivots, 1);
        SYNC;
        EACH(k, 0, side) {
            const number pivot = AT(square, k, k);
            report(t, CHOOSE(size_of(pivot) == 0, 1, 0), SINGULAR, FAULTS);
            AT(square, k, k) = options & REPLACES_ZERO_PIVOTS ? one_for_zero(pivot) : pivot;
        }
        SYNC;
        // The group shares out the columns of all its teams, so that neighbours stay busy even if
        // each team has only one.
        for (int column = get_local_id(0); column < ($group >> t.bits) * chunk; column += $group) {
            const int slot = t.size == $group ? 0 : column / chunk;
            SCRATCH number* const lu = t.room + (slot - t.slot) * room;
            SCRATCH number* const y = lu + side + column - slot * chunk;
            for (int i = 1; i <= steps; ++i) {
                y[i * pitch] = minus_products(y[i * pitch], lu + i * pitch, 1, false, y, pitch, i);
            }
            for (int i = side - 1; i >= 0; --i) {
                SCRATCH const number* const pivot = lu + i * pitch + i;
                const number rest = minus_products(y[i * pitch], pivot + 1, 1, false,
                                                   y + (i + 1) * pitch, pitch, side - 1 - i);
                y[i * pitch] = over(rest, *pivot);
            }
        }
        SYNC;
        store_tile(t, sides, x, width);
    }
}

// Finds the first `side` rows of U, where the matrix is `U.H U`. The first `side` rows of the
// matrix are the upper triangle of `a` and the `width` columns of `a_rest`. A job takes `chunk` of
// those.
WHOLE_GROUP
kernel void cholesky_rows(TEAM_PARAMETERS, int side, int chunk, long width, MATRICES(a),
                          MATRICES(a_rest), MATRICES(u), MATRICES(u_rest), FAULT_PARAMETERS)
{
    OPEN(a);
    OPEN(a_rest);
    OPEN(u);
    OPEN(u_rest);
    const int pitch = (side + chunk) | 1;
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        const tile w = {t.room, side, side, pitch}, rest = {t.room + side, side, chunk, pitch};
        load_tile(t, w, a, side);
        load_tile(t, rest, a_rest, width);
        SYNC;
        for (int k = 0; k < side; ++k) {
            EACH(j, k, side + chunk) {
                AT(w, k, j) =
                    minus_products(AT(w, k, j), &AT(w, 0, k), pitch, true, &AT(w, 0, j), pitch, k);
            }
            SYNC;
            const part shrink = 1 / sqrt(real_of(AT(w, k, k)));
            EACH(j, 0, side + chunk) {
                if (j != k) {
                    AT(w, k, j) = j > k ? scaled(AT(w, k, j), shrink) : from_real((part)0);
                }
            }
            SYNC;
        }
        EACH(k, 0, side) {
            const part square = real_of(AT(w, k, k));
            report(t, CHOOSE(square > 0, 0, 1), INDEFINITE, FAULTS);
            AT(w, k, k) = from_real(sqrt(square));
        }
        SYNC;
        store_tile(t, w, u, side);
        store_tile(t, rest, u_rest, width);
    }
}

#include "tournament_$form"
#include "panels_$form"

// Brings the `side` rows that `winners` lists to the top, in any order. Each winner that is lower
// down changes places with a top row that lost. That row is negated, to keep the determinant.
WHOLE_GROUP
kernel void raise_pivots(long count, int side, long columns, int strip, MATRICES(a),
                         global const int* winners, long list_pitch)
{
    OPEN(a);
    const long strips = (columns + strip - 1) / strip;
    FOR_EACH(piece, count * side * strips) {
        const long line = piece / strips, matrix = line / side;
        const long left = (piece - line * strips) * strip;
        const int k = line - matrix * side;
        global const int* const rows = winners + matrix * list_pitch;
        uint taken = 0;
        int earlier = 0;
        for (int other = 0; other < side; ++other) {
            taken |= rows[other] < side ? 1u << rows[other] : 0;
            earlier += other < k && rows[other] >= side ? 1 : 0;
        }
        for (; earlier > 0; --earlier) {
            taken |= taken + 1;
        }
        const int loser = popcount(taken & ~(taken + 1));
        for (long j = left; rows[k] >= side && j < min(left + strip, columns); ++j) {
            const $T moved = ELEMENT(a, matrix, loser, j);
            ELEMENT(a, matrix, loser, j) = ELEMENT(a, matrix, rows[k], j);
            ELEMENT(a, matrix, rows[k], j) = -moved;
        }
    }
}
