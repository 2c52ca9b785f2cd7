#include "host_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace kiln_test {

host_matrix operator*(const host_matrix& x, const host_matrix& y) {
    if (x.columns != y.rows) {
        throw std::logic_error{"the factors do not line up"};
    }
    host_matrix product{x.rows, y.columns};
    for (std::int64_t i = 0; i < x.rows; ++i) {
        for (std::int64_t k = 0; k < x.columns; ++k) {
            for (std::int64_t j = 0; j < y.columns; ++j) {
                product(i, j) += x(i, k) * y(k, j);
            }
        }
    }
    return product;
}

host_matrix operator*(host_matrix x, double factor) {
    for (wide& element : x.elements) {
        element *= factor;
    }
    return x;
}

host_matrix operator-(host_matrix x, const host_matrix& y) {
    if (x.rows != y.rows || x.columns != y.columns) {
        throw std::logic_error{"the shapes differ"};
    }
    std::ranges::transform(x.elements, y.elements, x.elements.begin(), std::minus{});
    return x;
}

host_matrix adjoint(const host_matrix& x) {
    host_matrix turned{x.columns, x.rows};
    for (std::int64_t i = 0; i < x.rows; ++i) {
        for (std::int64_t j = 0; j < x.columns; ++j) {
            turned(j, i) = std::conj(x(i, j));
        }
    }
    return turned;
}

host_matrix identity(std::int64_t side) {
    host_matrix ones{1, side};
    std::ranges::fill(ones.elements, 1);
    return diagonal_matrix(ones, side, side);
}

host_matrix diagonal_matrix(const host_matrix& values, std::int64_t rows, std::int64_t columns) {
    host_matrix result{rows, columns};
    for (std::int64_t k = 0; k < std::ssize(values.elements); ++k) {
        result(k, k) = values.elements[k];
    }
    return result;
}

host_matrix with_triangle(host_matrix x, bool is_lower, wide filler) {
    for (std::int64_t i = 0; i < x.rows; ++i) {
        for (std::int64_t j = 0; j < x.columns; ++j) {
            x(i, j) = (is_lower ? j > i : j < i) ? filler : x(i, j);
        }
    }
    return x;
}

double norm(const host_matrix& x) {
    double largest = 0;
    for (std::int64_t j = 0; j < x.columns; ++j) {
        double sum = 0;
        for (std::int64_t i = 0; i < x.rows; ++i) {
            sum += std::abs(x(i, j));
        }
        largest = std::isnan(sum) || sum > largest ? sum : largest;
    }
    return largest;
}

double scale_of(matrix_kind kind, bool is_double) {
    const int reach = (is_double ? 1022 : 126) - 20;
    return std::ldexp(1.0, kind == matrix_kind::huge   ? reach
                           : kind == matrix_kind::tiny ? -reach
                                                       : 0);
}

host_matrix matrix_maker::noise(std::int64_t rows, std::int64_t columns) {
    const auto draw = [&] { return static_cast<double>(bits_()) * 0x1p-31 - 1; };
    host_matrix result{rows, columns};
    for (wide& element : result.elements) {
        element.real(draw());
        element.imag(is_complex_ ? draw() : 0);
    }
    return result;
}

/// Gram and Schmidt's method, twice over.
host_matrix matrix_maker::orthonormal(std::int64_t height, std::int64_t count) {
    host_matrix lines = noise(count, height);
    const auto inner = [&](std::int64_t first, std::int64_t second) {
        wide sum = 0;
        for (std::int64_t i = 0; i < height; ++i) {
            sum += std::conj(lines(first, i)) * lines(second, i);
        }
        return sum;
    };
    for (std::int64_t j = 0; j < count; ++j) {
        for (std::int64_t turn = 0; turn < 2 * j; ++turn) {
            const wide shared = inner(turn % j, j);
            for (std::int64_t i = 0; i < height; ++i) {
                lines(j, i) -= shared * lines(turn % j, i);
            }
        }
        const double length = std::sqrt(inner(j, j).real());
        for (std::int64_t i = 0; i < height; ++i) {
            lines(j, i) /= length;
        }
    }
    return adjoint(lines);
}

host_matrix matrix_maker::singular_values(matrix_kind kind, std::int64_t count) const {
    host_matrix values{1, count};
    for (std::int64_t k = 0; k < count; ++k) {
        const double share = static_cast<double>(k) / static_cast<double>(count);
        switch (kind) {
        case matrix_kind::graded:
            values(0, k) = std::pow(epsilon_, 0.7 * share);
            break;
        case matrix_kind::clustered:
            values(0, k) = k == 0 ? 2 : 1 - 4 * epsilon_ * share;
            break;
        case matrix_kind::half_rank:
            values(0, k) = 2 * k + 1 < count ? 1 - share : 0;
            break;
        case matrix_kind::ones:
        case matrix_kind::zeros:
            break;
        default:
            values(0, k) = 1 - 0.9 * share;
        }
    }
    return values;
}

host_matrix matrix_maker::general(matrix_kind kind, std::int64_t rows, std::int64_t columns) {
    if (kind == matrix_kind::random) {
        return noise(rows, columns);
    }
    if (kind == matrix_kind::ones) {
        host_matrix ones{rows, columns};
        std::ranges::fill(ones.elements, 1);
        return ones;
    }
    const std::int64_t inner = std::min(rows, columns);
    const host_matrix left = orthonormal(rows, inner);
    return left * diagonal_matrix(singular_values(kind, inner), inner, inner) *
           adjoint(orthonormal(columns, inner));
}

host_matrix matrix_maker::hermitian(matrix_kind kind, std::int64_t side, bool is_definite) {
    if (kind == matrix_kind::ones) {
        return general(kind, side, side);
    }
    host_matrix values = singular_values(kind, side);
    for (std::int64_t k = 1; !is_definite && k < side; k += 3) {
        values(0, k) *= -1;
    }
    const host_matrix vectors = orthonormal(side, side);
    return vectors * diagonal_matrix(values, side, side) * adjoint(vectors);
}

} // namespace kiln_test
