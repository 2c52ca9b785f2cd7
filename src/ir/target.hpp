// What the planner and the generator need to know about a device, and the sizes that they must
// agree on.
#pragma once

#include <array>
#include <cstdint>

#include "ir/statement.hpp"

namespace kiln::detail::ir {

struct target {
    bool cpu_form = false;
    bool has_double = true;
    bool has_wide_atomics = false; ///< On 64 bits.
    bool fast_math = false;
    int compute_units = 1;
    int float_vector_width = 1; ///< The device's preferred one.
    int max_group_size = 256;
    std::array<int, 3> max_group_extents{256, 256, 64};
    int max_argument_bytes = 1024;
    int max_arguments = 128;
};

/// The entry points of an elementwise program.
enum class entry : std::uint8_t {
    contiguous, ///< GPU form: one axis, with every operand aligned and of stride 1.
    strided,    ///< GPU form: any layout.
    tiled,      ///< CPU form: any layout.
};

/// The constants that a program is generated with.
struct blocking {
    int pack = 1;      ///< `contiguous`: elements in one aligned access.
    int packs = 1;     ///< `contiguous`: packs for each work-item.
    int lanes = 1;     ///< `strided`: elements for each work-item.
    int vector = 1;    ///< `tiled`: elements in a vector.
    int short_row = 1; ///< `tiled`: rows shorter than this are laid end to end.
};

blocking blocking_for(const formula& code, const target& device);

} // namespace kiln::detail::ir
