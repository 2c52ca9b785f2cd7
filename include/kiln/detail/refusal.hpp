// Overloads that refuse a mistake, and say what to write in the compiler's first error.
#pragma once

#include <cstddef>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// A string literal as a template argument.
template <std::size_t Size>
struct advice {
    // NOLINTBEGIN(modernize-avoid-c-arrays): g++ prints only a plain array as text.
    consteval advice(const char (&literal)[Size]) {
        for (std::size_t i = 0; i < Size; ++i) {
            text[i] = literal[i];
        }
    }

    char text[Size]{};
    // NOLINTEND(modernize-avoid-c-arrays)
};

// The parameters of the refusals. Each needs a conversion, so an exact match is always better.
struct any_operand {
    any_operand(const bases::operand_base& /*any*/) noexcept {}
};
struct anything {
    template <class T>
    anything(const T& /*any*/) noexcept {}
};
struct foreign_operand {
    template <class T>
        requires(!is_kiln_operand<T>)
    foreign_operand(const T& /*any*/) noexcept {}
};

} // namespace kiln::detail

#define KILN_DETAIL_UNWRAP(...) __VA_ARGS__

// Declares a function template that cannot be called. `parameters` are its template parameters, in
// parentheses, and the rest is its declaration. g++ shows the text as a part of the deleted
// function's signature, and clang as the error itself. With both, a concept sees an invalid call.
// clang-format off
#ifdef __clang__
#define KILN_DETAIL_REFUSE(text, parameters, ...)                                                  \
    _Pragma("clang diagnostic push")                                                               \
    _Pragma("clang diagnostic ignored \"-Wgcc-compat\"")                                           \
    template <KILN_DETAIL_UNWRAP parameters>                                                       \
    __VA_ARGS__ __attribute__((diagnose_if(true, text, "error")));                                 \
    _Pragma("clang diagnostic pop")
#else
#define KILN_DETAIL_REFUSE(text, parameters, ...)                                                  \
    template <KILN_DETAIL_UNWRAP parameters, ::kiln::detail::advice = text>                        \
    __VA_ARGS__ = delete;
#endif
// clang-format on

#define KILN_DETAIL_COMPLEX_TO_REAL                                                                \
    "complex values do not convert to real ones: write real(z), abs(z) or astype<T>(z)"
#define KILN_DETAIL_NARROWED                                                                       \
    "the result is of a wider kind than the destination: write x = astype<T>(...), or give the "   \
    "result a new name"
#define KILN_DETAIL_NAMED_VIEW                                                                     \
    "a named view cannot be rebound: write row(ellipsis) = other to copy the elements, or give "   \
    "the other view a new name"
#define KILN_DETAIL_NAMED_SELECTION                                                                \
    "a named selection is a value: write a[indices] = x to change the array, or name "             \
    "eval(a[indices]) to change a copy"
#define KILN_DETAIL_READ_ONLY                                                                      \
    "this is read-only or has no name: write to a non-const array, a view of one, or eval(x)"
