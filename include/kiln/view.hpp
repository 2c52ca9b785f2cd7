// A window on an array's storage.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/selection.hpp>

// The assignments of a view of `T`, which write through to the storage, broadcast, and never
// rebind. A named view takes no other view, or `std::swap` and `vector::erase` would overwrite
// elements where they mean to move views. The copy assignment is `volatile` to let the templates
// match.
#define KILN_DETAIL_WRITE_THROUGH(self)                                                            \
    /** Writes `value` through to the storage, broadcast to this shape. \assigns \nowait */        \
    template <detail::converts_to<std::remove_const_t<T>> Value>                                   \
        requires(!std::is_const_v<T> && !detail::any_view<Value>)                                  \
    const self& operator=(Value&& value) const& {                                                  \
        detail::assign(as_ref(false), detail::ref_of(std::forward<Value>(value)));                 \
        return *this;                                                                              \
    }                                                                                              \
    /** A view that has no name also takes another view. \likewise */                              \
    template <detail::converts_to<std::remove_const_t<T>> Value>                                   \
        requires(!std::is_const_v<T>)                                                              \
    const self& operator=(Value&& value) const&& {                                                 \
        detail::assign(as_ref(true), detail::ref_of(std::forward<Value>(value)));                  \
        return *this;                                                                              \
    }                                                                                              \
    void operator=(const volatile self&) const volatile& = delete;                                 \
    KILN_DETAIL_REFUSE(KILN_DETAIL_NAMED_VIEW, (detail::any_view Value), !std::is_const_v<T>)      \
    void operator=(const Value&) const& KILN_DETAIL_REFUSED;                                       \
    KILN_DETAIL_REFUSE(KILN_DETAIL_COMPLEX_TO_REAL,                                                \
                       (detail::complex_to_real<std::remove_const_t<T>> Value),                    \
                       !std::is_const_v<T>)                                                        \
    void operator=(const Value&) const&& KILN_DETAIL_REFUSED;                                      \
    KILN_DETAIL_REFUSE(KILN_DETAIL_READ_ONLY, (detail::operand_like Value), std::is_const_v<T>)    \
    void operator=(const Value&) const volatile KILN_DETAIL_REFUSED;

namespace kiln {

/// Some of an array's elements, in any order. A view shares the storage and keeps it alive. Like
/// `std::span`, it is read-only when `T` is const, whether or not the view itself is.
///
/// It follows the elements, and not the variable: after `swap(a, b)`, an earlier view of `a` shows
/// `b`. Once `a` has taken another shape, that view keeps the old elements.
///
/// Assignment writes through, and a view that has a name takes no other view: write
/// `row(ellipsis) = other`. With an integer for every axis, `auto t = a(i, j)` is a value, and
/// writing to it throws `value_error`. Name `a(i, j, ellipsis)` for a view of one element.
template <class T>
    requires detail::element<std::remove_const_t<T>>
class view : public detail::bases::members<view<T>, std::remove_const_t<T>> {
    using element = std::remove_const_t<T>;
    using own_type = view;

public:
    /// A view of shape `{0}`.
    view() noexcept = default;

    /// A view of all of an array, an expression or another view. That of an expression stays lazy
    /// until one of the two is written. \usual \nowait
    template <expression Source>
        requires std::is_same_v<detail::value_of<Source>, element> &&
                 (!std::is_same_v<std::remove_cvref_t<Source>, view>) &&
                 (std::is_const_v<T> || detail::writable<Source> ||
                  (detail::any_expr<Source> && detail::is_expiring<Source>))
    view(Source&& source) // NOLINT(bugprone-forwarding-reference-overload): it takes no `view`.
        : data_{detail::whole_view(detail::ref_of(std::forward<Source>(source)))} {}

    view(const view&) noexcept = default;
    view(view&&) noexcept = default;
    ~view() = default;

    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    KILN_DETAIL_WRITE_THROUGH(view)

    /// The extents.
    [[nodiscard]] kiln::shape shape() const noexcept { return detail::shape_of(data_); }

    KILN_DETAIL_REFUSE_CONVERSION(
        "a view<T> can write to its source: take view<const T> to read, or name "
        "eval(x) and pass that",
        (expression Source),
        std::is_same_v<detail::value_of<Source>, element> &&
            (!std::is_const_v<T>)&&(!std::is_base_of_v<view, Source>))
    view(const volatile Source&) KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE_NUMBER
    KILN_DETAIL_CONVERT_TO_ARRAY(element, const&)

protected:
    view(detail::access /*key*/, detail::view_ref state) noexcept : data_{std::move(state)} {}

    mutable detail::view_ref data_;

private:
    friend struct detail::access;

    view(detail::access /*key*/, detail::view_data data) : data_{detail::hold(std::move(data))} {}

    [[nodiscard]] detail::operand_ref as_ref(bool is_temporary) const noexcept {
        return {detail::operand_ref::form::view, detail::dtype_of<element>, is_temporary, data_};
    }
};

template <expression Source>
view(Source&&) -> view<detail::viewed_element<Source&>>;

namespace detail::bases {

/// What integers alone select. With axes left it is a view like any other. With none it is an
/// element, which writes through until it has a name, and from then on keeps its value.
template <class T>
class indexed_view : public view<T> {
public:
    indexed_view() noexcept = default;
    indexed_view(const indexed_view&) noexcept = default;
    indexed_view(indexed_view&&) noexcept = default;
    ~indexed_view() = default;

    KILN_DETAIL_ALL_INDEXING(indexed_view, on_one_device)

    // NOLINTBEGIN(misc-unconventional-assign-operator)
    KILN_DETAIL_WRITE_THROUGH(indexed_view)

    /// Always throws `value_error`. The message differs for an element, as in `best = a[i]`, and a
    /// view, as in `row = m[i]`, and only the number of axes at run time tells them apart.
    template <std::same_as<indexed_view> Value>
        requires(!std::is_const_v<T>)
    void operator=(Value&& /*value*/) const& {
        refuse_rebinding(as_ref(false));
    }
    // NOLINTEND(misc-unconventional-assign-operator)

private:
    friend struct detail::access;

    indexed_view(access key, view_ref state) noexcept : view<T>{key, std::move(state)} {}

    [[nodiscard]] operand_ref as_ref(bool is_temporary) const noexcept {
        return {operand_ref::form::indexed, dtype_of<std::remove_const_t<T>>, is_temporary,
                this->data_};
    }
};

} // namespace detail::bases

/// Exchanges the elements of two views of one shape, as in `swap(a[i], a[j])`. At least one must
/// have no name, since two names could also mean that the views change places.
/// \throws shape_error if the shapes differ.
/// \nowait
template <detail::any_view X, detail::any_view Y>
    requires detail::writable<X> && detail::writable<Y> &&
             std::is_same_v<detail::value_of<X>, detail::value_of<Y>> &&
             (!std::is_reference_v<X> || !std::is_reference_v<Y>)
void swap(X&& x, Y&& y) { // NOLINT(performance-noexcept-swap): it is a statement.
    detail::swap_elements(detail::ref_of(std::forward<X>(x)), detail::ref_of(std::forward<Y>(y)));
}

} // namespace kiln

#undef KILN_DETAIL_WRITE_THROUGH
