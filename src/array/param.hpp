// The nodes behind params.
#pragma once

#include <kiln/param.hpp>

namespace kiln::detail {

/// A param of the library's own, which may be made during a recording.
node_ptr make_source(const scalar& value);

} // namespace kiln::detail
