// What the program of a hand-written kernel holds besides the user's text.

//@ user_kernel
#define kiln_global_size(axis) ((size_t)((axis) == 0 ? kiln_items0 : (axis) == 1 ? kiln_items1 : (axis) == 2 ? kiln_items2 : 1))
#define kiln_is_spare (kiln_rounded != 0 && (get_global_id(0) >= kiln_items0 || get_global_id(1) >= kiln_items1 || get_global_id(2) >= kiln_items2))

// Packs the elements of a view side by side, or spreads them out again. It is a part of this
// program so that a new layout compiles nothing. `axes` are as in `unravel`.
kernel void kiln_move(global uchar* to, global const uchar* from, int spreads, int bytes,
                      long offset, global const long* axes, long count)
{
    const long packed = get_global_id(0);
    if (packed >= count) {
        return;
    }
    const long spread = offset + @unravel(axes, packed);
    to += (spreads ? spread : packed) * bytes;
    from += (spreads ? packed : spread) * bytes;
    if (bytes == 1) {
        *to = *from;
    } else if (bytes == 2) {
        *(global ushort*)to = *(global const ushort*)from;
    } else if (bytes == 4) {
        *(global uint*)to = *(global const uint*)from;
    } else if (bytes == 8) {
        *(global ulong*)to = *(global const ulong*)from;
    } else {
        *(global ulong2*)to = *(global const ulong2*)from;
    }
}
