// The elements that index arrays or a mask choose from an array.
#pragma once

#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// What `m[rows]`, `m(rows, cols)` and `m[mask]` give if `m` is writable: a lazy expression that
/// can also be assigned to. A mask's true elements are listed, which waits, the first time that
/// their number is needed; writing one value to all of them never needs it.
template <detail::element T>
class selection : public detail::bases::members<selection<T>, T, expr<T>> {
public:
    // No move: a selection always refers to an array.
    selection(const selection&) noexcept = default;
    ~selection() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): these write through, and never rebind.

    /// Writes `value`, broadcast to this shape. Where indices repeat, one of their values wins.
    template <detail::operand_like Value>
        requires(!detail::is_selection<Value>)
    const selection& operator=(const Value& value) const& {
        detail::assign(*data_, detail::operand_of(value));
        return *this;
    }

    /// A selection can be assigned to an unnamed selection only: `a[to] = a[from]`.
    template <class Other>
    const selection& operator=(const selection<Other>& value) const&& {
        detail::assign(*data_, detail::operand_of(value));
        return *this;
    }

    /// Deleted, as for a view, or `std::swap` would overwrite elements.
    const selection& operator=(const selection&) const& = delete;

    // NOLINTEND(misc-unconventional-assign-operator)

    /// The extents.
    [[nodiscard]] kiln::shape shape() const { return detail::shape_of(detail::values_of(*data_)); }

private:
    friend struct detail::access;

    selection(detail::access /*key*/, detail::handle<detail::selector> chosen) noexcept
        : data_{std::move(chosen)} {}

    [[nodiscard]] detail::operand as_operand() const {
        return {.type = {detail::dtype_of<T>}, .expression = &detail::values_of(*data_)};
    }

    detail::handle<detail::selector> data_;
};

} // namespace kiln
