// The compiled functions behind <kiln/compute.hpp> and <kiln/count_builds.hpp>, on OpenCL's
// handles.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <kiln/batch.hpp>
#include <kiln/context.hpp>
#include <kiln/detail/operand.hpp>

struct _cl_command_queue;
struct _cl_mem;
struct _cl_program;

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

/// Evenly spaced elements of a buffer, which is not retained. The numbers count elements.
struct buffer_line {
    _cl_mem* handle;
    std::int64_t offset;
    std::int64_t stride;

    friend bool operator==(const buffer_line&, const buffer_line&) = default;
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
/// The same for a view whose elements are evenly spaced in C order.
buffer_line hand_over_line(const view_data& data);

/// A parameter's name, made from `tag`, that is not yet in `source`. That is the text that
/// Boost.Compute has written so far for the kernel named `kernel`.
std::string new_parameter(std::string_view kernel, std::string_view source, std::string_view tag);

/// Calls `build`, and counts it if the program is Boost.Compute's. Only those builds name no
/// devices.
void watch_build(_cl_program* program, bool names_devices, const char* options, block build);
/// Counts a use of `program`, if `watch_build` counted its build.
void watch_use(_cl_program* program);

} // namespace kiln::detail
