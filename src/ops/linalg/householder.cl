// Householder's QR factorization of matrices with few columns. They stay in global memory, so they
// may have any number of rows.

//@ householder
#include "one_lane"
#include "teams_$form"
#include "each_$form"

// Subtracts `v * factor * (v.H target)` from columns `from` to `to`, where `v` is column `k` of
// `vectors` from row `k` on. Neighbours take neighbouring columns, and the team's layers share out
// the rows.
INLINE void reflect(team t, long matrix, matrices vectors, int k, long rows, number factor,
                    matrices target, int from, int to)
{
    const int across = min(t.size, 1 << (32 - clz(max(to - from - 1, 1))));
    const int layers = t.size / across, own = t.member % across;
    for (int left = from; left < to; left += across) {
        const int j = left + own;
        const long top = k + t.member / across, end = j < to ? rows : 0;
        number sum = from_real(0);
        BY_FOUR
        for (long i = top; i < end; i += layers) {
            sum += times(conjugate(ELEMENT(vectors, matrix, i, k)), ELEMENT(target, matrix, i, j));
        }
        t.room[t.member] = sum;
        SYNC;
        sum = from_real(0);
        for (int layer = 0; layer < layers; ++layer) {
            sum += t.room[layer * across + own];
        }
        sum = times(sum, factor);
        for (long i = top; i < end; i += layers) {
            ELEMENT(target, matrix, i, j) =
                minus_product(ELEMENT(target, matrix, i, j), ELEMENT(vectors, matrix, i, k), sum);
        }
        SYNC;
    }
}

// Turns `a` into R. Reflection `k` is `I - v v.H / divisors[k]`, where `v` is column `k` of
// `vectors`. `q` gets the first `q_columns` columns of their product.
WHOLE_GROUP
kernel void reflect_columns(TEAM_PARAMETERS, long height, int columns, int q_columns, MATRICES(a),
                            MATRICES(vectors), MATRICES(divisors), MATRICES(q))
{
    OPEN(a);
    OPEN(vectors);
    OPEN(divisors);
    OPEN(q);
    const int steps = min(height, (long)columns);
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        // A team with no job has no rows, but must still reach every barrier.
        const long matrix = matrix_of(t, 0), rows = has_job(t, 0) ? height : 0;
        SCRATCH part* const notes = (SCRATCH part*)t.room;
        for (int k = 0; k < steps; ++k) {
            const number corner = rows > 0 ? ELEMENT(a, matrix, k, k) : from_real(0);
            part largest = 0, tail = 0;
            for (long i = k + t.member; i < rows; i += t.size) {
                largest = fmax(largest, size_of(ELEMENT(a, matrix, i, k)));
            }
            const part unit = unit_of(over_team(t, notes, largest, false)), shrink = 1 / unit;
            for (long i = k + 1 + t.member; i < rows; i += t.size) {
                tail += squared_size(scaled(ELEMENT(a, matrix, i, k), shrink));
            }
            tail = over_team(t, notes, tail, true);
            const number alpha = scaled(corner, shrink);
            const bool is_done = tail == 0 && size_of(alpha - conjugate(alpha)) == 0;
            const part beta = -copysign(sqrt(squared_size(alpha) + tail), real_of(alpha));
            const number gap = alpha - from_real(beta);
            const number divisor = is_done ? from_real(1) : over(from_real(-beta), gap);
            for (long i = t.member; i < rows; i += t.size) {
                number v = from_real(i == k && !is_done ? 1 : 0);
                if (i > k) {
                    v = is_done ? v : over(scaled(ELEMENT(a, matrix, i, k), shrink), gap);
                    ELEMENT(a, matrix, i, k) = from_real(0);
                } else if (i == k) {
                    ELEMENT(a, matrix, k, k) = is_done ? corner : from_real(beta * unit);
                    ELEMENT(divisors, matrix, k, 0) = divisor;
                }
                ELEMENT(vectors, matrix, i, k) = v;
            }
            SYNC;
            reflect(t, matrix, vectors, k, rows, conjugate(over(from_real(1), divisor)), a, k + 1,
                    columns);
        }
        for (long i = t.member; i < rows; i += t.size) {
            for (int j = 0; j < q_columns; ++j) {
                ELEMENT(q, matrix, i, j) = from_real(i == j ? 1 : 0);
            }
        }
        SYNC;
        for (int k = min(steps, q_columns) - 1; k >= 0; --k) {
            const number divisor = rows > 0 ? ELEMENT(divisors, matrix, k, 0) : from_real(1);
            reflect(t, matrix, vectors, k, rows, over(from_real(1), divisor), q, k, q_columns);
        }
    }
}

// Negates each row of the square `target` whose element on the diagonal of `r` is negative.
WHOLE_GROUP
kernel void match_signs(long count, long side, MATRICES(r), MATRICES(target))
{
    OPEN(r);
    OPEN(target);
    FOR_EACH(line, count * side) {
        const long matrix = line / side, i = line - matrix * side;
        const part sign_of_row = real_of(ELEMENT(r, matrix, i, i)) < 0 ? -1 : 1;
        for (long j = 0; j < side; ++j) {
            ELEMENT(target, matrix, i, j) = scaled(ELEMENT(target, matrix, i, j), sign_of_row);
        }
    }
}
