// Larger arrays made of copies of an array's elements. Each is lazy, and fuses with what is around
// it and with what it reads. Each read works out an address, so prefer broadcasting where it does
// the job, and store a padded array that a stencil reads several times.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include <kiln/indexing.hpp>
#include <kiln/joining.hpp>

namespace kiln {

namespace detail {

/// The widths of a border along one axis.
struct pad_pair {
    constexpr pad_pair(any_integer both) noexcept : pad_pair(both, both) {}
    constexpr pad_pair(any_integer in_front, any_integer behind) noexcept
        : before{in_front.value}, after{behind.value} {}

    std::int64_t before;
    std::int64_t after;
};

} // namespace detail

/// What `pad` puts around `a b c`.
enum class pad_mode : std::uint8_t {
    constant,  ///< `0 0 | a b c | 0 0`
    edge,      ///< `a a | a b c | c c`
    wrap,      ///< `b c | a b c | a b`
    reflect,   ///< `c b | a b c | b a`
    symmetric, ///< `b a | a b c | c b`
};

/// How much `pad` adds: `1` on every side, `{1, 2}` before and after every axis, or such a pair for
/// each axis, as in `{{0, 0}, {1, 2}}`. One width stands for both of a pair, as in `{{0}, {2}}`.
class pad_widths {
public:
    /// No pairs yet, for `push_back`.
    constexpr pad_widths() noexcept = default;

    /// The same width on every side. \usual \nowait
    template <detail::integer T>
    constexpr pad_widths(T each) : pad_widths(each, each) {}

    /// These widths before and after every axis. \likewise
    constexpr pad_widths(detail::any_integer before, detail::any_integer after) {
        push_back({before, after});
    }

    /// A pair for each axis.
    /// \throws shape_error past `max_ndim` pairs.
    /// \nowait
    constexpr pad_widths(std::initializer_list<detail::pad_pair> pairs) {
        for (const detail::pad_pair& one : pairs) {
            push_back(one);
        }
    }

    /// Appends the pair for the next axis.
    /// \throws shape_error past `max_ndim` pairs.
    /// \nowait
    constexpr void push_back(const detail::pad_pair& next) {
        data_.before.push_back(next.before);
        data_.after.push_back(next.after);
    }

private:
    friend struct detail::access;

    struct {
        shape before;
        shape after;
    } data_;
};

namespace detail {

node_ptr tiled(const operand& value, const shape& times);
node_ptr repeated(const operand& value, std::int64_t times, std::optional<std::int64_t> axis);
node_ptr repeated(const operand& value, const operand& counts, std::optional<std::int64_t> axis);
node_ptr padded(const operand& value, const shape& before, const shape& after, pad_mode mode,
                const scalar& constant);

template <class X>
auto pad_with(X&& x, const pad_widths& widths, pad_mode mode, const scalar& constant) {
    const auto& sides = access::data_of(widths);
    return expr_like<X>(
        padded(operand_of(std::forward<X>(x)), sides.before, sides.after, mode, constant));
}

} // namespace detail

/// All of `x`, `times[i]` times over along each axis. The shorter of `times` and the shape of `x`
/// gets leading ones.
/// \throws value_error if a count is negative.
/// \lazy
template <expression X>
[[nodiscard]] auto tile(X&& x, const shape& times) {
    return detail::expr_like<X>(detail::tiled(detail::operand_of(std::forward<X>(x)), times));
}

/// Each element of `x`, `times` times over along `axis`; with no axis, of the flattened `x`.
/// \badaxis
/// \throws value_error if `times` is negative.
/// \lazy
template <expression X, detail::integer Times>
[[nodiscard]] auto repeat(X&& x, Times times, detail::optional_axis axis = _) {
    return detail::expr_like<X>(detail::repeated(detail::operand_of(std::forward<X>(x)),
                                                 detail::any_integer{times}.value, axis.value));
}

/// The same with a count for each element, or one for all. It stores an index for each copy.
/// \badaxis
/// \throws value_error if a count is negative.
/// \throws shape_error if the counts do not fit the elements.
/// \waitsfor their total.
template <expression X, detail::index_array Counts>
[[nodiscard]] auto repeat(X&& x, Counts&& counts, detail::optional_axis axis = _) {
    return detail::expr_like<X>(detail::repeated(detail::operand_of(std::forward<X>(x)),
                                                 detail::operand_of(std::forward<Counts>(counts)),
                                                 axis.value));
}

/// `x` inside a border, which may be wider than `x` is.
/// \throws value_error if a width is negative, the pairs do not fit the axes, or a mode other than
/// `constant` pads an empty axis.
/// \lazy
template <expression X>
[[nodiscard]] auto pad(X&& x, const pad_widths& widths, pad_mode mode = pad_mode::constant) {
    return detail::pad_with(std::forward<X>(x), widths, mode, detail::scalar{0});
}

/// `x` inside a border of `value`. \badvalue \likewise
template <expression X, detail::number Value>
[[nodiscard]] auto pad(X&& x, const pad_widths& widths, Value value) {
    return detail::pad_with(std::forward<X>(x), widths, pad_mode::constant, detail::scalar{value});
}

} // namespace kiln
