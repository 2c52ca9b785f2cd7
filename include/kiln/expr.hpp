// The lazy expression.
#pragma once

#include <array>
#include <utility>

#include <kiln/detail/members.hpp>

namespace kiln {

/// A computation that has not run. It keeps its operands' storage alive, and reads it each time
/// it is assigned or read. Copies are cheap, and count as the same operand.
template <detail::element T>
class expr : public detail::bases::members<expr<T>, T, expr<T>> {
public:
    /// An expression of shape `{0}`.
    expr() noexcept = default;

    /// Any expression or scalar, converted to `T`.
    template <detail::operand_like Value>
    expr(const Value& value)
        : node_{detail::convert("expr", detail::operand_of(value), detail::dtype_of<T>)} {}

    expr(const expr&) noexcept = default;
    expr(expr&&) noexcept = default;
    ~expr() = default;

    /// Makes this name stand for another expression. No array is written.
    expr& operator=(const expr&) & noexcept = default;
    expr& operator=(expr&&) & noexcept = default;

    /// The extents.
    [[nodiscard]] kiln::shape shape() const noexcept {
        return node_ ? detail::shape_of(*node_) : kiln::shape{0};
    }

private:
    friend struct detail::access;

    expr(detail::access /*key*/, detail::node_ptr root) noexcept : node_{std::move(root)} {}

    [[nodiscard]] detail::operand as_operand() const noexcept {
        return {.type = {detail::dtype_of<T>}, .expression = node_.get()};
    }

    detail::node_ptr node_;
};

template <expression Value>
expr(const Value&) -> expr<detail::value_of<Value>>;

namespace detail {

template <op Op, class... Operands>
auto call(const Operands&... operands) {
    const std::array<operand, sizeof...(Operands)> packed{operand_of(operands)...};
    return access::make<expr<type_of<typing_of<Op, Operands...>.result>>>(
        detail::apply(Op, packed, typing_of<Op, Operands...>));
}

} // namespace detail

} // namespace kiln
