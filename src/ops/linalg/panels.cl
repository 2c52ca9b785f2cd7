// Cholesky's method on a panel of a large matrix, in the GPU form.

//@ panels_cpu

//@ panels_gpu
// As in `choose_pivots`, a group keeps rows in registers, and each step shifts them left. Its first
// WIDEST rows are the panel's square top, which every group factors for itself. The next
// `rows_each` are its own.
#define PANEL_ROWS (128 / $group)

WHOLE_GROUP
kernel void cholesky_panel(long count, long chunks, int rows_each, int side, long height,
                           MATRICES(a), MATRICES(factor), FAULT_PARAMETERS)
{
    OPEN(a);
    OPEN(factor);
    local number columns[2][WIDEST]; // From the diagonal down, for the even and the odd steps.
    const long matrix = get_group_id(0) / chunks, chunk = get_group_id(0) % chunks;
    number rows[PANEL_ROWS][WIDEST];
    long numbers[PANEL_ROWS];
    part squares[PANEL_ROWS] = {0}; // Of the diagonal.
    UNROLLED for (int r = 0; r < PANEL_ROWS; ++r) {
        const int own = r * $group + get_local_id(0);
        numbers[r] = own < side ? own : (uint)(own - WIDEST) < rows_each ? side + chunk * rows_each + own - WIDEST : height;
        global const $T* const row = &ELEMENT(a, matrix, min(numbers[r], height - 1), 0);
        UNROLLED for (int j = 0; j < WIDEST; ++j) rows[r][j] = row[min(j, side - 1) * a.across];
    }

    #pragma unroll 1
    for (int k = 0; k < side; ++k) {
        local number* const column = columns[k % 2];
        UNROLLED for (int r = 0; r < PANEL_ROWS; ++r) {
            const int own = r * $group + get_local_id(0);
            if (own < WIDEST) {
                column[(own - k) & (WIDEST - 1)] = rows[r][0];
            }
        }
        LOCAL_BARRIER;
        const part square = real_of(column[0]), shrink = rsqrt(square);
        UNROLLED for (int r = 0; r < PANEL_ROWS; ++r) {
            const number found = scaled(rows[r][0], shrink), multiplier = scaled(found, shrink);
            UNROLLED for (int j = 1; j < WIDEST; ++j) rows[r][j - 1] = minus_product(rows[r][j], multiplier, conjugate(column[j]));
            squares[r] = numbers[r] == k ? square : squares[r];
            if (numbers[r] >= (chunk == 0 ? k + 1 : side) && numbers[r] < height) {
                ELEMENT(factor, matrix, numbers[r], k) = found;
            }
        }
    }
    UNROLLED for (int r = 0; r < PANEL_ROWS; ++r) {
        if (chunk == 0 && numbers[r] < side) {
            ELEMENT(factor, matrix, numbers[r], numbers[r]) = from_real(sqrt(squares[r]));
            if (!(squares[r] > 0)) {
                log_fault(INDEFINITE, matrix, count, FAULTS);
            }
        }
    }
}
