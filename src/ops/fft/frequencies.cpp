// The frequencies of a transform, and putting them in order. None of this needs VkFFT.
#include <kiln/fft.hpp>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail::fourier {

view_data frequencies(const char* operation, dtype type, std::int64_t points, double spacing,
                      bool is_halved) {
    if (points < 1 || spacing == 0) {
        fail<value_error>(operation, ": there are no frequencies for ", points,
                          " points at a spacing of ", spacing);
    }
    const std::int64_t count = is_halved ? points / 2 + 1 : points;
    const std::int64_t first_negative = is_halved ? count : points - points / 2;
    const node_ptr place = make_position(ir::contiguous_layout({count}));
    const node_ptr cycles = combine(op::where, combine(op::less, place, first_negative), place,
                                    combine(op::subtract, place, points));
    const node_ptr frequency = combine(op::multiply, convert(operation, operand_of(cycles), type),
                                       1 / (static_cast<double>(points) * spacing));
    return evaluate_in(operation, context_or_current(), *frequency);
}

node_ptr shifted(const char* operation, const operand& x, const optional_list<axes>& along,
                 int direction) {
    const shape& extents = shape_of(x);
    axes chosen = along.list;
    for (int axis = 0; !along.given && axis < ndim_of(extents); ++axis) {
        chosen.push_back(axis);
    }
    shifts by;
    for (const std::int64_t axis : chosen) {
        by.push_back(direction * (extents[ir::checked_axis(operation, axis, extents)] / 2));
    }
    return roll(x, by, chosen);
}

} // namespace kiln::detail::fourier
