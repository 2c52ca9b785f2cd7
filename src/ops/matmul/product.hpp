// Products of matrices as plain data: which axes are the rows and the columns, and which method
// suits their sizes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ir/statement.hpp"
#include "ir/target.hpp"
#include "plan/statement_plan.hpp"

namespace kiln::detail::plan {

/// One loop of a product, with its strides in the two factors and in the result.
struct product_axis {
    std::int64_t extent = 1;
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t result = 0;
};

/// Up to `max_ndim` loops, outermost first.
class product_axes {
public:
    /// Drops an axis of extent 1, and merges one that continues the last.
    void add(const product_axis& inner) noexcept;

    /// Removes and returns the longest axis along which `factor` has a stride of 0. If there is
    /// none, it returns an axis of extent 1.
    product_axis take_longest_without(std::int64_t product_axis::*factor) noexcept;

    [[nodiscard]] std::span<const product_axis> all() const noexcept {
        return {axes_.data(), count_};
    }
    /// The product of the extents.
    [[nodiscard]] std::int64_t volume() const noexcept;

private:
    std::array<product_axis, max_ndim> axes_{};
    std::size_t count_ = 0;
};

/// `result = x @ y` at each place of `batches`. The result overlaps neither factor.
struct matrix_product {
    /// `kept` are the axes of the result, and `summed` is the one that it lacks.
    matrix_product(dtype element, const product_axes& kept, const product_axis& summed) noexcept;

    dtype type;
    product_axes batches;
    product_axis rows;    ///< `y` has a stride of 0 along it.
    product_axis columns; ///< `x` has a stride of 0 along it.
    product_axis depth;
    location x;
    location y;
    location result;

    /// Calls `action` with the offsets of `x`, `y` and the result at each place of `axes`.
    template <class Action>
    void for_each_place(std::span<const product_axis> axes, const Action& action) const {
        std::int64_t places = 1;
        for (const product_axis& axis : axes) {
            places *= axis.extent;
        }
        for (std::int64_t place = 0; place < places; ++place) {
            std::array offsets{x.offset, y.offset, result.offset};
            std::int64_t rest = place;
            for (const product_axis& axis : axes) {
                const std::int64_t index = rest % axis.extent;
                offsets = {offsets[0] + index * axis.x, offsets[1] + index * axis.y,
                           offsets[2] + index * axis.result};
                rest /= axis.extent;
            }
            action(offsets[0], offsets[1], offsets[2]);
        }
    }
};

/// Whether each element is used often enough for the kernels of `matmul` to beat a fused reduction.
bool beats_reduction(const matrix_product& product, const ir::target& device) noexcept;

} // namespace kiln::detail::plan
