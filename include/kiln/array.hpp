// The array that owns its elements.
#pragma once

#include <initializer_list>
#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/detail/moves.hpp>
#include <kiln/view.hpp>

namespace kiln {

/// An n-dimensional array in device memory, in C order. It is a value like `std::vector`: copies
/// are deep, and moves and swaps are free.
template <detail::element T>
class array : public detail::bases::members<array<T>, T, view<T>, view<const T>> {
public:
    /// An array of shape `{0}`.
    array() noexcept = default;

    /// Braces hold data, and each level is an axis: `array<float>{{1, 2, 3}, {4, 5, 6}}`.
    array(std::initializer_list<detail::nested_list> values)
        : data_{detail::upload(detail::dtype_of<T>, detail::nested_list(values))} {}

    /// Evaluates `value`, and converts its elements to `T`.
    template <expression Value>
    array(const Value& value)
        : data_{detail::evaluate(detail::operand_of(value), detail::dtype_of<T>)} {}

    array(const array& other) : data_{detail::evaluate(other.as_operand(), detail::dtype_of<T>)} {}
    array(array&& other) noexcept { detail::move_storage(data_, other.data_, true); }
    ~array() = default;

    /// Writes in place if the shapes are equal, and otherwise takes new storage. A scalar fills.
    template <detail::operand_like Value>
    array& operator=(const Value& value) {
        detail::assign_one(*this, value);
        return *this;
    }

    array& operator=(const array& other) {
        if (this != &other) {
            detail::assign_one(*this, other);
        }
        return *this;
    }

    array& operator=(array&& other) noexcept {
        detail::move_storage(data_, other.data_, false);
        return *this;
    }

    /// The extents.
    [[nodiscard]] kiln::shape shape() const noexcept { return data_.layout.shape; }

    void swap(array& other) noexcept { detail::swap_storage(data_, other.data_); }
    friend void swap(array& left, array& right) noexcept { left.swap(right); }

private:
    friend struct detail::access;

    array(detail::access /*key*/, detail::view_data data) noexcept : data_{std::move(data)} {}

    [[nodiscard]] detail::operand as_operand() const noexcept {
        return {.type = {detail::dtype_of<T>}, .data = &data_};
    }

    detail::view_data data_;
};

template <expression Value>
array(const Value&) -> array<detail::value_of<Value>>;

} // namespace kiln
