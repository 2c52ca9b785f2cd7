// Statements that must not compile, each beside a near twin that must.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

using kiln::array, kiln::expr, kiln::view;
using std::is_assignable_v;

template <class X, class Y>
concept adds_in_place = requires(X x, Y y) { std::forward<X>(x) += y; };
template <class X, class Y>
concept divides_in_place = requires(X x, Y y) { x /= y; };

// A result must be of the kind that its destination holds.
static_assert(adds_in_place<array<int>&, int>);
static_assert(adds_in_place<array<float>&, double>);
static_assert(adds_in_place<array<float>&, array<int>>);
static_assert(!adds_in_place<array<int>&, double>);
static_assert(!adds_in_place<view<int>, array<float>>);
static_assert(!adds_in_place<array<std::uint8_t>&, array<std::int8_t>>);
static_assert(divides_in_place<array<float>, int>);
static_assert(!divides_in_place<array<int>, int>);

// A view goes into an unnamed view only, so the standard library cannot overwrite elements.
static_assert(is_assignable_v<view<float>, view<float>&>);
static_assert(is_assignable_v<view<float>&, array<float>&>);
static_assert(!is_assignable_v<view<float>&, view<float>&>);
static_assert(!is_assignable_v<view<float>&, view<float>>);
static_assert(!is_assignable_v<view<float>&, view<const float>>);
static_assert(!is_assignable_v<view<float>&, view<int>>);
static_assert(std::is_swappable_v<array<float>>);
static_assert(!std::is_swappable_v<view<float>>);

// Broadcasts, const arrays and unnamed expressions cannot be written.
using broadcast = decltype(kiln::broadcast_to(std::declval<array<float>&>(), {2, 3}));
static_assert(is_assignable_v<decltype(std::declval<array<float>&>()(0)), int>);
static_assert(!is_assignable_v<decltype(std::declval<const array<float>&>()(0)), int>);
static_assert(!is_assignable_v<broadcast, int>);
static_assert(!is_assignable_v<broadcast, view<float>>);
static_assert(!is_assignable_v<decltype(std::declval<broadcast>()(0)), int>);
static_assert(!adds_in_place<broadcast, int>);
static_assert(std::is_constructible_v<view<const float>, view<float>>);
static_assert(std::is_constructible_v<view<float>, array<float>>);
static_assert(!std::is_constructible_v<view<float>, broadcast>);
static_assert(!std::is_constructible_v<view<float>, view<int>>);
static_assert(std::is_constructible_v<view<float>, expr<float>>);
static_assert(!std::is_constructible_v<view<float>, const expr<float>&>);
static_assert(!std::is_constructible_v<view<float>, const array<float>&>);
static_assert(is_assignable_v<expr<float>&, array<float>>);
static_assert(!is_assignable_v<expr<float>, array<float>>);

// A named result can be written, with values of its own kind. A named selection cannot.
using result = decltype(std::declval<array<int>&>() + 1);
static_assert(is_assignable_v<result&, array<int>&> && adds_in_place<result&, int>);
static_assert(!is_assignable_v<result&, array<float>&> && !is_assignable_v<result&, double>);
static_assert(!is_assignable_v<result, int> && !adds_in_place<result, int>);
static_assert(!is_assignable_v<const result&, int> && !adds_in_place<const result&, int>);
static_assert(is_assignable_v<kiln::selection<int>, int> &&
              adds_in_place<kiln::selection<int>, int>);
static_assert(!is_assignable_v<kiln::selection<int>&, int>);
static_assert(!adds_in_place<kiln::selection<int>&, int>);

// Complex values become real only when that is asked for.
using complexes = array<std::complex<float>>;
static_assert(std::is_convertible_v<array<float>, complexes>);
static_assert(!std::is_constructible_v<array<float>, complexes>);
static_assert(!std::is_constructible_v<expr<float>, complexes>);
static_assert(!is_assignable_v<array<float>&, complexes>);
static_assert(!is_assignable_v<array<float>&, std::complex<float>>);
static_assert(!is_assignable_v<view<float>, complexes> &&
              !is_assignable_v<view<float>&, complexes>);
static_assert(!is_assignable_v<kiln::selection<float>, complexes>);

template <class Index>
concept in_parentheses = requires(array<float> a, Index i) { a(i); };
template <class Index>
concept in_brackets = requires(array<float> a, Index i) { a[i]; };
template <class Number>
constexpr auto uses_as_integer =
    std::ranges::count(std::array{in_parentheses<Number>, in_brackets<Number>,
                                  std::is_constructible_v<kiln::slice, Number, Number>,
                                  std::is_constructible_v<kiln::axes, Number>,
                                  std::is_constructible_v<kiln::shape, Number>},
                       true);

// Indices, bounds, axes and extents are integers.
static_assert(uses_as_integer<int> == 5);
static_assert(uses_as_integer<std::size_t> == 5);
static_assert(uses_as_integer<double> == 0);
static_assert(uses_as_integer<float> == 0);
static_assert(uses_as_integer<bool> == 0);

// Extents are not axes, and text is neither.
static_assert(std::is_convertible_v<std::vector<int>, kiln::shape>);
static_assert(std::is_constructible_v<kiln::axes, kiln::shape>);
static_assert(!std::is_convertible_v<kiln::shape, kiln::axes>);
static_assert(!std::is_convertible_v<kiln::axes, kiln::shape>);
static_assert(!std::is_convertible_v<kiln::axes, kiln::shifts>);
static_assert(!std::is_constructible_v<kiln::shape, std::string>);

// An index in text must be a literal.
static_assert(!in_brackets<std::string>);
static_assert(!in_brackets<const char*>);

template <kiln::detail::fixed_string Name, class X = float>
concept is_tag = requires(X x) { kiln::tag<Name>(x); };

// A tag is an identifier.
static_assert(is_tag<"gain_2"> && is_tag<"gain_2", array<float>>);
static_assert(!is_tag<"two words"> && !is_tag<"two words", array<float>>);
static_assert(!is_tag<"2nd"> && !is_tag<""> && !is_tag<"a;b">);

template <class X, class Y>
concept multiplies = requires(X x, Y y) { x* y; };
template <class X, class Y>
concept subtracts = requires(X x, Y y) { x - y; };
template <class X, class Y>
concept masks = requires(X x, Y y) { x ^ y; };

// An operation takes the types that it takes in NumPy.
static_assert(multiplies<array<float>, char> && !multiplies<array<float>, std::string>);
static_assert(subtracts<array<bool>, int> && !subtracts<array<bool>, array<bool>>);
static_assert(masks<array<int>, int> && !masks<array<float>, int>);

// A named scalar finds the operators by itself, as a param does.
using named_scalar = decltype(kiln::tag<"gain">(0.5F));
using named_param = decltype(kiln::tag<"gain">(std::declval<kiln::param<float>>()));
static_assert(multiplies<kiln::param<float>, int>);
static_assert(multiplies<named_scalar, int> && multiplies<named_param, int>);

template <class X>
concept finds_eval = requires(X x) { eval(x); };
template <class X>
concept finds_internal_function = requires(X x) { operand_of(x); } || requires(X x) {
    ndim_of(x);
} || requires(X x) { piece_or(x, x); };

// An unqualified call finds the public functions, and never meets one of `detail`.
static_assert(finds_eval<array<float>> && finds_eval<expr<float>>);
static_assert(!finds_internal_function<array<float>> && !finds_internal_function<view<float>>);
static_assert(!finds_internal_function<expr<float>> && !finds_internal_function<kiln::shape>);
static_assert(!finds_internal_function<kiln::param<int>> && !finds_internal_function<named_scalar>);
static_assert(!finds_internal_function<kiln::pinned_buffer<int>>);

// Reading a value waits, so it never happens by a silent conversion.
static_assert(std::is_constructible_v<bool, array<float>>);
static_assert(!std::is_convertible_v<array<float>, bool>);
static_assert(!std::is_convertible_v<array<float>, float>);

} // namespace
