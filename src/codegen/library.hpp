// The library's own programs: hand-written kernels in src/ops/, specialised for element types.
//
// A program is the snippet that bears its name, and its entry points are the `kernel void`s in it.
// Beside the placeholders of meta_kernel.hpp, which refer to the first type, a snippet can use:
//
//   $T1  $T2           the second and the third type
//   $K                 the unsigned integer type as wide as $T
//   $form              gpu or cpu
//   $ranking           warps, if a whole group can use warp votes, or else nibbles
//   $group and so on   the constants of `library_sizes`
//   #include "name"    on a line of its own: the text of another snippet, as in "each_$form"
#pragma once

#include <array>
#include <string_view>

#include "codegen/generator.hpp"

namespace kiln::detail::codegen {

/// The work-items in a group of the GPU form, where the device and the driver allow that many.
inline constexpr int usual_group = 256;

struct library_key {
    std::string_view name;        ///< A string literal.
    std::array<dtype, 3> types{}; ///< Those left out are bool.
    int largest_group = usual_group;

    friend bool operator==(const library_key&, const library_key&) = default;
};

/// The constants that a library program's text and its launches must agree on.
struct library_sizes {
    /// Work-items in every group: a power of two, and 1 in the CPU form.
    int group;
    /// A work-item's share of a tile in local memory. It is odd, so that neighbours which walk
    /// their shares use different banks, and below 16, so that a count of them fits four bits.
    int unroll;
    /// The neighbouring columns that one work-item of a scan walks down.
    int strip;
    /// The longest row that is sorted whole in local or private memory.
    int short_row;
    /// The slots in a group's cache of sums for `add_at`: a power of two.
    int slots;
    /// Bytes along the side of a tile of `matmul` in the CPU form.
    int tile_bytes;
};

library_sizes sizes_for(const library_key& key, const ir::target& device);

/// The entry points of the result have only their names. Throws `device_error` if the device lacks
/// a type.
program_text generate(const library_key& key, const ir::target& device);

} // namespace kiln::detail::codegen
