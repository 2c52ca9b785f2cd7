// The CPU form of the cumulative sums and products that scan.cl describes.

//@ scan_cpu
// A work-item walks strips that are wide enough to read whole runs of cache lines.
#define WIDTH $strip
#define ROWS_BETWEEN_SETTLES 64

kernel void total_strips(global const $T* restrict in, long offset, global partial* restrict totals,
                         long strips, long length, long inner, long chunk, long chunks)
{
    partial running[WIDTH];
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, WIDTH, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        // Short rows lie end to end. Taking several as one gives independent sums to vectorise.
        const int joined = inner < 32 ? 64 / (int)inner : 1;
        const int width = joined * own.columns;
        for (int column = 0; column < width; ++column) {
            running[column] = start();
        }
        for (long row = 0, step = 1; row < own.rows; row += joined, ++step) {
            const int count = min((long)joined, own.rows - row) * own.columns;
            for (int column = 0; column < count; ++column) {
                running[column] = append(running[column], from[row * inner + column]);
            }
            for (int column = 0; step % ROWS_BETWEEN_SETTLES == 0 && column < count; ++column) {
                running[column] = settle(running[column]);
            }
        }
        for (int column = width - 1; column >= own.columns; --column) {
            running[column - own.columns] = combine(running[column - own.columns], running[column]);
        }
        for (int column = 0; column < own.columns; ++column) {
            totals[own.carry + column] = running[column];
        }
    }
}

partial scan_run(partial running, global const $T* from, global $T1* to, int count)
{
#ifdef HAS_SUM_AND_ERROR
    // As a struct the two would share a register, and each sum would wait for the last error.
    $T sum = running.sum;
    $T error = running.error;
    for (int i = 0; i < count; ++i) {
        error += lost_from_sum(sum, from[i]);
        sum += from[i];
        to[i] = corrected(sum, error);
    }
    running.sum = sum;
    running.error = error;
#else
    for (int i = 0; i < count; ++i) {
        running = append(running, from[i]);
        to[i] = result(running);
    }
#endif
    return running;
}

kernel void scan_strips(global const $T* restrict in, long offset, global $T1* restrict out,
                        global const partial* restrict carries, long strips, long length,
                        long inner, long chunk, long chunks)
{
    partial running[WIDTH];
    FOR_EACH(number, strips) {
        const strip own = strip_at(number, WIDTH, length, inner, chunk, chunks);
        global const $T* from = in + offset + own.first;
        global $T1* to = out + own.first;
        if (inner == 1) {
            partial only = chunks > 1 ? carries[own.carry] : start();
            for (long row = 0; row < own.rows; row += ROWS_BETWEEN_SETTLES) {
                const int count = min(own.rows - row, (long)ROWS_BETWEEN_SETTLES);
                only = settle(scan_run(only, from + row, to + row, count));
            }
            continue;
        }
        for (int column = 0; column < own.columns; ++column) {
            running[column] = chunks > 1 ? carries[own.carry + column] : start();
        }
        for (long row = 0; row < own.rows; ++row) {
            for (int column = 0; column < own.columns; ++column) {
                running[column] = append(running[column], from[row * inner + column]);
                to[row * inner + column] = result(running[column]);
            }
            for (int column = 0; (row + 1) % ROWS_BETWEEN_SETTLES == 0 && column < own.columns; ++column) {
                running[column] = settle(running[column]);
            }
        }
    }
}
