// `concat` and the stacking functions. Each piece is one assignment to a slice of the result, so no
// program depends on the number of pieces.
#include <kiln/joining.hpp>

#include <algorithm>
#include <utility>

#include <kiln/error.hpp>
#include <kiln/manipulation.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// How the pieces of one call meet.
class join_rule {
public:
    join_rule(const char* operation, join_kind how, const shape& first,
              std::optional<std::int64_t> axis)
        : operation_{operation}, how_{how}, flattens_{!axis}, first_{first} {
        if (how == join_kind::stack) {
            axis_ = checked_new_axis(axis.value_or(0));
        } else if (how == join_kind::concat && axis) {
            axis_ = ir::checked_axis(operation, *axis, first);
        } else if (how == join_kind::column_stack ||
                   (how == join_kind::hstack && first.size() > 1)) {
            axis_ = 1;
        }
    }

    [[nodiscard]] int axis() const noexcept { return axis_; }

    /// The shape that a piece takes up in the result.
    [[nodiscard]] shape fitted(const shape& piece) const {
        switch (how_) {
        case join_kind::concat:
            return flattens_ ? shape{element_count(piece)} : piece;
        case join_kind::stack:
            return expanded_map(piece, axis_).shape;
        case join_kind::hstack:
            return raised_rank_map(piece, 1).shape;
        case join_kind::vstack:
            return raised_rank_map(piece, 2).shape;
        case join_kind::column_stack:
            break;
        }
        return piece.size() < 2 ? shape{element_count(piece), 1} : piece;
    }

    /// The extent of piece `number` along the axis. Throws unless it fits beside the first.
    [[nodiscard]] std::int64_t checked_length(std::size_t number, const shape& piece) const {
        if (how_ == join_kind::stack && piece != first_) {
            fail<shape_error>(operation_, ": pieces 0 and ", number, " have shapes ", first_,
                              " and ", piece, ", which must be equal");
        }
        shape own = fitted(piece);
        const shape wanted = fitted(first_);
        const std::int64_t length =
            own.size() == wanted.size() ? std::exchange(own[axis_], wanted[axis_]) : 0;
        if (own != wanted) {
            fail<shape_error>(operation_, ": pieces 0 and ", number, " have shapes ", first_,
                              " and ", piece, ", which may differ only along axis ", axis_);
        }
        return length;
    }

private:
    [[nodiscard]] int checked_new_axis(std::int64_t axis) const {
        const int ndim = ndim_of(first_) + 1;
        if (ndim > max_ndim) {
            fail<shape_error>(operation_, ": the result would have ", ndim,
                              " axes, and the most is ", max_ndim);
        }
        if (axis < -ndim || axis >= ndim) {
            fail<index_error>(operation_, ": axis ", axis, " is out of range for pieces of shape ",
                              first_);
        }
        return static_cast<int>(axis < 0 ? axis + ndim : axis);
    }

    const char* operation_;
    join_kind how_;
    bool flattens_;
    shape first_;
    int axis_ = 0;
};

} // namespace

const char* name_of(join_kind how) {
    static constexpr std::array names{"concat", "stack", "hstack", "vstack", "column_stack"};
    return names[static_cast<std::size_t>(how)];
}

view_data joined(const char* operation, join_kind how, std::span<const operand> pieces, dtype type,
                 std::optional<std::int64_t> axis) {
    if (pieces.empty()) {
        fail<value_error>(operation, ": there must be at least one piece");
    }
    const join_rule rule{operation, how, shape_of(pieces[0]), axis};
    shape extents = rule.fitted(shape_of(pieces[0]));
    std::int64_t& total = extents[rule.axis()] = 0;
    context_state* context = nullptr;
    for (std::size_t number = 0; number < pieces.size(); ++number) {
        // Past this no device holds the result, and stopping here keeps the sum from overflowing.
        total =
            std::min(total + rule.checked_length(number, shape_of(pieces[number])), INT64_MAX / 2);
        context = common_context(operation, context, context_of(pieces[number]));
    }

    view_data result = allocate_array(operation, context_or_current(context), type, extents);
    layout slot = result.layout;
    for (const operand& piece : pieces) {
        slot.shape = rule.fitted(shape_of(piece));
        const view_data target{result.memory, ir::reshape_layout(slot, shape_of(piece)).value()};
        const node_ptr converted = convert(operation, piece, type);
        assign(std::array{destination{type, &target, nullptr}}, std::array{operand_of(converted)});
        slot.offset += slot.shape[rule.axis()] * slot.strides[rule.axis()];
    }
    return result;
}

} // namespace kiln::detail
