// The distinct values of an array are the starts of the runs in its sorted copy.
#include <kiln/sets.hpp>

#include <algorithm>

#include <kiln/numpy_names.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ops/indexing/nonzero.hpp"
#include "ops/sort/sort.hpp"
#include "plan/library.hpp"

namespace kiln::detail {

unique_parts find_unique(const char* operation, const operand& value, unique_request wanted) {
    const dtype type = value.type.type;
    const std::int64_t size = element_count(shape_of(value));
    context_state& context = context_or_current(context_of(value));
    const plan::library_program program{context, {"unique", {type}}};
    const sorted_rows sorted =
        sort_rows(operation, context, value, size,
                  {.values = true, .order = wanted.indices || wanted.inverse_indices});

    const view_data is_start = allocate_array(operation, context, dtype::boolean, {size});
    program.launch_each("mark_runs", size, sorted.values.memory, size, is_start.memory);
    const view_data starts = flat_nonzero(operand_of(is_start, dtype::boolean), operation);
    const std::int64_t runs = starts.layout.shape[0];

    const auto indices_if = [&](bool is_wanted, const shape& extents) {
        return is_wanted ? allocate_array(operation, context, dtype::int64, extents) : view_data{};
    };
    unique_parts parts{.values = allocate_array(operation, context, type, {runs}),
                       .indices = indices_if(wanted.indices, {runs}),
                       .inverse_indices = indices_if(wanted.inverse_indices, shape_of(value)),
                       .counts = indices_if(wanted.counts, {runs})};
    program.launch_each("describe_runs", runs, sorted.values.memory, sorted.order.memory, size,
                        starts.memory, runs, parts.values.memory, parts.counts.memory,
                        parts.indices.memory, std::int32_t{wanted.counts},
                        std::int32_t{wanted.indices});
    if (wanted.inverse_indices) {
        program.launch_each("number_runs", size, sorted.order.memory, size, starts.memory, runs,
                            parts.inverse_indices.memory);
    }
    return parts;
}

view_data with_one_nan(view_data sorted, dtype type) {
    if (is_inexact(type)) {
        const node_ptr is_nan = combine(op::isnan, make_load(type, sorted));
        std::int64_t count = 0;
        download(operand_of(reduce(reduction::count_nonzero, operand_of(is_nan), dtype::int64, {})),
                 &count);
        sorted.layout.shape[0] -= std::max<std::int64_t>(count - 1, 0);
    }
    return sorted;
}

} // namespace kiln::detail
