// Reductions. Each rank reduces its own rows on its device, and MPI merges the results on the host.
#include <algorithm>
#include <array>
#include <cmath>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>

#include "ir/reduction.hpp"
#include "mpi/halo.hpp"
#include "mpi/statement.hpp"
#include "mpi/transfer.hpp"
#include "mpi/values.hpp"
#include "ops/reduction/reduce.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

template <class Value>
term_ptr as_term(const Value& value) {
    if constexpr (number<Value>) {
        return local_term(detail::operand_of(value));
    } else {
        return value;
    }
}

template <class... Values>
term_ptr compute(op code, const Values&... values) {
    return sharding::apply(code, std::array{as_term(values)...});
}

/// A term with no leaves as a local one, which stays lazy.
term_ptr flattened(const term_ptr& value, dtype type) {
    replay plain{{&value, 1}};
    return local_term({type, detail::convert("", plain.on_blank_rows()[0], type)}, value->over);
}

/// Reduces split terms of one shape along axes that include the first.
class reducer {
public:
    reducer(const shape& input, const reduce_options& options) : options_{options} {
        for (int axis = 1; axis < ndim_of(input); ++axis) {
            if (includes(options, axis, ndim_of(input))) {
                per_row_ *= input[axis];
            }
        }
        count_ = static_cast<double>(per_row_ * input[0]);
    }

    static bool includes(const reduce_options& options, int axis, int ndim) {
        return options.chosen == nullptr || std::ranges::any_of(*options.chosen, [&](auto one) {
                   return one == axis || one == axis - ndim;
               });
    }

    /// How many elements go into each result.
    [[nodiscard]] double count() const noexcept { return count_; }

    /// Applies `what` to each segment of `x`, and merges the results by `how`.
    [[nodiscard]] term_ptr fold(reduction what, op how, const term_ptr& x,
                                bool keeps_axes = false) const {
        reduce_options options = options_;
        options.keeps_axes = options.keeps_axes || keeps_axes;
        const bool finds = ir::is_numbered(how);
        const bool is_scaled = how == op::prod_part;
        const char* const name = info_of(is_scaled ? op::prod : how).name;
        const reduction extreme = how == op::argmin ? reduction::min : reduction::max;
        const std::array kinds{finds ? extreme : what, what};
        const std::array types{reduced_type(kinds[0], x->type), reduced_type(what, x->type)};

        channel& over = *x->over;
        std::vector<piece> pieces;
        evaluate_repeats({&x, 1});
        replay plain{{&x, 1}};
        for_each_segment(
            name, over, plain, natural_placement(plain, x->extents[0], over.size()), {},
            [&](std::optional<range> rows, std::span<const operand> values) {
                piece& next = pieces.emplace_back(piece{rows});
                for (std::size_t i = 0; i < (finds || is_scaled ? 2 : 1); ++i) {
                    const held_operand lazy{
                        types[i], is_scaled
                                      ? product_part(values[0], options, i == 1)
                                      : detail::reduce(kinds[i], values[0], types[i], options)};
                    next.results[i] = {types[i], detail::evaluate(lazy.get(), types[i])};
                }
            });
        const held_operand& result = pieces.front().results[finds ? 1 : 0];
        if (over.size() > 1 || pieces.size() > 1 || is_scaled) {
            over.check_usable(name);
            partial total = merged(how, types[0], pieces);
            over.merge({name, x->type, x->extents, digest{result.data().layout.shape}.value()},
                       total);
            if (is_scaled) {
                total.apply_exponents();
            }
            overwrite(result.data(),
                      finds ? std::as_bytes(total.numbers()) : std::as_bytes(total.values()));
        }
        return local_term(result, &over);
    }

private:
    struct piece {
        std::optional<range> rows;
        std::array<held_operand, 2> results{}; ///< The values, and their `numbers`.
    };

    [[nodiscard]] partial merged(op how, dtype type, const std::vector<piece>& pieces) const {
        const partial nothing{how, type,
                              element_count(pieces.front().results[0].data().layout.shape)};
        partial total = nothing;
        for (const piece& one : pieces) {
            // Where there are no elements at all, every rank gives the identity.
            if (!one.rows && count_ > 0) {
                continue;
            }
            partial next = nothing;
            if (how == op::prod_part) {
                download(one.results[1].get(), next.values().data());
                next.take_exponents();
            } else if (ir::is_numbered(how)) {
                download(one.results[1].get(), next.numbers().data());
                for (std::int64_t& position : next.numbers()) {
                    position += one.rows->begin * per_row_;
                }
            }
            download(one.results[0].get(), next.values().data());
            next.mark_filled();
            partial::merge(total.bytes().data(), next.bytes().data());
            total = std::move(next);
        }
        return total;
    }

    reduce_options options_;
    std::int64_t per_row_ = 1;
    double count_ = 0;
};

term_ptr squared_magnitude(const term_ptr& x) {
    return is_complex(x->type) ? compute(op::real, compute(op::multiply, x, compute(op::conj, x)))
                               : compute(op::square, x);
}

term_ptr variance(const reducer& along, const term_ptr& x, double correction) {
    const term_ptr mean =
        compute(op::divide, along.fold(reduction::sum, op::sum, x, true), along.count());
    const term_ptr squares = squared_magnitude(compute(op::subtract, x, mean));
    return compute(op::divide, along.fold(reduction::sum, op::sum, squares),
                   std::max(along.count() - correction, 0.0));
}

term_ptr norm(const reducer& along, const term_ptr& x, double order) {
    if (std::isinf(order)) {
        return along.fold(reduction::vector_norm, order > 0 ? op::max : op::min, x);
    }
    if (order == 0 || order == 1) {
        return along.fold(reduction::vector_norm, op::sum, x);
    }
    if (order == 2) {
        return compute(op::sqrt, along.fold(reduction::sum, op::sum, squared_magnitude(x)));
    }
    const term_ptr powers = compute(op::pow, compute(op::abs, x), order);
    return compute(op::pow, along.fold(reduction::sum, op::sum, powers), 1 / order);
}

/// Reduces along axes that include the split one. The result has the type that a device computes
/// in.
term_ptr across_ranks(reduction what, const term_ptr& value, const reduce_options& options) {
    const reducer along{value->extents, options};
    const term_ptr x = convert(value, working_type(value->type));
    const auto inexact = [&] { return is_inexact(x->type) ? x : convert(x, dtype::float64); };
    switch (what) {
    case reduction::sum:
    case reduction::count_nonzero:
        return along.fold(what, op::sum, x);
    case reduction::prod:
        return along.fold(what, is_inexact(x->type) ? op::prod_part : op::prod, x);
    case reduction::min:
    case reduction::all:
        return along.fold(what, op::min, x);
    case reduction::max:
    case reduction::any:
        return along.fold(what, op::max, x);
    case reduction::argmin:
        return along.fold(what, op::argmin, x);
    case reduction::argmax:
        return along.fold(what, op::argmax, x);
    case reduction::mean:
        return compute(op::divide, along.fold(reduction::sum, op::sum, inexact()), along.count());
    case reduction::var:
        return variance(along, inexact(), options.correction);
    case reduction::std:
        return compute(op::sqrt, variance(along, inexact(), options.correction));
    case reduction::vector_norm:
        break;
    }
    return norm(along, inexact(), options.order);
}

/// The sum of `x * y` along `axis`, in their common type.
term_ptr sum_of_products(const term_ptr& x, const term_ptr& y, std::int64_t axis) {
    const dtype result = promote(x->type, y->type);
    const dtype type = working_type(result);
    const axes chosen{axis};
    const term_ptr products = compute(op::multiply, convert(x, type), convert(y, type));
    return convert(
        sharding::reduce(reduction::sum, products, reduced_type(reduction::sum, type), {&chosen}),
        result);
}

} // namespace

term_ptr reduce(reduction what, const term_ptr& value, dtype result,
                const reduce_options& options) {
    return channel::guard(value->over, [&] {
        const shape extents =
            shape_of(*detail::reduce(what, stand_in(*value).get(), result, options));
        const bool includes_rows = reducer::includes(options, 0, ndim_of(value->extents));
        if (includes_rows && value->is_split) {
            const term_ptr whole = across_ranks(what, value, options);
            return whole->kind == term::form::local ? convert(whole, result)
                                                    : flattened(whole, result);
        }
        const std::optional chosen =
            options.chosen != nullptr ? std::optional{*options.chosen} : std::nullopt;
        term_ptr lazy =
            built_term("reduce", result, extents, {value}, [=](std::span<const operand> rows) {
                reduce_options same = options;
                same.chosen = chosen ? &*chosen : nullptr;
                return detail::reduce(what, rows[0], result, same);
            });
        return includes_rows ? local_term({result, on_every_rank("reduce", lazy)}, value->over)
                             : as_reduction(lazy);
    });
}

term_ptr dot(const term_ptr& x, const term_ptr& y) {
    return channel::guard(first_channel(std::array{x, y}), [&] {
        const shape extents = shape_of(*detail::dot(stand_in(*x).get(), stand_in(*y).get()));
        const int x_ndim = ndim_of(x->extents);
        const int y_ndim = ndim_of(y->extents);
        if (x_ndim == 0 || y_ndim == 0) {
            return compute(op::multiply, x, y);
        }
        if (x_ndim == 1 && y_ndim <= 2) {
            const std::array<subscript, 2> column{_, newaxis};
            return sum_of_products(y_ndim == 1 ? x : indexed(x, column, false), y, 0);
        }
        if ((y->is_split && y_ndim > 1) || (x->is_split && x_ndim == 1)) {
            fail<value_error>("dot: for shapes ", x->extents, " and ", y->extents,
                              " every rank needs all of the ", y->is_split ? "second" : "first",
                              "; pass kiln::mpi::gather(x) in its place");
        }
        const term_ptr whole = y->is_split ? local_term({y->type, gather(y, {})}, y->over) : y;
        return as_reduction(built_term(
            "dot", promote(x->type, y->type), extents, {x, whole},
            [](std::span<const operand> rows) { return detail::dot(rows[0], rows[1]); }));
    });
}

term_ptr vecdot(const term_ptr& x, const term_ptr& y, std::int64_t axis) {
    return channel::guard(first_channel(std::array{x, y}), [&] {
        static_cast<void>(detail::vecdot(stand_in(*x).get(), stand_in(*y).get(), axis));
        if (axis >= 0 && x->extents.size() != y->extents.size()) {
            fail<value_error>("vecdot: axis ", axis, " of shapes ", x->extents, " and ", y->extents,
                              " does not line up when they broadcast; give them as many axes each");
        }
        return sum_of_products(is_complex(x->type) ? compute(op::conj, x) : x, y, axis);
    });
}

term_ptr closeness(const term_ptr& x, const term_ptr& y, double rtol, double atol, bool equal_nan) {
    const term_ptr equal = compute(op::equal, x, y);
    return built_term("allclose", dtype::boolean, equal->extents, equal->inputs,
                      [=](std::span<const operand> rows) {
                          const scalar verdict{
                              detail::allclose(rows[0], rows[1], rtol, atol, equal_nan)};
                          const view_data one = make_full("allclose", dtype::boolean, {}, verdict);
                          const shape extents = shape_of(*detail::apply(op::equal, rows));
                          return detail::mapped(operand{.type = {dtype::boolean}, .data = &one},
                                                broadcast_map({}, extents));
                      });
}

} // namespace kiln::detail::sharding
