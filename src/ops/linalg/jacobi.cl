// Jacobi's methods for the eigenvalues and the singular values of matrices that fit a team's room.
// Each row of a tile holds a column of the matrix, and then a column of the product of all
// rotations so far. A round rotates disjoint pairs of them, and a sweep of rounds meets every pair.

//@ jacobi
#include "lanes_$form"
#include "teams_$form"

// Convergence is quadratic, so this only guards against a loop without end.
#define MOST_SWEEPS 60
// Beside elements of about 1, what is smaller than this is not worth a rotation.
#define NEGLIGIBLE (EPSILON * EPSILON)

// Brings the largest element of `a` near 1, and returns what undoes that. A matrix that is not
// finite is reported, and replaced with zeros.
INLINE part equilibrate(team t, tile a, SCRATCH part* notes, FAULT_PARAMETERS)
{
    part largest = 0;
    EACH_ELEMENT(a.rows, a.columns, false,
                 const part size = size_of(scaled(AT(a, i, j), (part)0.5f));
                 largest = CHOOSE(size <= largest, largest, CHOOSE(size == size, size, INFINITY)))
    largest = over_team(t, notes, largest, false);
    report(t, CHOOSE(largest <= ${FLT}_MAX, 0, 1), NOT_FINITE, FAULTS);
    const part unit = unit_of(largest), shrink = 1 / unit;
    EACH_ELEMENT(a.rows, a.columns, false, AT(a, i, j) = scaled(AT(a, i, j), shrink))
    if (ANY(largest > ${FLT}_MAX)) {
        EACH_LANE {
            const int rows = LANE_OF(largest, lane) > ${FLT}_MAX ? a.rows : 0;
            EACH_ELEMENT(rows, a.columns, false, PUT(SCRATCH, &AT(a, i, j), lane, ($T)0))
        }
    }
    SYNC;
    return unit;
}

typedef struct {
    part cosine;
    number sine;
    part shift; // What the rotation moves from `alpha` to `beta`.
} rotation;

// The smaller rotation that makes (alpha, gamma; gamma*, beta) diagonal, or exactly none in a lane
// where `turns` is 0.
INLINE rotation rotation_for(part alpha, part beta, number gamma, part turns)
{
    const part gap = (beta - alpha) / 2;
    const part shrink = CHOOSE(turns != 0, 1 / fmax(fabs(gap), size_of(gamma)), 0);
    const part run = CHOOSE(turns != 0, gap * shrink, 1);
    const number rise = scaled(gamma, shrink);
    const number tangent =
        scaled(rise, 1 / (run + copysign(sqrt(run * run + squared_size(rise)), run)));
    const part cosine = 1 / sqrt(1 + squared_size(tangent));
    const rotation found = {cosine, scaled(tangent, cosine),
                            real_of(times(conjugate(tangent), gamma))};
    return found;
}

INLINE void turn_pair(SCRATCH number* restrict x, SCRATCH number* restrict y, int stride,
                      int2 range, part cosine, number sine)
{
    BY_FOUR
    for (int i = range.s0; i < range.s1; ++i) {
        const number first = x[i * stride], second = y[i * stride];
        x[i * stride] = minus_product(scaled(first, cosine), conjugate(sine), second);
        y[i * stride] = minus_product(scaled(second, cosine), -sine, first);
    }
}

// A team rotates several pairs at once, each at one *seat*. The members at a seat are its *layers*,
// and share out the elements of its pair.
#define TAKE_SEATS \
    const int pairs = side / 2, rounds = (side - 1) | 1; \
    const int seats = min(t.size, pairs > 1 ? 1 << (32 - clz(pairs - 1)) : 1); \
    const int layers = t.size / seats, seat = t.member % seats, layer = t.member / seats

INLINE int2 share_of(int count, int layer, int layers)
{
    const int each = (count + layers - 1) / layers;
    return min((int2)(layer * each, layer * each + each), (int2)count);
}

// The round-robin schedule: one player stands still, and the others move round a circle.
INLINE int2 pair_in(int turn, int pair, int side, int rounds)
{
    const int k = pair + side % 2, ahead = turn + k, behind = turn - k;
    return (int2)(k == 0 ? rounds : ahead < rounds ? ahead : ahead - rounds,
                  behind < 0 ? behind + rounds : behind);
}

// Stores `unit` times the `side` keys in ascending order, or the reverse. It leaves the number of
// the key for each place in `order`.
INLINE void store_sorted(team t, SCRATCH const part* keys, SCRATCH part* order, int side,
                         bool descends, part unit, global $R* values)
{
    EACH(j, 0, side) {
        const part key = keys[j], value = key * unit;
        part rank = 0;
        for (int i = 0; i < side; ++i) {
            const part lead = descends ? keys[i] - key : key - keys[i];
            rank += CHOOSE(lead == 0, i < j ? 1 : 0, CHOOSE(lead > 0, 1, 0));
        }
        EACH_LANE {
            const int place = (int)LANE_OF(rank, lane);
            ((SCRATCH $R*)&order[place])[lane] = j;
            if (has_job(t, lane)) {
                values[matrix_of(t, lane) * side + place] = LANE_OF(value, lane);
            }
        }
    }
    SYNC;
}

// Only the lower triangle of `a` counts, and it is conjugated if asked. Each row of `vectors` gets
// an eigenvector, if `vector_length` is not 0.
WHOLE_GROUP
kernel void diagonalize(TEAM_PARAMETERS, int side, int vector_length, int conjugates, MATRICES(a),
                        global $R* values, MATRICES(vectors), FAULT_PARAMETERS)
{
    GROUP_FLAG;
    OPEN(a);
    OPEN(vectors);
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        const tile w = {t.room, side, side, (side + vector_length) | 1};
        const tile v = {t.room + side, side, vector_length, w.pitch};
        SCRATCH part* const notes = (SCRATCH part*)(t.room + side * w.pitch);
        load_tile(t, w, a, side);
        EACH_ELEMENT(side, vector_length, false, AT(v, i, j) = from_real((part)(i == j ? 1 : 0)))
        SYNC;
        EACH(i, 0, side) {
            for (int j = 0; j < i; ++j) {
                AT(w, j, i) = conjugates ? conjugate(AT(w, i, j)) : AT(w, i, j);
                AT(w, i, j) = conjugate(AT(w, j, i));
            }
            AT(w, i, i) = from_real(real_of(AT(w, i, i)));
        }
        SYNC;
        const part unit = equilibrate(t, w, notes, FAULTS);

        TAKE_SEATS;
        // Neighbouring layers take shares that lie far apart, and start from opposite rows of their
        // pair. So they seldom meet in a bank of local memory.
        const int share = layer % 2 * (layers / 2) + layer / 2;
        const int2 in_row = share_of(side + vector_length, share, layers);
        const int2 in_column = share_of(side, share, layers);
        part has_turned;
        int sweeps = 0;
        do {
            has_turned = 0;
            for (int turn = 0; turn < rounds; ++turn) {
                for (int first = 0; first < pairs; first += seats) {
                    const bool is_seated = first + seat < pairs;
                    const int2 pair = pair_in(turn, is_seated ? first + seat : first, side, rounds);
                    const int p = pair.s0, q = pair.s1;
                    const part alpha = real_of(AT(w, p, p)), beta = real_of(AT(w, q, q));
                    const number gamma = AT(w, q, p);
                    const part least = NEGLIGIBLE * (fabs(alpha * beta) / 4 + NEGLIGIBLE);
                    const part turns = CHOOSE(squared_size(gamma) > least, 1, 0);
                    const bool works = is_seated && ANY(turns != 0);
                    rotation r = {(part)1, from_real((part)0), (part)0};
                    SYNC;
                    if (works) {
                        has_turned += turns;
                        r = rotation_for(alpha, beta, gamma, turns);
                        const int2 rows = layer % 2 ? pair.s10 : pair;
                        turn_pair(&AT(w, rows.s0, 0), &AT(w, rows.s1, 0), 1, in_row, r.cosine,
                                  layer % 2 ? -conjugate(r.sine) : r.sine);
                    }
                    SYNC;
                    if (works) {
                        turn_pair(&AT(w, 0, p), &AT(w, 0, q), w.pitch, in_column, r.cosine,
                                  conjugate(r.sine));
                    }
                    // The formulas give the four elements of the pair with less rounding.
                    if (is_seated && p >= in_column.s0 && p < in_column.s1) {
                        AT(w, p, p) = from_real(alpha - r.shift);
                        AT(w, p, q) = from_real((part)0);
                    }
                    if (is_seated && q >= in_column.s0 && q < in_column.s1) {
                        AT(w, q, q) = from_real(beta + r.shift);
                        AT(w, q, p) = from_real((part)0);
                    }
                    SYNC;
                }
            }
        } while (IN_ANY_TEAM(++sweeps < MOST_SWEEPS && ANY(has_turned != 0)));
        report(t, has_turned, NO_CONVERGENCE, FAULTS);

        EACH(j, 0, side) {
            notes[j] = real_of(AT(w, j, j));
        }
        SYNC;
        store_sorted(t, notes, notes + side, side, false, unit, values);
        store_rows(t, v, vectors, vector_length, true, notes + side);
    }
}

// Rotates the `side` rows of `a`, which have `height` elements, until they are orthogonal. Their
// lengths are the singular values. If `vector_length` is not 0, `rotated` gets a multiple of those
// rows, and `vectors` the conjugate of the product of the rotations.
WHOLE_GROUP
kernel void orthogonalize(TEAM_PARAMETERS, int side, int height, int vector_length, MATRICES(a),
                          global $R* values, MATRICES(rotated), MATRICES(vectors), FAULT_PARAMETERS)
{
    GROUP_FLAG;
    OPEN(a);
    OPEN(rotated);
    OPEN(vectors);
    const $R tolerance = EPSILON * (sqrt(($R)height) + 1);
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        const tile w = {t.room, side, height, (height + vector_length) | 1};
        const tile v = {t.room + height, side, vector_length, w.pitch};
        SCRATCH number* const sums = t.room + side * w.pitch;
        SCRATCH part* const notes = (SCRATCH part*)sums;
        load_tile(t, w, a, height);
        EACH_ELEMENT(side, vector_length, false, AT(v, i, j) = from_real((part)(i == j ? 1 : 0)))
        SYNC;
        const part unit = equilibrate(t, w, notes, FAULTS);

        TAKE_SEATS;
        const int2 in_row = share_of(height + vector_length, layer, layers);
        const int2 in_column = share_of(height, layer, layers);
        part has_turned;
        int sweeps = 0;
        do {
            has_turned = 0;
            for (int turn = 0; turn < rounds; ++turn) {
                for (int first = 0; first < pairs; first += seats) {
                    const bool is_seated = first + seat < pairs;
                    const int2 pair = pair_in(turn, is_seated ? first + seat : first, side, rounds);
                    SCRATCH number* const x = &AT(w, pair.s0, 0);
                    SCRATCH number* const y = &AT(w, pair.s1, 0);
                    part alpha = 0, beta = 0;
                    number gamma = from_real((part)0);
                    BY_FOUR
                    for (int i = in_column.s0; i < in_column.s1; ++i) {
                        alpha += squared_size(x[i]);
                        beta += squared_size(y[i]);
                        gamma += times(conjugate(x[i]), y[i]);
                    }
                    if (layers > 1) {
                        sums[t.member] = from_real(alpha);
                        sums[t.size + t.member] = from_real(beta);
                        sums[2 * t.size + t.member] = gamma;
                    }
                    SYNC;
                    if (layers > 1) {
                        alpha = beta = 0;
                        gamma = from_real((part)0);
                        for (int other = seat; other < t.size; other += seats) {
                            alpha += real_of(sums[other]);
                            beta += real_of(sums[t.size + other]);
                            gamma += sums[2 * t.size + other];
                        }
                    }
                    const part least = tolerance * sqrt(alpha) * sqrt(beta);
                    const part turns = CHOOSE(size_of(gamma) > least &&
                                              fmin(alpha, beta) > NEGLIGIBLE * NEGLIGIBLE, 1, 0);
                    if (is_seated && ANY(turns != 0)) {
                        has_turned += turns;
                        const rotation r = rotation_for(alpha, beta, gamma, turns);
                        turn_pair(x, y, 1, in_row, r.cosine, r.sine);
                    }
                    SYNC;
                }
            }
        } while (IN_ANY_TEAM(++sweeps < MOST_SWEEPS && ANY(has_turned != 0)));
        report(t, has_turned, NO_CONVERGENCE, FAULTS);

        // A short row is scaled again, or its squares would underflow.
        EACH(j, 0, side) {
            part largest = 0, sum = 0;
            for (int i = 0; i < height; ++i) {
                largest = fmax(largest, size_of(AT(w, j, i)));
            }
            const part own_unit = unit_of(largest), shrink = 1 / own_unit;
            for (int i = 0; i < height; ++i) {
                sum += squared_size(scaled(AT(w, j, i), shrink));
            }
            notes[j] = sqrt(sum) * own_unit;
            for (int i = 0; i < vector_length; ++i) {
                AT(v, j, i) = conjugate(AT(v, j, i));
            }
        }
        SYNC;
        store_sorted(t, notes, notes + side, side, true, unit, values);
        store_rows(t, w, rotated, vector_length > 0 ? height : 0, true, notes + side);
        store_rows(t, v, vectors, vector_length, true, notes + side);
    }
}
