// Checks of counts and values, for any test framework. <kiln/boost_test.hpp> wraps them in macros.
#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <utility>

#include <kiln/counters.hpp>
#include <kiln/creation.hpp>
#include <kiln/detail/listed.hpp>

namespace kiln {

/// The verdict of a check. It converts to `bool`, and prints as its message.
struct [[nodiscard]] check_result {
    bool passed = false; ///< Whether the check held.
    std::string message; ///< What was expected and, after a failure, what happened.

    /// Whether it passed.
    explicit operator bool() const noexcept { return passed; }

    /// Writes the message. \usual \nowait
    friend std::ostream& operator<<(std::ostream& out, const check_result& result) {
        return out << result.message;
    }
};

namespace detail {

struct tolerance {
    double relative = 0;
    double absolute = 0;
};

/// `counter` has the programs to report, from number `first` on.
check_result check_count(const char* singular, const char* plural, std::size_t expected,
                         std::size_t actual, const compile_counter& counter, std::size_t first = 0);
check_result check_values(const operand& actual, const operand& expected, tolerance allowed);
check_result check_values(const operand& actual, const nested_list& expected, tolerance allowed);

} // namespace detail

/// Runs `block`, and passes if it uses exactly so many distinct programs, cached or not. \runsblock
template <class Block>
check_result check_shapes(std::size_t expected, Block&& block) {
    const compile_counter counter;
    std::forward<Block>(block)();
    return detail::check_count("shape", "shapes", expected, counter.shapes(), counter);
}

/// Runs `block`, and passes if it uses exactly so many programs that `whole_test` has not seen.
/// With that counter made first in a test, they are what would compile if the test ran alone.
/// \runsblock
template <class Block>
check_result check_compiles(const compile_counter& whole_test, std::size_t expected,
                            Block&& block) {
    const std::size_t before = whole_test.shapes();
    std::forward<Block>(block)();
    return detail::check_count("compile", "compiles", expected, whole_test.shapes() - before,
                               whole_test, before);
}

/// Runs `block`, and passes if it enqueues exactly so many kernels. Those of a reduction or a sort
/// depend on its size and on the device. \runsblock
template <class Block>
check_result check_launches(std::size_t expected, Block&& block) {
    const compile_counter counter;
    std::forward<Block>(block)();
    return detail::check_count("launch", "launches", expected, counter.launches(), counter);
}

/// Passes if the shapes are equal and `|actual - expected| <= atol + rtol * |expected|` everywhere.
/// A NaN matches a NaN. A host range is read in C order, and needs only the right size. An array of
/// shape `{}` stands for every element, and 64-bit integers are compared exactly.
/// \throws value_error if a tolerance is negative or NaN.
/// \waits
template <expression Actual, detail::listed Expected>
check_result check_close(const Actual& actual, const Expected& expected, double rtol = 1e-5,
                         double atol = 1e-8) {
    if constexpr (expression<Expected>) {
        return detail::check_values(detail::operand_of(actual), detail::operand_of(expected),
                                    {rtol, atol});
    } else {
        const bool fits = std::cmp_equal(std::ranges::size(expected), actual.size());
        return check_close(actual, asarray(expected, fits ? actual.shape() : shape{-1}), rtol,
                           atol);
    }
}

/// The same for a braced list, or one number for every element. They are first rounded to the type
/// of `actual`, if that is not an integer. \likewise
template <expression Actual>
check_result check_close(const Actual& actual, const detail::nested_list& expected,
                         double rtol = 1e-5, double atol = 1e-8) {
    return detail::check_values(detail::operand_of(actual), expected, {rtol, atol});
}

/// `check_close` with no tolerance. \usual \waits
template <expression Actual, detail::listed Expected>
check_result check_equal(const Actual& actual, const Expected& expected) {
    return check_close(actual, expected, 0, 0);
}

/// The same for a braced list or a number. \likewise
template <expression Actual>
check_result check_equal(const Actual& actual, const detail::nested_list& expected) {
    return check_close(actual, expected, 0, 0);
}

} // namespace kiln
