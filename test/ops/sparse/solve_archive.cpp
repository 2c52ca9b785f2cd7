// solve_archive MATRIX.npz B.npy OUT.npz, for with_scipy.py. A square matrix is also solved.
#include <iostream>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

int main(int argc, char** argv) try {
    const std::vector<std::string> paths(argv + 1, argv + argc);
    const auto m = kiln::sparse::load_npz<double>(paths.at(0));
    const auto b = kiln::load<double>(paths.at(1));
    std::vector<kiln::named_array> results{{"product", kiln::matmul(m, b)},
                                           {"diagonal", kiln::diagonal(m)}};
    if (m.shape()[0] == m.shape()[1]) {
        const auto solved = kiln::sparse::cg(m, b, {.rtol = 1e-9});
        results.emplace_back("x", solved.x);
        results.emplace_back("iterations", kiln::asarray(solved.iterations));
    }
    kiln::savez(paths.at(2), results);
} catch (const kiln::io_error& mistake) {
    std::cerr << mistake.what() << '\n';
    return 3;
}
