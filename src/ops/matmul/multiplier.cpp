#include "ops/matmul/multiplier.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "device/storage_lock.hpp"
#include "ir/product.hpp"
#include "ir/reduction.hpp"
#include "ops/matmul/host_blas.hpp"
#include "plan/runner.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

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

std::int64_t real_columns(const matrix_product& product) noexcept {
    return (is_complex(product.type) ? 2 : 1) * product.columns.extent;
}

/// A kernel of matmul.cl, with its TILE_ROWS and TILE_COLUMNS.
struct tiling {
    const char* kernel;
    int rows;
    int columns;
    int groups_each_unit = 4; ///< Fewer tiles for each compute unit split the depth into parts.
    int least_depth = 512;    ///< The least depth of such a part.
    std::uint32_t team = 0;   ///< Only for `multiply_vector`.
};

tiling vector_tiling(const matrix_product& product, int group) {
    const auto rows = static_cast<std::uint64_t>(product.rows.extent);
    const auto depth = static_cast<std::uint64_t>(product.depth.extent);
    const auto whole = static_cast<std::uint64_t>(group);
    // 32 neighbours read side by side, where the axis with the shorter stride is long enough.
    const auto side_by_side = [&](std::uint64_t length) {
        return std::min({std::bit_ceil((length + 3) / 4), std::uint64_t{32}, whole});
    };
    const auto team =
        static_cast<int>(std::abs(product.depth.x) <= std::abs(product.rows.x)
                             ? std::clamp(std::bit_floor(depth / 32), side_by_side(depth), whole)
                             : whole / side_by_side(rows));
    return {"multiply_vector", 4 * group / team, 1, 8, 16 * team, static_cast<std::uint32_t>(team)};
}

tiling tiling_for(const library_program& program, const matrix_product& product) {
    if (program.device().cpu_form) {
        const int side = program.sizes().tile_bytes / size_of(key_for(product.type).types[1]);
        return {"multiply_tiles", side, side};
    }
    return vector_tiling(product, program.sizes().group);
}

/// The same work as `result.T = y.T @ x.T`.
matrix_product transposed(const matrix_product& product) {
    const auto swapped = [](const product_axis& axis) {
        return product_axis{axis.extent, axis.y, axis.x, axis.result};
    };
    matrix_product turned = product;
    turned.batches = {};
    for (const product_axis& axis : product.batches.all()) {
        turned.batches.add(swapped(axis));
    }
    turned.rows = swapped(product.columns);
    turned.columns = swapped(product.rows);
    turned.depth = swapped(product.depth);
    std::swap(turned.x, turned.y);
    return turned;
}

argument pair_of(std::int64_t first, std::int64_t second) {
    return argument::value(std::array{first, second});
}

/// `result = subtracts ? result - x @ y : x @ y`, which runs in the generated tiles at any size.
ir::statement tiled_statement(dtype type, const std::array<ir::strided_operand, 5>& operands,
                              bool subtracts) {
    const auto& [x, y, sum, result, target] = operands;
    ir::statement work;
    const int terms =
        work.add({op::matmul, type, 0, 0, {work.add_operand(x), work.add_operand(y)}});
    int value = work.add_operand(result, work.add_operand(sum, terms));
    if (is_inexact(type)) {
        const int before = work.add_operand({target.memory, target.where, type, op::load});
        const int rest = work.add({op::subtract, type, 0, 0, {before, value}});
        const int wanted = work.add_scalar(
            {ir::encode("matmul", scalar{subtracts}, dtype::boolean), dtype::boolean});
        value = work.add({op::where, type, 0, 0, {wanted, rest, value}});
    }
    work.add_operand(target, value);
    return work;
}

/// Calls `use` with the statement that multiplies the matrices of `product` along one batch axis,
/// `stack`. `offsets` are those of `x`, `y` and the result.
template <class Use>
void with_statement(const matrix_product& product, const product_axis& stack,
                    const std::array<std::int64_t, 3>& offsets, bool subtracts, const Use& use) {
    const std::array axes{stack, product.rows, product.columns, product.depth};
    const auto walk = [&](std::int64_t product_axis::*stride, std::int64_t offset,
                          std::size_t count) {
        layout where{{}, {}, offset};
        for (const product_axis& axis : std::span{axes}.first(count)) {
            where.strides[where.shape.size()] = axis.*stride;
            where.shape.push_back(axis.extent);
        }
        return where;
    };
    const layout x = walk(&product_axis::x, offsets[0], 4);
    const layout y = walk(&product_axis::y, offsets[1], 4);
    const layout target = walk(&product_axis::result, offsets[2], 3);
    const layout sums = ir::numbering(x.shape, 0b111);
    const layout results = ir::contiguous_layout(target.shape);
    const dtype type = product.type;
    ir::statement work = tiled_statement(
        type,
        {{{product.x.memory, &x, type, op::load},
          {product.y.memory, &y, type, op::load},
          {nullptr, &sums, type, type == dtype::boolean ? op::max : op::sum,
           ir::product_kind::matmul},
          {nullptr, &results, type, op::result},
          {product.result.memory, &target, type, op::store, {}, 0, product.result.use}}},
        subtracts);
    use(work);
}

} // namespace

matrix_multiplier::matrix_multiplier(const char* operation, context_state& context, dtype type)
    : operation_{operation}, type_{type}, program_{context, key_for(type)} {}

void matrix_multiplier::prepare_tiles() const {
    if (!program_.device().cpu_form) {
        with_statement({type_, {}, {}}, {}, {}, false, [&](const ir::statement& work) {
            program_.context().programs().get(work.code);
        });
    }
}

void matrix_multiplier::run(const matrix_product& product, bool subtracts) const {
    const runtime::storage_lock whole{argument::input(product.x.memory),
                                      argument::input(product.y.memory),
                                      argument::buffer(product.result.memory)};
    if (program_.device().cpu_form) {
        if (!multiply_on_host(program_.context(), product, subtracts)) {
            run_in_tiles(product, subtracts);
        }
    } else if (std::min(product.rows.extent, product.columns.extent) == 1 && !is_complex(type_)) {
        run_in_tiles(product.columns.extent > 1 ? transposed(product) : product, subtracts);
    } else {
        const std::span stacks = product.batches.all();
        matrix_product part = product;
        product.for_each_place(
            stacks.first(std::max<std::size_t>(stacks.size(), 1) - 1), [&](auto... offsets) {
                with_statement(part, stacks.empty() ? product_axis{} : stacks.back(), {offsets...},
                               subtracts,
                               [&](ir::statement& work) { plan::run(program_.context(), work); });
                part.result.use = std::min(part.result.use, ir::storage_use::write_part);
            });
    }
}

void matrix_multiplier::run_in_tiles(const matrix_product& product, bool subtracts) const {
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

    const tiling tile = tiling_for(program_, product);
    const std::int64_t matrices = inner.extent * outer.extent;
    const std::int64_t tiles = matrices * divide_up(rows.extent, tile.rows) *
                               divide_up(real_columns(product), tile.columns);

    // If the tiles are too few to fill the device, the depth is split into parts, whose sums are
    // added afterwards.
    const std::int64_t parts = std::max<std::int64_t>(
        std::min(tile.groups_each_unit * program_.device().compute_units / tiles,
                 depth.extent / tile.least_depth),
        1);
    const std::int64_t elements = matrices * rows.extent * columns.extent;
    const storage_ptr partials =
        parts > 1
            ? program_.context().allocate(operation_, parts * elements * size_of(product.type))
            : storage_ptr{};

    const auto run_at = [&](std::int64_t x, std::int64_t y, std::int64_t result) {
        const auto launch = [&](const char* kernel, std::int64_t groups, const auto&... more) {
            program_.launch(kernel, groups, pair_of(inner.extent, outer.extent),
                            pair_of(rows.extent, columns.extent), parts, partials,
                            argument::buffer(product.result.memory, product.result.use), result,
                            pair_of(inner.result, outer.result),
                            pair_of(rows.result, columns.result), int{subtracts}, more...);
        };
        const auto multiply = [&](const auto&... more) {
            constexpr std::int64_t most_groups = std::int64_t{1} << 22;
            for (std::int64_t first = 0; first < tiles * parts; first += most_groups) {
                launch(tile.kernel, std::min(most_groups, tiles * parts - first), first,
                       depth.extent, argument::input(product.x.memory), x,
                       pair_of(inner.x, outer.x), pair_of(rows.x, depth.x),
                       argument::input(product.y.memory), y, pair_of(inner.y, outer.y),
                       pair_of(depth.y, columns.y), more...);
            }
        };
        if (tile.team > 0) {
            multiply(tile.team);
        } else {
            multiply();
        }
        if (parts > 1) {
            const std::int64_t reals = matrices * rows.extent * real_columns(product);
            launch("add_parts", program_.device().cpu_form
                                    ? program_.groups_to_fill_device()
                                    : divide_up(reals, std::min(program_.sizes().group, 16)));
        }
    };
    product.for_each_place(std::span{batches}.subspan(2, std::max<std::size_t>(batch_axes, 2) - 2),
                           run_at);
}

std::optional<call_step> large_product_at(const ir::statement& work, int position,
                                          const ir::target& device) {
    const auto& code = work.code.instructions;
    const ir::strided_operand& sum = work.operands[code[position].slot];
    if (!ir::is_worth_a_program(sum)) {
        return std::nullopt;
    }
    const ir::instruction& terms = code[code[position].inputs[0]];
    const auto is_in_memory = [&](int input) {
        return code[input].code == op::load || code[input].code == op::result;
    };
    if (terms.code != op::multiply || !std::ranges::all_of(terms.used_inputs(), is_in_memory)) {
        return std::nullopt;
    }
    const ir::strided_operand& x = work.operands[code[terms.inputs[0]].slot];
    const ir::strided_operand& y = work.operands[code[terms.inputs[1]].slot];
    const int ndim = ndim_of(sum.where->shape);
    const auto loop = [&](int axis) {
        return product_axis{sum.where->shape[axis], ir::broadcast_stride(*x.where, axis, ndim),
                            ir::broadcast_stride(*y.where, axis, ndim), sum.where->strides[axis]};
    };
    product_axes kept;
    for (int axis = 0; axis < ndim - 1; ++axis) {
        kept.add(loop(axis));
    }
    matrix_product product{sum.type, kept, loop(ndim - 1)};
    if (element_count(sum.where->shape) == 0 || !beats_reduction(product, device)) {
        return std::nullopt;
    }
    return call_step{concat("the kernels of matmul, for ", product.batches.volume(), " times (",
                            product.rows.extent, ", ", product.depth.extent, ") by (",
                            product.depth.extent, ", ", product.columns.extent, ')'),
                     [product](context_state& context, const std::array<location, 3>& places) {
                         matrix_product placed = product;
                         std::tie(placed.x, placed.y, placed.result) = std::tuple_cat(places);
                         matrix_multiplier{"matmul", context, product.type}.run(placed);
                     }};
}

} // namespace kiln::detail::plan
