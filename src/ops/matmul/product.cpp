#include "ops/matmul/product.hpp"

#include <algorithm>

#include "ir/layout.hpp"

namespace kiln::detail::plan {

namespace {

bool is_blas_type(dtype type) noexcept { return is_inexact(type) && type != dtype::float16; }

/// In one matrix of the batch. A double, since broadcast factors can take it past any integer.
double multiplications(const matrix_product& product) noexcept {
    return static_cast<double>(product.rows.extent * product.columns.extent) *
           static_cast<double>(product.depth.extent);
}

} // namespace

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
    return (few >= 8 && few * many >= 256) ||
           (has_vector_kernel && few == 1 && many >= 4 && product.depth.extent >= 4096 / many);
}

bool suits_blas(const matrix_product& product) noexcept {
    return is_blas_type(product.type) && multiplications(product) >= 0x1p32 &&
           std::min({product.rows.extent, product.columns.extent, product.depth.extent}) >= 512;
}

std::optional<matrix_product> large_product_at(const ir::statement& work, int position,
                                               const ir::target& device) {
    const auto& code = work.code.instructions;
    const ir::strided_operand& sum = work.operands[code[position].slot];
    if (!sum.is_matrix_product || !is_blas_type(sum.type)) {
        return std::nullopt;
    }
    const ir::instruction& terms = code[code[position].inputs[0]];
    const auto is_in_memory = [&](int input) {
        return code[input].code == op::load || code[input].code == op::result;
    };
    if (terms.code != op::multiply || !std::ranges::all_of(terms.used_inputs(), is_in_memory)) {
        return std::nullopt;
    }
    const ir::strided_operand& x = work.operands[code[terms.inputs[0]].slot];
    const ir::strided_operand& y = work.operands[code[terms.inputs[1]].slot];
    const int ndim = ndim_of(sum.where->shape);
    const auto loop = [&](int axis) {
        return product_axis{sum.where->shape[axis], ir::broadcast_stride(*x.where, axis, ndim),
                            ir::broadcast_stride(*y.where, axis, ndim), sum.where->strides[axis]};
    };
    product_axes kept;
    for (int axis = 0; axis < ndim - 1; ++axis) {
        kept.add(loop(axis));
    }
    matrix_product product{sum.type, kept, loop(ndim - 1)};
    if (!beats_reduction(product, device) ||
        multiplications(product) * static_cast<double>(product.batches.volume()) < 0x1p24) {
        return std::nullopt;
    }
    product.x = {x.memory, x.where->offset};
    product.y = {y.memory, y.where->offset};
    product.result = {sum.memory, sum.where->offset};
    return product;
}

} // namespace kiln::detail::plan
