// The compiled functions behind <kiln/compute.hpp>, on OpenCL's handles.
#pragma once

#include <cstdint>

#include <kiln/context.hpp>
#include <kiln/detail/operand.hpp>

struct _cl_command_queue;
struct _cl_mem;

namespace kiln::detail {

struct foreign_buffer {
    _cl_mem* handle;
    dtype type;
    bool is_written;
};

/// `count` items of `lanes` elements each. `first` and `step` count items too.
struct item_range {
    std::int64_t first;
    std::int64_t count; ///< Negative if the iterators make no range.
    std::int64_t step;
    std::int64_t lanes;
};

context context_on_queue(_cl_command_queue* queue);
_cl_command_queue* shared_queue_of(const context& shared);
_cl_command_queue* shared_queue_of(const operand& value);

view_data view_of_buffer(_cl_command_queue* queue, const foreign_buffer& buffer);
view_data view_of_items(_cl_command_queue* queue, const foreign_buffer& buffer,
                        const item_range& items);

/// The buffer of a contiguous view, not retained; null if it has no storage.
_cl_mem* hand_over(const char* operation, const view_data& data);
/// The same for a view that starts where its buffer does.
_cl_mem* hand_over_start(const view_data& data);

} // namespace kiln::detail
