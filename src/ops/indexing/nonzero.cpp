#include "ops/indexing/nonzero.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <kiln/error.hpp>
#include <kiln/numpy_names.hpp>
#include <kiln/searching.hpp>

#include "array/current.hpp"
#include "array/staging.hpp"
#include "plan/library.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr codegen::library_key nonzero_program{"nonzero"};

/// The elements that one group takes. A GPU's group counts them in 32 bits.
std::int64_t chunk_length(const plan::library_program& program, std::int64_t count) {
    const std::int64_t tile =
        program.device().cpu_form ? 4096 : program.sizes().group * program.sizes().unroll;
    const std::int64_t share = divide_up(count, program.groups_to_fill_device());
    return round_up(std::min(share, std::int64_t{1} << 30), tile);
}

} // namespace

view_data flat_nonzero(const operand& value, const char* operation) {
    context_state& context = context_or_current(context_of(value));
    const plan::library_program program{context, nonzero_program};
    const view_data mask = contiguous(operation, context, value, dtype::boolean);
    const std::int64_t count = element_count(mask.layout.shape);
    if (count == 0) {
        return allocate_array(operation, context, dtype::int64, {0});
    }

    // The host has to wait for the total anyway, so it also sums the few counts.
    const std::int64_t chunk = chunk_length(program, count);
    const std::int64_t chunks = divide_up(count, chunk);
    std::vector<std::int64_t> starts(static_cast<std::size_t>(chunks) + 1);
    const storage_ptr table = context.allocate(operation, std::span{starts}.size_bytes());
    // As a live expression, the mask keeps its value if another thread writes to it while the host
    // waits for the counts.
    const node_ptr kept = make_load(dtype::boolean, mask);
    const auto launch = [&](const char* kernel, const auto&... more) {
        const readable stored{
            {.type = {dtype::boolean}, .data = &kept->data, .expression = kept.get()}};
        program.launch(kernel, chunks, plan::input(kept->data.memory), kept->data.layout.offset,
                       count, chunk, table, more...);
    };
    launch("count_true");
    context.stream().read(*table, 0, std::as_writable_bytes(std::span{starts}.subspan(1)));
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    view_data positions = allocate_array(operation, context, dtype::int64, {starts.back()});
    if (starts.back() > 0) {
        context.stream().write(*table, std::as_bytes(std::span{starts}));
        launch("list_true", positions.memory);
    }
    return positions;
}

std::vector<view_data> nonzero_indices(const operand& value) {
    const shape& extents = shape_of(value);
    if (extents.empty()) {
        fail<value_error>("nonzero: a value of shape () has no axis to index; reshape it to (1,)");
    }
    const view_data positions = flat_nonzero(value);
    if (extents.size() == 1) {
        return {positions};
    }
    context_state& context = *owner_of(positions.memory.get());
    const plan::library_program program{context, nonzero_program};
    const std::int64_t count = positions.layout.shape[0];
    std::vector<view_data> indices(extents.size());
    std::int64_t stride = 1;
    for (int axis = ndim_of(extents) - 1; axis >= 0; stride *= extents[axis--]) {
        indices[axis] = allocate_array("nonzero", context, dtype::int64, {count});
        program.launch_each("index_along", count, positions.memory, count, stride, extents[axis],
                            indices[axis].memory);
    }
    return indices;
}

view_data flat_nonzero_indices(const operand& value) { return flat_nonzero(value, "flatnonzero"); }

} // namespace kiln::detail
