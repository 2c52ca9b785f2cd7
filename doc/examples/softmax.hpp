// Softmax along the last axis: one launch, which reads each row once.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

inline kiln::array<float> softmax(const kiln::array<float>& x) {
    const auto e = kiln::exp(x - kiln::max(x, -1, kiln::keepdims));
    return e / kiln::sum(e, -1, kiln::keepdims);
}

} // namespace examples
