// Environment variables.
#pragma once

#include <cstdlib>
#include <string>

namespace kiln::detail {

/// The variable's value; empty if it is unset.
inline std::string environment(const char* name) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): kiln sets one only as the program loads.
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace kiln::detail
