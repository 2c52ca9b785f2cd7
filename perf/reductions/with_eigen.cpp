#include <Eigen/Core>

#include "reductions/jobs.hpp"

namespace perf {

void run_with_eigen(const job& task, const float* a, const float* b, std::vector<float>& results) {
    using matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Eigen::Map<const matrix> x{a, task.rows, task.columns};
    const Eigen::Map<const matrix> y{b, task.rows, task.columns};
    Eigen::Map<Eigen::ArrayXf> column{results.data(), std::ssize(results)};
    Eigen::Map<matrix> row{results.data(), 1, std::ssize(results)};
    switch (task.what) {
    case work::sum:
        if (task.axis == job::all_axes) {
            results[0] = x.sum();
        } else if (task.axis == 0) {
            row = x.colwise().sum();
        } else {
            column = x.rowwise().sum();
        }
        break;
    case work::squared_distance:
        results[0] = (x - y).square().sum();
        break;
    case work::max:
        results[0] = x.maxCoeff<Eigen::PropagateNaN>();
        break;
    case work::argmax:
        for (Eigen::Index i = 0, found = 0; i < task.rows; ++i) {
            x.row(i).maxCoeff(&found);
            results[i] = static_cast<float>(found);
        }
        break;
    case work::softmax:
        for (Eigen::Index i = 0; i < task.rows; ++i) {
            auto out = row.middleCols(i * task.columns, task.columns);
            out = (x.row(i) - x.row(i).maxCoeff()).exp();
            out /= out.sum();
        }
        break;
    }
}

} // namespace perf
