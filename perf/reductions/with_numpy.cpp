#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "reductions/jobs.hpp"

namespace perf {

std::optional<double> time_with_numpy(const job& task) {
    static constexpr std::array statements{
        "a.sum(axis)", "((a - b) ** 2).sum()", "a.max(axis)", "a.argmax(axis)",
        "e = np.exp(a - a.max(1, keepdims=True)); e /= e.sum(1, keepdims=True)"};
    const std::string command = "python3 2>/dev/null -c \"import timeit, numpy as np; a = "
                                "np.random.default_rng(1).random((" +
                                std::to_string(task.rows) + ", " + std::to_string(task.columns) +
                                "), np.float32); b = a + 1; axis = " +
                                (task.axis == job::all_axes ? "None" : std::to_string(task.axis)) +
                                "; print(np.median(timeit.repeat('" +
                                statements.at(static_cast<std::size_t>(task.what)) +
                                "', number=1, repeat=3, globals=globals())))\"";
    // NOLINTNEXTLINE(cert-env33-c): the command is made of this program's own constants.
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output{popen(command.c_str(), "r"),
                                                                 pclose};
    std::array<char, 64> line{};
    if (!output || std::fgets(line.data(), line.size(), output.get()) == nullptr) {
        return std::nullopt;
    }
    return std::strtod(line.data(), nullptr);
}

} // namespace perf
