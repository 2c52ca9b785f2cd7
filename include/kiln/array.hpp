// The array that owns its elements.
#pragma once

#include <initializer_list>
#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/detail/moves.hpp>
#include <kiln/view.hpp>

namespace kiln {

/// An n-dimensional array in device memory, in C order. It is a value like `std::vector`: copies
/// are deep, and swaps are free. A default array, or one that was moved from, has shape `{0}`. An
/// array keeps its context alive. Threads may read and write it at once, since each assignment is
/// atomic. Giving it another shape, swapping it or moving from it needs your own lock.
template <detail::element T>
class array : public detail::bases::members<array<T>, T> {
public:
    /// An array of shape `{0}`.
    array() noexcept = default;

    /// Braces hold data, and each level is an axis: `array<float>{{1, 2, 3}, {4, 5, 6}}`.
    /// \throws shape_error if the list is ragged.
    /// \throws value_error if a number does not fit `T`.
    /// \uploads
    array(std::initializer_list<detail::nested_list> values)
        : data_{detail::hold(detail::upload(detail::dtype_of<T>, detail::nested_list(values)))} {}

    /// Evaluates `value`, and converts its elements to `T`. Any expression converts implicitly,
    /// through its own conversion operator if its elements are `T` already. \usual \nowait
    template <expression Value>
        requires detail::converts_to<Value, T> &&
                 (!std::is_same_v<std::remove_cvref_t<Value>, array>)
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it takes no `array`.
    explicit(std::is_same_v<detail::value_of<Value>, T>) array(Value&& value)
        : data_{
              detail::new_array(detail::ref_of(std::forward<Value>(value)), detail::dtype_of<T>)} {}

    /// A copy of the elements. \usual \nowait
    array(const array& other)
        : data_{detail::new_array(other.as_ref(false), detail::dtype_of<T>)} {}
    /// Takes the storage of `other`, and leaves it empty.
    array(array&& other) noexcept : data_{detail::take_storage(other.data_)} {}
    ~array() = default;

    /// Writes in place if the shapes are equal, and otherwise takes new storage. A scalar fills.
    /// The elements convert as in `astype`, but complex to real does not compile. All reads come
    /// before any write.
    /// \throws value_error if a scalar does not fit `T`.
    /// \nowait
    template <detail::converts_to<T> Value>
        requires(!std::is_same_v<std::remove_cvref_t<Value>, array>)
    array& operator=(Value&& value) {
        detail::assign(as_ref(false), detail::ref_of(std::forward<Value>(value)));
        return *this;
    }

    /// The same for another array. \likewise
    array& operator=(const array& other) {
        if (this != &other) {
            detail::assign(as_ref(false), other.as_ref(false));
        }
        return *this;
    }

    /// The same, but it leaves `other` empty. It launches nothing unless a view, a graph or other
    /// code uses this array's storage. \likewise
    // NOLINTNEXTLINE(performance-noexcept-move-constructor): it may have to write in place.
    array& operator=(array&& other) {
        detail::move_assign(data_, other.data_, detail::dtype_of<T>);
        return *this;
    }

    /// The extents.
    [[nodiscard]] kiln::shape shape() const noexcept { return detail::shape_of(data_); }

    /// Exchanges the storage of two arrays. Their views follow the elements.
    void swap(array& other) noexcept { detail::swap_storage(data_, other.data_); }
    /// Exchanges the storage of two arrays. Their views follow the elements.
    friend void swap(array& left, array& right) noexcept { left.swap(right); }

    KILN_DETAIL_REFUSE_CONVERSION(KILN_DETAIL_COMPLEX_TO_REAL, (detail::complex_to_real<T> Value),
                                  expression<Value>)
    array(const Value&) KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE(KILN_DETAIL_COMPLEX_TO_REAL, (detail::complex_to_real<T> Value), true)
    array& operator=(const Value&) KILN_DETAIL_REFUSED;
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    KILN_DETAIL_REFUSE(KILN_DETAIL_READ_ONLY, (detail::operand_like Value), true)
    void operator=(const Value&) const KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (class Value),
                       !detail::operand_like<Value> && !std::is_convertible_v<Value, array>)
    array& operator=(const Value&) KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE_NUMBER

private:
    friend struct detail::access;

    array(detail::access /*key*/, detail::view_data data) : data_{detail::hold(std::move(data))} {}

    array(detail::access /*key*/, detail::view_ref state) noexcept : data_{std::move(state)} {}

    [[nodiscard]] detail::operand_ref as_ref(bool /*is_temporary*/) const noexcept {
        return {detail::operand_ref::form::array, detail::dtype_of<T>, false, data_};
    }

    mutable detail::view_ref data_;
};

template <expression Value>
array(const Value&) -> array<detail::value_of<Value>>;

} // namespace kiln
