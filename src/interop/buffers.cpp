#include "interop/buffers.hpp"

#include <kiln/error.hpp>

#include "array/current.hpp"
#include "array/node.hpp"
#include "array/preserve.hpp"
#include "device/deferral.hpp"
#include "device/foreign.hpp"
#include "ir/layout.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr std::int64_t farthest = std::int64_t{1} << 56;

view_data view_in_region(const char* operation, context_state& context,
                         const foreign_buffer& buffer, const runtime::buffer_region& region,
                         layout where) {
    const auto size = static_cast<std::uint64_t>(size_of(buffer.type));
    const auto capacity = static_cast<std::int64_t>(region.size / size);
    if (buffer.is_written && region.is_read_only) {
        fail<value_error>(operation, ": the buffer is CL_MEM_READ_ONLY; ask for const elements");
    }
    // A GPU's driver copies such memory, but a CPU's hands the address to the kernel.
    if (!region.is_aligned && !context.device().info.is_gpu && !context.device().target.cpu_form) {
        fail<value_error>(
            operation,
            ": the GPU form of kernels on a CPU needs host memory that is aligned to 128 bytes");
    }
    if (element_count(where.shape) == 0) {
        where = ir::contiguous_layout(where.shape);
    } else if (!is_addressable(where) || ir::footprint_of(where).first < 0 ||
               ir::footprint_of(where).last >= capacity) {
        fail<value_error>(operation, ": shape ", where.shape, " with strides (",
                          join(std::span{where.strides}.first(where.shape.size()), ", "),
                          ") from element ", where.offset, " does not fit a buffer of ", capacity,
                          ' ', buffer.type);
    }
    where.offset += static_cast<std::int64_t>(region.offset / size);
    return {context.adopt(region.whole), where, new_token()};
}

_cl_mem* lend(const char* operation, const view_data& data) {
    runtime::settle_deferred(operation);
    preserve_all(data.memory);
    return data.memory ? data.memory->owner->hand_over(operation, *data.memory) : nullptr;
}

} // namespace

bool is_addressable(const layout& where) noexcept {
    wide_int span = where.offset < 0 ? -wide_int{where.offset} : where.offset;
    for (int axis = 0; axis < ndim_of(where.shape) && span < farthest; ++axis) {
        const wide_int along = wide_int{where.strides[axis]} * where.shape.begin()[axis];
        span += along < 0 ? -along : along;
    }
    return span < farthest;
}

view_data view_in_buffer(const char* operation, context_state& context,
                         const foreign_buffer& buffer, layout where) {
    if (buffer.handle == nullptr && element_count(where.shape) == 0) {
        return allocate_array(operation, context, buffer.type, where.shape);
    }
    return view_in_region(operation, context, buffer,
                          runtime::region_of(operation, buffer.handle, context.handle()), where);
}

view_data view_of_buffer(_cl_command_queue* queue, const foreign_buffer& buffer) {
    const context shared = context_on_queue(queue);
    context_state& state = context_access::state_of(shared);
    const runtime::buffer_region region =
        runtime::region_of("as_view", buffer.handle, state.handle());
    const shape extents{region.size / static_cast<std::uint64_t>(size_of(buffer.type))};
    return view_in_region("as_view", state, buffer, region, ir::contiguous_layout(extents));
}

view_data view_of_items(_cl_command_queue* queue, const foreign_buffer& buffer,
                        const item_range& items) {
    if (items.count < 0 || items.count > farthest || items.first < 0 || items.first > farthest ||
        items.step <= 0 || items.step > farthest) {
        fail<value_error>("as_view: the iterators must belong to one buffer, and the last cannot "
                          "come before the first");
    }
    layout where{{items.count}, {items.step * items.lanes, 1}, items.first * items.lanes};
    if (items.lanes > 1) {
        where.shape.push_back(items.lanes);
    }
    const context shared = context_on_queue(queue);
    return view_in_buffer("as_view", context_access::state_of(shared), buffer, where);
}

_cl_mem* hand_over(const char* operation, const view_data& data) {
    if (!ir::is_contiguous(data.layout)) {
        fail<value_error>(operation, ": this view of shape ", data.layout.shape,
                          " is not contiguous; copy it with eval first");
    }
    return lend(operation, data);
}

buffer_line hand_over_line(const view_data& data) {
    const std::optional<layout> line =
        ir::reshape_layout(data.layout, {element_count(data.layout.shape)});
    if (!line) {
        fail<value_error>("argument_range: the elements of this view of shape ", data.layout.shape,
                          " are not evenly spaced; take a row or a column, or copy it with eval");
    }
    return {lend("argument_range", data), line->offset, line->strides[0]};
}

_cl_mem* hand_over_start(const view_data& data) {
    if (data.layout.offset != 0 && element_count(data.layout.shape) > 0) {
        fail<value_error>("buffer_of: this view of shape ", data.layout.shape,
                          " starts at element ", data.layout.offset,
                          " of its buffer; use iterators_of");
    }
    return hand_over("buffer_of", data);
}

} // namespace kiln::detail
