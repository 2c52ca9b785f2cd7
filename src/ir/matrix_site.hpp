// Where a kernel finds fault with a matrix, and the message for that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace kiln::detail::ir {

/// ops/linalg/teams.cl has the same numbers.
enum class matrix_fault : std::uint8_t {
    none,
    singular,
    indefinite,
    not_finite,
    no_convergence,
    no_workspace,
};

/// Bad matrices go into the same log on the device as bad indices. Their entries are negative, and
/// those of an `index_site` are not. A kernel gets the `site_of` its operation, and logs that minus
/// the number of the `matrix_fault`.
struct matrix_site {
    static constexpr int most_faults = 8;
    static constexpr std::array<std::string_view, 21> operations{
        "cho_solve",        "cholesky",    "cond",   "det", "eig",     "eigh",
        "eigvals",          "eigvalsh",    "expm",   "inv", "lstsq",   "matrix_norm",
        "matrix_power",     "matrix_rank", "pinv",   "qr",  "slogdet", "solve",
        "solve_triangular", "svd",         "svdvals"};

    static std::int64_t site_of(std::string_view operation) noexcept {
        return -most_faults * (std::ranges::find(operations, operation) - operations.begin()) - 1;
    }

    /// `place` counts the `count` matrices of the stack in C order.
    static std::string message(std::int64_t logged, std::int64_t place, std::int64_t count) {
        static constexpr std::array findings{"",
                                             " is singular",
                                             " is not positive definite",
                                             " holds a NaN or an infinity",
                                             " did not converge",
                                             " needs more workspace than the host has"};
        const auto number = static_cast<std::size_t>(-1 - logged);
        return concat(operations.at(number / most_faults), ": ",
                      count == 1 ? "the matrix"
                                 : concat("matrix ", place, " of the stack of ", count),
                      findings.at(number % most_faults));
    }
};

} // namespace kiln::detail::ir
