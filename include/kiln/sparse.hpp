// Sparse matrices in compressed rows, their products, and the conjugate gradient method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <kiln/creation.hpp>
#include <kiln/detail/file_path.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace sparse {

/// When `cg` stops, and how it iterates.
struct cg_options {
    double rtol = 1e-5; ///< It has converged once `|b - m x| <= max(rtol |b|, atol)`.
    double atol = 0;
    std::optional<std::int64_t> maxiter{}; ///< If not set, ten times the number of rows.
    bool jacobi = true;                    ///< Whether the diagonal is the preconditioner.
};

/// What `cg` found.
template <class T>
struct cg_result {
    array<T> x;                  ///< The last iterate, whether or not it has converged.
    bool converged = false;      ///< False after `maxiter` iterations, or a breakdown.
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

/// An expression, or a host range that is uploaded.
template <class X>
concept sparse_input = expression<X> || host_range<const X&>;

template <class X>
concept sparse_indices = sparse_input<X> && is_integer(dtype_of<typename X::value_type>);

template <class X, class T>
concept sparse_values = sparse_input<X> && converts_to<typename X::value_type, T>;

template <sparse_input X>
decltype(auto) sparse_operand(const X& x) {
    if constexpr (expression<X>) {
        return (x);
    } else {
        return asarray(x);
    }
}

template <class T, class X>
using sparse_product_of = type_of<promote(dtype_of<T>, dtype_of<value_of<X>>)>;

template <class T>
sparse::cg_result<T> result_from(cg_outcome outcome) {
    return {access::make<array<T>>(std::move(outcome.x)), outcome.converged, outcome.iterations,
            outcome.residual};
}

} // namespace detail

namespace sparse {

/// A matrix that stores only some entries, row by row. It never changes, so copies share it.
template <detail::sparse_element T>
class csr {
public:
    using value_type = T;

    /// Row `i` has `data[k]` in column `indices[k]`, for `k` from `indptr[i]` up to `indptr[i +
    /// 1]`. Columns may come in any order, and repeats add up. It copies and checks the arrays, and
    /// so waits. A mistake is a `shape_error`, a `value_error` or an `index_error`.
    template <detail::sparse_values<T> Data, detail::sparse_indices Indices,
              detail::sparse_indices Indptr>
    csr(const Data& data, const Indices& indices, const Indptr& indptr, const kiln::shape& extents)
        : data_{detail::make_csr("csr", detail::dtype_of<T>,
                                 detail::operand_of(detail::sparse_operand(data)),
                                 detail::operand_of(detail::sparse_operand(indices)),
                                 detail::operand_of(detail::sparse_operand(indptr)), extents)} {}

    // With no moves, every csr holds a matrix.
    csr(const csr&) = default;
    csr& operator=(const csr&) = default;
    ~csr() = default;

    /// The rows and the columns.
    [[nodiscard]] kiln::shape shape() const noexcept { return arrays().extents; }
    /// The number of stored entries.
    [[nodiscard]] std::int64_t nnz() const noexcept { return arrays().data.layout.shape[0]; }

    /// The stored values.
    [[nodiscard]] view<const T> data() const {
        return detail::access::make<view<const T>>(arrays().data);
    }
    /// The column of each.
    [[nodiscard]] view<const std::int32_t> indices() const {
        return detail::access::make<view<const std::int32_t>>(arrays().indices);
    }
    /// Where each row starts, and where the last one ends.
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

/// The matrix that has `data[k]` at `(rows[k], columns[k])`. Repeats add up, in their order. It
/// throws and waits as the constructor does.
template <detail::sparse_element T, detail::sparse_values<T> Data, detail::sparse_indices Rows,
          detail::sparse_indices Columns>
[[nodiscard]] csr<T> from_triplets(const Data& data, const Rows& rows, const Columns& columns,
                                   const shape& extents) {
    return detail::access::make<csr<T>>(detail::csr_from_triplets(
        "from_triplets", detail::dtype_of<T>, detail::operand_of(detail::sparse_operand(data)),
        detail::operand_of(detail::sparse_operand(rows)), detail::operand_of(detail::sparse_operand(columns)),
        extents));
}

/// A matrix that SciPy's `save_npz` wrote in the format csr, csc or coo. `T` must hold every value
/// of its type. A file that is unreadable or malformed is an `io_error`. Waits.
template <detail::sparse_element T>
[[nodiscard]] csr<T> load_npz(detail::file_path path) {
    return detail::access::make<csr<T>>(detail::load_csr(path, detail::dtype_of<T>));
}

/// Solves `m x = b` for a Hermitian, positive definite `m`, starting from zeros. Shapes that do not
/// fit are a `shape_error`, and negative options a `value_error`. Waits.
template <class T, expression B>
    requires(detail::is_inexact(detail::dtype_of<detail::sparse_product_of<T, B>>))
[[nodiscard]] auto cg(const csr<T>& m, const B& b, const cg_options& options = {}) {
    return detail::result_from<detail::sparse_product_of<T, B>>(detail::conjugate_gradient(
        *detail::access::data_of(m), detail::operand_of(b), nullptr, options));
}

/// The same, starting from `x0`.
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

/// `m @ x`, for a vector or a dense matrix; other shapes are a `shape_error`. The result is lazy,
/// and nothing waits.
template <class T, expression X>
[[nodiscard]] detail::lazy<detail::sparse_product_of<T, X>> matmul(const sparse::csr<T>& m, X&& x) {
    return detail::access::make<detail::lazy<detail::sparse_product_of<T, X>>>(
        detail::csr_product(*detail::access::data_of(m), detail::operand_of(std::forward<X>(x))));
}

/// A new matrix, with its columns in order and its repeats added up. Waits.
template <class T>
[[nodiscard]] sparse::csr<T> transpose(const sparse::csr<T>& m) {
    return detail::access::make<sparse::csr<T>>(detail::csr_transpose(*detail::access::data_of(m)));
}

/// A new array of the entries at `(i, i + offset)`. It does not wait.
template <class T>
[[nodiscard]] array<T> diagonal(const sparse::csr<T>& m, detail::any_integer offset = 0) {
    return detail::access::make<array<T>>(
        detail::csr_diagonal(*detail::access::data_of(m), offset.value));
}

} // namespace kiln
