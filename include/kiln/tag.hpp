// Names for kernel arguments.
#pragma once

#include <array>
#include <cstddef>

#include <kiln/detail/identifier.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

/// A string literal as a template argument.
template <std::size_t Size>
struct fixed_string {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): binds a string literal.
    consteval fixed_string(const char (&literal)[Size]) {
        for (std::size_t i = 0; i < Size; ++i) {
            text[i] = literal[i];
        }
    }

    std::array<char, Size> text{};
};

template <fixed_string Name>
concept identifier = is_identifier({Name.text.data(), Name.text.size() - 1});

namespace bases {

/// A named scalar, which promotes as the plain one does. `Anchor` leads argument-dependent lookup
/// to the operators of `kiln`.
template <number T, class Anchor = shape>
class tagged_scalar : public operand_base {
public:
    using value_type = T;

    tagged_scalar(T value, const char* name) noexcept : value_{value}, name_{name} {}

private:
    friend struct detail::access;

    [[nodiscard]] operand as_ref(bool /*is_temporary*/) const noexcept {
        return {.type = operand_type_of<T>(), .value = scalar{value_}, .tag = name_};
    }

    T value_;
    const char* name_;
};

} // namespace bases

} // namespace detail

/// Names a scalar in the generated kernel and in `explain`. The name is part of the expression's
/// shape. One name on two different values in a statement is a `value_error`. `Name` must be an
/// identifier, and one that the kernel already uses gets the prefix `tag_`.
template <detail::fixed_string Name, detail::number T>
    requires detail::identifier<Name>
[[nodiscard]] detail::bases::tagged_scalar<T> tag(T value) noexcept {
    return {value, Name.text.data()};
}

/// The same for an array, a view or an intermediate result. \usual \lazy
template <detail::fixed_string Name, expression X>
    requires detail::identifier<Name>
[[nodiscard]] detail::lazy<detail::value_of<X>> tag(X&& x) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(
        detail::tagged(detail::operand_of(std::forward<X>(x)), Name.text.data()));
}

} // namespace kiln
