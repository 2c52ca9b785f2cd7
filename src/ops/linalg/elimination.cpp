#include "ops/linalg/elimination.hpp"

#include <algorithm>
#include <utility>

#include "ops/linalg/lapack.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::algebra {

namespace {

/// The room to eliminate a tile. Each member needs two more elements to search for a pivot.
room_size elimination_room(std::int64_t rows, std::int64_t columns) {
    return {rows * (columns | 1), 2};
}

} // namespace

eliminator::eliminator(const stack_job& job)
    : job_{job}, teams_{job, "elimination", 8, 128},
      multiplier_{job.operation(), job.context(), job.type()} {
    multiplier_.prepare_tiles();
    while (!teams_.fits(elimination_room(2 * block_, block_ + 1))) {
        block_ /= 2;
    }
}

void eliminator::solve(const matrices& a, const matrices& b, const matrices& x) const {
    if (x.empty()) {
        return;
    }
    const std::int64_t side = a.rows;
    if (const lapack_routines* const host = job_.lapack_if(side > block_)) {
        return host->solve(job_, a, b, x);
    }
    if (side <= block_) {
        return solve_small(a, b, x, is_general | (b.empty() ? inverts : 0));
    }
    // The right-hand sides stand beside their matrix, and are eliminated with it.
    const matrices work = job_.temporary(a.count, side, side + x.count / a.count * x.columns);
    matrices sides = work.block(0, side, side, x.columns);
    sides.count = x.count;
    sides.next = a.count == x.count ? work.next : x.columns;
    job_.copy(a, work.block(0, 0, side, side));
    if (b.empty()) {
        job_.set_identity(sides);
    } else {
        job_.copy(b, sides);
    }
    triangulate(work, {});
    substitute(work.block(0, 0, side, side), work.from(0, side), is_general);
    job_.copy(sides, x);
}

void eliminator::find_pivots(const matrices& a, const matrices& pivots) const {
    if (a.empty()) {
        return;
    }
    if (const lapack_routines* const host = job_.lapack_if(a.rows > block_)) {
        return host->find_pivots(job_, a, pivots);
    }
    if (a.rows <= block_) {
        return solve_small(a, {}, {}, is_general | stores_pivots, pivots);
    }
    const matrices work = job_.temporary(a.count, a.rows, a.rows);
    job_.copy(a, work);
    triangulate(work, pivots);
}

void eliminator::solve_triangular(const matrices& a, kept triangle, bool is_unit, const matrices& b,
                                  const matrices& x) const {
    if (x.empty()) {
        return;
    }
    if (const lapack_routines* const host = job_.lapack_if(a.rows > block_)) {
        return host->solve_triangular(job_, a, triangle, is_unit, b, x);
    }
    if (triangle == kept::lower) {
        // With the equations and the unknowns in reverse order, it is an upper triangle.
        return solve_triangular(a.upside_down().transposed().upside_down().transposed(),
                                kept::upper, is_unit, b.upside_down(), x.upside_down());
    }
    const int options = is_unit ? has_unit_diagonal : 0;
    if (a.rows <= block_) {
        return solve_small(a, b, x, options);
    }
    job_.copy(b, x);
    substitute(a, x, options);
}

void eliminator::cholesky(const matrices& a, const matrices& factor) const {
    if (a.empty()) {
        return;
    }
    if (a.rows <= block_) {
        return cholesky_panel(a, factor);
    }
    if (const lapack_routines* const host = job_.lapack_if(true)) {
        job_.copy(a, factor, kept::lower);
        return host->cholesky(job_, factor);
    }
    const matrices work = job_.temporary(a.count, a.rows, a.rows);
    job_.copy(a, work, kept::lower);
    job_.copy({}, factor, kept::nothing);
    cholesky_panel(work, factor);
}

void eliminator::multiply(const matrices& x, const matrices& y, const matrices& result,
                          bool subtracts) const {
    if (result.empty()) {
        return;
    }
    const auto in_memory = [&](const matrices& factor) {
        if (!factor.is_conjugated) {
            return factor;
        }
        matrices copy = job_.temporary(factor.count, factor.rows, factor.columns);
        job_.copy(factor, copy);
        copy.next = factor.count > 1 ? copy.next : 0;
        return copy;
    };
    const matrices left = in_memory(x);
    const matrices right = in_memory(y);
    plan::product_axes kept_axes;
    kept_axes.add({result.count, left.next, right.next, result.next});
    kept_axes.add({result.rows, left.down, 0, result.down});
    kept_axes.add({result.columns, 0, right.across, result.across});
    plan::matrix_product product{job_.type(), kept_axes, {left.columns, left.across, right.down}};
    product.x = {left.memory.get(), left.offset};
    product.y = {right.memory.get(), right.offset};
    product.result = {result.memory.get(), result.offset};
    if (subtracts) {
        product.result.use = ir::storage_use::update;
        multiplier_.subtract(product);
    } else {
        multiplier_.run(product);
    }
}

void eliminator::solve_small(const matrices& a, const matrices& b, const matrices& x, int options,
                             const matrices& pivots) const {
    // Each job loads and factors its own copy of `a`. That costs no more than solving for its chunk
    // of columns.
    const std::int64_t side = a.rows;
    const std::int64_t chunk = std::min(x.columns, std::max<std::int64_t>(side, 8));
    teams_.launch("solve_small",
                  {std::max(a.count, x.count), divide_up(side, 2),
                   elimination_room(side, side + chunk),
                   chunk > 0 ? divide_up(x.columns, chunk) : 1},
                  static_cast<int>(side), static_cast<int>(chunk), x.columns,
                  options | (a.is_conjugated ? is_conjugated : 0), to_read(a), to_read(b),
                  to_write(x), to_write(pivots), job_.faults());
}

std::int64_t eliminator::first_half(std::int64_t side) const noexcept {
    return divide_up(side, 2 * block_) * block_;
}

/// Overwrites `x` with the solution, where `a` has only zeros below its diagonal blocks.
void eliminator::substitute(const matrices& a, const matrices& x, int options) const {
    if (a.rows <= block_) {
        return solve_small(a, x, x, options);
    }
    const std::int64_t half = first_half(a.rows);
    const matrices top = x.block(0, 0, half, x.columns);
    substitute(a.from(half, half), x.from(half, 0), options);
    multiply(a.block(0, half, half, a.rows - half), x.from(half, 0), top, true);
    substitute(a.block(0, 0, half, half), top, options);
}

/// Eliminates all that is below the diagonal blocks, and leaves the multipliers there. The blocks
/// themselves stay whole, so their rows need no solve of their own.
void eliminator::triangulate(const matrices& work, const matrices& pivots) const {
    for (std::int64_t done = 0; done < work.rows; done += block_) {
        const matrices rest = work.from(done, done);
        const std::int64_t side = std::min(block_, rest.rows);
        const matrices below = rest.block(side, 0, rest.rows - side, side);
        if (!below.empty()) {
            raise_pivots(rest, side);
        }
        solve_small(rest.block(0, 0, side, side).transposed(), below.transposed(),
                    below.transposed(),
                    is_general | replaces_zero_pivots | (pivots.empty() ? 0 : stores_pivots),
                    pivots.block(done, 0, side, 1));
        multiply(below, rest.block(0, side, side, rest.columns - side), rest.from(side, side),
                 true);
    }
}

/// Tournament pivoting: partial pivoting chooses `side` rows from each chunk of the first `side`
/// columns, and then from each chunk of the winners. A search down a whole column for each pivot
/// would need a launch for each column, or leave the panel to one work-group.
void eliminator::raise_pivots(const matrices& rest, std::int64_t side) const {
    const plan::library_program& program = teams_.program();
    const bool in_teams = program.device().cpu_form;
    std::int64_t chunk = in_teams ? 2 * side : size_of(job_.type()) > 8 ? 128 : 256;
    while (in_teams && chunk < std::min<std::int64_t>(rest.rows, 256) &&
           teams_.fits(elimination_room(2 * chunk, side + 1))) {
        chunk *= 2;
    }
    const std::int64_t pitch = divide_up(rest.rows, chunk) * side;
    storage_ptr candidates;
    for (std::int64_t total = rest.rows; total > side;) {
        const std::int64_t chunks = divide_up(total, chunk);
        const std::int64_t rows = std::min(chunk, total);
        storage_ptr winners =
            job_.context().allocate(job_.operation(), rest.count * pitch * sizeof(std::int32_t));
        const auto chosen = runtime::argument::output(winners.get(), winners->size);
        if (in_teams) {
            teams_.launch("choose_pivots",
                          {rest.count, rows, elimination_room(rows, side + 1), chunks},
                          static_cast<int>(side), static_cast<int>(rows), total, int{!candidates},
                          to_read(rest), plan::input(candidates), chosen, pitch);
        } else {
            launch_with(program, "choose_pivots", rest.count * chunks, chunks,
                        static_cast<int>(side), total, int{!candidates}, to_read(rest),
                        plan::input(candidates), chosen, pitch);
        }
        total = (chunks - 1) * side + std::min(side, total - (chunks - 1) * chunk);
        candidates = std::move(winners);
    }
    const int strip = in_teams ? 1024 : 1;
    launch_with(program, "raise_pivots",
                program.groups_for_each(rest.count * side * divide_up(rest.columns, strip)),
                rest.count, static_cast<int>(side), rest.columns, strip, to_update(rest),
                plan::input(candidates), pitch);
}

/// Stores some columns of the factor, from the diagonal down. It overwrites `panel` if that is
/// wider than a block.
void eliminator::cholesky_panel(const matrices& panel, const matrices& factor) const {
    const std::int64_t side = panel.columns;
    if (side <= block_ && panel.rows > side && !teams_.program().device().cpu_form) {
        // A group's loads and stores are scattered, so they are spread over all compute units.
        // It holds 128 rows, of which 32 are for the panel's top.
        const std::int64_t rows_each = std::clamp<std::int64_t>(
            divide_up(panel.count * panel.rows, teams_.program().device().compute_units), 8, 96);
        const std::int64_t chunks = divide_up(panel.rows - side, rows_each);
        return launch_with(teams_.program(), "cholesky_panel", panel.count * chunks, panel.count,
                           chunks, static_cast<int>(rows_each), static_cast<int>(side), panel.rows,
                           to_read(panel), to_write(factor), job_.faults());
    }
    if (side <= block_) {
        const std::int64_t width = panel.rows - side;
        const std::int64_t chunk = std::min(width, block_);
        teams_.launch("cholesky_rows",
                      {panel.count,
                       divide_up(side + chunk, 2),
                       {side * ((side + chunk) | 1)},
                       chunk > 0 ? divide_up(width, chunk) : 1},
                      static_cast<int>(side), static_cast<int>(chunk), width,
                      to_read(panel.transposed()), to_read(panel.from(side, 0).transposed()),
                      to_write(factor.block(0, 0, side, side).transposed()),
                      to_write(factor.from(side, 0).transposed()), job_.faults());
        return;
    }
    const std::int64_t half = first_half(side);
    cholesky_panel(panel.block(0, 0, panel.rows, half), factor.block(0, 0, panel.rows, half));
    const matrices done = factor.block(half, 0, panel.rows - half, half);
    multiply(done, done.block(0, 0, side - half, half).adjoint(), panel.from(half, half), true);
    cholesky_panel(panel.from(half, half), factor.from(half, half));
}

} // namespace kiln::detail::algebra
