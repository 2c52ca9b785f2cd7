// Sharded arrays, views and expressions. Every rank runs each statement on them, in one order.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/detail/sharding.hpp>
#include <kiln/mpi/communicator.hpp>

namespace kiln::mpi {

template <detail::element T>
class array;

template <class T>
    requires detail::element<std::remove_const_t<T>>
class view;

template <detail::element T>
class expr;

} // namespace kiln::mpi

namespace kiln::detail::sharding {

template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<mpi::view<T>> = true;

/// The twin of `on_one_device`.
struct over_ranks {
    using base = bases::sharded_base;

    template <class... Index>
    static constexpr bool is_advanced = (any_expression<Index> || ...);

    template <class Part, class Source>
    static Part select(const Source& source, std::span<const subscript> index) {
        return access::make<Part>(indexed(term_of(source), index, is_view<Part>));
    }

    template <class Part, class Source, class... Index>
    static Part choose(const Source& /*source*/, const Index&... /*index*/) {
        static_assert(is_supported<Index...>,
                      "a sharded array takes no index array or mask: write u = where(mask, x, u), "
                      "or index u.local() or kiln::mpi::gather(u)");
        return {};
    }

    template <class Source>
    static void read(const char* operation, const Source& source, void* element) {
        read_item(operation, term_of(source), element);
    }
};

} // namespace kiln::detail::sharding

namespace kiln::detail::bases {

/// What the three classes have in common. Shapes and indices are those of the whole, and `item`
/// gives its element to every rank.
template <class Self, class T, class Part, class ConstPart = Part>
class sharded_members : public members<Self, T, Part, ConstPart, sharding::over_ranks> {
public:
    /// The extents of the whole, over all ranks.
    [[nodiscard]] kiln::shape shape() const noexcept { return sharding::global_shape(held()); }

    /// The ranks that it is split over.
    [[nodiscard]] mpi::communicator communicator() const {
        return access::make<mpi::communicator>(sharding::channel_of(held()));
    }

    template <class Other>
    operator kiln::array<Other>() const {
        static_assert(sharding::is_supported<Other>,
                      "a sharded value does not convert to a local array: use kiln::mpi::gather(x) "
                      "for the whole, or u.local() for this rank's rows");
        return {};
    }

private:
    [[nodiscard]] const sharding::term_ptr& held() const noexcept {
        return access::data_of(static_cast<const Self&>(*this));
    }
};

} // namespace kiln::detail::bases

namespace kiln::detail::sharding {

template <class T>
target target_of(mpi::array<T>& where) noexcept {
    return {dtype_of<T>, &access::data_of(where), &access::data_of(where)};
}

template <element T>
target target_of(const mpi::view<T>& where) noexcept {
    return {dtype_of<T>, &access::data_of(where), nullptr};
}

/// A non-const sharded array, or a sharded view of non-const elements.
template <class T>
concept writable = requires(T& where) { sharding::target_of(where); };

template <class Target, class Value>
void write(Target& where, const Value& value) {
    const target only = target_of(where);
    const term_ptr what = term_of(value);
    sharding::assign({&only, 1}, {&what, 1});
}

} // namespace kiln::detail::sharding

namespace kiln::mpi {

/// An array whose rows are shared out among ranks, in order. It is a value, like `kiln::array`.
/// One of shape `{}` has no rows, so every rank holds it.
template <detail::element T>
class array : public detail::bases::sharded_members<array<T>, T, view<T>, view<const T>> {
public:
    /// An array of shape `{0}`.
    array() noexcept = default;

    /// Evaluates `value`. If that is local, it must be the same on all the ranks of `world()`, and
    /// each computes its own rows only.
    template <detail::sharding::any_expression Value>
    array(const Value& value)
        : data_{detail::sharding::evaluate(detail::sharding::term_of(value), detail::dtype_of<T>)} {
    }

    array(const array& other)
        : data_{other.data_ ? detail::sharding::evaluate(other.data_, detail::dtype_of<T>)
                            : nullptr} {}
    array(array&&) noexcept = default;
    ~array() = default;

    /// Writes in place if the shapes are equal, and otherwise takes new storage. A scalar fills.
    template <detail::sharding::any_operand Value>
    array& operator=(const Value& value) {
        detail::sharding::write(*this, value);
        return *this;
    }

    array& operator=(const array& other) {
        if (this != &other) {
            detail::sharding::write(*this, other);
        }
        return *this;
    }

    array& operator=(array&&) noexcept = default;

    /// This rank's rows, as a plain view. There may be none.
    [[nodiscard]] kiln::view<T> local() {
        return detail::access::make<kiln::view<T>>(detail::sharding::own_rows(data_));
    }
    [[nodiscard]] kiln::view<const T> local() const {
        return detail::access::make<kiln::view<const T>>(detail::sharding::own_rows(data_));
    }

    /// The row of the whole at which `local()` starts.
    [[nodiscard]] std::int64_t first_row() const noexcept {
        return detail::sharding::first_own_row(data_);
    }

    void swap(array& other) noexcept { data_.swap(other.data_); }
    friend void swap(array& left, array& right) noexcept { left.swap(right); }

private:
    friend struct detail::access;

    array(detail::access /*key*/, detail::sharding::term_ptr data) noexcept
        : data_{std::move(data)} {}

    detail::sharding::term_ptr data_;
};

template <detail::sharding::any_expression Value>
array(const Value&) -> array<detail::value_of<Value>>;

/// Some of a sharded array's elements. It follows the rules of `kiln::view`.
template <class T>
    requires detail::element<std::remove_const_t<T>>
class view : public detail::bases::sharded_members<view<T>, std::remove_const_t<T>, view<T>> {
    using element = std::remove_const_t<T>;

public:
    /// A view of shape `{0}`.
    view() noexcept = default;

    /// A view of all of an array, or a read-only one of a writable view.
    template <sharded Source>
        requires std::is_same_v<detail::value_of<Source>, element> &&
                 (!std::is_same_v<std::remove_cvref_t<Source>, view>) &&
                 (!std::is_same_v<std::remove_cvref_t<Source>, expr<element>>) &&
                 (std::is_const_v<T> || detail::sharding::writable<Source>)
    view(Source&& source) // NOLINT(bugprone-forwarding-reference-overload): it takes no `view`.
        : data_{detail::sharding::indexed(detail::sharding::term_of(source), {}, true)} {}

    view(const view&) noexcept = default;
    view(view&&) noexcept = default;
    ~view() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): these write through, and never rebind.

    /// Writes `value` through to the ranks that hold these elements, broadcast to this shape.
    template <detail::sharding::any_operand Value>
        requires(!std::is_const_v<T> && !detail::sharding::is_view<Value>)
    const view& operator=(const Value& value) const& {
        detail::sharding::write(*this, value);
        return *this;
    }

    /// A sharded view can be assigned to an unnamed view only: `row["..."] = other`.
    template <class Other>
        requires(!std::is_const_v<T>)
    const view& operator=(const view<Other>& value) const&& {
        detail::sharding::write(*this, value);
        return *this;
    }

    const view& operator=(const view&) const& = delete;

    // NOLINTEND(misc-unconventional-assign-operator)

private:
    friend struct detail::access;

    view(detail::access /*key*/, detail::sharding::term_ptr data) noexcept
        : data_{std::move(data)} {}

    detail::sharding::term_ptr data_;
};

template <class T>
view(array<T>&) -> view<T>;
template <class T>
view(const array<T>&) -> view<const T>;

/// A computation on sharded arrays that has not run. It follows the rules of `kiln::expr`.
template <detail::element T>
class expr : public detail::bases::sharded_members<expr<T>, T, expr<T>> {
public:
    /// An expression of shape `{0}`.
    expr() noexcept = default;

    /// Any sharded or local expression, or a scalar, converted to `T`.
    template <detail::sharding::any_operand Value>
    expr(const Value& value)
        : data_{detail::sharding::convert(detail::sharding::term_of(value), detail::dtype_of<T>)} {}

    expr(const expr&) noexcept = default;
    expr(expr&&) noexcept = default;
    ~expr() = default;

    /// Makes this name stand for another expression. No array is written.
    expr& operator=(const expr&) & noexcept = default;
    expr& operator=(expr&&) & noexcept = default;

private:
    friend struct detail::access;

    expr(detail::access /*key*/, detail::sharding::term_ptr root) noexcept
        : data_{std::move(root)} {}

    detail::sharding::term_ptr data_;
};

template <sharded Value>
expr(const Value&) -> expr<detail::value_of<Value>>;

} // namespace kiln::mpi
