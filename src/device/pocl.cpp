#include "device/pocl.hpp"

#include <cstdlib>

namespace kiln::detail::runtime {

namespace {

/// By the time that PoCL tells its version, it has started threads that read the environment. The
/// priority puts this before the constructors of the user's globals, which may start threads too.
[[gnu::constructor(101)]] void stop_pocl_rereading() {
    setenv(pocl_rereading, "0", 0); // NOLINT(concurrency-mt-unsafe)
}

} // namespace

bool is_pocl(const device_info& info) { return info.platform == "Portable Computing Language"; }

} // namespace kiln::detail::runtime
