// Printing arrays as NumPy's `print` does.
#pragma once

#include <iosfwd>
#include <string>

#include <kiln/detail/operand.hpp>

namespace kiln {

namespace detail {

std::string format(const operand& value);
std::ostream& print(std::ostream& out, const operand& value);

} // namespace detail

/// NumPy's `str(x)`. Past 1000 elements it shows, and downloads, only the edges. The locale does
/// not affect it, and there are no options. \usual \waits
template <expression X>
[[nodiscard]] std::string to_string(const X& x) {
    return detail::format(detail::operand_of(x));
}

/// Writes `to_string(x)`. \usual \waits
template <expression X>
std::ostream& operator<<(std::ostream& out, const X& x) {
    return detail::print(out, detail::operand_of(x));
}

} // namespace kiln
