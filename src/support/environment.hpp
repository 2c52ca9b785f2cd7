// Environment variables.
#pragma once

#include <cstdlib>
#include <string>

namespace kiln::detail {

/// The variable's value; empty if it is unset.
inline std::string environment(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): kiln never sets one.
    return value != nullptr ? value : "";
}

} // namespace kiln::detail
