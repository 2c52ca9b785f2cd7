// Sharded arrays, views and expressions. Every rank runs each statement on them, in one order.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/detail/sharded_parts.hpp>
#include <kiln/mpi/communicator.hpp>

namespace kiln::detail::bases {

/// What sharded arrays, views and expressions have in common. Shapes and indices are those of the
/// whole, and `item` gives its element to every rank.
template <class Self, class T>
class sharded_members : public members<Self, T, sharding::over_ranks> {
public:
    /// The extents of the whole, over all ranks.
    [[nodiscard]] kiln::shape shape() const noexcept { return sharding::global_shape(held()); }

    /// The ranks that it is split over. \usual \nowait
    [[nodiscard]] mpi::communicator communicator() const {
        return access::make<mpi::communicator>(sharding::channel_of(held()));
    }

    /// Does not compile, and says to use `gather` or `local`. \usual \nowait
    template <class Other>
    operator kiln::array<Other>() const {
        static_assert(sharding::is_supported<Other>,
                      "a sharded value does not convert to a local array: use kiln::mpi::gather(x) "
                      "for the whole, or u.local() for this rank's rows");
        return {};
    }

private:
    [[nodiscard]] const sharding::term_ptr& held() const noexcept {
        return sharding::insider::held(static_cast<const Self&>(*this));
    }
};

} // namespace kiln::detail::bases

namespace kiln::detail::sharding {

template <writable X>
target target_of(X&& where) {
    term_ptr& place = place_of(std::forward<X>(where));
    return {dtype_of<value_of<X>>, &place, any_view<X> ? nullptr : &place};
}

/// A sharded value, a local one or a scalar that converts to `T` without being asked to.
template <class Value, class T>
concept converts_to = any_operand<Value> && detail::converts_to<plain_of<Value>, T>;

/// `=` would write `Value` into `Target`. A named expression takes no wider kind of number.
template <class Value, class Target>
concept assignable_to =
    converts_to<Value, value_of<Target>> &&
    (!std::is_base_of_v<mpi::expr<value_of<Target>>, std::remove_cvref_t<Target>> ||
     keeps_kind<plain_of<Value>, value_of<Target>>);

template <class Target, class Value>
void write(Target&& where, Value&& value) {
    const term_ptr what = term_of(std::forward<Value>(value));
    const target only = target_of(std::forward<Target>(where));
    sharding::assign({&only, 1}, {&what, 1});
}

} // namespace kiln::detail::sharding

namespace kiln::mpi {

/// An array whose rows are shared out among ranks, in order. It is a value, like `kiln::array`. One
/// of shape `{}` has no rows, so every rank holds it. A result is shared out like its first sharded
/// operand, if their numbers of rows are equal.
template <detail::element T>
class array : public detail::bases::sharded_members<array<T>, T> {
public:
    /// An array of shape `{0}`.
    array() noexcept = default;

    /// Evaluates `value`. If that is local, it must be the same on all the ranks of `world()`, and
    /// each computes its own rows only.
    /// \usual \waitsif `value` is local, or it needs rows from other ranks.
    template <detail::sharding::any_expression Value>
        requires detail::sharding::converts_to<Value, T> &&
                 (!std::is_same_v<std::remove_cvref_t<Value>, array>)
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it takes no `array`.
    explicit(std::is_base_of_v<expr<T>, std::remove_cvref_t<Value>>) array(Value&& value)
        : data_{detail::sharding::evaluate(detail::sharding::term_of(value), detail::dtype_of<T>)} {
    }

    /// A copy of the elements. \usual \nowait
    array(const array& other)
        : data_{other.data_ ? detail::sharding::evaluate(other.data_, detail::dtype_of<T>)
                            : nullptr} {}
    array(array&&) noexcept = default;
    ~array() = default;

    /// Writes in place if the shapes are equal, and otherwise takes new storage. A scalar fills.
    /// \namesake
    template <detail::sharding::converts_to<T> Value>
        requires(!std::is_same_v<std::remove_cvref_t<Value>, array>)
    array& operator=(Value&& value) {
        detail::sharding::write(*this, std::forward<Value>(value));
        return *this;
    }

    /// The same for another array. \likewise
    array& operator=(const array& other) {
        if (this != &other) {
            detail::sharding::write(*this, other);
        }
        return *this;
    }

    /// The same, but it leaves `other` empty, and takes its storage unless a view of this array has
    /// to see the new values.
    /// \likewise
    // NOLINTNEXTLINE(performance-noexcept-move-constructor): it may have to write in place.
    array& operator=(array&& other) {
        detail::sharding::move_assign(data_, other.data_);
        return *this;
    }

    /// This rank's rows, as a plain view. There may be none. Any code may use it, but a value made
    /// from it cannot join a sharded statement. \usual \nowait
    [[nodiscard]] kiln::view<T> local() {
        return detail::access::make<kiln::view<T>>(detail::sharding::own_rows(data_));
    }
    /// The same, read-only. \likewise
    [[nodiscard]] kiln::view<const T> local() const {
        return detail::access::make<kiln::view<const T>>(detail::sharding::own_rows(data_));
    }

    /// The row of the whole at which `local()` starts.
    [[nodiscard]] std::int64_t first_row() const noexcept {
        return detail::sharding::first_own_row(data_);
    }

    /// Exchanges the storage of two arrays.
    void swap(array& other) noexcept { data_.swap(other.data_); }
    /// Exchanges the storage of two arrays.
    friend void swap(array& left, array& right) noexcept { left.swap(right); }

private:
    friend struct detail::sharding::insider;
    friend struct detail::access;

    array(detail::access /*key*/, detail::sharding::term_ptr data) noexcept
        : data_{std::move(data)} {}

    [[nodiscard]] const detail::sharding::term_ptr& held() const noexcept { return data_; }

    [[nodiscard]] detail::sharding::term_ptr as_ref(bool /*is_temporary*/) const {
        return detail::sharding::snapshot(data_);
    }

    mutable detail::sharding::term_ptr data_;
};

template <detail::sharding::any_expression Value>
array(const Value&) -> array<detail::value_of<Value>>;

/// Some of a sharded array's elements. It follows the rules of `kiln::view`.
template <class T>
    requires detail::element<std::remove_const_t<T>>
class view : public detail::bases::sharded_members<view<T>, std::remove_const_t<T>> {
    using element = std::remove_const_t<T>;

public:
    /// A view of shape `{0}`.
    view() noexcept = default;

    /// A view of all of an array, a named result or another view. \namesake
    template <sharded Source>
        requires std::is_same_v<detail::value_of<Source>, element> &&
                 (!std::is_same_v<std::remove_cvref_t<Source>, view>) &&
                 detail::sharding::is_view<detail::sharding::part_of<Source>> &&
                 (std::is_const_v<T> || detail::sharding::writable<Source>)
    view(Source&& source) // NOLINT(bugprone-forwarding-reference-overload): it takes no `view`.
        : view{detail::sharding::make_part<view>(
              std::forward<Source>(source),
              [](const detail::sharding::term_ptr& whole, bool as_view) {
                  return detail::sharding::indexed(whole, {}, as_view);
              })} {}

    view(const view&) noexcept = default;
    view(view&&) noexcept = default;
    ~view() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): these write through, and never rebind.

    /// Writes `value` through to the ranks that hold these elements, broadcast to this shape.
    /// \namesake
    template <detail::sharding::converts_to<element> Value>
        requires(!std::is_const_v<T> && !detail::sharding::any_view<Value>)
    const view& operator=(Value&& value) const& {
        detail::sharding::write(*this, std::forward<Value>(value));
        return *this;
    }

    /// Only a view that has no name takes another view. \likewise
    template <detail::sharding::converts_to<element> Value>
        requires(!std::is_const_v<T>)
    const view& operator=(Value&& value) const&& {
        kept_ = nullptr;
        detail::sharding::write(*this, std::forward<Value>(value));
        return *this;
    }

    void operator=(const volatile view&) const volatile& = delete;
    KILN_DETAIL_REFUSE(KILN_DETAIL_NAMED_VIEW, (detail::sharding::any_view Value),
                       !std::is_const_v<T>)
    void operator=(const Value&) const& KILN_DETAIL_REFUSED;

    // NOLINTEND(misc-unconventional-assign-operator)

protected:
    view(detail::access /*key*/, detail::sharding::term_ptr data) noexcept
        : data_{std::move(data)} {}

private:
    friend struct detail::sharding::insider;
    friend struct detail::access;

    [[nodiscard]] const detail::sharding::term_ptr& held() const noexcept { return data_; }

    [[nodiscard]] detail::sharding::term_ptr as_ref(bool is_temporary) const {
        return !kept_ ? detail::sharding::snapshot(data_) : is_temporary ? std::move(kept_) : kept_;
    }

    mutable detail::sharding::term_ptr data_;
    mutable detail::sharding::term_ptr kept_; ///< The value of an element.
};

template <class T>
view(array<T>&) -> view<T>;
template <class T>
view(const array<T>&) -> view<const T>;

/// Any computation on sharded arrays that has not run. It follows the rules of `kiln::expr`. Unlike
/// that, one that has a name is evaluated when it is sliced, and preserving its value copies the
/// rank's whole share.
template <detail::element T>
class expr : public detail::bases::sharded_members<expr<T>, T> {
public:
    /// An expression of shape `{0}`.
    expr() noexcept = default;

    /// Any sharded or local expression, or a scalar, converted to `T`. \namesake
    template <detail::sharding::converts_to<T> Value>
        requires(!std::is_same_v<std::remove_cvref_t<Value>, expr>)
    expr(Value&& value) // NOLINT(bugprone-forwarding-reference-overload): it takes no `expr`.
        : data_{detail::sharding::convert(detail::sharding::term_of(std::forward<Value>(value)),
                                          detail::dtype_of<T>)} {}

    /// An independent copy. \usual \lazy
    expr(const expr& other) : data_{other.as_ref(false)} {}
    expr(expr&&) noexcept = default;
    ~expr() = default;

    /// Makes this name stand for another expression. No array is written.
    // NOLINTNEXTLINE(performance-unnecessary-value-param): its parts are taken.
    expr& operator=(expr other) & noexcept {
        data_.swap(other.data_);
        own_.swap(other.own_);
        return *this;
    }

    /// A new array with its values. \namesake
    operator array<T>() const& { return array<T>(*this); }
    /// The same for an expression that is not const. \likewise
    operator array<T>() & { return array<T>(*this); }

    /// Makes a named expression an array of its own, for a function that takes `array<T>&`.
    /// \namesake
    template <std::same_as<array<T>> Array>
    operator Array&() & {
        if (data_) {
            own_ = array<T>(*this);
            data_ = nullptr;
        }
        return own_;
    }

protected:
    expr(detail::access /*key*/, detail::sharding::term_ptr root) noexcept
        : data_{std::move(root)} {}

private:
    friend struct detail::sharding::insider;
    friend struct detail::access;

    [[nodiscard]] const detail::sharding::term_ptr& held() const noexcept {
        return data_ ? data_ : detail::sharding::insider::held(own_);
    }

    [[nodiscard]] detail::sharding::term_ptr as_ref(bool is_temporary) const {
        return !data_         ? detail::access::ref_of(own_, false)
               : is_temporary ? std::move(data_)
                              : data_;
    }

    mutable detail::sharding::term_ptr data_;
    array<T> own_; ///< It has the value once `data_` is null.
};

template <sharded Value>
expr(const Value&) -> expr<detail::value_of<Value>>;

} // namespace kiln::mpi

namespace kiln::detail::bases {

/// What integers alone select. Its own type lets an element become a `view<T>` parameter.
template <class T>
class sharded_indexed_view : public mpi::view<T> {
public:
    using mpi::view<T>::operator=;

    sharded_indexed_view() noexcept = default;
    sharded_indexed_view(const sharded_indexed_view&) noexcept = default;
    sharded_indexed_view(sharded_indexed_view&&) noexcept = default;
    ~sharded_indexed_view() = default;

    // NOLINTNEXTLINE(misc-unconventional-assign-operator): it lets the templates match.
    void operator=(const volatile sharded_indexed_view&) const volatile& = delete;

private:
    friend struct detail::access;

    sharded_indexed_view(access key, sharding::term_ptr data) noexcept
        : mpi::view<T>{key, std::move(data)} {}
};

/// What sharded operators and functions give. Writing to one that has a name, or slicing it, makes
/// it an array of its own.
template <class T>
class sharded_lazy : public mpi::expr<T> {
public:
    sharded_lazy() noexcept = default;
    sharded_lazy(const sharded_lazy&) = default;
    sharded_lazy(sharded_lazy&&) noexcept = default;
    ~sharded_lazy() = default;

    template <sharding::any_operand Value>
        requires keeps_kind<sharding::plain_of<Value>, T>
    sharded_lazy& operator=(Value&& value) & {
        sharding::write(*this, std::forward<Value>(value));
        return *this;
    }

    // NOLINTBEGIN(misc-unconventional-assign-operator)
    void operator=(const volatile sharded_lazy&) volatile& = delete;
    KILN_DETAIL_REFUSE(KILN_DETAIL_NARROWED, (sharding::any_operand Value),
                       !keeps_kind<sharding::plain_of<Value>, T>)
    void operator=(const Value&) & KILN_DETAIL_REFUSED;
    // NOLINTEND(misc-unconventional-assign-operator)

private:
    friend struct detail::access;

    sharded_lazy(access key, sharding::term_ptr root) noexcept
        : mpi::expr<T>{key, std::move(root)} {}
};

} // namespace kiln::detail::bases
