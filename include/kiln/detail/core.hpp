// The compiled functions behind the array, view and expression templates.
#pragma once

#include <initializer_list>
#include <span>

#include <kiln/detail/operand.hpp>
#include <kiln/detail/tree.hpp>

namespace kiln::detail {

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
/// `mapped` for a user's expression, which is evaluated first if copies of it would multiply. With
/// `as_diagonal`, the last two axes of the map become one.
node_ptr sliced(const operand& value, const axis_map& map, bool as_diagonal = false);

// Making arrays and views. A view of an expression stays lazy until one of the two is written.
view_ref hold(view_data data);
view_ref new_array(operand_ref value, dtype type);
const shape& shape_of(const view_ref& state) noexcept;
view_ref viewed(operand_ref source, const axis_map& map, bool as_diagonal = false);
view_ref indexed(operand_ref source, std::span<const subscript> index, bool is_literal);
view_ref whole_view(operand_ref source);
/// Without `may_copy`, it throws where the strides allow no view.
view_ref reshaped(operand_ref source, const shape& target, bool may_copy);
view_data mapped(const view_data& data, const axis_map& map);
view_data whole_view(const view_data& data);
view_data reshaped(const operand& value, const shape& target);

/// The elements of an array or a view. An expression becomes an array of its own.
const view_data& data_of(operand_ref source);
/// `data_of` for a caller that will write the elements. It throws if they may not be written.
const view_data& writable_data(const char* operation, operand_ref target);

// Running statements.
void assign(operand_ref target, operand_ref value);
void assign(std::span<const operand_ref> targets, std::span<operand> values);
/// A compound assignment such as `target += value`, where `whole` describes `target + value`.
void update(const structure& whole, operand_ref target, operand_ref value);
void swap_elements(operand_ref first, operand_ref second);
[[noreturn]] void refuse_rebinding(operand_ref target);
view_data evaluate(const operand& value, dtype type);

// Moving data between the host and the device.
view_data upload(dtype type, const shape& extents, const host_elements& elements);
view_data upload(dtype type, const nested_list& list);
void download(const operand& value, void* elements);
void download_item(const char* operation, const operand& value, void* element);

} // namespace kiln::detail
