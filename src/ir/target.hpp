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
    /// Kernels are laid out for 32 KiB of local memory, and for half of that if the device has
    /// less.
    bool has_little_local_memory = false;
    int max_argument_bytes = 1024;
    int max_arguments = 128;
    /// CPU form: whether the compiler has `__builtin_prefetch`.
    bool prefetches = false;
    /// GPU form: the work-items that can exchange registers through inline PTX; or else 1.
    int warp = 1;
    /// GPU form: whether work-groups may wait for each other within a kernel.
    bool has_grid_barrier = false;
    /// GPU form: whether a kernel runs in any group that its registers allow, whatever limit the
    /// driver reports for it.
    bool takes_large_groups = false;

    friend bool operator==(const target&, const target&) = default;
};

/// The entry points of generated programs.
enum class entry : std::uint8_t {
    contiguous,   ///< GPU form: one axis, with every operand of stride 1, and aligned or narrow.
    strided,      ///< GPU form: any layout.
    tiled,        ///< CPU form: any layout.
    reduce,       ///< GPU form, with reductions: any axes.
    across,       ///< GPU form, with reductions: a short axis and many outputs.
    held,         ///< GPU form, with reductions: rows that fit in registers.
    nest,         ///< GPU form, with reductions: a short one inside another.
    product,      ///< GPU form: a product of matrices, in small tiles.
    wide_product, ///< GPU form: a product of matrices, in large tiles.
    add_parts,    ///< Finishes a product whose depth was cut into parts.
    reduce_tiles, ///< CPU form, with reductions.
    rolled,       ///< The rounds of a fused batch.
    resident,     ///< The steps of a batch, one after another.
};

/// The constants that a reduction program is generated with.
struct reduction_blocking {
    static constexpr int group = 256;    ///< GPU form: the largest work-group.
    static constexpr int slots_each = 3; ///< CPU form: scratch slots for each reduction.

    int state_bytes = 16; ///< The most running state that one result needs.
    int unroll = 1;       ///< `reduce`, `across`: elements that a work-item has in flight.
    int held_unroll = 0; ///< `held`: elements that a work-item holds; 0 if there is no such kernel.
    bool nests = false;  ///< Whether there is a `nest` kernel, for the last two reducing passes.
    int register_limit = 0; ///< For each work-item, where the compiler takes one; 0 for none.
};

/// The constants that a program is generated with.
struct blocking {
    int pack = 1;      ///< `contiguous`: elements in one aligned access.
    int packs = 1;     ///< `contiguous`: packs for each work-item.
    int unroll = 1;    ///< `strided`: elements for each work-item.
    int vector = 1;    ///< `tiled`: elements in a vector.
    int short_row = 1; ///< `tiled`: rows shorter than this are laid end to end.
    int widest = 1;    ///< Bytes in the widest value.
    /// `contiguous`: the elements are so narrow that it pays to shift packs into place, and so
    /// operands may start anywhere.
    bool shifts_packs = false;
    reduction_blocking reduction;
};

/// Whether the CPU form can run the operation or reduction `code`, which gives `type`, on vectors.
/// No `argmin` or `argmax` takes complex numbers.
bool has_vector_form(op code, dtype type) noexcept;

blocking blocking_for(const formula& code, const target& device);

} // namespace kiln::detail::ir
