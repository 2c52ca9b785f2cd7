// Matrices on the host: seeded ones of the kinds that trouble factorizations, and the arithmetic
// that checks results.
#pragma once

#include <complex>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace kiln_test {

using wide = std::complex<double>;

struct host_matrix {
    host_matrix(std::int64_t height, std::int64_t width)
        : rows{height}, columns{width}, elements(height * width) {}

    wide& operator()(std::int64_t i, std::int64_t j) { return elements[i * columns + j]; }
    wide operator()(std::int64_t i, std::int64_t j) const { return elements[i * columns + j]; }

    std::int64_t rows;
    std::int64_t columns;
    std::vector<wide> elements;
};

host_matrix operator*(const host_matrix& x, const host_matrix& y);
host_matrix operator*(host_matrix x, double factor);
host_matrix operator-(host_matrix x, const host_matrix& y);
host_matrix adjoint(const host_matrix& x);
host_matrix identity(std::int64_t side);
/// `values` has one row or one column.
host_matrix diagonal_matrix(const host_matrix& values, std::int64_t rows, std::int64_t columns);
/// `x` with `filler` above the diagonal, or below it.
host_matrix with_triangle(host_matrix x, bool is_lower, wide filler = 0);
/// The largest sum along a column, or NaN if there is one.
double norm(const host_matrix& x);

enum class matrix_kind : std::uint8_t {
    random,
    graded,    ///< Singular values fall evenly over most of the type's digits.
    clustered, ///< All but one singular value lie within a few roundings of each other.
    huge,      ///< Its norm is 2^-20 of the largest number.
    tiny,      ///< Its norm is 2^20 times the least normal number.
    // These are singular.
    half_rank,
    ones,
    zeros,
};

/// The matrices that `make` gives are of moderate size, and this times them goes to the device.
double scale_of(matrix_kind kind, bool is_double);

class matrix_maker {
public:
    matrix_maker(unsigned seed, bool is_complex, double epsilon)
        : bits_{seed}, is_complex_{is_complex}, epsilon_{epsilon} {}

    host_matrix general(matrix_kind kind, std::int64_t rows, std::int64_t columns);
    /// Its eigenvalues are the kind's singular values, with both signs unless it `is_definite`.
    host_matrix hermitian(matrix_kind kind, std::int64_t side, bool is_definite);
    host_matrix noise(std::int64_t rows, std::int64_t columns);
    /// In descending order, as a row.
    [[nodiscard]] host_matrix singular_values(matrix_kind kind, std::int64_t count) const;

private:
    host_matrix orthonormal(std::int64_t height, std::int64_t count);

    std::mt19937 bits_;
    bool is_complex_;
    double epsilon_;
};

} // namespace kiln_test
