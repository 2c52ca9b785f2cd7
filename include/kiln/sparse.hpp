// Sparse matrices in compressed rows, their products, and the conjugate gradient method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <kiln/creation.hpp>
#include <kiln/detail/file_path.hpp>
#include <kiln/detail/listed.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// Sparse matrices, as in `scipy.sparse`.
namespace sparse {

/// When `cg` stops, and how it iterates.
struct cg_options {
    double rtol = 1e-5; ///< It has converged once `|b - m x| <= max(rtol |b|, atol)`.
    double atol = 0;    ///< The absolute tolerance; see `rtol`.
    std::optional<std::int64_t> maxiter{}; ///< If not set, ten times the number of rows.
    bool jacobi = true;                    ///< Whether the diagonal is the preconditioner.
};

/// What `cg` found. Nothing runs inside `record`, so the three plain numbers are then false, 0 and
/// NaN. Each run of the graph sets the two arrays.
template <class T>
struct cg_result {
    array<T> x;                  ///< The last iterate, whether or not it has converged.
    array<bool> has_converged;   ///< `converged`, as a 0-d array.
    bool converged = false;      ///< False after `maxiter` iterations, or if no step is possible.
    std::int64_t iterations = 0; ///< The updates of `x`.
    double residual = 0;         ///< The norm of `b - m x`, as the iteration tracks it.
};

} // namespace sparse

namespace detail {

struct csr_matrix;
using csr_ptr = std::shared_ptr<const csr_matrix>;

/// The part of a matrix that users may see.
struct csr_arrays {
    shape extents;
    view_data data;
    view_data indices;
    view_data indptr;
};

struct cg_outcome {
    view_data x;
    view_data has_converged;
    bool converged;
    std::int64_t iterations;
    double residual;
};

csr_ptr make_csr(const char* operation, dtype type, const operand& data, const operand& indices,
                 const operand& indptr, const shape& extents);
csr_ptr csr_from_triplets(const char* operation, dtype type, const operand& data,
                          const operand& rows, const operand& columns, const shape& extents);
csr_ptr load_csr(file_path path, dtype type);
const csr_arrays& arrays_of(const csr_matrix& matrix) noexcept;
csr_ptr csr_transpose(const csr_matrix& matrix);
view_data csr_diagonal(const csr_matrix& matrix, std::int64_t offset);
node_ptr csr_product(const csr_matrix& matrix, const operand& x);
/// `start` may be null.
cg_outcome conjugate_gradient(const csr_matrix& matrix, const operand& b, const operand* start,
                              const sparse::cg_options& options);

template <class T>
concept sparse_element = element<T> && sizeof(T) >= 4;

template <class X>
concept sparse_indices = listed<X> && is_integer(dtype_of<typename X::value_type>);

template <class X, class T>
concept sparse_values = listed<X> && converts_to<typename X::value_type, T>;

template <class T, class X>
using sparse_product_of = type_of<promote(dtype_of<T>, dtype_of<value_of<X>>)>;

template <class T>
sparse::cg_result<T> result_from(cg_outcome outcome) {
    return {access::make<array<T>>(std::move(outcome.x)),
            access::make<array<bool>>(std::move(outcome.has_converged)), outcome.converged,
            outcome.iterations, outcome.residual};
}

} // namespace detail

namespace sparse {

/// A matrix that stores only some entries, row by row. It never changes, so copies share it. `T` is
/// an integer of 32 or 64 bits, `float`, `double` or complex. Its rows, columns and entries must
/// each number less than 2^31 - 1.
template <detail::sparse_element T>
class csr {
public:
    /// The type of an entry.
    using value_type = T;

    /// Copies and checks three arrays, expressions or host ranges. Row `i` has `data[k]` in column
    /// `indices[k]`, for `k` from `indptr[i]` up to `indptr[i + 1]`. Columns may come in any order,
    /// and repeats add up.
    /// \throws shape_error if the lengths do not fit the shape or each other.
    /// \throws value_error if `indptr` decreases, or does not go from 0 to the number of entries.
    /// \throws index_error if a column is out of range.
    /// \waits
    template <detail::sparse_values<T> Data, detail::sparse_indices Indices,
              detail::sparse_indices Indptr>
    csr(const Data& data, const Indices& indices, const Indptr& indptr, const kiln::shape& extents)
        : data_{detail::make_csr("csr", detail::dtype_of<T>,
                                 detail::operand_of(detail::on_device(data)),
                                 detail::operand_of(detail::on_device(indices)),
                                 detail::operand_of(detail::on_device(indptr)), extents)} {}

    // With no moves, every csr holds a matrix.
    csr(const csr&) = default;
    csr& operator=(const csr&) = default;
    ~csr() = default;

    /// The rows and the columns.
    [[nodiscard]] kiln::shape shape() const noexcept { return arrays().extents; }
    /// The number of stored entries.
    [[nodiscard]] std::int64_t nnz() const noexcept { return arrays().data.layout.shape[0]; }

    /// The stored values. \usual \nowait
    [[nodiscard]] view<const T> data() const {
        return detail::access::make<view<const T>>(arrays().data);
    }
    /// The column of each stored value. \usual \nowait
    [[nodiscard]] view<const std::int32_t> indices() const {
        return detail::access::make<view<const std::int32_t>>(arrays().indices);
    }
    /// Where each row starts, and where the last one ends. \usual \nowait
    [[nodiscard]] view<const std::int32_t> indptr() const {
        return detail::access::make<view<const std::int32_t>>(arrays().indptr);
    }

private:
    friend struct detail::access;

    csr(detail::access /*key*/, detail::csr_ptr matrix) noexcept : data_{std::move(matrix)} {}

    [[nodiscard]] const detail::csr_arrays& arrays() const noexcept {
        return detail::arrays_of(*data_);
    }

    detail::csr_ptr data_;
};

template <class Data, class Indices, class Indptr>
csr(const Data&, const Indices&, const Indptr&, const shape&) -> csr<typename Data::value_type>;

/// The matrix that has `data[k]` at `(rows[k], columns[k])`. Repeats add up, in their order.
/// \throws shape_error if the lengths differ.
/// \throws index_error if a row or a column is out of range.
/// \waits
template <detail::sparse_element T, detail::sparse_values<T> Data, detail::sparse_indices Rows,
          detail::sparse_indices Columns>
[[nodiscard]] csr<T> from_triplets(const Data& data, const Rows& rows, const Columns& columns,
                                   const shape& extents) {
    return detail::access::make<csr<T>>(detail::csr_from_triplets(
        "from_triplets", detail::dtype_of<T>, detail::operand_of(detail::on_device(data)),
        detail::operand_of(detail::on_device(rows)), detail::operand_of(detail::on_device(columns)),
        extents));
}

/// A matrix that SciPy's `save_npz` wrote in the format csr, csc or coo. `T` must hold every value
/// of its type.
/// \throws io_error if the file is unreadable or malformed, `T` is too narrow, or kiln was built
/// without libzip.
/// \waits
template <detail::sparse_element T>
[[nodiscard]] csr<T> load_npz(detail::file_path path) {
    return detail::access::make<csr<T>>(detail::load_csr(path, detail::dtype_of<T>));
}

/// Solves `m x = b` for a Hermitian, positive definite `m`, starting from zeros. Failing to
/// converge is no error. As in SciPy, the residual is updated rather than computed afresh, so near
/// the precision of `T` the true one can be larger.
/// \throws shape_error unless `m` is square, with a row for each element of the vector `b`.
/// \throws value_error if an option is negative, or inside `record` if `maxiter` is not set.
/// \waitsfor the residual, every eight iterations. A graph never waits: it launches `maxiter`
/// iterations, and those after convergence change nothing.
template <class T, expression B>
    requires(detail::is_inexact(detail::dtype_of<detail::sparse_product_of<T, B>>))
[[nodiscard]] auto cg(const csr<T>& m, const B& b, const cg_options& options = {}) {
    return detail::result_from<detail::sparse_product_of<T, B>>(detail::conjugate_gradient(
        *detail::access::data_of(m), detail::operand_of(b), nullptr, options));
}

/// The same, starting from `x0`. \likewise
template <class T, expression B, expression Start>
    requires(detail::is_inexact(detail::dtype_of<detail::sparse_product_of<T, B>>) &&
             detail::converts_to<Start, detail::sparse_product_of<T, B>>)
[[nodiscard]] auto cg(const csr<T>& m, const B& b, const Start& x0,
                      const cg_options& options = {}) {
    const detail::operand start = detail::operand_of(x0);
    return detail::result_from<detail::sparse_product_of<T, B>>(detail::conjugate_gradient(
        *detail::access::data_of(m), detail::operand_of(b), &start, options));
}

} // namespace sparse

/// `m @ x`, for a vector or a dense matrix, in their promoted type. For `x @ m`, multiply by the
/// transpose. The bits are the same on every run. It fuses into its statement if the rows are short
/// and about equally long, as on a mesh.
/// \throws shape_error unless `x` is a vector or a matrix with a row for each column of `m`.
/// \lazy
template <class T, expression X>
[[nodiscard]] detail::lazy<detail::sparse_product_of<T, X>> matmul(const sparse::csr<T>& m, X&& x) {
    return detail::access::make<detail::lazy<detail::sparse_product_of<T, X>>>(
        detail::csr_product(*detail::access::data_of(m), detail::operand_of(std::forward<X>(x))));
}

/// The transpose as a new matrix, with its columns in order and its repeats added up. It takes a
/// sort, so keep it if you need it again. \usual \waits
template <class T>
[[nodiscard]] sparse::csr<T> transpose(const sparse::csr<T>& m) {
    return detail::access::make<sparse::csr<T>>(detail::csr_transpose(*detail::access::data_of(m)));
}

/// A new array of the entries at `(i, i + offset)`. \usual \nowait
template <class T>
[[nodiscard]] array<T> diagonal(const sparse::csr<T>& m, detail::any_integer offset = 0) {
    return detail::access::make<array<T>>(
        detail::csr_diagonal(*detail::access::data_of(m), offset.value));
}

} // namespace kiln
