// LAPACK's kind of test. A stack holds a matrix of each kind, and each error, divided by the
// rounding that the sizes explain, must stay under one bound.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "host_matrix.hpp"
#include "support/checks.hpp"

namespace kiln_test {

using all_types = std::tuple<float, double, std::complex<float>, std::complex<double>>;
using two_types = std::tuple<float, std::complex<double>>;

/// LAPACK's own tests allow 30 or more.
inline constexpr double error_bound = 10;

inline const std::vector regular_kinds{matrix_kind::random, matrix_kind::graded,
                                       matrix_kind::clustered, matrix_kind::huge,
                                       matrix_kind::tiny};
inline const std::vector all_kinds{matrix_kind::random, matrix_kind::graded, matrix_kind::clustered,
                                   matrix_kind::huge,   matrix_kind::tiny,   matrix_kind::half_rank,
                                   matrix_kind::ones,   matrix_kind::zeros};

/// The matrices of a stack with one axis. Each of a stack of vectors is a row.
template <kiln::expression X>
std::vector<host_matrix> to_host(const X& stack) {
    const kiln::shape extents = stack.shape();
    const auto values = kiln::to_vector(stack);
    std::vector all(extents[0], host_matrix{stack.ndim() > 2 ? extents[1] : 1, extents[-1]});
    auto next = values.begin();
    for (host_matrix& one : all) {
        std::generate(one.elements.begin(), one.elements.end(), [&] { return wide{*next++}; });
    }
    return all;
}

template <class T>
class trial : public matrix_maker {
public:
    using real = decltype(std::abs(T{}));
    static constexpr double epsilon = std::numeric_limits<real>::epsilon();

    explicit trial(std::vector<matrix_kind> chosen, unsigned seed = 1)
        : matrix_maker{seed, !std::is_same_v<T, real>, epsilon}, kinds{std::move(chosen)} {}

    [[nodiscard]] double scale(std::size_t place) const {
        return scale_of(kinds[place], std::is_same_v<real, double>);
    }

    template <class Make>
    [[nodiscard]] std::vector<host_matrix> one_of_each(const Make& make) const {
        std::vector<host_matrix> all;
        all.reserve(kinds.size());
        for (const matrix_kind kind : kinds) {
            all.push_back(make(kind));
        }
        return all;
    }

    /// The stack on the device, each matrix at the scale of its kind if it `is_scaled`.
    [[nodiscard]] kiln::array<T> upload(const std::vector<host_matrix>& all,
                                        bool is_scaled = true) const {
        std::vector<T> values;
        for (std::size_t place = 0; place < all.size(); ++place) {
            for (const wide element : (all[place] * (is_scaled ? scale(place) : 1)).elements) {
                if constexpr (std::is_same_v<T, real>) {
                    values.push_back(static_cast<T>(element.real()));
                } else {
                    values.push_back(static_cast<T>(element));
                }
            }
        }
        return kiln::asarray(values, {all.size(), all[0].rows, all[0].columns});
    }

    /// Checks that `error` is what rounding explains in a quantity of this `size`.
    void check(const char* what, std::size_t place, const host_matrix& error, double size,
               std::int64_t side) const {
        const double ratio =
            norm(error) == 0 ? 0 : norm(error) / (size * static_cast<double>(side) * epsilon);
        BOOST_TEST(ratio < error_bound, what << " of kind " << static_cast<int>(kinds[place])
                                             << " at (" << error.rows << ", " << error.columns
                                             << ") and side " << side << " has the ratio "
                                             << ratio);
    }

    void check_orthonormal(const char* what, std::size_t place, const host_matrix& columns) const {
        check(what, place, adjoint(columns) * columns - identity(columns.columns), 1, columns.rows);
    }

    std::vector<matrix_kind> kinds;
};

/// `kinds` again and again, so that a work-group holds several teams and the last is not full.
inline std::vector<matrix_kind> repeated(const std::vector<matrix_kind>& kinds, std::size_t count) {
    std::vector<matrix_kind> all(count);
    for (std::size_t place = 0; place < count; ++place) {
        all[place] = kinds[place % kinds.size()];
    }
    return all;
}

} // namespace kiln_test
