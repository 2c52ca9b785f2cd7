// A window on an array's storage.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/selection.hpp>

namespace kiln {

/// Some of an array's elements, in any order. A view shares the storage and keeps it alive. Like
/// `std::span`, it is read-only when `T` is const, whether or not the view itself is.
template <class T>
    requires detail::element<std::remove_const_t<T>>
class view : public detail::bases::members<view<T>, std::remove_const_t<T>, view<T>> {
    using element = std::remove_const_t<T>;
    using whole = std::conditional_t<std::is_const_v<T>, const array<element>, array<element>>;

public:
    /// A view of shape `{0}`.
    view() noexcept = default;

    /// A view of all of `source`.
    view(whole& source) : data_{detail::whole_view(detail::access::data_of(source))} {}

    /// A template, so that nothing converts to a temporary array in which writes would be lost.
    template <std::same_as<element> Same>
    view(array<Same>&& source) : view{static_cast<whole&>(source)} {}

    /// A read-only copy of a writable view.
    template <std::same_as<element> Writable>
        requires std::is_const_v<T>
    view(const view<Writable>& source) noexcept : data_{detail::access::data_of(source)} {}

    view(const view&) noexcept = default;
    view(view&& other) noexcept : data_{std::exchange(other.data_, {})} {}
    ~view() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): these write through, and never rebind.

    /// Writes `value` through to the storage, broadcast to this view's shape.
    template <detail::operand_like Value>
        requires(!std::is_const_v<T> && !detail::is_view<Value>)
    const view& operator=(const Value& value) const& {
        detail::assign_one(*this, value);
        return *this;
    }

    /// A view can be assigned to an unnamed view only: `row["..."] = other`.
    template <class Other>
        requires(!std::is_const_v<T>)
    const view& operator=(const view<Other>& value) const&& {
        detail::assign_one(*this, value);
        return *this;
    }

    /// Deleted, or `std::swap` and `vector::erase` would overwrite elements where they mean to
    /// move views. Write `row["..."] = other`.
    const view& operator=(const view&) const& = delete;

    // NOLINTEND(misc-unconventional-assign-operator)

    /// The extents.
    [[nodiscard]] kiln::shape shape() const noexcept { return data_.layout.shape; }

private:
    friend struct detail::access;

    view(detail::access /*key*/, detail::view_data data) noexcept : data_{std::move(data)} {}
    template <class Build>
    view(detail::access /*key*/, std::in_place_t /*unused*/, const Build& build) : data_{build()} {}

    [[nodiscard]] detail::operand as_operand() const noexcept {
        return {.type = {detail::dtype_of<element>}, .data = &data_};
    }

    detail::view_data data_;
};

template <class T>
view(array<T>&) -> view<T>;
template <class T>
view(const array<T>&) -> view<const T>;

} // namespace kiln
