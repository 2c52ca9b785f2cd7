#include "ops/matmul/host_blas.hpp"

#ifdef KILN_WITH_LAPACK

#include <algorithm>
#include <climits>
#include <complex>
#include <optional>

#include <cblas.h>

#include "cache/tally.hpp"
#include "device/host_call.hpp"

namespace kiln::detail::plan {

namespace {

/// A matrix as BLAS sees it in row-major order.
struct host_matrix {
    CBLAS_TRANSPOSE turn;
    int pitch;
};

std::optional<host_matrix> as_host_matrix(std::int64_t rows, std::int64_t row_stride,
                                          std::int64_t columns, std::int64_t column_stride) {
    if (std::max({rows, row_stride, columns, column_stride}) > INT_MAX) {
        return std::nullopt;
    }
    if (column_stride == 1 && row_stride >= columns) {
        return {{CblasNoTrans, static_cast<int>(row_stride)}};
    }
    if (row_stride == 1 && column_stride >= rows) {
        return {{CblasTrans, static_cast<int>(column_stride)}};
    }
    return std::nullopt;
}

/// OpenBLAS takes a stack one matrix at a time, and gives a small matrix one thread. The tiles of
/// matmul.cl spread a stack over all the cores.
bool beats_tiles(const matrix_product& product) noexcept {
    const auto matrices = static_cast<double>(std::min<std::int64_t>(product.batches.volume(), 8));
    // This counts in a double, since broadcast factors can take it past any integer.
    const double multiplications =
        static_cast<double>(product.rows.extent * product.columns.extent) *
        static_cast<double>(product.depth.extent);
    return is_inexact(product.type) && product.type != dtype::float16 &&
           multiplications >= 0x1p17 * matrices;
}

/// How many rows go into one call. OpenBLAS gives a real product to all its threads if it has more
/// than 2^18 multiplications. While the program's own thread is busy, one of them waits for a core,
/// and for far longer than a product of a few times that size takes. So such a product goes in
/// slabs that each get one thread. For a complex one the limit is 2^15, too low for slabs to help.
std::int64_t rows_per_call(const matrix_product& product) noexcept {
    constexpr std::int64_t most_slabs = 4;
    constexpr std::int64_t fewest_rows = 8;
    const std::int64_t rows = (1 << 18) / (product.columns.extent * product.depth.extent);
    const bool slabs_help = !is_complex(product.type) && rows >= fewest_rows &&
                            rows * most_slabs >= product.rows.extent;
    return slabs_help ? rows : product.rows.extent;
}

struct host_gemm {
    matrix_product product;
    host_matrix x, y, result;
    bool subtracts;

    template <class T, class Gemm>
    void run(const runtime::host_addresses& memory, Gemm* gemm) const {
        const T alpha = subtracts ? T{-1} : T{1};
        const T beta = subtracts ? T{1} : T{0};
        const auto pass = [](const T& factor) {
            if constexpr (complex_number<T>) {
                return &factor;
            } else {
                return factor;
            }
        };
        const product_axis& rows = product.rows;
        const std::int64_t slab = rows_per_call(product);
        product.for_each_place(product.batches.all(), [&](auto x_at, auto y_at, auto result_at) {
            for (std::int64_t first = 0; first < rows.extent; first += slab) {
                gemm(CblasRowMajor, x.turn, y.turn,
                     static_cast<int>(std::min(slab, rows.extent - first)),
                     static_cast<int>(product.columns.extent),
                     static_cast<int>(product.depth.extent), pass(alpha),
                     static_cast<const T*>(memory[0]) + x_at + first * rows.x, x.pitch,
                     static_cast<const T*>(memory[1]) + y_at, y.pitch, pass(beta),
                     static_cast<T*>(memory[2]) + result_at + first * rows.result, result.pitch);
            }
        });
    }

    void operator()(const runtime::host_addresses& memory) const {
        switch (product.type) {
        case dtype::float32:
            return run<float>(memory, cblas_sgemm);
        case dtype::float64:
            return run<double>(memory, cblas_dgemm);
        case dtype::complex64:
            return run<std::complex<float>>(memory, cblas_cgemm);
        default:
            return run<std::complex<double>>(memory, cblas_zgemm);
        }
    }
};

} // namespace

bool multiply_on_host(context_state& context, const matrix_product& product, bool subtracts) {
    if (!context.device().runs_host_functions || !beats_tiles(product)) {
        return false;
    }
    const product_axis& rows = product.rows;
    const product_axis& columns = product.columns;
    const product_axis& depth = product.depth;
    const auto x = as_host_matrix(rows.extent, rows.x, depth.extent, depth.x);
    const auto y = as_host_matrix(depth.extent, depth.y, columns.extent, columns.y);
    const auto result = as_host_matrix(rows.extent, rows.result, columns.extent, columns.result);
    if (!x || !y || !result || result->turn != CblasNoTrans) {
        return false;
    }
    using runtime::argument;
    runtime::call_on_host(context,
                          std::array{argument::input(product.x.memory),
                                     argument::input(product.y.memory),
                                     argument::buffer(product.result.memory, product.result.use)},
                          host_gemm{product, *x, *y, *result, subtracts});
    cache::count_launch();
    return true;
}

} // namespace kiln::detail::plan

#else

bool kiln::detail::plan::multiply_on_host(context_state& /*context*/,
                                          const matrix_product& /*product*/, bool /*subtracts*/) {
    return false;
}

#endif
