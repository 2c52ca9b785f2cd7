// Timing NumPy, as a baseline.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace perf {

/// The median seconds of three runs of the Python `statement` after `setup`, if `python3` has
/// NumPy. Both go through a shell, so they must be the benchmark's own text, with no double quotes.
inline std::optional<double> numpy_seconds(const std::string& setup, const std::string& statement) {
    const std::string command = "python3 2>/dev/null -c \"import timeit, numpy as np; " + setup +
                                "; print(np.median(timeit.repeat(r'''" + statement +
                                "''', number=1, repeat=3, globals=globals())))\"";
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output{popen(command.c_str(), "r"),
                                                                 pclose};
    std::array<char, 64> line{};
    if (!output || std::fgets(line.data(), line.size(), output.get()) == nullptr) {
        return std::nullopt;
    }
    return std::strtod(line.data(), nullptr);
}

} // namespace perf
