#include <algorithm>

#include <kiln/error.hpp>
#include <kiln/scan.hpp>

#include "algorithms/staging.hpp"
#include "front/apply.hpp"
#include "front/assign.hpp"
#include "front/current.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The differences of neighbours, of which `length` are kept.
node_ptr difference(const node_ptr& values, int axis, std::int64_t length) {
    axis_map map = identity_map(shape_of(*values));
    map.shape[axis] = length;
    const node_ptr earlier = mapped(operand_of(values), map);
    map.start[axis] = length > 0 ? 1 : 0;
    const node_ptr later = mapped(operand_of(values), map);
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

} // namespace kiln::detail
