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
        requires(!is_operand<T>)
    foreign_operand(const T& /*any*/) noexcept {}
};

/// `Op` has operands that kiln knows, but is not defined for their types.
template <op Op, class... Operands>
concept undefined_for = (is_operand<Operands> && ...) && (is_kiln_operand<Operands> || ...) &&
                        !defined_for<Op, Operands...>;

} // namespace kiln::detail

#define KILN_DETAIL_UNWRAP(...) __VA_ARGS__

// `KILN_DETAIL_REFUSE` and `KILN_DETAIL_REFUSED` stand around the declaration of a function
// template that cannot be called. `parameters` are its template parameters, in parentheses, and the
// rest is its constraint. g++ shows the text as a part of the deleted function's signature, and
// clang as the error itself. With both, a concept sees an invalid call. Conversions use
// `KILN_DETAIL_REFUSE_CONVERSION`, because clang ignores `diagnose_if` on an implicit one. That
// macro's `unavailable` would not do for operators, which clang then reports twice.
// clang-format off
#ifdef __clang__
#define KILN_DETAIL_REFUSE(text, parameters, ...)                                                  \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wgcc-compat\"")          \
    template <KILN_DETAIL_UNWRAP parameters> requires(__VA_ARGS__)                                 \
    __attribute__((diagnose_if(true, text, "error"))) _Pragma("clang diagnostic pop")
#define KILN_DETAIL_REFUSE_CONVERSION(text, parameters, ...)                                       \
    template <KILN_DETAIL_UNWRAP parameters> requires(__VA_ARGS__) __attribute__((unavailable(text)))
#define KILN_DETAIL_REFUSED
#else
#define KILN_DETAIL_REFUSE(text, parameters, ...)                                                  \
    template <KILN_DETAIL_UNWRAP parameters, ::kiln::detail::advice = text> requires(__VA_ARGS__)
#define KILN_DETAIL_REFUSE_CONVERSION KILN_DETAIL_REFUSE
#define KILN_DETAIL_REFUSED = delete
#endif
// clang-format on

#define KILN_DETAIL_COMPLEX_TO_REAL                                                                \
    "complex values do not convert to real ones: write real(z), abs(z) or astype<T>(z)"
#define KILN_DETAIL_WRONG_TYPES                                                                    \
    "NumPy does not define this operation for these element types: write astype<T>(x)"
#define KILN_DETAIL_FOREIGN                                                                        \
    "an operand must be an array, an expression or a number: write asarray(x) to upload host data"
#define KILN_DETAIL_NO_INDEX                                                                       \
    "an index is an integer, a slice, an array of integers or bools, or alone in [] a literal: "   \
    "write astype<int>(x) or static_cast<int>(x)"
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
