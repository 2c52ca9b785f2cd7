// Access by address. An address counts elements from the start of a buffer, and is a value of type
// $address that `compute` works out like any other. A line that starts with `$each_lane:` is
// written for each $lane of a vector, or once for a scalar.

//@ is_run
// Whether the lanes are neighbours, as in rolls and whole rows.
static inline bool @is_run($address at)
{
    const $address gaps = at - ($address)($lane_numbers) - at.s0;
    long any_gap = 0;
    $each_lane: any_gap |= gaps$lane;
    return any_gap == 0;
}

//@ gather
static inline $T @gather(global const $S* restrict source, $address at)
{
    if (@is_run(at)) {
        return @read(source + at.s0);
    }
    $T values;
    $each_lane: values$lane = source[at$lane];
    return values;
}

//@ scatter
// A negative address stands for an index that was out of range.
static inline void @scatter(global $S* target, $address at, $T values)
{
    if (at.s0 >= 0 && @is_run(at)) {
        @write(target + at.s0, values);
        return;
    }
    $each_lane: if (at$lane >= 0) target[at$lane] = values$lane;
}

//@ record_fault
// Adds the first index that is out of range in this check to the log that device/index_checks.cpp
// reads. The log starts with its count of entries and the last check in it.
static inline void @record_fault(global long* faults, uint check, long place, long index, long extent, long site)
{
    volatile global uint* header = (volatile global uint*)faults;
    if ((ulong)place >= (ulong)extent && atomic_xchg(header + 1, check) != check) {
        global long* entry = faults + 4 + 4 * (atomic_inc(header) % 4096);
        *(global uint*)entry = check;
        entry[1] = index;
        entry[2] = extent;
        entry[3] = site;
    }
}

//@ record_faults
// For vectors this is long, and would keep its caller from being inlined.
#if $width > 1
__attribute__((noinline))
#else
static inline
#endif
void @record_faults(global long* faults, uint check, $T place, $T index, $T extent, $T site)
{
    $each_lane: @record_fault(faults, check, place$lane, index$lane, extent$lane, site$lane);
}

//@ checked_index
// An index counted from the front, or -1 if it is out of range. An odd `site` marks a ulong index.
static inline $T @checked_index($T index, $T extent, $T site, global long* faults, uint check)
{
    const $T place = index < ($T)(0) && (site & ($T)(1)) == ($T)(0) ? index + extent : index;
    if ($any($unsigned(place) >= $unsigned(extent))) {
        @record_faults(faults, check, place, index, extent, site);
        return $unsigned(place) < $unsigned(extent) ? place : ($T)(-1);
    }
    return place;
}

//@ divide_by
// Divides `*number` by `divisor.x`, and returns the remainder. Where the numbers are below 2^31,
// the host adds a multiplier and a shift, and the masks let the compiler multiply in 32 bits.
static inline $T @divide_by($T* number, long3 divisor)
{
    const $T whole = *number;
    if (divisor.y == 0) {
        *number = whole / divisor.x;
        return whole - *number * divisor.x;
    }
    const $U outer = ($unsigned(whole) & 0xffffffffUL) * (ulong)(uint)divisor.y >> divisor.z;
    *number = $wrap(outer);
    return whole - $wrap((outer & 0xffffffffUL) * (ulong)(uint)divisor.x);
}

//@ unravel_rows
// `rows` has a divisor (the extent) and a stride for each axis, innermost first. The outermost needs
// no division, and its extent is given as 0.
__attribute__((noinline))
$T @unravel_rows(global const long4* restrict rows, $T flat)
{
    $T address = ($T)(0);
    for (; rows->x != 0; ++rows) {
        address += @divide_by(&flat, rows->xyz) * rows->w;
    }
    return address + flat * rows->w;
}

//@ unravel
// The address of element number `flat` in C order. axis_tables.cpp describes the table.
static inline $T @unravel(global const long* restrict axes, $T flat)
{
    global const uint4* quick = (global const uint4*)axes;
    if (quick[0].x == 0) {
        return @unravel_rows((global const long4*)(quick + 4), flat);
    }
    const uint$N number = convert_uint$N(flat);
    uint$N address = number * quick[0].z;
    #pragma unroll
    for (int axis = 1; axis < 4 && ($width == 1 || quick[axis].x != 0); ++axis) {
        address += (convert_uint$N(convert_ulong$N(number) * quick[axis].x >> 32) >> quick[axis].y) * quick[axis].z;
    }
    return convert_long$N(as_int$N(address));
}

//@ unravel_padded_rows
// As `unravel_rows`, for axes that reach past both ends of an array. axis_tables.hpp describes the
// rows. An element of the padding has the axis's mark in the lowest bit of its address.
__attribute__((noinline))
$T @unravel_padded_rows(global const long* restrict axes, $T flat)
{
    $T address = ($T)(0);
    for (;; axes += 9) {
        const long extent = axes[0], stride = axes[3], before = axes[4], length = axes[5];
        $T place = (extent != 0 ? @divide_by(&flat, vload3(0, axes)) : flat) - before;
        if ($any($unsigned(place) >= ($U)(length))) {
            const long period = axes[6], mirror = axes[7], mark = axes[8];
            address |= $unsigned(place) >= ($U)(length) ? ($T)(mark) : ($T)(0);
            if (period == 0) {
                place = clamp(place, ($T)(0), ($T)(length - 1));
            } else {
                place %= period;
                place = place < ($T)(0) ? place + period : place;
                place = place < ($T)(length) ? place : mirror - place;
            }
        }
        address += place * stride;
        if (extent == 0) {
            return address;
        }
    }
}

//@ unravel_padded
// Its quick way has no branch that depends on the element, so a work-item's loads can overlap.
static inline $T @unravel_padded(global const long* restrict axes, $T flat)
{
    const int4 axis = *(global const int4*)axes, outside = *(global const int4*)(axes + 2);
    if (axis.x == 0) {
        return @unravel_padded_rows(axes + 4, flat);
    }
    const int$N place = convert_int$N(flat) - axis.y;
    const uint$N start = place < 0 ? (uint$N)(outside.x) : place >= axis.z ? (uint$N)(outside.y) : (uint$N)(0);
    const uint$N stride = place < 0 || place >= axis.z ? (uint$N)(outside.z) : (uint$N)(axis.w);
    return convert_long$N(as_int$N(start + as_uint$N(place) * stride));
}
