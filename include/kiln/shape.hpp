// Lists with one integer for each axis: the extents of an array, or a choice of axes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <span>
#include <string>
#include <type_traits>

#include <kiln/detail/integer.hpp>

namespace kiln {

/// The most axes that an array can have.
inline constexpr int max_ndim = 16;

namespace detail {

[[noreturn]] void throw_too_many_axes();
[[noreturn]] void throw_no_such_axis(std::int64_t axis, int ndim);

/// A range of integers that is not text.
template <class Range>
concept integer_range =
    integer<typename Range::value_type> && !std::same_as<typename Range::value_type, char> &&
    requires(Range range) { range.begin(); };

namespace bases {

struct axis_list_base {};

/// Up to `max_ndim` integers, held inline. `Kind` keeps shapes and axes apart: one becomes the
/// other only by an explicit conversion.
template <class Kind>
class axis_list : axis_list_base {
public:
    /// The type of an entry.
    using value_type = std::int64_t;
    /// A pointer to an entry, which is read-only.
    using const_iterator = const std::int64_t*;
    /// A pointer to an entry, which is read-only.
    using iterator = const_iterator;

    constexpr axis_list() noexcept = default;

    /// A list of one entry. \usual \nowait
    template <integer T>
    constexpr axis_list(T only) {
        push_back(only);
    }

    /// The entries in braces.
    /// \throws shape_error past `max_ndim` entries.
    /// \nowait
    constexpr axis_list(std::initializer_list<any_integer> values) {
        for (const any_integer value : values) {
            push_back(value);
        }
    }

    /// The entries of a range. \likewise
    template <integer_range Range>
        requires(!std::is_base_of_v<axis_list_base, Range>)
    constexpr axis_list(const Range& values) {
        for (const auto value : values) {
            push_back(value);
        }
    }

    /// Turns a shape into axes, or axes into a shape. \usual \nowait
    template <class Other>
    constexpr explicit axis_list(const axis_list<Other>& other)
        : axis_list(std::span{other.begin(), other.end()}) {}

    /// The number of entries.
    [[nodiscard]] constexpr std::size_t size() const noexcept { return count_; }
    /// Whether there are no entries.
    [[nodiscard]] constexpr bool empty() const noexcept { return count_ == 0; }
    /// The first entry.
    [[nodiscard]] constexpr const_iterator begin() const noexcept { return values_.data(); }
    /// One past the last entry.
    [[nodiscard]] constexpr const_iterator end() const noexcept { return begin() + count_; }

    /// An entry; negative positions count from the end.
    /// \throws index_error if there is none.
    /// \nowait
    constexpr std::int64_t operator[](any_integer position) const {
        return values_[checked(position.value)];
    }
    /// The same, for writing. \likewise
    constexpr std::int64_t& operator[](any_integer position) {
        return values_[checked(position.value)];
    }

    /// Appends an entry.
    /// \throws shape_error past `max_ndim` entries.
    /// \nowait
    constexpr void push_back(any_integer value) {
        if (count_ == max_ndim) {
            throw_too_many_axes();
        }
        values_[count_++] = value.value;
    }

    /// Removes every entry.
    constexpr void clear() noexcept { count_ = 0; }

    /// Whether the entries are the same.
    friend constexpr bool operator==(const axis_list& left, const axis_list& right) noexcept {
        bool same = left.count_ == right.count_;
        for (std::size_t i = 0; same && i < left.count_; ++i) {
            same = left.values_[i] == right.values_[i];
        }
        return same;
    }

private:
    [[nodiscard]] constexpr std::size_t checked(std::int64_t position) const {
        const auto count = static_cast<std::int64_t>(count_);
        if (position < -count || position >= count) {
            throw_no_such_axis(position, static_cast<int>(count));
        }
        return static_cast<std::size_t>(position < 0 ? position + count : position);
    }

    std::size_t count_ = 0;
    std::array<std::int64_t, max_ndim> values_{};
};

} // namespace bases

} // namespace detail

/// The extents of an array, outermost first: `shape{2, 3}`. `shape{}` is that of a single value.
class shape : public detail::bases::axis_list<shape> {
public:
    using axis_list::axis_list;
};

/// A choice of axes: `1` or `{0, 2}`. Negative axes count from the last.
class axes : public detail::bases::axis_list<axes> {
public:
    using axis_list::axis_list;
};

/// The list as Python writes a tuple: `(2, 3)`, `(5,)`, `()`. \usual \nowait
[[nodiscard]] std::string to_string(const shape& extents);
/// The same for axes. \likewise
[[nodiscard]] std::string to_string(const axes& chosen);
/// Writes `to_string(extents)`. \usual \nowait
std::ostream& operator<<(std::ostream& out, const shape& extents);
/// The same for axes. \likewise
std::ostream& operator<<(std::ostream& out, const axes& chosen);

} // namespace kiln
