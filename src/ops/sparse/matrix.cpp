// Making and checking a sparse matrix, its transpose and its diagonals.
#include "ops/sparse/matrix.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/deferral.hpp"
#include "ops/indexing/nonzero.hpp"
#include "ops/sort/sort.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr std::int32_t largest_count = std::numeric_limits<std::int32_t>::max();

class csr_builder {
public:
    csr_builder(const char* operation, context_state& context, dtype type, const shape& extents)
        : operation_{operation}, context_{context}, type_{type}, extents_{extents},
          program_{sparse_program(context, "sparse_pattern", type)} {}

    /// A new array, which no later write to `values` can reach.
    [[nodiscard]] view_data copy_of(const operand& values) const {
        return evaluate_in(operation_, context_, *convert(operation_, values, type_));
    }

    /// A new int32 array of `given`, which must be indices along `axis`.
    [[nodiscard]] view_data checked_indices(const char* name, const operand& given,
                                            int axis) const {
        const view_data wide = contiguous(operation_, context_, given, dtype::int64);
        const std::int64_t count = wide.layout.shape[0];
        view_data narrow = allocate(dtype::int32, {count});
        std::int32_t fault = largest_count;
        const view_data status = uploaded({fault});
        program_.launch_each("check_indices", count, plan::input(wide.memory), wide.layout.offset,
                             count, extents_[axis], narrow.memory, status.memory);
        download(operand_of(status, dtype::int32), &fault);
        if (fault != largest_count) {
            std::int64_t index = 0;
            download(operand_of({wide.memory, {{}, {}, wide.layout.offset + fault}}, dtype::int64),
                     &index);
            fail<index_error>(operation_, ": ", name, '[', fault, "] is ", index,
                              ", which is out of range for the ", axis == 0 ? "rows" : "columns",
                              " of shape ", extents_);
        }
        return narrow;
    }

    [[nodiscard]] std::vector<std::int32_t> checked_starts(const operand& indptr,
                                                           std::int64_t entries) const {
        std::vector<std::int64_t> starts(extents_[0] + 1);
        download(operand_of(contiguous(operation_, context_, indptr, dtype::int64), dtype::int64),
                 starts.data());
        if (starts.front() != 0 || starts.back() != entries) {
            fail<value_error>(operation_, ": indptr goes from ", starts.front(), " to ",
                              starts.back(), ", and must go from 0 to the number of entries, ",
                              entries);
        }
        if (const auto fall = std::ranges::is_sorted_until(starts); fall != starts.end()) {
            fail<value_error>(operation_, ": indptr must not decrease, but indptr[",
                              fall - starts.begin(), "] is ", *fall, " after ", fall[-1]);
        }
        return {starts.begin(), starts.end()};
    }

    /// Takes over arrays that are known to be right, and adds the table for products.
    [[nodiscard]] csr_ptr finish(const view_data& data, const view_data& indices,
                                 const std::vector<std::int32_t>& starts) const {
        auto made = std::make_shared<csr_matrix>();
        static_cast<csr_arrays&>(*made) = {extents_, data, indices, uploaded(starts)};
        made->type = type_;
        made->context = &context_;
        made->zeros = uploaded({0, 0, 0, 0}).memory;
        made->tiles = tiles_for(operation_, *made, program_);

        const std::int64_t rows = extents_[0];
        std::int32_t longest = 0;
        for (std::int64_t row = 0; row < rows; ++row) {
            longest = std::max(longest, starts[row + 1] - starts[row]);
        }
        // Padding that adds half as many entries costs about as much as the tiles' extra pass over
        // the result.
        if (longest > 0 && longest <= 32 && longest * rows <= made->entries() * 3 / 2 + 4096) {
            const std::int64_t pitch = round_up(rows, 32);
            made->padded =
                allocate(dtype::int64, {16 + pitch * longest * (size_of(type_) + 4) / 8});
            program_.launch_each("pad_rows", rows, plan::input(data.memory),
                                 plan::input(indices.memory), plan::input(made->indptr.memory),
                                 rows, pitch, longest, made->padded.memory);
        }
        return made;
    }

    /// Sorts entries by their places, and adds up those in the same one.
    [[nodiscard]] csr_ptr merge(const view_data& data, const view_data& row_of,
                                const view_data& column_of) const {
        const std::int64_t entries = data.layout.shape[0];
        const auto [places, order] = sorted_places(row_of, column_of);
        const view_data is_new = allocate(dtype::boolean, {entries});
        program_.launch_each("mark_new_places", entries, places.memory, entries, is_new.memory);
        const view_data firsts = flat_nonzero(operand_of(is_new, dtype::boolean), operation_);
        const std::int64_t runs = firsts.layout.shape[0];

        const view_data sums = allocate(type_, {runs});
        const view_data indices = allocate(dtype::int32, {runs});
        const view_data indptr = allocate(dtype::int32, {extents_[0] + 1});
        program_.launch_each("add_repeats", runs, plan::input(data.memory), places.memory,
                             order.memory, entries, firsts.memory, runs, extents_[1], sums.memory,
                             indices.memory);
        program_.launch_each("find_row_starts", extents_[0] + 1, places.memory, firsts.memory, runs,
                             extents_[0], extents_[1], indptr.memory);
        std::vector<std::int32_t> starts(extents_[0] + 1);
        download(operand_of(indptr, dtype::int32), starts.data());
        return finish(sums, indices, starts);
    }

    /// The row of each entry.
    [[nodiscard]] view_data rows_in(const csr_matrix& matrix) const {
        view_data row_of = allocate(dtype::int32, {matrix.entries()});
        program_.launch_each("find_rows", matrix.entries(), plan::input(matrix.indptr.memory),
                             static_cast<std::int32_t>(matrix.rows()), matrix.entries(),
                             row_of.memory);
        return row_of;
    }

private:
    [[nodiscard]] view_data allocate(dtype type, const shape& extents) const {
        return allocate_array(operation_, context_, type, extents);
    }

    [[nodiscard]] view_data uploaded(const std::vector<std::int32_t>& values) const {
        view_data made = allocate(dtype::int32, {values.size()});
        context_.stream().write(*made.memory, std::as_bytes(std::span{values}));
        return made;
    }

    [[nodiscard]] sorted_rows sorted_places(const view_data& row_of,
                                            const view_data& column_of) const {
        const std::int64_t entries = row_of.layout.shape[0];
        const view_data places = allocate(dtype::int64, {entries});
        program_.launch_each("find_places_of_entries", entries, plan::input(row_of.memory),
                             plan::input(column_of.memory), entries, extents_[1], places.memory);
        return sort_rows(operation_, context_, operand_of(places, dtype::int64), entries,
                         {.values = true, .order = true});
    }

    const char* operation_;
    context_state& context_;
    dtype type_;
    shape extents_;
    plan::library_program program_;
};

/// Checks the shapes of the three arrays that make a matrix, and returns their context.
context_state& check_arrays(const char* operation, const shape& extents, const operand& data,
                            const operand& second, const operand& third, bool third_is_indptr) {
    const auto is_count = [](std::int64_t count) { return count >= 0 && count < largest_count; };
    if (extents.size() != 2 || !std::ranges::all_of(extents, is_count) ||
        !is_count(element_count(shape_of(data)))) {
        fail<shape_error>(operation, ": shape ", extents,
                          " must have two axes, and its rows, its columns and its ",
                          element_count(shape_of(data)), " entries must each be below 2^31 - 1");
    }
    const shape entries{element_count(shape_of(data))};
    const shape last = third_is_indptr ? shape{extents[0] + 1} : entries;
    if (shape_of(data) != entries || shape_of(second) != entries || shape_of(third) != last) {
        fail<shape_error>(operation, ": ",
                          third_is_indptr ? "data, indices and indptr" : "data, rows and columns",
                          " have shapes ", shape_of(data), ", ", shape_of(second), " and ",
                          shape_of(third), ", where a matrix of shape ", extents, " needs ",
                          entries, ", ", entries, " and ", last);
    }
    runtime::settle_deferred(operation);
    return context_or_current(
        common_context(operation, context_of(data),
                       common_context(operation, context_of(second), context_of(third))));
}

} // namespace

path_tiles tiles_for(const char* operation, const csr_matrix& matrix,
                     const plan::library_program& program) {
    const std::int32_t length = program.device().cpu_form
                                    ? 4096
                                    : program.sizes().group * std::min(program.sizes().unroll, 7);
    if (length == matrix.tiles.length) {
        return matrix.tiles;
    }
    const std::int64_t count = divide_up(matrix.entries() + matrix.rows(), length);
    const view_data rows = allocate_array(operation, *matrix.context, dtype::int32, {count + 1});
    sparse_program(*matrix.context, "sparse_pattern", matrix.type)
        .launch_each("find_tile_rows", count + 1, plan::input(matrix.indptr.memory), matrix.rows(),
                     count, length, rows.memory);
    return {length, count, rows.memory};
}

csr_ptr make_csr(const char* operation, dtype type, const operand& data, const operand& indices,
                 const operand& indptr, const shape& extents) {
    const csr_builder builder{
        operation, check_arrays(operation, extents, data, indices, indptr, true), type, extents};
    const std::vector<std::int32_t> starts = builder.checked_starts(indptr, shape_of(data)[0]);
    const view_data columns = builder.checked_indices("indices", indices, 1);
    return builder.finish(builder.copy_of(data), columns, starts);
}

csr_ptr csr_from_triplets(const char* operation, dtype type, const operand& data,
                          const operand& rows, const operand& columns, const shape& extents) {
    const csr_builder builder{
        operation, check_arrays(operation, extents, data, rows, columns, false), type, extents};
    const view_data row_of = builder.checked_indices("rows", rows, 0);
    const view_data column_of = builder.checked_indices("columns", columns, 1);
    return builder.merge(builder.copy_of(data), row_of, column_of);
}

const csr_arrays& arrays_of(const csr_matrix& matrix) noexcept { return matrix; }

csr_ptr csr_transpose(const csr_matrix& matrix) {
    runtime::settle_deferred("transpose");
    const csr_builder builder{
        "transpose", *matrix.context, matrix.type, {matrix.columns(), matrix.rows()}};
    return builder.merge(matrix.data, matrix.indices, builder.rows_in(matrix));
}

view_data csr_diagonal(const csr_matrix& matrix, std::int64_t offset) {
    const std::int64_t first_row = -std::clamp<std::int64_t>(offset, -matrix.rows(), 0);
    const std::int64_t first_column = std::clamp<std::int64_t>(offset, 0, matrix.columns());
    const std::int64_t count = std::min(matrix.rows() - first_row, matrix.columns() - first_column);
    view_data diagonal = allocate_array("diagonal", *matrix.context, matrix.type, {count});
    sparse_program(*matrix.context, "sparse_pattern", matrix.type)
        .launch_each("take_diagonal", count, plan::input(matrix.data.memory),
                     plan::input(matrix.indices.memory), plan::input(matrix.indptr.memory),
                     first_row, first_column, count, diagonal.memory);
    return diagonal;
}

} // namespace kiln::detail
