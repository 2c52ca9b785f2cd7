// NumPy's rules for index arrays and masks: from an index to the address of each chosen element.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <kiln/detail/selector.hpp>

#include "array/graph_copier.hpp"
#include "array/node.hpp"
#include "ir/index_site.hpp"

namespace kiln::detail {

/// Maps each element of a result to an element of a source. The map holds for any layout of the
/// source's shape, so one plan serves an array and all the leaves of an expression.
class index_plan {
public:
    /// A displacement that makes any address negative.
    static constexpr std::int64_t nowhere = INT64_MIN / 2;

    /// `rest` has the result's shape, and walks the axes that no index array covers.
    index_plan(ir::index_user operation, const shape& source, const axis_map& rest);

    /// Lets `indices`, which broadcast to the result, choose along `axis`, or along all axes in C
    /// order for `index_site::flattened`.
    void add_indices(const node_ptr& indices, int axis);
    /// Like `add_indices`, for `numbers` that are known to be in range. They count in C order
    /// through `axis_count` axes from `first_axis` on.
    void add_flat_numbers(node_ptr numbers, int first_axis, int axis_count);

    [[nodiscard]] const shape& result() const noexcept { return rest_.shape; }
    [[nodiscard]] const char* operation() const noexcept { return ir::name_of(operation_); }

    /// The chosen elements of `source`. An index out of range reads as if it were 0.
    [[nodiscard]] node_ptr gather(node& source) const;
    /// Like `gather`, for a result that may be far smaller than `source`. A write to `source` can
    /// then preserve the result by evaluating it.
    [[nodiscard]] node_ptr select(node& source) const;

    /// An address in `where` is the sum of these two. The displacement makes it negative if an
    /// index is out of range. `context` is that of the array which `where` describes.
    [[nodiscard]] node_ptr origin(const layout& where) const;
    [[nodiscard]] node_ptr displacement(const layout& where, context_state* context) const;

private:
    struct term {
        node_ptr checked; ///< -1 where the index is out of range; null if it cannot be.
        node_ptr place;   ///< Always in range.
        int first_axis = 0;
        int axis_count = 0;
        /// Whether `place` counts through axes in C order. This is not derived from `axis_count`,
        /// because the number of axes would then change the program.
        bool is_flat = false;
    };

    void add(term added);
    [[nodiscard]] std::span<const term> terms() const noexcept { return {terms_.data(), count_}; }
    [[nodiscard]] node_ptr sum_of_terms(const layout& where, context_state* context) const;

    ir::index_user operation_;
    shape source_;
    axis_map rest_;
    std::array<term, max_ndim> terms_;
    std::size_t count_ = 0;
};

/// An index that has been checked against a shape, as far as that needs no values.
class parsed_index {
public:
    parsed_index(ir::index_user operation, const shape& source, std::span<const index_entry> index);

    [[nodiscard]] bool has_mask() const noexcept;
    /// Whether the only array in the index is a mask.
    [[nodiscard]] bool is_one_mask() const noexcept { return count_ == 1 && has_mask(); }

    /// The view that the basic entries give, with the arrays' axes left whole.
    [[nodiscard]] const axis_map& basic_map() const noexcept { return basic_; }
    /// The only mask, with axes added so that it broadcasts to that view.
    [[nodiscard]] node_ptr mask_over_view() const;

    /// Replaces expressions in the index by the arrays that they have been evaluated into.
    void substitute(std::span<const substitution> changes);

    /// Waits to list the true elements of each mask. If the only array is a mask whose true
    /// elements are already `listed`, it does not wait.
    [[nodiscard]] index_plan plan(const node_ptr& listed = {}) const;

private:
    struct part {
        node_ptr values;
        int source_axis = 0;
        int view_axis = 0;
        int axis_count = 0;

        [[nodiscard]] bool is_mask() const noexcept { return values->type == dtype::boolean; }
    };

    void add_part(const operand& values, int source_axis, int view_axis);
    [[nodiscard]] std::span<const part> parts() const noexcept { return {parts_.data(), count_}; }
    [[nodiscard]] axis_map rest_map(const shape& chosen) const;

    ir::index_user operation_;
    shape source_;
    axis_map basic_;
    std::array<part, max_ndim> parts_;
    std::size_t count_ = 0;
    int axes_before_ = 0; ///< The result's axes in front of those that the arrays give.
};

/// `hold_mask` for an index that is a mask and nothing else; otherwise null.
node_ptr hold_lone_mask(std::span<const index_entry> index);

} // namespace kiln::detail
