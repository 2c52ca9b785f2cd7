// Access by address. An address counts elements from the start of a buffer, and is a value of type
// $address that `compute` works out like any other. A line that starts with `$each_lane:` is
// written for each $lane of a vector, or once for a scalar.

//@ is_run
// Whether the lanes are neighbours, as in rolls and whole rows.
inline bool @is_run($address at)
{
    const $address gaps = at - ($address)($lane_numbers) - at.s0;
    long any_gap = 0;
    $each_lane: any_gap |= gaps$lane;
    return any_gap == 0;
}

//@ gather
inline $T @gather(global const $S* restrict source, $address at)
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
inline void @scatter(global $S* target, $address at, $T values)
{
    if (at.s0 >= 0 && @is_run(at)) {
        @write(target + at.s0, values);
        return;
    }
    $each_lane: if (at$lane >= 0) target[at$lane] = values$lane;
}

//@ record_fault
// Keeps the first index that is out of range, for the host to throw.
inline void @record_fault(global long* faults, long place, long index, long extent, long site)
{
    if ((ulong)place >= (ulong)extent && atomic_cmpxchg((volatile global int*)faults, 0, 1) == 0) {
        faults[1] = index;
        faults[2] = extent;
        faults[3] = site;
    }
}

//@ checked_index
// An index counted from the front, or -1 if it is out of range. An odd `site` marks a ulong index.
inline $T @checked_index($T index, $T extent, $T site, global long* faults)
{
    const $T place = index < ($T)(0) && (site & ($T)(1)) == ($T)(0) ? index + extent : index;
    if ($any($unsigned(place) >= $unsigned(extent))) {
        $each_lane: @record_fault(faults, place$lane, index$lane, extent$lane, site$lane);
        return $unsigned(place) < $unsigned(extent) ? place : ($T)(-1);
    }
    return place;
}

//@ unravel
// The address of element number `flat` in C order. `axes` has a stride and an extent for each axis,
// innermost first. The outermost needs no division, and its extent is given as 0.
inline $T @unravel(global const long* restrict axes, $T flat)
{
    $T address = ($T)(0);
    for (; axes[1] != 0; axes += 2) {
        const $T outer = flat / axes[1];
        address += (flat - outer * axes[1]) * axes[0];
        flat = outer;
    }
    return address + flat * axes[0];
}
