// Adding values of type $T at addresses that may repeat. Sums are kept in $T1, which is double for
// floats where the device allows, and reach the target in few additions, so they do not drift. A
// negative address is dropped. `step` is 0 if one value serves all addresses.

//@ addends
#define VALUE_OF(element) (element)
#define ADD_TO(element, sum) ((element) += (sum))

//@ addends half
#define VALUE_OF(element) @widen(element)
#define ADD_TO(element, sum) ((element) = @rounded((float)(@widen(element) + (sum))))

//@ accumulate_common
#include "each_$form"

#include "addends"

// Spreads addresses that are a power of two apart over a cache of 2^bits slots.
int slot_of(long address, int bits)
{
    return (uint)address * 0x9e3779b1u >> (32 - bits);
}

// Adds up the tables, and leaves alone what lies between the elements of a view.
kernel void add_tables(long bins, global const $T1* totals, long tables, long pitch,
                       global $T* target, long first)
{
    FOR_EACH(bin, bins) {
        $T1 sum = 0;
        for (long table = 0; table < tables; ++table) {
            sum += totals[table * pitch + bin];
        }
        if (sum != 0) {
            ADD_TO(target[first + bin], sum);
        }
    }
}

// For few addresses in a large target: one work-item, with a cache for the sums that recur.
kernel void add_serially(global const long* addresses, long count, global const $T* values,
                         long offset, long step, global $T* target, long first)
{
    if (get_global_id(0) != 0) {
        return;
    }
    long owners[256];
    $T1 sums[256];
    for (int slot = 0; slot < 256; ++slot) {
        owners[slot] = -1;
    }
    for (long i = 0; i < count; ++i) {
        const long address = addresses[i];
        if (address < 0) {
            continue;
        }
        const int slot = slot_of(address, 8);
        if (owners[slot] != address) {
            if (owners[slot] >= 0) {
                ADD_TO(target[first + owners[slot]], sums[slot]);
            }
            owners[slot] = address;
            sums[slot] = 0;
        }
        sums[slot] += VALUE_OF(values[offset + i * step]);
    }
    for (int slot = 0; slot < 256; ++slot) {
        if (owners[slot] >= 0) {
            ADD_TO(target[first + owners[slot]], sums[slot]);
        }
    }
}

//@ accumulate_privately
#include "accumulate_common"

// Each work-item adds a run of the values into a table of its own.
kernel void add_privately(global const long* restrict addresses, long count,
                          global const $T* restrict values, long offset, long step,
                          global $T1* restrict totals, long tables, long pitch)
{
    const long share = (count + tables - 1) / tables;
    const long item = get_global_id(0);
    const long end = min((item + 1) * share, count);
    for (long i = item * share; i < end; ++i) {
        if (addresses[i] >= 0) {
            totals[item * pitch + addresses[i]] += VALUE_OF(values[offset + i * step]);
        }
    }
}

//@ atomic_add_uint
#define ATOMIC_ADD_uint(space, at, value) atomic_add((volatile space uint*)(at), value)

//@ atomic_add_ulong
// Two 32-bit additions and a carry, which need no extension.
#ifdef __ENDIAN_LITTLE__
#define LOW_WORD 0
#else
#define LOW_WORD 1
#endif
#define ATOMIC_ADD_ulong(space, at, value) { \
    volatile space uint* words = (volatile space uint*)(at); \
    const uint low = (uint)(value); \
    const uint high = (uint)((value) >> 32) + (atomic_add(words + LOW_WORD, low) > ~low); \
    if (high != 0) { \
        atomic_add(words + 1 - LOW_WORD, high); \
    } \
}

//@ atomic_add_float
#define ATOMIC_ADD_float(space, at, value) \
    for (uint seen = 0, expected = 1; seen != expected;) { \
        expected = seen; \
        seen = atomic_cmpxchg((volatile space uint*)(at), seen, as_uint((float)(as_float(seen) + (value)))); \
    }

//@ atomic_add_double
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ATOMIC_ADD_double(space, at, value) \
    for (ulong seen = 0, expected = 1; seen != expected;) { \
        expected = seen; \
        seen = atom_cmpxchg((volatile space ulong*)(at), seen, as_ulong(as_double(seen) + (value))); \
    }

//@ add_to_target floating
#include "atomic_add_$T"

void add_to_target(global $T* target, long address, $T1 value)
{
    ATOMIC_ADD_$T(global, target + address, value);
}

//@ add_to_target
void add_to_target(global $T* target, long address, $T1 value)
{
#if $bits >= 32
    ATOMIC_ADD_$T(global, target + address, value);
#else
    // Exchanges the whole word, with the neighbours as they were.
    volatile global uint* word = (volatile global uint*)target + address / (32 / $bits);
    for (uint seen = 0, expected = 1; seen != expected;) {
        union { uint bits; $T parts[32 / $bits]; } changed = {seen};
        ADD_TO(changed.parts[address % (32 / $bits)], value);
        expected = seen;
        seen = atomic_cmpxchg(word, seen, changed.bits);
    }
#endif
}

//@ accumulate_in_groups
#include "accumulate_common"

#include "whole_group"

#include "atomic_add_$T1"

#include "add_to_target"

#define SLOT_BITS $slot_bits
#define SLOTS (1 << SLOT_BITS)

// Where a group's sums go: to one of the tables, or to the target if there are none.
typedef struct {
    global $T1* table;
    global $T* target;
    long first;
    bool has_table;
} outlet;

void pass_on(outlet out, long address, $T1 sum)
{
    if (sum == 0) {
        return;
    }
    if (out.has_table) {
        ATOMIC_ADD_$T1(global, out.table + address, sum);
    } else {
        add_to_target(out.target, out.first + address, sum);
    }
}

// Adds `sum` to a slot in local memory. With few bins, each has `copies` slots, so that
// neighbouring work-items do not collide. With many, `copies` is 0 and a slot goes to the first
// address that asks for it, which tends to be a frequent one. Other addresses go straight to `out`.
void collect(local $T1* sums, local int* owners, int copies, outlet out, long address, $T1 sum)
{
    if (address < 0) {
        return;
    }
    int slot = (int)address * copies + (get_local_id(0) & (copies - 1));
    if (copies == 0) {
        slot = slot_of(address, SLOT_BITS);
        const int owner = address <= INT_MAX ? atomic_cmpxchg(owners + slot, -1, (int)address) : 0;
        if (owner != -1 && owner != address) {
            pass_on(out, address, sum);
            return;
        }
    }
    ATOMIC_ADD_$T1(local, sums + slot, sum);
}

WHOLE_GROUP
kernel void add_in_groups(global const long* addresses, long count, global const $T* values,
                          long offset, long step, long bins, global $T1* totals, long tables,
                          long pitch, global $T* target, long first)
{
    local $T1 sums[SLOTS];
    local int owners[SLOTS];
    for (int slot = get_local_id(0); slot < SLOTS; slot += $group) {
        sums[slot] = 0;
        owners[slot] = -1;
    }
    LOCAL_BARRIER;

    const long own_table = tables > 0 ? (long)get_group_id(0) % tables : 0;
    const outlet out = {totals + own_table * pitch, target, first, tables > 0};
    const int copies = bins > SLOTS ? 0 : min(32, 1 << (31 - clz(SLOTS / (int)bins)));

    // A work-item adds up a run of equal addresses by itself.
    long current = -1;
    $T1 sum = 0;
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) {
        const long address = addresses[i];
        const $T1 value = VALUE_OF(values[offset + i * step]);
        if (address != current) {
            collect(sums, owners, copies, out, current, sum);
            current = address;
            sum = 0;
        }
        sum += value;
    }
    collect(sums, owners, copies, out, current, sum);
    LOCAL_BARRIER;

    for (int slot = get_local_id(0); slot < min(bins, (long)SLOTS); slot += $group) {
        $T1 total = copies == 0 ? sums[slot] : 0;
        for (int copy = 0; copy < copies; ++copy) {
            total += sums[slot * copies + copy];
        }
        pass_on(out, copies == 0 ? owners[slot] : slot, total);
    }
}
