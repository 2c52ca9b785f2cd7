// The lazy functions and operators on sharded values. Each is also found in namespace `kiln`, and
// means what it means there. The table of operations supplies the elementwise ones.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kiln/elementwise.hpp>
#include <kiln/mpi/array.hpp>
#include <kiln/numpy_names.hpp>
#include <kiln/tag.hpp>

namespace kiln::detail::sharding {

/// `Op` is defined for operands of these types, of which at least one is sharded.
template <op Op, class... Operands>
concept defined_for = (mpi::sharded<Operands> || ...) && sizeof...(Operands) == info_of(Op).arity &&
                      detail::defined_for<Op, plain_of<Operands>...>;

template <op Op, class... Operands>
auto call(Operands&&... operands) {
    using result = type_of<typing_of<Op, plain_of<Operands>...>.result>;
    return access::make<lazy<result>>(
        sharding::apply(Op, std::array{term_of(std::forward<Operands>(operands))...}));
}

/// The row of the table that has this C++ operator.
consteval op spelled(std::string_view symbol, int arity) {
    std::size_t row = 0;
    while (op_table[row].symbol != symbol || op_table[row].arity != arity) {
        ++row;
    }
    return static_cast<op>(row);
}

template <op Op, class Target, class Y>
concept updatable =
    any_operand<Y> && (mpi::sharded<Target> || mpi::sharded<Y>)&&(
                          writable<Target> ||
                          expression<Target>)&&defined_in_place<Op, plain_of<Target>, plain_of<Y>>;

template <op Op, class Target, class Y>
void update_in_place(std::remove_reference_t<Target>& where, Y&& y) {
    static_assert(mpi::sharded<Target>, "a sharded value cannot update a local array: use "
                                        "kiln::mpi::gather(x), or u.local() for this rank's rows");
    if constexpr (std::is_same_v<Target, mpi::expr<value_of<Target>>&>) {
        where = sharding::call<Op>(where, std::forward<Y>(y));
    } else if constexpr (mpi::sharded<Target>) {
        term_ptr value = term_of(std::forward<Y>(y));
        sharding::update(Op, target_of(std::forward<Target>(where)), std::move(value));
    }
}

template <class Function, class... Operands>
using mapped_value = value_of<std::invoke_result_t<const Function&, plain_of<Operands>...>>;

} // namespace kiln::detail::sharding

#define KILN_DETAIL_NAMED(name, code)                                                              \
    namespace mpi {                                                                                \
    /** kiln::name() for sharded values. \namesake */                                              \
    template <class... X>                                                                          \
        requires detail::sharding::defined_for<detail::op::code, X...>                             \
    [[nodiscard]] auto name(X&&... x) {                                                            \
        return detail::sharding::call<detail::op::code>(std::forward<X>(x)...);                    \
    }                                                                                              \
    }                                                                                              \
    using mpi::name;

// A row whose rule is `internal` gets no function: only that rule expands to two arguments.
#define KILN_DETAIL_FUNCTION(name) KILN_DETAIL_NAMED(name, name)
#define KILN_DETAIL_NO_FUNCTION(name)
#define KILN_DETAIL_RULE_internal ~, KILN_DETAIL_NO_FUNCTION
#define KILN_DETAIL_SECOND(first, second, ...) second
#define KILN_DETAIL_CHOOSE(...) KILN_DETAIL_SECOND(__VA_ARGS__, KILN_DETAIL_FUNCTION, ~)
#define KILN_DETAIL_ROW(name, arity, rule, ...) KILN_DETAIL_CHOOSE(KILN_DETAIL_RULE_##rule)(name)

#define KILN_DETAIL_UNARY(symbol)                                                                  \
    /** The operator for a sharded value. \namesake */                                             \
    template <class X>                                                                             \
        requires detail::sharding::defined_for<detail::sharding::spelled(#symbol, 1), X>           \
    [[nodiscard]] auto operator symbol(X&& x) {                                                    \
        return detail::sharding::call<detail::sharding::spelled(#symbol, 1)>(std::forward<X>(x));  \
    }

#define KILN_DETAIL_BINARY(symbol)                                                                 \
    /** The operator for sharded values. Local arrays and scalars broadcast. \namesake */          \
    template <class X, class Y>                                                                    \
        requires detail::sharding::defined_for<detail::sharding::spelled(#symbol, 2), X, Y>        \
    [[nodiscard]] auto operator symbol(X&& x, Y&& y) {                                             \
        return detail::sharding::call<detail::sharding::spelled(#symbol, 2)>(std::forward<X>(x),   \
                                                                             std::forward<Y>(y));  \
    }

#define KILN_DETAIL_COMPOUND(symbol)                                                               \
    KILN_DETAIL_BINARY(symbol)                                                                     \
    /** Updates a sharded array or view in place. \badoperands \exchanges */                       \
    template <class Target, class Y>                                                               \
        requires detail::sharding::updatable<detail::sharding::spelled(#symbol, 2), Target, Y>     \
    Target operator symbol##=(Target&& target, Y&& y) {                                            \
        detail::sharding::update_in_place<detail::sharding::spelled(#symbol, 2), Target>(          \
            target, std::forward<Y>(y));                                                           \
        return std::forward<Target>(target);                                                       \
    }

namespace kiln {

KILN_DETAIL_OPS(KILN_DETAIL_ROW)
KILN_DETAIL_ALIASES(KILN_DETAIL_NAMED)

namespace mpi {

// clang-format off
KILN_DETAIL_UNARY(+) KILN_DETAIL_UNARY(-) KILN_DETAIL_UNARY(~) KILN_DETAIL_UNARY(!)
KILN_DETAIL_BINARY(==) KILN_DETAIL_BINARY(!=) KILN_DETAIL_BINARY(&&) KILN_DETAIL_BINARY(||)
KILN_DETAIL_BINARY(<) KILN_DETAIL_BINARY(<=) KILN_DETAIL_BINARY(>) KILN_DETAIL_BINARY(>=)
KILN_DETAIL_COMPOUND(+) KILN_DETAIL_COMPOUND(-) KILN_DETAIL_COMPOUND(*) KILN_DETAIL_COMPOUND(/)
KILN_DETAIL_COMPOUND(%) KILN_DETAIL_COMPOUND(&) KILN_DETAIL_COMPOUND(|) KILN_DETAIL_COMPOUND(^)
KILN_DETAIL_COMPOUND(<<) KILN_DETAIL_COMPOUND(>>)
// clang-format on

/// Applies any code for one device to sharded values: `function` gets the same rows of each, as
/// plain expressions, and must compute each row of its result from that row of its arguments alone.
/// The result is lazy. `function` is also called on a row of zeros, to learn the result's shape.
/// \throws shape_error if the operands differ in their number of rows, or `function` changes that
/// number.
/// \waitsif `function` does.
template <class Function, sharded... X>
    requires(sizeof...(X) > 0)
[[nodiscard]] auto map_rows(Function function, X&&... x) {
    using result = detail::sharding::mapped_value<Function, X...>;
    const auto build = [function = std::move(function)](std::span<const detail::operand> rows) {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            const auto value = function(detail::access::make<detail::sharding::plain_of<X>>(
                detail::convert("map_rows", rows[I], rows[I].type.type))...);
            return detail::convert("map_rows", detail::operand_of(value), detail::dtype_of<result>);
        }(std::index_sequence_for<X...>{});
    };
    return detail::access::make<detail::sharding::lazy<result>>(
        detail::sharding::map_rows(build, detail::dtype_of<result>,
                                   std::array{detail::sharding::term_of(std::forward<X>(x))...}));
}

/// `clip` with no upper bound. \namesake
template <sharded X, detail::sharding::any_operand Low>
[[nodiscard]] auto clip(X&& x, Low&& low, detail::omitted_t /*high*/ = {}) {
    if constexpr (detail::is_integer_bound<X, detail::sharding::plain_of<Low>>) {
        return mpi::clip(std::forward<X>(x), std::forward<Low>(low),
                         std::numeric_limits<detail::value_of<X>>::max());
    } else {
        return mpi::maximum(std::forward<X>(x), std::forward<Low>(low));
    }
}

/// `clip` with no lower bound. \likewise
template <sharded X, detail::sharding::any_operand High>
[[nodiscard]] auto clip(X&& x, detail::omitted_t /*low*/, High&& high) {
    if constexpr (detail::is_integer_bound<X, detail::sharding::plain_of<High>>) {
        return mpi::clip(std::forward<X>(x), std::numeric_limits<detail::value_of<X>>::min(),
                         std::forward<High>(high));
    } else {
        return mpi::minimum(std::forward<X>(x), std::forward<High>(high));
    }
}

/// Converts each element to `T`. \namesake
template <detail::element T, sharded X>
[[nodiscard]] auto astype(X&& x) {
    return detail::access::make<detail::sharding::lazy<T>>(detail::sharding::convert(
        detail::sharding::term_of(std::forward<X>(x)), detail::dtype_of<T>));
}

/// Names a sharded array or an intermediate result in the kernel. \namesake
template <detail::fixed_string Name, sharded X>
    requires detail::identifier<Name>
[[nodiscard]] auto tag(X&& x) {
    return detail::access::make<detail::sharding::lazy<detail::value_of<X>>>(
        detail::sharding::tagged(detail::sharding::term_of(std::forward<X>(x)), Name.text.data()));
}

/// `x` moved along these axes, with what leaves at one end coming back at the other. \namesake
template <sharded X>
[[nodiscard]] auto roll(X&& x, const shifts& by, const axes& along) {
    return detail::access::make<detail::sharding::lazy<detail::value_of<X>>>(
        detail::sharding::rolled(detail::sharding::term_of(std::forward<X>(x)), by, &along));
}

/// The same for an `x` of one axis.
/// \throws value_error if it has more.
/// \lazy
template <sharded X>
[[nodiscard]] auto roll(X&& x, detail::any_integer shift) {
    return detail::access::make<detail::sharding::lazy<detail::value_of<X>>>(
        detail::sharding::rolled(detail::sharding::term_of(std::forward<X>(x)), shifts{shift},
                                 nullptr));
}

/// `x` with axis `order[i]` as its axis `i`. The split axis must stay first. \namesake
template <sharded X>
[[nodiscard]] auto permute_dims(X&& x, const axes& order) {
    using namespace detail::sharding;
    return make_part<part_of<X>>(std::forward<X>(x), [&](const term_ptr& whole, bool as_view) {
        return transposed("permute_dims", whole, &order, as_view);
    });
}

/// NumPy's name for `permute_dims`. \namesake
template <sharded X>
[[nodiscard]] auto transpose(X&& x, const axes& order) {
    return mpi::permute_dims(std::forward<X>(x), order);
}

/// `x` with its axes reversed, which is a `value_error` if that moves the split axis. \likewise
template <sharded X>
[[nodiscard]] auto transpose(X&& x) {
    using namespace detail::sharding;
    return make_part<part_of<X>>(std::forward<X>(x), [](const term_ptr& whole, bool as_view) {
        return transposed("transpose", whole, nullptr, as_view);
    });
}

} // namespace mpi

using mpi::astype, mpi::clip, mpi::permute_dims, mpi::roll, mpi::tag, mpi::transpose;

} // namespace kiln

#undef KILN_DETAIL_NAMED
#undef KILN_DETAIL_FUNCTION
#undef KILN_DETAIL_NO_FUNCTION
#undef KILN_DETAIL_RULE_internal
#undef KILN_DETAIL_SECOND
#undef KILN_DETAIL_CHOOSE
#undef KILN_DETAIL_ROW
#undef KILN_DETAIL_UNARY
#undef KILN_DETAIL_BINARY
#undef KILN_DETAIL_COMPOUND
