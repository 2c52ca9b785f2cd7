// The members that arrays, views and expressions have in common.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kiln/detail/core.hpp>
#include <kiln/detail/refusal.hpp>
#include <kiln/detail/selector.hpp>

namespace kiln {

template <detail::element T>
class array;

template <class T>
    requires detail::element<std::remove_const_t<T>>
class view;

template <detail::element T>
class expr;

template <detail::element T>
class selection;

} // namespace kiln

namespace kiln::detail {

namespace bases {
template <class T>
class indexed_view;
} // namespace bases

using bases::indexed_view;

template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<view<T>> = true;
template <class T>
inline constexpr bool is_view<indexed_view<T>> = true;

template <class T>
inline constexpr bool is_selection = false;
template <class T>
inline constexpr bool is_selection<selection<T>> = true;

/// Whether `shape()` never waits. For a selection or an expression, it may have to count a mask.
template <class T>
inline constexpr bool knows_its_shape = !is_selection<T>;
template <class T>
inline constexpr bool knows_its_shape<expr<T>> = false;

/// `ref_of` for an elementwise use, which may do without the count of a mask.
template <class T>
auto uncounted_ref_of(T&& source) {
    if constexpr (is_selection<std::remove_cvref_t<T>>) {
        return uncounted_values_of(*access::data_of(source), is_expiring<T>);
    } else {
        return ref_of(std::forward<T>(source));
    }
}

template <class X>
concept any_array = expression<X> && std::is_same_v<std::remove_cvref_t<X>, array<value_of<X>>>;
template <class X>
concept any_view = is_view<std::remove_cvref_t<X>>;
template <class X>
concept any_selection = is_selection<std::remove_cvref_t<X>>;
/// An `expr<T>` or a typed expression.
template <class X>
concept any_expr = expression<X> && !any_array<X> && !any_view<X> && !any_selection<X>;

/// `X`, as a forwarding reference deduces it, has elements that a view can refer to. The parts of a
/// `const expr<T>` are expressions, so that `c ? e["::-1"] : e` has a type.
template <class X>
concept viewable =
    any_array<X> || any_view<X> ||
    (any_expr<X> && std::is_lvalue_reference_v<X> && !std::is_same_v<X, const expr<value_of<X>>&>);

/// A non-const array, a view of non-const elements, or a non-const expression with a name.
template <class X>
concept writable =
    viewable<X> && (any_view<X> ? std::is_base_of_v<view<value_of<X>>, std::remove_cvref_t<X>>
                                : !std::is_const_v<std::remove_reference_t<X>>);

/// The `T` of a `view<T>` of `X`.
template <class X>
using viewed_element = std::conditional_t<writable<X>, value_of<X>, const value_of<X>>;

/// What indexing or transposing `X` gives: a view, or another expression of one that has no name.
template <class X>
using part_of = std::conditional_t<viewable<X>, view<viewed_element<X>>, lazy<value_of<X>>>;

template <class Result, class Source>
Result make_part(Source&& source, const axis_map& map, bool as_diagonal = false) {
    if constexpr (is_view<Result>) {
        return access::make<Result>(viewed(ref_of(std::forward<Source>(source)), map, as_diagonal));
    } else {
        return access::make<Result>(
            sliced(operand_of(std::forward<Source>(source)), map, as_diagonal));
    }
}

/// How an index was written, which decides whether it can select an element.
enum class spelling : std::uint8_t { integers, literal, mixed };

/// How `members` indexes and reads the values of one device. `over_ranks` in <kiln/mpi/array.hpp>
/// does the same for sharded values.
struct on_one_device {
    using base = bases::expression_base;

    template <class... Index>
    static constexpr bool is_advanced = advanced_index<Index...>;

    template <spelling How, class Source>
    static auto select(Source&& source, std::span<const subscript> index) {
        if constexpr (viewable<Source>) {
            using part = std::conditional_t<How == spelling::integers,
                                            indexed_view<viewed_element<Source>>, part_of<Source>>;
            return access::make<part>(
                indexed(ref_of(std::forward<Source>(source)), index, How == spelling::literal));
        } else {
            const axis_map map = index_map(source.shape(), index);
            return make_part<part_of<Source>>(std::forward<Source>(source), map);
        }
    }

    template <class Source, class... Index>
    static auto choose(Source&& source, Index&&... index) {
        using value = value_of<Source>;
        const auto entries = entries_of(std::forward<Index>(index)...);
        if constexpr (writable<Source>) {
            return access::make<selection<value>>(
                selected(ref_of(std::forward<Source>(source)), entries));
        } else {
            return access::make<lazy<value>>(
                gathered(operand_of(std::forward<Source>(source)), entries));
        }
    }

    template <class Source>
    static void read(const char* operation, const Source& source, void* element) {
        download_item(operation, operand_of(source), element);
    }
};

namespace bases {

#define KILN_DETAIL_INDEXING(Self, Home, qualifier)                                                \
    /** Indexing by integers, `slice`, `_`, `newaxis` and `ellipsis`. \badindex \isview */         \
    template <basic_index... Index>                                                                \
    auto operator()(const Index&... index) qualifier {                                             \
        return Home::template select < (integer<Index> && ...)                                     \
                   ? spelling::integers                                                            \
                   : spelling::mixed > (static_cast<Self qualifier>(*this),                        \
                                        std::array<subscript, sizeof...(Index)>{index...});        \
    }                                                                                              \
    /** Indexing with integer arrays and masks among the entries; see kiln::selection.             \
        \badindex \waitsif a mask must be counted. Otherwise the result is lazy. */                \
    template <class... Index>                                                                      \
        requires(Home::template is_advanced<Index...>)                                             \
    auto operator()(Index&&... index) qualifier {                                                  \
        return Home::choose(static_cast<Self qualifier>(*this), std::forward<Index>(index)...);    \
    }                                                                                              \
    /** The same as `x(index)`. \synonym */                                                        \
    template <class Index>                                                                         \
        requires basic_index<Index> || (Home::template is_advanced<Index>)                         \
    auto operator[](Index&& index) qualifier {                                                     \
        return static_cast<Self qualifier>(*this)(std::forward<Index>(index));                     \
    }                                                                                              \
    /** Indexing by a literal such as `m["1:-1, ::2"]`. A malformed one does not compile.          \
        \badindex \isview */                                                                       \
    auto operator[](const index_literal& index) qualifier {                                        \
        return index.with_entries([this](std::span<const subscript> entries) {                     \
            return Home::template select<spelling::literal>(static_cast<Self qualifier>(*this),    \
                                                            entries);                              \
        });                                                                                        \
    }

#define KILN_DETAIL_ALL_INDEXING(Self, Home)                                                       \
    KILN_DETAIL_INDEXING(Self, Home, &)                                                            \
    KILN_DETAIL_INDEXING(Self, Home, const&)                                                       \
    KILN_DETAIL_INDEXING(Self, Home, &&)                                                           \
    KILN_DETAIL_REFUSE(KILN_DETAIL_NO_INDEX, (class Index),                                        \
                       !any_index<Index> && !Home::template is_advanced<Index> &&                  \
                           !std::is_array_v<Index> && !std::is_same_v<Index, index_literal>)       \
    void operator[](const Index&) const& KILN_DETAIL_REFUSED;                                      \
    KILN_DETAIL_REFUSE(KILN_DETAIL_NO_INDEX, (class... Index),                                     \
                       !(any_index<Index> && ...) && !Home::template is_advanced<Index...>)        \
    void operator()(const Index&...) const& KILN_DETAIL_REFUSED;

/// The members that arrays, views and expressions have in common. `Self` supplies `shape()`.
template <class Self, class T, class Home = on_one_device>
class members : public Home::base {
public:
    /// The element type.
    using value_type = T;

    /// The number of axes.
    /// \usual \waitsif a mask has chosen the elements, and they have not been counted yet.
    [[nodiscard]] int ndim() const noexcept(knows_its_shape<Self>) {
        return ndim_of(self().shape());
    }

    /// The number of elements.
    /// \usual \waitsif a mask has chosen the elements, and they have not been counted yet.
    [[nodiscard]] std::int64_t size() const noexcept(knows_its_shape<Self>) {
        return element_count(self().shape());
    }

    /// The only element, read from the device.
    /// \throws value_error unless `size()` is 1.
    /// \waits
    [[nodiscard]] T item() const { return only_element("item"); }

    /// Whether the only element is non-zero.
    /// \throws value_error unless `size()` is 1.
    /// \waits
    explicit operator bool() const { return only_element("bool") != T{}; }

    KILN_DETAIL_ALL_INDEXING(Self, Home)

private:
    [[nodiscard]] const Self& self() const noexcept { return static_cast<const Self&>(*this); }

    [[nodiscard]] T only_element(const char* operation) const {
        T value{};
        Home::read(operation, self(), &value);
        return value;
    }
};

} // namespace bases

} // namespace kiln::detail

// A conversion to `ptrdiff_t` would let the built-in `n["text"]` compete with an index literal.
#define KILN_DETAIL_REFUSE_NUMBER                                                                  \
    KILN_DETAIL_REFUSE_CONVERSION(                                                                 \
        "reading a value waits for the device, so it is explicit: write x.item()",                 \
        (::kiln::detail::real_number Number), !std::is_same_v<Number, std::ptrdiff_t>)             \
    operator Number() const KILN_DETAIL_REFUSED;

// The conversion to `array<T>`, and the refusal of one to `array<T>&`. Both have the same
// qualifier, so the first is preferred only because it is not a template. g++ warns of any other
// way to choose between them.
#define KILN_DETAIL_CONVERT_TO_ARRAY(T, qualifier)                                                 \
    /** A new array with its values. \usual \nowait */                                             \
    operator ::kiln::array<T>() qualifier {                                                        \
        return ::kiln::array<T>(static_cast<own_type qualifier>(*this));                           \
    }                                                                                              \
    KILN_DETAIL_REFUSE_CONVERSION(                                                                 \
        "only an array or a named expression binds to array<T>&: let the function "                \
        "take view<T>, or name eval(x) and pass that",                                             \
        (std::same_as<::kiln::array<T>> Array), true)                                              \
    operator Array&() qualifier KILN_DETAIL_REFUSED;
