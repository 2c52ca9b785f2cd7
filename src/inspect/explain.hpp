// Says what the runner would do with a statement, without compiling or launching.
#pragma once

#include <string>

#include "ir/statement.hpp"
#include "device/device.hpp"

namespace kiln::detail::plan {

/// The text of each distinct program.
std::string source_of(const ir::statement& work, const ir::target& device);

/// The kernels, the temporaries and every argument.
std::string explain(const ir::statement& work, const runtime::device& device);

} // namespace kiln::detail::plan
