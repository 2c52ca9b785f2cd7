#include <array>

#include "reductions/jobs.hpp"
#include "support/numpy.hpp"

namespace perf {

std::optional<double> time_with_numpy(const job& task) {
    static constexpr std::array statements{
        "a.sum(axis)", "((a - b) ** 2).sum()", "a.max(axis)", "a.argmax(axis)",
        "e = np.exp(a - a.max(1, keepdims=True)); e /= e.sum(1, keepdims=True)"};
    const std::string setup = "a = np.random.default_rng(1).random((" + std::to_string(task.rows) +
                              ", " + std::to_string(task.columns) +
                              "), np.float32); b = a + 1; axis = " +
                              (task.axis == job::all_axes ? "None" : std::to_string(task.axis));
    return numpy_seconds(setup, statements.at(static_cast<std::size_t>(task.what)));
}

} // namespace perf
