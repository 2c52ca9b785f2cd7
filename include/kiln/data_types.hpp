// Questions about element types, answered at compile time. Wherever one takes a type, that may also
// be the type of an array, a view or an expression, which stands for its elements.
#pragma once

#include <array>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <type_traits>

#include <kiln/detail/operand.hpp>

namespace kiln {

namespace detail {

template <class T>
concept has_element_type = expression<T> || element<std::remove_cvref_t<T>>;

template <has_element_type T>
inline constexpr dtype element_type = operand_type_of<std::remove_cvref_t<T>>().type;

/// Not defined: a call in a constant expression is the error message.
void unknown_name_for_a_kind_of_type();

/// One of the array API's names for a set of types, checked at compile time.
class kind_name {
public:
    consteval kind_name(const char* text) {
        const std::string_view name = text;
        const auto from = [&](kind first, kind last) {
            first_ = first;
            last_ = last;
        };
        if (name == "bool") {
            from(kind::boolean, kind::boolean);
        } else if (name == "unsigned integer") {
            from(kind::unsigned_integer, kind::unsigned_integer);
        } else if (name == "signed integer") {
            from(kind::signed_integer, kind::signed_integer);
        } else if (name == "integral") {
            from(kind::unsigned_integer, kind::signed_integer);
        } else if (name == "real floating") {
            from(kind::floating, kind::floating);
        } else if (name == "complex floating") {
            from(kind::complex, kind::complex);
        } else if (name == "numeric") {
            from(kind::unsigned_integer, kind::complex);
        } else {
            unknown_name_for_a_kind_of_type();
        }
    }

    [[nodiscard]] constexpr bool holds(dtype type) const noexcept {
        return first_ <= kind_of(type) && kind_of(type) <= last_;
    }

private:
    kind first_{};
    kind last_{};
};

} // namespace detail

/// The element type that arrays of these types promote to. For the type that a scalar gives, take
/// the `value_type` of `x + 1`.
template <detail::has_element_type First, detail::has_element_type... More>
using result_type = detail::type_of<detail::common_type(
    std::array{detail::operand_type{detail::element_type<First>},
               detail::operand_type{detail::element_type<More>}...})>;

/// Whether `From` promotes to `To`, which NumPy calls a safe cast.
template <detail::has_element_type From, detail::has_element_type To>
[[nodiscard]] constexpr bool can_cast() noexcept {
    return detail::promote(detail::element_type<From>, detail::element_type<To>) ==
           detail::element_type<To>;
}

/// Whether `T` is of this kind: "bool", "signed integer", "unsigned integer", "integral",
/// "real floating", "complex floating" or "numeric". Any other name does not compile.
template <detail::has_element_type T>
[[nodiscard]] constexpr bool isdtype(detail::kind_name kind) noexcept {
    return kind.holds(detail::element_type<T>);
}

/// Whether `T` is of any of these kinds.
template <detail::has_element_type T>
[[nodiscard]] constexpr bool isdtype(std::initializer_list<detail::kind_name> kinds) noexcept {
    bool found = false;
    for (const detail::kind_name kind : kinds) {
        found = found || isdtype<T>(kind);
    }
    return found;
}

/// What `finfo` gives.
template <class T>
struct finfo_result {
    /// The type that it describes.
    using dtype = T;
    int bits;          ///< The type's width.
    T eps;             ///< The step from 1 to the next value.
    T max;             ///< The greatest finite value.
    T min;             ///< `-max`.
    T smallest_normal; ///< The least positive value that has all its digits.
};

/// What `iinfo` gives.
template <class T>
struct iinfo_result {
    /// The type that it describes.
    using dtype = T;
    int bits; ///< The type's width.
    T max;    ///< The greatest value.
    T min;    ///< The least value.
};

/// The limits of a floating type, or of the parts of a complex one.
template <detail::has_element_type T>
    requires(detail::is_inexact(detail::element_type<T>))
[[nodiscard]] constexpr auto finfo() noexcept {
    using real = detail::type_of<detail::real_type(detail::element_type<T>)>;
    using limits = std::numeric_limits<real>;
    return finfo_result<real>{8 * sizeof(real), limits::epsilon(), limits::max(), limits::lowest(),
                              limits::min()};
}

/// The limits of an integer type.
template <detail::has_element_type T>
    requires(detail::is_integer(detail::element_type<T>))
[[nodiscard]] constexpr auto iinfo() noexcept {
    using whole = detail::type_of<detail::element_type<T>>;
    using limits = std::numeric_limits<whole>;
    return iinfo_result<whole>{8 * sizeof(whole), limits::max(), limits::min()};
}

} // namespace kiln
