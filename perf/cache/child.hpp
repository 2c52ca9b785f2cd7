// Measuring in a new process, whose driver has an empty cache.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>

#include "../../test/support/scratch_folder.hpp"

namespace perf {

/// Runs this program again as `PROGRAM --child WORK`, with `mode` as KILN_CACHE and `cache` as
/// KILN_CACHE_DIR. Returns the line that it prints.
inline std::istringstream run_child(const std::string& work, const char* mode,
                                    const std::filesystem::path& cache) {
    const kiln_test::scratch_folder drivers;
    // NOLINTBEGIN(concurrency-mt-unsafe): the driver's threads are idle.
    setenv("KILN_CACHE", mode, 1);
    setenv("KILN_CACHE_DIR", cache.c_str(), 1);
    setenv("POCL_CACHE_DIR", drivers.path().c_str(), 1);
    setenv("CUDA_CACHE_PATH", drivers.path().c_str(), 1);
    setenv("KILN_PERF_CHILD", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
    setenv("KILN_PERF_WORK", work.c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    std::FILE* const child = popen(R"(exec "$KILN_PERF_CHILD" --child "$KILN_PERF_WORK")", "r");
    std::array<char, 100> line{};
    if (child == nullptr || std::fgets(line.data(), line.size(), child) == nullptr ||
        pclose(child) != 0) {
        throw std::runtime_error{"the child process failed"};
    }
    return std::istringstream{line.data()};
}

} // namespace perf
