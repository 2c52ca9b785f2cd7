#include "ops/matmul/product.hpp"

#include <algorithm>

#include "ir/product.hpp"

namespace kiln::detail::plan {

void product_axes::add(const product_axis& inner) noexcept {
    if (inner.extent == 1) {
        return;
    }
    if (count_ > 0) {
        product_axis& last = axes_[count_ - 1];
        if (last.x == inner.x * inner.extent && last.y == inner.y * inner.extent &&
            last.result == inner.result * inner.extent) {
            last = {last.extent * inner.extent, inner.x, inner.y, inner.result};
            return;
        }
    }
    axes_[count_++] = inner;
}

product_axis product_axes::take_longest_without(std::int64_t product_axis::*factor) noexcept {
    product_axis longest;
    std::size_t found = count_;
    for (std::size_t i = 0; i < count_; ++i) {
        if (axes_[i].*factor == 0 && axes_[i].extent > longest.extent) {
            longest = axes_[i];
            found = i;
        }
    }
    if (found < count_) {
        std::shift_left(axes_.begin() + found, axes_.begin() + count_--, 1);
    }
    return longest;
}

std::int64_t product_axes::volume() const noexcept {
    std::int64_t count = 1;
    for (const product_axis& axis : all()) {
        count *= axis.extent;
    }
    return count;
}

matrix_product::matrix_product(dtype element, const product_axes& kept,
                               const product_axis& summed) noexcept
    : type{element}, batches{kept}, rows{batches.take_longest_without(&product_axis::y)},
      columns{batches.take_longest_without(&product_axis::x)}, depth{summed} {}

bool beats_reduction(const matrix_product& product, const ir::target& device) noexcept {
    const auto [few, many] = std::minmax(product.rows.extent, product.columns.extent);
    const bool has_vector_kernel = !device.cpu_form && !is_complex(product.type);
    return ir::suits_tiles(few, many) ||
           (has_vector_kernel && few == 1 && many >= 4 && product.depth.extent >= 4096 / many);
}

} // namespace kiln::detail::plan
