// The compiled functions behind the array, view and expression templates.
#pragma once

#include <initializer_list>
#include <span>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// Where a statement writes.
struct destination {
    dtype type;
    const view_data* data;
    view_data* resizable; ///< `data` again for an array, which takes on its value's shape.
};

/// One level of a braced list of numbers. A single recursive type keeps `{{1}, {2}}` unambiguous.
struct nested_list {
    template <number T>
    constexpr nested_list(T only) noexcept : value{only}, is_value{true} {}
    constexpr nested_list(std::initializer_list<nested_list> list) noexcept
        : items{list.begin()}, count{list.size()} {}

    scalar value;
    bool is_value = false;
    const nested_list* items = nullptr;
    std::size_t count = 0;
};

/// Contiguous elements in host memory.
struct host_elements {
    dtype type;
    const void* first;
    std::size_t count;
};

// Building expressions. Nothing runs.
const shape& shape_of(const node& expression) noexcept;
node_ptr apply(op code, std::span<const operand> operands);
node_ptr apply(op code, std::span<const operand> operands, typing typed);
node_ptr convert(const char* operation, const operand& value, dtype type);
node_ptr tagged(const operand& value, const char* name);
node_ptr mapped(const operand& value, const axis_map& map);

// Making views.
view_data mapped(const view_data& data, const axis_map& map);
view_data indexed(const view_data& data, std::span<const subscript> index);
view_data whole_view(const view_data& data);
view_data reshaped(const operand& value, const shape& target);

// Running statements.
void assign(std::span<const destination> targets, std::span<const operand> values);
void update(op code, const operand& target, const operand& value, typing typed);
view_data evaluate(const operand& value, dtype type);

// Moving data between the host and the device.
view_data upload(dtype type, const shape& extents, const host_elements& elements);
view_data upload(dtype type, const nested_list& list);
void download(const operand& value, void* elements);
void download_item(const char* operation, const operand& value, void* element);

} // namespace kiln::detail
