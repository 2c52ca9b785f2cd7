// The product of a sparse matrix and a dense operand.
//
// Rows that are short and about even, as on a mesh, are stored a second time with padding. Their
// product is the operation of padded.cl, so it runs inside the statement that uses it. Other
// matrices go through the tiles of sparse.cl at once. The result is always the sum of both ways, of
// which one is zero, so that the pattern of a matrix is no part of any program.
#include <algorithm>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/storage_lock.hpp"
#include "ir/layout.hpp"
#include "ops/sparse/matrix.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr const char* product_name = "matmul";
constexpr std::int64_t widest_padded = 1 << 16;

std::int64_t width_of(const view_data& x) {
    return x.layout.shape.size() == 2 ? x.layout.shape[1] : 1;
}

node_ptr product_of_padded(const view_data& table, std::int64_t rows, const view_data& x,
                           dtype type) {
    const bool is_dense = x.layout.shape.size() == 2;
    node_ptr jobs = make_position({is_dense ? shape{rows, 1} : shape{rows}, {1}});
    if (is_dense) {
        // A job has 16 bits for a column. A wider `x` only ever comes with the empty table.
        const std::int64_t last = std::clamp<std::int64_t>(width_of(x), 1, widest_padded) - 1;
        const node_ptr columns = make_position({{width_of(x)}, {1}, last << 16});
        jobs = combine(op::add, jobs, combine(op::multiply, columns, std::int64_t{1} << 31));
    }
    node_ptr product = make_operation(product_name, op::sparse_row, type, std::move(jobs),
                                      make_buffer(dtype::int64, table), make_buffer(type, x));
    product->weight = 256; // A named product is then stored if it is used again.
    return product;
}

/// `data` is that of `matrix`, as `type`.
view_data product_of_tiles(const plan::library_program& program, const csr_matrix& matrix,
                           const view_data& data, const view_data& x, dtype type,
                           const shape& extents) {
    context_state& context = *matrix.context;
    const bool is_cpu_form = program.device().cpu_form;
    const auto [tile_length, tiles, first_rows] = tiles_for(product_name, matrix, program);
    const std::int64_t width = width_of(x);
    const std::int64_t jobs = tiles * width;
    const view_data carries = allocate_array(product_name, context, type, {jobs});
    view_data y = allocate_array(product_name, context, type, extents);

    const runtime::argument indptr = plan::input(matrix.indptr.memory);
    const runtime::storage_lock whole{plan::input(x.memory)};
    program.launch("multiply_tiles",
                   is_cpu_form ? std::min(jobs, program.groups_to_fill_device()) : jobs,
                   plan::input(data.memory), plan::input(matrix.indices.memory), indptr,
                   plan::input(first_rows), tiles, tile_length, matrix.entries(),
                   plan::input(x.memory), x.layout.offset, width, y.memory, carries.memory);
    program.launch_each("add_carries", tiles > 1 ? jobs : 0, indptr, plan::input(first_rows), tiles,
                        tile_length, width, carries.memory, y.memory);
    return y;
}

} // namespace

node_ptr csr_product(const csr_matrix& matrix, const operand& x) {
    const shape& extents = shape_of(x);
    if (extents.empty() || extents.size() > 2 || extents[0] != matrix.columns()) {
        fail<shape_error>(product_name, ": a sparse matrix of shape ", matrix.extents,
                          " needs a vector or a matrix with ", matrix.columns(),
                          " rows, and got shape ", extents);
    }
    common_context(product_name, matrix.context, context_of(x));
    const dtype type = promote(matrix.type, x.type.type);
    const view_data dense = contiguous(product_name, *matrix.context, x, type);
    const plan::library_program program = sparse_program(*matrix.context, "sparse_product", type);
    shape result = extents;
    result[0] = matrix.rows();

    const bool is_promoted = type != matrix.type;
    // The CPU form would fetch the lanes of a dense product one by one.
    const std::int64_t widest = program.device().cpu_form ? 1 : widest_padded;
    const bool is_padded = matrix.padded.memory && !is_promoted && width_of(dense) <= widest;
    const view_data data = is_promoted ? contiguous(product_name, *matrix.context,
                                                    operand_of(matrix.data, matrix.type), type)
                                       : matrix.data;
    const view_data table =
        is_padded ? matrix.padded : view_data{matrix.zeros, {{2}, {1}}, new_token()};
    const view_data tiled = is_padded
                                ? view_data{matrix.zeros, {result}, new_token()}
                                : product_of_tiles(program, matrix, data, dense, type, result);
    return combine(op::add, product_of_padded(table, matrix.rows(), dense, type),
                   make_load(type, tiled));
}

} // namespace kiln::detail
