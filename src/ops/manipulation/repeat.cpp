// `repeat` with a count for each element: a search in the running counts finds each source.
#include <kiln/error.hpp>
#include <kiln/manipulation.hpp>
#include <kiln/reductions.hpp>
#include <kiln/scan.hpp>
#include <kiln/searching.hpp>
#include <kiln/tiling.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

std::int64_t read_integer(const node_ptr& value) {
    std::int64_t answer = 0;
    download(operand_of(value), &answer);
    return answer;
}

/// The sum of `counts`, whose running sums are `ends`. Waits.
std::int64_t checked_total(const operand& counts, const operand& ends) {
    // A sum of counts that are not negative turns negative where it first overflows.
    const node_ptr is_bad =
        combine(op::less, detail::apply(op::minimum, std::array{counts, ends}), 0);
    const std::int64_t total = read_integer(
        combine(op::where, reduce(reduction::any, operand_of(is_bad), dtype::boolean, {}), -1,
                reduce(reduction::sum, counts, dtype::int64, {})));
    if (total >= 0) {
        return total;
    }
    if (const std::int64_t least = read_integer(reduce(reduction::min, counts, dtype::int64, {}));
        least < 0) {
        fail<value_error>("repeat: a count is ", least, ", and cannot be negative");
    }
    fail<out_of_memory>("repeat: the counts add up to more than any device can hold");
}

} // namespace

node_ptr repeated(const operand& value, const operand& counts, std::optional<std::int64_t> axis) {
    const node_ptr source = mapped(value, raised_rank_map(shape_of(value), 1));
    const shape& extents = shape_of(*source);
    const shape line{axis ? extents[ir::checked_axis("repeat", *axis, extents)]
                          : element_count(extents)};
    if (!ir::broadcasts_to(shape_of(counts), line)) {
        fail<shape_error>("repeat: counts of shape ", shape_of(counts), " do not fit the ", line[0],
                          " elements to repeat of shape ", shape_of(value));
    }
    context_state& context =
        context_or_current(common_context("repeat", context_of(value), context_of(counts)));
    const node_ptr spread = mapped(counts, broadcast_map(shape_of(counts), line));
    const view_data each =
        evaluate_in("repeat", context, *convert("repeat", operand_of(spread), dtype::int64));
    const view_data ends =
        scanned("repeat", scan_kind::sum, operand_of(each, dtype::int64), 0, exclude_initial);

    const std::int64_t total =
        checked_total(operand_of(each, dtype::int64), operand_of(ends, dtype::int64));
    const view_data places =
        evaluate_in("repeat", context, *make_position(ir::contiguous_layout({total})));
    const view_data sources = sorted_places(operand_of(ends, dtype::int64),
                                            operand_of(places, dtype::int64), side::right);
    return take(operand_of(source), operand_of(sources, dtype::int64), axis);
}

} // namespace kiln::detail
