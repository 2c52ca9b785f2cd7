// The elements that index arrays or a mask choose from an array.
#pragma once

#include <utility>

#include <kiln/detail/members.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// What `m[rows]`, `m(rows, cols)` and `m[mask]` give if `m` is writable: a lazy value that can be
/// assigned to while it has no name. The first time that the number of a mask's true elements is
/// needed, kiln lists them, which waits. `z[m] = f(z[m], c[m])` with one mask and an elementwise
/// `f` never needs it. Nor does `sum`, `mean`, `var` or `std` of `z[m]`, if `m` has the shape of
/// `z`.
///
/// The rules are NumPy's: index arrays broadcast together, and negative values count from the end.
/// With a name it keeps its value, and writing to it does not compile; name `eval(m[rows])` for a
/// copy. Where an index repeats, `+=` adds once; see add_at().
///
/// Only the device sees an index that is out of range. A write to it is dropped. Reading the array
/// that the statement wrote, or anything computed from it, throws `index_error` until that is
/// overwritten whole.
template <detail::element T>
class selection : public detail::bases::members<selection<T>, T> {
    using own_type = selection;

public:
    // No move: a selection always refers to an array.
    selection(const selection&) noexcept = default;
    ~selection() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): it writes through, and never rebinds.

    /// Writes `value`, broadcast to this shape. Where indices repeat, one of their values wins. In
    /// NumPy the last one does.
    /// \assigns \badindices \waitsif it needs the count of a mask, which a scalar does not.
    template <detail::converts_to<T> Value>
    void operator=(Value&& value) && {
        detail::assign(*data_, detail::uncounted_ref_of(std::forward<Value>(value)));
    }

    void operator=(const volatile selection&) const volatile& = delete;
    KILN_DETAIL_REFUSE(KILN_DETAIL_NAMED_SELECTION, (detail::operand_like Value), true)
    void operator=(const Value&) const& KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE(KILN_DETAIL_COMPLEX_TO_REAL, (detail::complex_to_real<T> Value), true)
    void operator=(const Value&) && KILN_DETAIL_REFUSED;

    // NOLINTEND(misc-unconventional-assign-operator)

    /// The extents.
    /// \usual \waitsif a mask has chosen the elements, and they have not been counted yet.
    [[nodiscard]] kiln::shape shape() const {
        return detail::shape_of(*detail::values_of(*data_, false).expression);
    }

    KILN_DETAIL_REFUSE_NUMBER
    KILN_DETAIL_CONVERT_TO_ARRAY(T, const&)

private:
    friend struct detail::access;

    selection(detail::access /*key*/, detail::handle<detail::selector> chosen) noexcept
        : data_{std::move(chosen)} {}

    [[nodiscard]] detail::operand as_ref(bool is_temporary) const {
        return detail::values_of(*data_, is_temporary);
    }

    detail::handle<detail::selector> data_;
};

} // namespace kiln
