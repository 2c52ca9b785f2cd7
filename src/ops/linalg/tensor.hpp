// Arrays of any element type, for the functions that are composed of other operations.
#pragma once

#include <kiln/reductions.hpp>

#include "array/staging.hpp"

namespace kiln::detail::algebra {

struct tensor {
    view_data data;
    dtype type;

    [[nodiscard]] const shape& extents() const noexcept { return data.layout.shape; }
    /// An operand that points into this tensor, and so must not outlive it.
    [[nodiscard]] operand borrowed() const noexcept { return operand_of(data, type); }
    [[nodiscard]] node_ptr load() const { return make_load(type, data); }
    /// A view with a new axis of extent 1 at this place among its axes.
    [[nodiscard]] tensor expanded(std::int64_t axis) const;
    /// A view with the last two axes exchanged.
    [[nodiscard]] tensor transposed() const;
};

/// `value` in memory as `type`: its own storage if it is there already.
tensor in_memory(const char* operation, const operand& value, dtype type);
/// `value` in a new array.
tensor evaluate(const node_ptr& value);

tensor matrix_product(const tensor& x, const tensor& y);

node_ptr reduce_along(reduction what, const node_ptr& value, const axes& chosen);
/// The `vector_norm` of this order.
node_ptr norm_along(double order, const node_ptr& value, const axes& chosen);

} // namespace kiln::detail::algebra
