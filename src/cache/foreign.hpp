// Reporting what another library compiles for itself.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cache/tally.hpp"

namespace kiln::detail::cache {

/// Stands for a foreign program in `count_use`.
using foreign_program = std::shared_ptr<const shape_record>;

/// Calls `compile`, unless compiles are forbidden, and counts and logs it as one build from source.
foreign_program compile_foreign(const std::string& description,
                                const std::function<void()>& compile);

} // namespace kiln::detail::cache
