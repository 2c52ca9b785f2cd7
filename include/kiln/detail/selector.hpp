// The compiled functions behind indexing with arrays and masks.
#pragma once

#include <array>
#include <span>

#include <kiln/detail/core.hpp>

namespace kiln::detail {

/// An expression of integers, or a mask. An integer param counts as an array with no axes.
template <class T>
concept index_array = (expression<T> && std::integral<value_of<T>>) ||
                      (is_kiln_operand<T> && integer_param<std::remove_cvref_t<T>>);

template <class T>
concept any_index = basic_index<T> || index_array<T>;

/// Entries of which at least one is an array.
template <class... Index>
concept advanced_index = (any_index<Index> && ...) && (index_array<Index> || ...);

/// One entry of an advanced index.
struct index_entry {
    index_entry() noexcept = default;
    template <basic_index Index>
    explicit index_entry(const Index& index) noexcept : basic{index} {}
    template <index_array Index>
    explicit index_entry(Index&& index) // NOLINT(bugprone-forwarding-reference-overload)
        : values{operand_of(std::forward<Index>(index))}, is_array{true} {}

    subscript basic;
    operand values;
    bool is_array = false;
};

template <any_index... Index>
std::array<index_entry, sizeof...(Index)> entries_of(Index&&... index) {
    return {index_entry{std::forward<Index>(index)}...};
}

/// A writable array or view, with an advanced index into it.
class selector;
void retain(selector* chosen) noexcept;
void release(selector* chosen) noexcept;

node_ptr gathered(const operand& source, std::span<const index_entry> index);
handle<selector> selected(operand_ref source, std::span<const index_entry> index);

/// The chosen elements, as they were when they were chosen. A temporary gives them up.
operand values_of(selector& chosen, bool is_temporary);
/// The same for an elementwise operation or an assignment to a selection, which may not need a mask
/// to be counted.
operand uncounted_values_of(selector& chosen, bool is_temporary);
void assign(selector& chosen, operand_ref value);
void update(op code, selector& chosen, operand_ref value);

} // namespace kiln::detail
