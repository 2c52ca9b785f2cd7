#include "ops/matmul/blas.hpp"

#ifdef KILN_WITH_CLBLAST

#include <algorithm>
#include <array>
#include <climits>
#include <complex>
#include <map>
#include <mutex>
#include <optional>

#include <clblast.h>

#include <kiln/error.hpp>

#include "cache/foreign.hpp"
#include "device/native.hpp"
#include "device/opencl.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

using clblast::StatusCode;
using runtime::argument;

/// CLBlast has one cache of programs for the whole process. It is not thread-safe, it keeps their
/// OpenCL contexts alive, and it can only be emptied whole.
struct shared_cache {
    std::mutex mutex;
    std::map<std::pair<cl_context, dtype>, cache::foreign_program> programs;
};

/// Never destroyed, so that static arrays can outlive it in any order.
shared_cache& the_cache() {
    static auto* const only = new shared_cache;
    return *only;
}

/// A context's use of CLBlast.
class blas_user {
public:
    explicit blas_user(runtime::context& owner)
        : idle_queue_{runtime::open_queue(owner.handle(), owner.device())} {}
    blas_user(const blas_user&) = delete;
    blas_user& operator=(const blas_user&) = delete;

    ~blas_user() {
        const std::lock_guard lock{the_cache().mutex};
        clblast::ClearCache();
        the_cache().programs.clear();
    }

    /// CLBlast learns the device and the context only from a queue. Nothing runs on this one.
    [[nodiscard]] cl_command_queue idle_queue() const noexcept { return idle_queue_.get(); }

private:
    runtime::native_queue idle_queue_;
};

void check(const char* operation, StatusCode status) {
    if (runtime::is_out_of_memory(static_cast<cl_int>(status))) {
        fail<out_of_memory>(operation, ": the device has no room for CLBlast's work");
    }
    if (status != StatusCode::kSuccess) {
        fail<device_error>(operation, ": CLBlast failed with status ", static_cast<int>(status));
    }
}

/// A matrix as BLAS sees it in row-major order.
struct blas_matrix {
    clblast::Transpose turn;
    std::size_t pitch;
};

std::optional<blas_matrix> as_blas_matrix(std::int64_t rows, std::int64_t row_stride,
                                          std::int64_t columns, std::int64_t column_stride) {
    if (column_stride == 1 && row_stride >= columns) {
        return {{clblast::Transpose::kNo, static_cast<std::size_t>(row_stride)}};
    }
    if (row_stride == 1 && column_stride >= rows) {
        return {{clblast::Transpose::kYes, static_cast<std::size_t>(column_stride)}};
    }
    return std::nullopt;
}

/// One call, less its buffers.
struct gemm_call {
    std::size_t rows, columns, depth;
    blas_matrix x, y, result;
    std::array<std::size_t, 3> offsets;

    template <class T>
    StatusCode enqueue(cl_command_queue queue, const std::array<cl_mem, 4>& buffers) const {
        return clblast::Gemm<T>(clblast::Layout::kRowMajor, x.turn, y.turn, rows, columns, depth,
                                T{1}, buffers[0], offsets[0], x.pitch, buffers[1], offsets[1],
                                y.pitch, T{0}, buffers[2], offsets[2], result.pitch, &queue,
                                nullptr, buffers[3]);
    }

    template <class T>
    StatusCode scratch_bytes(cl_command_queue queue, std::size_t& bytes) const {
        return clblast::GemmTempBufferSize<T>(clblast::Layout::kRowMajor, x.turn, y.turn, rows,
                                              columns, depth, offsets[0], x.pitch, offsets[1],
                                              y.pitch, offsets[2], result.pitch, &queue, bytes);
    }
};

/// Has CLBlast compile for `T`, unless it has. The cache must be locked.
template <class T>
void prepare(const char* operation, cl_context context, cl_command_queue queue) {
    cache::foreign_program& program = the_cache().programs[{context, dtype_of<T>}];
    if (!program) {
        program = cache::compile_foreign(concat("CLBlast's gemm for ", dtype_of<T>), [&] {
            // It compiles before it looks at the sizes, and then refuses these.
            const StatusCode status = gemm_call{}.enqueue<T>(queue, {});
            if (status != StatusCode::kInvalidDimension) {
                check(operation, status);
            }
        });
    }
    cache::count_use(program);
}

template <class T>
void submit(const char* operation, context_state& context, const plan::matrix_product& product,
            const gemm_call& call) {
    cl_command_queue idle_queue = context.attachments().get<blas_user>().idle_queue();
    std::size_t bytes = 0;
    {
        const std::lock_guard lock{the_cache().mutex};
        prepare<T>(operation, context.handle(), idle_queue);
        check(operation, call.scratch_bytes<T>(idle_queue, bytes));
    }
    const storage_ptr scratch = context.allocate(operation, std::max(bytes, sizeof(T)));
    const std::array touched{argument::input(product.x.memory), argument::input(product.y.memory),
                             argument::buffer(product.result.memory, product.result.use),
                             argument::buffer(scratch.get())};
    const std::array buffers{product.x.memory->buffer, product.y.memory->buffer,
                             product.result.memory->buffer, scratch->buffer};
    const runtime::foreign_work work = [operation, call, buffers,
                                        handle = context.handle()](cl_command_queue queue) {
        const std::lock_guard lock{the_cache().mutex};
        prepare<T>(operation, handle, queue); // Another context's end may have emptied the cache.
        check(operation, call.enqueue<T>(queue, buffers));
    };
    context.stream().submit(runtime::foreign_command{touched, &work});
    cache::count_launch();
}

} // namespace

bool multiply_with_blas(const char* operation, context_state& context,
                        const plan::matrix_product& product) {
    const plan::product_axis& rows = product.rows;
    const plan::product_axis& columns = product.columns;
    const plan::product_axis& depth = product.depth;
    const auto x = as_blas_matrix(rows.extent, rows.x, depth.extent, depth.x);
    const auto y = as_blas_matrix(depth.extent, depth.y, columns.extent, columns.y);
    const auto result = as_blas_matrix(rows.extent, rows.result, columns.extent, columns.result);
    // Its kernels index with ints, also in one scratch buffer that holds all three matrices.
    const std::uint64_t bytes =
        product.x.memory->capacity + product.y.memory->capacity + product.result.memory->capacity;
    const bool is_within_reach = bytes / size_of(product.type) < INT_MAX / 4 * 3 &&
                                 bytes / 3 * 4 < context.device().info.max_allocation_bytes;
    if (!x || !y || !result || result->turn != clblast::Transpose::kNo || !is_within_reach) {
        return false;
    }
    const auto size = [](std::int64_t value) { return static_cast<std::size_t>(value); };
    const bool is_double = needs_double(product.type);
    const auto run = is_complex(product.type)
                         ? (is_double ? submit<std::complex<double>> : submit<std::complex<float>>)
                         : (is_double ? submit<double> : submit<float>);
    product.for_each_place(product.batches.all(), [&](auto... offsets) {
        run(operation, context, product,
            {size(rows.extent),
             size(columns.extent),
             size(depth.extent),
             *x,
             *y,
             *result,
             {size(offsets)...}});
    });
    return true;
}

} // namespace kiln::detail::plan

#else

bool kiln::detail::plan::multiply_with_blas(const char* /*operation*/, context_state& /*context*/,
                                            const plan::matrix_product& /*product*/) {
    return false;
}

#endif
