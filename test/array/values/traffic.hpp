// What some statements make the device do.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kiln/kiln.hpp>

namespace kiln_test {

struct traffic {
    std::size_t launches = 0;
    std::uint64_t kernel_bytes = 0; ///< Read and written by kernels.
    std::size_t copies = 0;         ///< From one buffer to another.
    std::uint64_t copied_bytes = 0; ///< Read and written by those.
};

template <class Action>
traffic traffic_of(const Action& action) {
    const kiln::profiler watch;
    action();
    traffic total;
    for (const kiln::profile_row& row : watch.rows()) {
        if (row.name == "copy") {
            total.copies = row.launches;
            total.copied_bytes = row.bytes;
        } else if (row.name != "upload" && row.name != "download" && row.name != "fill") {
            total.launches += row.launches;
            total.kernel_bytes += row.bytes;
        }
    }
    return total;
}

} // namespace kiln_test
