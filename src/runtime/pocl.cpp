#include "runtime/pocl.hpp"

#include <charconv>
#include <cstdlib>
#include <string>

namespace kiln::detail::runtime {

bool is_pocl(const device_info& info) { return info.platform == "Portable Computing Language"; }

void stop_pocl_rereading(const device_info& info) {
    const std::string& version = info.driver_version;
    int major = 0;
    std::from_chars(version.data(), version.data() + version.size(), major);
    if (is_pocl(info) && major >= 7) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): once, just after PoCL has set some of its own.
        [[maybe_unused]] static const int status = setenv(pocl_rereading, "0", 0);
    }
}

} // namespace kiln::detail::runtime
