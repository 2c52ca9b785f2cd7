// `diff`: the differences of neighbours along an axis, to any order.
#include <vector>

#include <kiln/error.hpp>
#include <kiln/joining.hpp>
#include <kiln/scan.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/shape.hpp"
#include "ops/numerics/parts.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The differences of neighbours, of which `length` are kept.
node_ptr difference(const node_ptr& values, int axis, std::int64_t length) {
    const shape& extents = shape_of(*values);
    const node_ptr earlier = mapped(operand_of(values), range_map(extents, axis, 0, length));
    const node_ptr later = mapped(operand_of(values), range_map(extents, axis, 1, length));
    return combine(values->type == dtype::boolean ? op::not_equal : op::subtract, later, earlier);
}

} // namespace

node_ptr differences(const operand& value, std::int64_t times, std::int64_t axis) {
    const int along = ir::checked_axis("diff", axis, shape_of(value));
    if (times < 0) {
        fail<value_error>("diff: the order is ", times, ", and cannot be negative");
    }
    node_ptr values = convert("diff", value, value.type.type);
    std::int64_t length = shape_of(value)[along];
    if (times == 0) {
        return values;
    }
    if (times >= length) {
        return difference(values, along, 0);
    }
    // One expression for all the orders would double in size with each, and compile for each.
    for (; times > 1; --times) {
        values = make_load(values->type, evaluate_in("diff", context_or_current(values->context),
                                                     *difference(values, along, --length)));
    }
    return difference(values, along, length - 1);
}

node_ptr differences(const operand& value, std::int64_t times, std::int64_t axis,
                     const operand* prepended, const operand* appended, dtype type) {
    shape one_layer = shape_of(value);
    one_layer[ir::checked_axis("diff", axis, one_layer)] = 1;
    if (times <= 0 || (prepended == nullptr && appended == nullptr)) {
        // As in NumPy, order 0 leaves the ends out.
        return differences(operand_of(convert("diff", value, type)), times, axis);
    }
    std::vector<node_ptr> held;
    std::vector<operand> pieces;
    for (const operand* piece : {prepended, &value, appended}) {
        if (piece != nullptr) {
            node_ptr& values = held.emplace_back(convert("diff", *piece, type));
            if (shape_of(*values).empty()) {
                values = mapped(operand_of(values), broadcast_map({}, one_layer));
            }
            pieces.push_back(operand_of(values));
        }
    }
    const view_data whole = joined("diff", join_kind::concat, pieces, type, axis);
    return differences(operand_of(whole, type), times, axis);
}

} // namespace kiln::detail
