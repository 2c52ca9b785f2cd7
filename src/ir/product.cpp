#include "ir/product.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/extract.hpp"

namespace kiln::detail::ir {

namespace {

/// These slabs need more than the 48 KiB of local memory that the driver reports. It lets a kernel
/// have all that the hardware does.
product_blocking blocking_for_cores(bool are_halves, std::array<int, 2> factors, bool are_arrays) {
    if (are_halves) {
        return {.multiplies = product_blocking::method::halves,
                .factors = factors,
                .items_across = 16,
                .pack = 8,
                .narrow = {128, 64, 64},
                .wide = {{128, 128, 64}},
                .narrow_cost = 1.4,
                .register_limit = are_arrays ? 128 : 255,
                .copies_slabs = are_arrays};
    }
    // Slabs that are copied take no registers, and so can be deep.
    return {.multiplies = product_blocking::method::doubles,
            .factors = factors,
            .items_across = 16,
            .pack = 2,
            .narrow = {64, 64, are_arrays ? 16 : 8},
            .wide = {{128, 128, are_arrays ? 32 : 8}},
            .narrow_cost = 1.4,
            .register_limit = 255,
            .copies_slabs = are_arrays};
}

} // namespace

std::optional<product_parts> find_product(const formula& code) {
    const std::vector<instruction>& all = code.instructions;
    if (std::ranges::count_if(all, is_reduction, &instruction::code) != 1) {
        return std::nullopt;
    }
    const auto sum = std::ranges::find_if(all, is_reduction, &instruction::code);
    const instruction& terms = all[sum->inputs[0]];
    if (terms.code != op::multiply && terms.code != op::matmul) {
        return std::nullopt;
    }
    for (const int position : cone_of(code, {sum->inputs[0]})) {
        if (const op one = all[position].code;
            one == op::position || one == op::buffer || one == op::call) {
            return std::nullopt;
        }
    }
    return {
        {static_cast<int>(sum - all.begin()), sum->inputs[0], {terms.inputs[0], terms.inputs[1]}}};
}

formula as_tiles(formula code, const product_parts& parts, int largest_group) {
    code.instructions[parts.multiplication].code = op::matmul;
    code.instructions[parts.multiplication].slot = largest_group;
    return code;
}

bool is_worth_a_program(const strided_operand& sum) noexcept {
    return sum.product == product_kind::matmul ||
           (sum.product == product_kind::dot && is_inexact(sum.type) &&
            element_count(sum.where->shape) >= 1 << 24);
}

product_blocking product_blocking_for(const formula& code, const product_parts& parts,
                                      const target& device) {
    using enum product_blocking::method;
    const std::vector<instruction>& all = code.instructions;
    const dtype type = all[parts.sum].type;
    const auto is_widened_half = [&](int position) {
        return all[position].code == op::astype &&
               all[all[position].inputs[0]].type == dtype::float16;
    };
    int widest = size_of(type);
    for (const int position : cone_of(code, {parts.multiplication})) {
        widest = std::max(widest, all[position].code == op::load ? size_of(all[position].type) : 0);
    }
    const int given = all[parts.multiplication].slot;
    const int largest_group =
        std::min({given > 0 ? given : 256, device.max_group_size, device.max_group_extents[0]});
    const bool has_tensor_cores = device.warp == 32 && largest_group == 256;
    const bool are_halves =
        type == dtype::float32 && std::ranges::all_of(parts.factors, is_widened_half);
    if (has_tensor_cores && (are_halves || type == dtype::float64)) {
        const std::array factors = are_halves ? std::array{all[parts.factors[0]].inputs[0],
                                                           all[parts.factors[1]].inputs[0]}
                                              : parts.factors;
        return blocking_for_cores(are_halves, factors, std::ranges::all_of(factors, [&](int one) {
                                      return all[one].code == op::load;
                                  }));
    }

    const int most_across = device.has_little_local_memory && size_of(type) > 8 ? 8 : 16;
    const int across =
        std::min(static_cast<int>(std::bit_floor(static_cast<unsigned>(std::sqrt(largest_group)))),
                 most_across);
    if (across < 4) {
        return {.multiplies = scalars,
                .factors = parts.factors,
                .items_across = across,
                .pack = 4,
                .narrow = {4 * across, 4 * across, 4},
                .wide = {},
                .narrow_cost = 1,
                .register_limit = 0};
    }
    const bool has_wide = across == 16 && size_of(type) == 4 && !device.has_little_local_memory;
    // Local memory holds two slabs of each factor.
    const int room = (device.has_little_local_memory ? 16 : has_tensor_cores ? 48 : 32) << 10;
    int step = 16;
    while (4 * step * ((has_wide ? 128 : 4 * across) + 4) * size_of(type) > room) {
        step /= 2;
    }
    return {.multiplies = scalars,
            .factors = parts.factors,
            .items_across = across,
            .pack = std::clamp(16 / widest, 1, std::clamp(4 * step / across, 1, 4)),
            .narrow = {4 * across, 4 * across, step},
            .wide = has_wide ? std::optional{product_blocking::tile{128, 128, step}} : std::nullopt,
            .narrow_cost = 1.4,
            .register_limit = device.warp > 1 ? 255 : 0};
}

} // namespace kiln::detail::ir
