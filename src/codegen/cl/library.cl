// Pieces that the library's own programs share.

//@ each_gpu
// Visits this work-item's share of [0, count): one item.
#define FOR_EACH(i, count) \
    for (long i = (long)get_group_id(0) * $group + get_local_id(0), i##_end = min(i + 1, (long)(count)); \
         i < i##_end; ++i)

//@ each_cpu
// Visits this work-item's share of [0, count): a run of neighbours.
#define FOR_EACH(i, count) \
    for (long i##_share = ((count) + (long)get_num_groups(0) - 1) / (long)get_num_groups(0), \
              i = get_group_id(0) * i##_share, i##_end = min(i + i##_share, (long)(count)); \
         i < i##_end; ++i)

//@ whole_group
#define WHOLE_GROUP __attribute__((reqd_work_group_size($group, 1, 1)))
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)

//@ unrolled
// Unrolling keeps a work-item's arrays in a GPU's registers. A CPU driver gains little by it, and
// takes many seconds to compile unrolled code between barriers.
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(__NV_CL_C_VERSION)
#define UNROLLED _Pragma("nounroll")
#else
#define UNROLLED _Pragma("unroll")
#endif

//@ sum_before
// Needs whole_group and unrolled.
// The sum of `own` over the earlier work-items of the group, and in `total` over all of them.
// `sums` holds 2 * $group values, and needs a barrier before its next use.
uint sum_before(uint own, local uint* sums, uint* total)
{
    const int item = get_local_id(0);
    uint sum = own;
    int side = 0;
    UNROLLED
    for (int reach = 1; reach < $group; reach *= 2) {
        sums[side + item] = sum;
        LOCAL_BARRIER;
        sum += item >= reach ? sums[side + item - reach] : 0;
        side = $group - side;
    }
    sums[side + item] = sum;
    LOCAL_BARRIER;
    *total = sums[side + $group - 1];
    return sum - own;
}
