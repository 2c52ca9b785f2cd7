// Numbers as arguments of the library's own kernels.
#pragma once

#include "device/program.hpp"
#include "ir/scalar.hpp"

namespace kiln::detail {

/// `value` as a kernel's argument of `type`, which must hold it.
inline runtime::argument real_argument(const scalar& value, dtype type) {
    return runtime::argument::value(ir::encode("", value, type), size_of(type));
}

inline runtime::argument real_argument(double value, dtype type = dtype::float64) {
    return real_argument(scalar{value}, type);
}

} // namespace kiln::detail
