// Reading what kiln would run. Nothing here launches, and only a library operation such as a sort
// compiles.
#pragma once

#include <string>

#include <kiln/batch.hpp>
#include <kiln/detail/operand.hpp>

namespace kiln {

namespace detail {

std::string source(const operand& value);
std::string explain(const operand& value);
std::string source(block body);
std::string explain(block body);

} // namespace detail

/// The OpenCL C that `eval(x)` runs on the device of its operands. \usual \nowait
template <expression X>
[[nodiscard]] std::string source(const X& x) {
    return detail::source(detail::operand_of(x));
}

/// What `eval(x)` does: its kernels, its temporaries, and each argument's tag, type and value.
/// \usual \nowait
template <expression X>
[[nodiscard]] std::string explain(const X& x) {
    return detail::explain(detail::operand_of(x));
}

/// The OpenCL C of each program that the statements of `body` would run, exactly as the driver gets
/// it: `source([&] { v += 0.5; })`. No array changes.
/// \throws value_error if `body` reads on the host, or does anything else that `record` refuses.
/// \nowait
template <std::invocable Body>
    requires(!expression<Body>)
[[nodiscard]] std::string source(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    return detail::source(detail::block{&call});
}

/// What the statements of `body` would do, one after another. It is like `source` otherwise.
/// \throws value_error where `source` does.
/// \nowait
template <std::invocable Body>
    requires(!expression<Body>)
[[nodiscard]] std::string explain(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    return detail::explain(detail::block{&call});
}

} // namespace kiln
