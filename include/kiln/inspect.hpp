// Reading what kiln would run. Nothing here compiles or launches.
#pragma once

#include <string>

#include <kiln/detail/operand.hpp>

namespace kiln {

namespace detail {

std::string source(const operand& value);
std::string explain(const operand& value);

} // namespace detail

/// The OpenCL C that `eval(x)` runs on the device of its operands.
template <expression X>
[[nodiscard]] std::string source(const X& x) {
    return detail::source(detail::operand_of(x));
}

/// What `eval(x)` does: its kernels, its temporaries, and each argument's tag, type and value.
template <expression X>
[[nodiscard]] std::string explain(const X& x) {
    return detail::explain(detail::operand_of(x));
}

} // namespace kiln
