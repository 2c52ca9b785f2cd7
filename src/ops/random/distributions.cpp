// The distributions that are made from uniform numbers, and `choice`.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>
#include <kiln/reductions.hpp>
#include <kiln/scan.hpp>
#include <kiln/searching.hpp>

#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/numerics/parts.hpp"
#include "ops/numerics/real_argument.hpp"
#include "ops/random/draws.hpp"
#include "ops/sort/sort.hpp"
#include "plan/library.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// Past this, a double no longer gives the chances of neighbouring counts to four digits.
constexpr double largest_count = 1e12;
/// Transformed rejection is valid from this mean on.
constexpr double least_mean_to_reject = 10;

void check_parameter(const char* operation, const char* name, double value, double most) {
    if (std::isnan(value) || value < 0 || value > most) {
        fail<value_error>(operation, ": ", name, " is ", value, ", and must be from 0 to ", most);
    }
}

double largest_of(dtype type) {
    return type == dtype::float16   ? 65504
           : type == dtype::float32 ? std::numeric_limits<float>::max()
                                    : std::numeric_limits<double>::max();
}

/// A new array from a kernel of distributions.cl, which takes `parameters` after its stream.
template <class... Parameters>
view_data draw_by_kernel(const char* operation, const random_state_ptr& state,
                         const codegen::library_key& key, const char* kernel, dtype type,
                         const shape& extents, const Parameters&... parameters) {
    context_state& context = context_or_current();
    const plan::library_program program{context, key};
    view_data result = allocate_array(operation, context, type, extents);
    const view_data stream = stream_of_next_draw(operation, state, context);
    const std::int64_t count = element_count(extents);
    program.launch_each(kernel, count, plan::input(stream.memory), parameters..., count,
                        result.memory);
    return result;
}

/// Each count `k` is stored as `base + step * k`.
template <class... Parameters>
view_data draw_counts(const char* operation, const random_state_ptr& state, const char* kernel,
                      const shape& extents, std::int64_t base, std::int64_t step,
                      const Parameters&... parameters) {
    return draw_by_kernel(operation, state, {"count_distributions", {dtype::float64}}, kernel,
                          dtype::int64, extents, parameters..., base, step);
}

/// The chance of `k` in Poisson's distribution, for `k` of 10 or more and near the mean.
double poisson_chance(double k, double mean) {
    const double stirling_rest = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k;
    return std::exp(k * std::log1p((mean - k) / k) - (mean - k) - stirling_rest) /
           std::sqrt(2 * std::numbers::pi * k);
}

/// The first elements of a vector, in the shape `extents`.
view_data leading(view_data vector, const shape& extents) {
    vector.layout = ir::contiguous_layout(extents);
    return vector;
}

/// Indices into `weights`, with chances in proportion to them. If a weight is negative or not
/// finite, or too few are positive, every index is out of range, and the gather reports that.
node_ptr weighted_places(const random_state_ptr& state, context_state& context,
                         const operand& weights, const shape& extents, bool replace) {
    const char* const name = "choice";
    constexpr dtype real = dtype::float64;
    const std::int64_t population = shape_of(weights)[0];
    const view_data stored = contiguous(name, context, weights, real);
    const node_ptr chances = make_load(real, stored);
    const node_ptr is_fit = combine(op::logical_and, combine(op::greater_equal, chances, 0),
                                    combine(op::isfinite, chances));
    const node_ptr positive =
        combine(op::where, is_fit, combine(op::greater, chances, 0), -population);
    const node_ptr are_enough =
        combine(op::greater_equal, reduce(reduction::sum, operand_of(positive), dtype::int64, {}),
                replace ? 1 : element_count(extents));
    const node_ptr is_valid = make_load(dtype::boolean, evaluate_in(name, context, *are_enough));

    view_data places;
    if (replace) {
        // With a largest weight of 1, the total neither overflows nor is subnormal.
        const node_ptr largest = reduce(reduction::max, operand_of(chances), real, {});
        const view_data shares = evaluate_in(name, context, *combine(op::divide, chances, largest));
        const view_data sums =
            scanned(name, scan_kind::sum, operand_of(shares, real), 0, exclude_initial);
        const node_ptr total =
            make_load(real, mapped(sums, index_map({population}, std::array{subscript{-1}})));
        const node_ptr points =
            combine(op::multiply, draw_uniform(state, real, 0, 1, extents), total);
        places = sorted_places(operand_of(sums, real), operand_of(points), side::right);
    } else {
        // Each element draws an exponential time, with its weight as the rate, and the earliest
        // ones are chosen. Without the logarithms, the time of a tiny weight would overflow, and
        // tie with that of a zero weight.
        const node_ptr times =
            combine(op::subtract, combine(op::log, draw_exponential(state, real, 1, {population})),
                    combine(op::log, chances));
        places =
            leading(sort_rows(name, context, operand_of(times), population, {.order = true}).order,
                    extents);
    }
    return combine(op::where, is_valid, make_load(dtype::int64, places), population);
}

std::int64_t population_of(const operand& from) {
    if (!from.type.weak && shape_of(from).empty()) {
        fail<shape_error>("choice: a value of shape () has no axis to choose along");
    }
    const wide_int count = from.type.weak ? ir::integer_of(from.value) : shape_of(from)[0];
    if (count < 0 || count > INT64_MAX) {
        fail<value_error>("choice: cannot choose among ", ir::to_text(from.value), " numbers");
    }
    return static_cast<std::int64_t>(count);
}

} // namespace

node_ptr draw_exponential(const random_state_ptr& state, dtype type, double scale,
                          const shape& extents) {
    check_parameter("exponential", "the scale", scale, largest_of(type));
    const node_ptr uniform = draw_uniform(state, working_type(type), 0, 1, extents);
    const node_ptr values =
        combine(op::multiply, combine(op::log1p, combine(op::negative, uniform)), -scale);
    return convert("exponential", operand_of(values), type);
}

view_data draw_gamma(const random_state_ptr& state, dtype type, double form, double scale,
                     const shape& extents) {
    const char* const name = "gamma";
    const dtype working = working_type(type);
    check_parameter(name, "the shape k", form, largest_of(type));
    check_parameter(name, "the scale", scale, largest_of(type));
    const view_data values =
        draw_by_kernel(name, state, {"gamma_distribution", {working}}, "draw_gamma", working,
                       extents, real_argument(form, working), real_argument(scale, working));
    return type == working ? values : evaluate(operand_of(values, working), type);
}

view_data draw_poisson(const random_state_ptr& state, double mean, const shape& extents) {
    const char* const name = "poisson";
    check_parameter(name, "the mean", mean, largest_count);
    if (mean < least_mean_to_reject) {
        return draw_counts(name, state, "draw_small_counts", extents, 0, 1,
                           real_argument(std::exp(-mean)), real_argument(mean), real_argument(0),
                           std::int64_t{100});
    }
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    const double mode = std::floor(mean);
    return draw_counts(name, state, "draw_large_counts", extents, 0, 1,
                       real_argument(-0.059 + 0.02483 * b), real_argument(b),
                       real_argument(mean + 0.43), real_argument(0.9277 - 3.6224 / (b - 2)),
                       real_argument((1.1239 + 1.1328 / (b - 3.4)) / poisson_chance(mode, mean)),
                       real_argument(mode), real_argument(0), real_argument(mean));
}

view_data draw_binomial(const random_state_ptr& state, std::int64_t trials, double chance,
                        const shape& extents) {
    const char* const name = "binomial";
    const auto n = static_cast<double>(trials);
    check_parameter(name, "the number of trials", n, largest_count);
    check_parameter(name, "the chance", chance, 1);
    // The rarer outcome is counted.
    const std::int64_t base = chance > 0.5 ? trials : 0;
    const std::int64_t step = chance > 0.5 ? -1 : 1;
    const double p = std::min(chance, 1 - chance);
    const double odds = p / (1 - p);
    if (n * p < least_mean_to_reject) {
        return draw_counts(name, state, "draw_small_counts", extents, base, step,
                           real_argument(std::exp(n * std::log1p(-p))), real_argument(n * odds),
                           real_argument(odds), std::min<std::int64_t>(trials, 100));
    }
    const double deviation = std::sqrt(n * p * (1 - p));
    const double b = 1.15 + 2.53 * deviation;
    return draw_counts(name, state, "draw_large_counts", extents, base, step,
                       real_argument(-0.0873 + 0.0248 * b + 0.01 * p), real_argument(b),
                       real_argument(n * p + 0.5), real_argument(0.92 - 4.2 / b),
                       real_argument((2.83 + 5.1 / b) * deviation),
                       real_argument(std::floor((n + 1) * p)), real_argument(n),
                       real_argument(odds));
}

view_data draw_choice(const random_state_ptr& state, const operand& from, const shape& extents,
                      bool replace, const operand* weights) {
    const char* const name = "choice";
    const std::int64_t population = population_of(from);
    const std::int64_t count = ir::checked_count(name, extents);
    if (count < 0 || (count > population && (!replace || population == 0))) {
        fail<value_error>(name, ": cannot fill shape ", extents, " from ", population,
                          replace ? "" : " without replacement");
    }
    if (weights != nullptr && shape_of(*weights) != shape{population}) {
        fail<shape_error>(name, ": p has shape ", shape_of(*weights), ", and must have shape ",
                          shape{population});
    }
    context_state& context = context_or_current(common_context(
        name, context_of(from), weights != nullptr ? context_of(*weights) : nullptr));
    const bool is_weighted = weights != nullptr && population > 0;
    const node_ptr places =
        is_weighted ? weighted_places(state, context, *weights, extents, replace)
        : replace   ? draw_integers(state, dtype::int64, scalar{0},
                                    scalar{std::max<std::int64_t>(population, 1)}, false, extents)
                    : make_load(dtype::int64,
                                leading(random_order(name, state, context, population), extents));
    if (from.type.weak && !is_weighted) {
        return evaluate_in(name, context, *places);
    }
    const node_ptr rows = from.type.weak ? make_position(ir::contiguous_layout({population}))
                                         : convert(name, from, from.type.type);
    return evaluate_in(name, context, *take(operand_of(rows), operand_of(places), 0));
}

view_data draw_choice(const random_state_ptr& state, const operand& from, const shape& extents,
                      bool replace, std::span<const double> weights) {
    const char* const name = "choice";
    for (const double weight : weights) {
        check_parameter(name, "an element of p", weight, largest_of(dtype::float64));
    }
    const auto positive = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
    if (positive < (replace ? 1 : ir::checked_count(name, extents))) {
        fail<value_error>(name, ": p has ", positive,
                          " positive elements, which is too few for shape ", extents);
    }
    const view_data stored =
        upload(dtype::float64, {-1}, {dtype::float64, weights.data(), weights.size()});
    const operand listed = operand_of(stored, dtype::float64);
    return draw_choice(state, from, extents, replace, &listed);
}

} // namespace kiln::detail
