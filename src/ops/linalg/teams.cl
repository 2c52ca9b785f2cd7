// What the kernels of linear algebra share. teams.hpp describes how they divide their work.

//@ one_lane
#define LANES 1
#define EACH_LANE for (int lane = 0; lane < LANES; ++lane)
#define ANY(condition) (condition)
typedef $R part;
typedef ${R}2 two_parts;
#include "lane_arithmetic"

//@ lanes_gpu
#include "one_lane"

//@ lanes_cpu
// Each lane of a vector belongs to another matrix.
#define LANES 8
#define EACH_LANE _Pragma("nounroll") for (int lane = 0; lane < LANES; ++lane)
#define ANY(condition) any(condition)
typedef ${R}8 part;
typedef ${R}16 two_parts;
#include "lane_arithmetic"

//@ lane_arithmetic
#pragma OPENCL FP_CONTRACT ON
#include "whole_group"
#define INLINE static inline __attribute__((always_inline))
#define BY_FOUR _Pragma("unroll 4")
#define EPSILON ${FLT}_EPSILON
#define CHOOSE(condition, yes, no) ((condition) ? (part)(yes) : (part)(no))
#define LANE_OF(value, lane) ((private const $R*)&(value))[lane]
#include "lane_numbers"

// A stack of matrices in global memory, with strides in elements.
typedef struct {
    global $T* first;
    long next, down, across;
} matrices;
#define MATRICES(a) global $T* a##_memory, long2 a##_start, long2 a##_strides
#define OPEN(a) \
    const matrices a = {a##_memory + a##_start.s0, a##_start.s1, a##_strides.s0, a##_strides.s1}
#define ELEMENT(a, matrix, i, j) a.first[(matrix) * a.next + (i) * a.down + (j) * a.across]

// The numbers of `ir::matrix_fault`. A `site` of 0 stands for no log.
#define SINGULAR 1
#define INDEFINITE 2
#define NOT_FINITE 3
#define NO_CONVERGENCE 4
#define FAULT_PARAMETERS global long* faults, uint check, long site
#define FAULTS faults, check, site

INLINE void log_fault(int fault, long matrix, long count, FAULT_PARAMETERS)
{
    if (site != 0) {
        @record_fault(faults, check, -1, matrix, count, site - fault);
    }
}

// The power of two that is next below `size`, within the range where it has an exact reciprocal.
INLINE part unit_of(part size)
{
    return ldexp((part)1, ilogb(fmin(fmax(size, (part)${FLT}_MIN), (part)(1 / ${FLT}_MIN))));
}

//@ lane_numbers floating
typedef part number;
#define GET(space, place, lane) ((space $R*)(place))[lane]
#define PUT(space, place, lane, value) GET(space, place, lane) = (value)
INLINE number from_real(part x) { return x; }
INLINE part real_of(number a) { return a; }
INLINE number conjugate(number a) { return a; }
INLINE number scaled(number a, part x) { return a * x; }
INLINE number times(number a, number b) { return a * b; }
INLINE number minus_product(number c, number a, number b) { return c - a * b; }
INLINE number over(number a, number b) { return a / b; }
INLINE part size_of(number a) { return fabs(a); }
INLINE part squared_size(number a) { return a * a; }

//@ lane_numbers complex
// The real parts of all lanes come first.
typedef two_parts number;
#define GET(space, place, lane) \
    ($T)(((space $R*)(place))[lane], ((space $R*)(place))[LANES + (lane)])
#define PUT(space, place, lane, value) { \
    const $T parts = (value); \
    ((space $R*)(place))[lane] = parts.x; \
    ((space $R*)(place))[LANES + (lane)] = parts.y; \
}
INLINE number from_real(part x) { return (number)(x, (part)0); }
INLINE part real_of(number a) { return a.lo; }
INLINE number conjugate(number a) { return (number)(a.lo, -a.hi); }
INLINE number scaled(number a, part x) { return (number)(a.lo * x, a.hi * x); }
INLINE number times(number a, number b)
{
    return (number)(a.lo * b.lo - a.hi * b.hi, a.lo * b.hi + a.hi * b.lo);
}
INLINE number minus_product(number c, number a, number b)
{
    return (number)(c.lo - a.lo * b.lo + a.hi * b.hi, c.hi - a.lo * b.hi - a.hi * b.lo);
}
INLINE part size_of(number a) { return fabs(a.lo) + fabs(a.hi); }
INLINE part squared_size(number a) { return a.lo * a.lo + a.hi * a.hi; }
// Smith's method, which squares neither part of `b`.
INLINE number over(number a, number b)
{
#define IF_FLAT(yes, no) CHOOSE(fabs(b.lo) >= fabs(b.hi), yes, no)
    const part large = IF_FLAT(b.lo, b.hi), small = IF_FLAT(b.hi, b.lo), ratio = small / large;
    const part divisor = large + small * ratio;
    return (number)(IF_FLAT(a.lo + a.hi * ratio, a.lo * ratio + a.hi) / divisor,
                    IF_FLAT(a.hi - a.lo * ratio, a.hi * ratio - a.lo) / divisor);
}

//@ teams_gpu
#define SCRATCH local
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FOR_EACH_TEAM
#define OWN_SLOT ((int)get_local_id(0) >> team_bits)
#define THIS_TEAM { \
    (int)get_local_id(0) & ((1 << team_bits) - 1), team_bits, 1 << team_bits, OWN_SLOT, \
    (long)get_group_id(0) * ($group >> team_bits) + OWN_SLOT, count, chunks, \
    scratch + OWN_SLOT * room}

// Neighbours take neighbours in a row, or in a column if the matrix `is_turned`.
#define EACH_ELEMENT(rows, columns, is_turned, statement) { \
    const uint line_length = max((is_turned) ? (rows) : (columns), 1); \
    const uint inverse = 0x7fffffffu / line_length + 1; \
    const int turns = ((rows) * (columns) - t.member + t.size - 1) >> t.bits; \
    BY_FOUR \
    for (int turn = 0; turn < turns; ++turn) { \
        const uint at = t.member + (turn << t.bits), line = mul_hi(2 * at, inverse); \
        const int i = (is_turned) ? at - line * line_length : line; \
        const int j = (is_turned) ? line : at - line * line_length; \
        statement; \
    } \
}

// Every work-item of the group must ask, so that they can all leave a loop of barriers together.
#define GROUP_FLAG local int group_flag
#define IN_ANY_TEAM(condition) in_any_team(&group_flag, condition)
INLINE bool in_any_team(local int* flag, bool condition)
{
    if (get_local_id(0) == 0) {
        *flag = 0;
    }
    SYNC;
    if (condition) {
        atomic_or(flag, 1);
    }
    SYNC;
    const bool answer = *flag != 0;
    SYNC;
    return answer;
}
#include "teams"

//@ teams_cpu
#include "each_cpu"
#define SCRATCH global
#define SYNC
#define FOR_EACH_TEAM FOR_EACH(round_of_jobs, (count * chunks + LANES - 1) / LANES)
#define THIS_TEAM \
    {0, 0, 1, 0, round_of_jobs * LANES, count, chunks, scratch + get_group_id(0) * room}
#define EACH_ELEMENT(rows, columns, is_turned, statement) \
    for (int i = 0; i < (rows); ++i) { \
        _Pragma("clang loop vectorize(disable) unroll(disable)") \
        for (int j = 0; j < (columns); ++j) { \
            statement; \
        } \
    }
#define GROUP_FLAG
#define IN_ANY_TEAM(condition) (condition)
#include "teams"

//@ teams
#define TEAM_PARAMETERS long count, long chunks, int team_bits, int room, SCRATCH number* scratch
typedef struct {
    int member, bits, size;
    int slot; // The team's number within its group.
    long job; // The job of the first lane.
    long count, chunks;
    SCRATCH number* room;
} team;

// This member's share of a range.
#define EACH(i, from, to) for (int i = (from) + t.member; i < (to); i += t.size)

// A lane past the last job repeats that one, and stores nothing.
INLINE bool has_job(team t, int lane) { return t.job + lane < t.count * t.chunks; }
INLINE long job_of(team t, int lane) { return min(t.job + lane, t.count * t.chunks - 1); }
INLINE long matrix_of(team t, int lane)
{
    return t.chunks == 1 ? job_of(t, lane) : job_of(t, lane) / t.chunks;
}
INLINE long chunk_of(team t, int lane) { return job_of(t, lane) - matrix_of(t, lane) * t.chunks; }

// Logs the matrices of the lanes in which `is_faulty` is not 0.
INLINE void report(team t, part is_faulty, int fault, FAULT_PARAMETERS)
{
    if (ANY(is_faulty != 0)) {
        EACH_LANE {
            if (LANE_OF(is_faulty, lane) != 0) {
                log_fault(fault, matrix_of(t, lane), t.count, FAULTS);
            }
        }
    }
}

// The sum or the greatest of all the members' `own`. `notes` needs an element for each member.
INLINE part over_team(team t, SCRATCH part* notes, part own, bool adds)
{
    notes[t.member] = own;
    SYNC;
    part all = 0;
    for (int other = 0; other < t.size; ++other) {
        all = adds ? all + notes[other] : fmax(all, notes[other]);
    }
    SYNC;
    return all;
}

// A matrix in a team's room.
typedef struct {
    SCRATCH number* first;
    int rows, columns, pitch;
} tile;
#define AT(a, i, j) a.first[(i) * a.pitch + (j)]

// If the matrices have a `width` beyond the tile's, each job gets its own chunk of their columns.
#define FIND_CHUNK(memory, own) \
    const long left = width > own.columns ? chunk_of(t, lane) * own.columns : 0; \
    const int columns = min(width - left, (long)own.columns); \
    global $T* const corner = &ELEMENT(memory, matrix_of(t, lane), 0, left); \
    const bool is_turned = abs(memory.down) < abs(memory.across)

INLINE void load_tile(team t, tile to, matrices from, long width)
{
    EACH_LANE {
        FIND_CHUNK(from, to);
        EACH_ELEMENT(to.rows, columns, is_turned,
                     PUT(SCRATCH, &AT(to, i, j), lane, corner[i * from.down + j * from.across]))
    }
}

// If it `reorders`, row `i` of the matrix is row `order[i]` of the tile.
INLINE void store_rows(team t, tile from, matrices to, long width, bool reorders,
                       SCRATCH const part* order)
{
    EACH_LANE {
        FIND_CHUNK(to, from);
        if (has_job(t, lane) && (left > 0 || chunk_of(t, lane) == 0)) {
            EACH_ELEMENT(from.rows, columns, is_turned,
                         const int row = reorders ? (int)((SCRATCH const $R*)&order[i])[lane] : i;
                         corner[i * to.down + j * to.across] =
                             GET(SCRATCH, &AT(from, row, j), lane))
        }
    }
}

INLINE void store_tile(team t, tile from, matrices to, long width)
{
    store_rows(t, from, to, width, false, (SCRATCH const part*)t.room);
}

//@ matrix_copies
#include "one_lane"
#include "each_$form"
#include "copy_side_$form"

// Bits 0, 1 and 2 of `keeps` copy the elements below, on and above the diagonal. An element that is
// not copied becomes 0, or `diagonal` if it is on the diagonal.
WHOLE_GROUP
kernel void copy_matrices(long count, long rows, long columns, MATRICES(from), MATRICES(to),
                          int keeps, int diagonal, int conjugates)
{
    OPEN(from);
    OPEN(to);
    const long across = (columns + WIDTH - 1) / WIDTH, down = (rows + HEIGHT - 1) / HEIGHT;
    FOR_EACH(square, count * down * across) {
        const long line = square / across, matrix = line / down;
        const long top = (line - matrix * down) * HEIGHT, left = (square - line * across) * WIDTH;
        for (long i = top; i < min(top + HEIGHT, rows); ++i) {
            for (long j = left; j < min(left + WIDTH, columns); ++j) {
                number value = from_real(i == j ? diagonal : 0);
                if (keeps & (i > j ? 1 : i == j ? 2 : 4)) {
                    value = ELEMENT(from, matrix, i, j);
                }
                ELEMENT(to, matrix, i, j) = conjugates ? conjugate(value) : value;
            }
        }
    }
}

// Logs what LAPACK found. It counts as writing the results, so that they carry the failure.
WHOLE_GROUP
kernel void log_findings(long count, global const uchar* findings, global $T* first_result,
                         global $T* second_result, global $T* third_result, FAULT_PARAMETERS)
{
    FOR_EACH(matrix, count) {
        if (findings[matrix] != 0) {
            log_fault(findings[matrix], matrix, count, FAULTS);
        }
    }
}

//@ copy_side_gpu
// Several rows share the divisions that find their place.
#define HEIGHT 8
#define WIDTH 1

//@ copy_side_cpu
// A square of this side stays in the cache while it is transposed.
#define HEIGHT 32
#define WIDTH 32
