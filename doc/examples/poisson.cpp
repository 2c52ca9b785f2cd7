// poisson CHARGES.npy POTENTIAL.npy: the potential of charges on a grid whose border is grounded.
#include <cstdint>
#include <iostream>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

/// Each edge between two nodes adds four entries, as an element does in a finite-element code.
kiln::sparse::csr<double> laplacian(std::int64_t height, std::int64_t width) {
    std::vector<double> values;
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> columns;
    const auto add = [&](std::int64_t row, std::int64_t column, double value) {
        if (row >= 0 && column >= 0) {
            rows.push_back(row);
            columns.push_back(column);
            values.push_back(value);
        }
    };
    // A node on the border is no unknown, and gets the number -1.
    const auto node = [&](std::int64_t y, std::int64_t x) {
        return y >= 0 && y < height && x >= 0 && x < width ? y * width + x : -1;
    };
    for (std::int64_t y = 0; y <= height; ++y) {
        for (std::int64_t x = 0; x <= width; ++x) {
            for (const std::int64_t other : {node(y - 1, x), node(y, x - 1)}) {
                add(node(y, x), node(y, x), 1);
                add(other, other, 1);
                add(node(y, x), other, -1);
                add(other, node(y, x), -1);
            }
        }
    }
    return kiln::sparse::from_triplets<double>(values, rows, columns,
                                               {height * width, height * width});
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: poisson CHARGES.npy POTENTIAL.npy\n";
        return 2;
    }
    const kiln::array<double> charges = kiln::load<double>(argv[1]);
    const auto matrix = laplacian(charges.shape()[0], charges.shape()[1]);
    const auto solved = kiln::sparse::cg(matrix, kiln::ravel(charges), {.rtol = 1e-9});
    std::cout << matrix.nnz() << " entries, " << solved.iterations << " iterations, residual "
              << solved.residual << '\n';
    if (!solved.converged) {
        std::cerr << "cg did not converge\n";
        return 1;
    }
    kiln::save(argv[2], kiln::reshape(solved.x, charges.shape()));
} catch (const kiln::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
