// The last step of `expm`, in which each matrix is squared as often as it was halved.

//@ repeated_squares
#include "one_lane"
#include "teams_$form"

// `x` and `spare` are stacks in C order.
WHOLE_GROUP
kernel void square_repeatedly(TEAM_PARAMETERS, long side, global const $R* halvings, global $T* x,
                              global $T* spare)
{
    GROUP_FLAG;
    FOR_EACH_TEAM {
        const team t = THIS_TEAM;
        global $T* const own = x + matrix_of(t, 0) * side * side;
        global $T* const square = spare + matrix_of(t, 0) * side * side;
        int left = has_job(t, 0) ? (int)halvings[matrix_of(t, 0)] : 0;
        do {
            const long elements = left > 0 ? side * side : 0;
            for (long at = t.member; at < elements; at += t.size) {
                const long i = at / side, j = at - i * side;
                number sum = from_real(0);
                for (long k = 0; k < side; ++k) {
                    sum += times(own[i * side + k], own[k * side + j]);
                }
                square[at] = sum;
            }
            SYNC;
            for (long at = t.member; at < elements; at += t.size) {
                own[at] = square[at];
            }
        } while (IN_ANY_TEAM(--left > 0));
    }
}
