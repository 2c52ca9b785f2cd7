// Reporting what another library compiles for itself.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cache/tally.hpp"

namespace kiln::detail::cache {

/// Stands for a foreign program in `count_use`.
using foreign_program = std::shared_ptr<const shape_record>;

/// What is known of a foreign program. Either text may be empty.
struct foreign_text {
    /// Equal for builds of the same program. A report compares those with the same first word.
    std::string identity;
    std::string source;
    bool is_from_source = true;
};

/// Calls `compile`, and counts and logs that as one compile. It throws instead if compiles are
/// forbidden. `known` is read only afterwards, so `compile` may fill it in.
foreign_program compile_foreign(const std::string& description,
                                const std::function<void()>& compile,
                                const foreign_text& known = {});

} // namespace kiln::detail::cache
