#include "exec/multiplier.hpp"

#include <algorithm>

#include "exec/blas.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::exec {

namespace {

using plan::product_axis;
using runtime::argument;

/// Signed integers wrap as unsigned ones do, and so share their programs.
codegen::library_key key_for(dtype type) {
    if (is_inexact(type)) {
        return {is_complex(type) ? "complex_matmul" : "matmul", {real_type(type), real_type(type)}};
    }
    if (type == dtype::boolean) {
        return {"boolean_matmul", {dtype::uint8, dtype::uint32}};
    }
    return {"matmul",
            {integer_type(size_of(type), false), integer_type(std::max(size_of(type), 4), false)}};
}

/// The TILE_ROWS and TILE_COLUMNS of cl/matmul.cl.
std::array<std::int64_t, 2> tile_of(const library_program& program, dtype type) {
    if (program.device().cpu_form) {
        const int side = 256 / size_of(key_for(type).types[1]);
        return {side, side};
    }
    const int group = program.sizes().group;
    const int across = std::min(group, 16);
    return {4 * group / across, 4 * across};
}

argument pair_of(std::int64_t first, std::int64_t second) {
    return argument::value(std::array{first, second});
}

} // namespace

matrix_multiplier::matrix_multiplier(const char* operation, context_state& context, dtype type)
    : operation_{operation}, program_{context, key_for(type)} {}

void matrix_multiplier::run(const plan::matrix_product& product) const {
    // On a CPU the tiles are many times faster than CLBlast's kernels, which are made for GPUs.
    if (program_.device().cpu_form || !plan::suits_blas(product) ||
        !multiply_with_blas(operation_, program_.context(), product)) {
        run_in_tiles(product);
    }
}

void matrix_multiplier::run_in_tiles(const plan::matrix_product& product) const {
    // The kernel walks the two longest batch axes, and the host any others.
    std::array<product_axis, max_ndim> batches{};
    const std::size_t batch_axes = product.batches.all().size();
    std::ranges::partial_sort_copy(product.batches.all(), batches, std::ranges::greater{},
                                   &product_axis::extent, &product_axis::extent);
    const product_axis& inner = batches[0];
    const product_axis& outer = batches[1];
    const product_axis& rows = product.rows;
    const product_axis& columns = product.columns;
    const product_axis& depth = product.depth;

    const auto [tile_rows, tile_columns] = tile_of(program_, product.type);
    const int reals_each = is_complex(product.type) ? 2 : 1;
    const std::int64_t matrices = inner.extent * outer.extent;
    const std::int64_t tiles = matrices * divide_up(rows.extent, tile_rows) *
                               divide_up(reals_each * columns.extent, tile_columns);

    // Too few tiles to occupy the device share out the depth, and their sums are added afterwards.
    constexpr std::int64_t least_depth_each = 512;
    const std::int64_t parts = std::max<std::int64_t>(
        std::min(4 * program_.device().compute_units / tiles, depth.extent / least_depth_each), 1);
    const std::int64_t elements = matrices * rows.extent * columns.extent;
    const storage_ptr partials =
        parts > 1
            ? program_.context().allocate(operation_, parts * elements * size_of(product.type))
            : storage_ptr{};

    const auto run_at = [&](std::int64_t x, std::int64_t y, std::int64_t result) {
        const auto launch = [&](const char* kernel, std::int64_t groups, const auto&... more) {
            program_.launch(kernel, groups, pair_of(inner.extent, outer.extent),
                            pair_of(rows.extent, columns.extent), parts, partials,
                            argument::buffer(product.result.memory), result,
                            pair_of(inner.result, outer.result),
                            pair_of(rows.result, columns.result), more...);
        };
        constexpr std::int64_t most_groups = std::int64_t{1} << 22;
        for (std::int64_t first = 0; first < tiles * parts; first += most_groups) {
            launch("multiply_tiles", std::min(most_groups, tiles * parts - first), first,
                   depth.extent, argument::input(product.x.memory), x, pair_of(inner.x, outer.x),
                   pair_of(rows.x, depth.x), argument::input(product.y.memory), y,
                   pair_of(inner.y, outer.y), pair_of(depth.y, columns.y));
        }
        if (parts > 1) {
            launch("add_parts", program_.device().cpu_form
                                    ? program_.groups_to_fill_device()
                                    : divide_up(reals_each * elements, program_.sizes().group));
        }
    };
    product.for_each_place(std::span{batches}.subspan(2, std::max<std::size_t>(batch_axes, 2) - 2),
                           run_at);
}

} // namespace kiln::detail::exec
