// `bincount` and `histogram`: an expression finds each value's bin, and `accumulate` adds up.
#include <kiln/histogram.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>
#include <kiln/reductions.hpp>
#include <kiln/searching.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ops/indexing/accumulate.hpp"
#include "ops/statistics/scalars.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

view_data part_of_array(const view_data& data, subscript index) {
    return mapped(data, index_map(data.layout.shape, {&index, 1}));
}

/// Values with their weights, if they have any, on their way into bins.
class tally {
public:
    tally(const char* operation, const operand& values, const operand* weights,
          context_state* of_edges = nullptr)
        : operation_{operation}, values_{values}, weights_{weights},
          context_{context_or_current(
              common_context(operation, common_context(operation, context_of(values), of_edges),
                             weights != nullptr ? context_of(*weights) : nullptr))} {
        if (weights != nullptr && shape_of(*weights) != shape_of(values)) {
            fail<shape_error>(operation, ": weights of shape ", shape_of(*weights),
                              " do not match values of shape ", shape_of(values));
        }
    }

    [[nodiscard]] context_state& context() const noexcept { return context_; }

    /// Waits for the least and the greatest value, of which there must be at least one. If
    /// `integers` is given, the same statement also stores the values there as int64.
    [[nodiscard]] std::vector<scalar> extremes(const view_data* integers = nullptr) const {
        const dtype type = values_.type.type;
        const view_data both = allocate_array(operation_, context_, type, {2});
        const view_data first = part_of_array(both, 0);
        const view_data second = part_of_array(both, 1);
        const std::array targets{destination{type, &first, nullptr},
                                 destination{type, &second, nullptr},
                                 destination{dtype::int64, integers, nullptr}};
        const node_ptr whole = convert(operation_, values_, type);
        const node_ptr least = reduce(reduction::min, operand_of(whole), type, {});
        const node_ptr greatest = reduce(reduction::max, operand_of(whole), type, {});
        const std::array sources{operand_of(least), operand_of(greatest), operand_of(whole)};
        const std::size_t count = integers != nullptr ? 3 : 2;
        assign(std::span{targets}.first(count), std::span{sources}.first(count));
        return scalars_of(operand_of(both, type));
    }

    /// `bin_of` gives each value's bin as an int64, or -1 for none.
    [[nodiscard]] view_data sum(node& bin_of, std::int64_t bins, dtype type) const {
        return sum(evaluate_in(operation_, context_, bin_of), bins, type);
    }

    [[nodiscard]] view_data sum(const view_data& places, std::int64_t bins, dtype type) const {
        const operand like = operand_of(places, dtype::int64);
        view_data sums = make_full(operation_, type, {bins}, scalar{0}, &like);
        accumulate(context_, {sums.memory.get(), {0, bins - 1}, type}, places,
                   weights_ != nullptr ? contiguous(operation_, context_, *weights_, type)
                                       : make_full(operation_, type, {}, scalar{1}, &like));
        return sums;
    }

private:
    const char* operation_;
    const operand& values_;
    const operand* weights_;
    context_state& context_;
};

/// The edges of equal bins, worked out in `Working` as NumPy's `linspace` does.
template <class Edge, class Working>
view_data upload_edges(context_state& context, value_range range, std::int64_t bins) {
    const Working margin = range.first == range.second ? 0.5 : 0;
    const Working first = static_cast<Working>(range.first) - margin;
    const Working last = static_cast<Working>(range.second) + margin;
    view_data uploaded = allocate_array("histogram", context, dtype_of<Edge>, {bins + 1});
    const Working step = (last - first) / static_cast<Working>(bins);
    std::vector<Edge> edges;
    for (std::int64_t i = 0; i < bins; ++i) {
        const Working distance = static_cast<Working>(i) * step;
        edges.push_back(static_cast<Edge>(distance + first));
    }
    edges.push_back(static_cast<Edge>(last));
    if (!std::isfinite(edges.back() - edges.front()) ||
        std::adjacent_find(edges.begin(), edges.end(), std::greater_equal<>{}) != edges.end()) {
        fail<value_error>("histogram: ", dtype_of<Edge>, " cannot hold ", bins, " equal bins from ",
                          range.first, " to ", range.second);
    }
    context.stream().write(*uploaded.memory, std::as_bytes(std::span{edges}));
    return uploaded;
}

/// Each value's bin, or -1. A division gives a guess that rounding can put one bin off, and
/// comparing with the edges beside it corrects that.
node_ptr equal_bin_of(const operand& values, const view_data& edges, dtype type) {
    const std::int64_t bins = edges.layout.shape[0] - 1;
    const node_ptr x = convert("histogram", values, type);
    const node_ptr first = make_load(type, part_of_array(edges, 0));
    const node_ptr last = make_load(type, part_of_array(edges, -1));
    const node_ptr share =
        combine(op::divide, combine(op::subtract, x, first), combine(op::subtract, last, first));
    const node_ptr scaled =
        convert("histogram", operand_of(combine(op::multiply, share, bins)), dtype::int64);
    const node_ptr guess = combine(op::minimum, combine(op::maximum, scaled, 0), bins - 1);
    const node_ptr table = make_buffer(type, edges);
    const auto edge = [&](const node_ptr& number) {
        return make_operation("histogram", op::gather, type, table, number);
    };
    const node_ptr lowered = combine(op::subtract, guess, combine(op::less, x, edge(guess)));
    const node_ptr raised =
        combine(op::add, lowered, combine(op::greater_equal, x, edge(combine(op::add, guess, 1))));
    const node_ptr is_inside = combine(op::logical_and, combine(op::greater_equal, x, first),
                                       combine(op::less_equal, x, last));
    return combine(op::where, is_inside, combine(op::minimum, raised, bins - 1), -1);
}

dtype count_type(const operand* weights) {
    return weights != nullptr ? weights->type.type : dtype::int64;
}

} // namespace

view_data bincount(const operand& values, const operand* weights, std::int64_t least_bins) {
    const char* const name = "bincount";
    if (shape_of(values).size() != 1) {
        fail<shape_error>(name, ": the values must have one axis, and have shape ",
                          shape_of(values));
    }
    if (least_bins < 0) {
        fail<value_error>(name, ": minlength is ", least_bins, ", and cannot be negative");
    }
    const tally job{name, values, weights};
    std::int64_t bins = least_bins;
    const view_data places = allocate_array(name, job.context(), dtype::int64, shape_of(values));
    if (shape_of(values)[0] > 0) {
        const std::vector<scalar> extremes = job.extremes(&places);
        if (ir::integer_of(extremes[0]) < 0) {
            fail<value_error>(name, ": the value ", ir::to_text(extremes[0]), " is negative");
        }
        if (ir::integer_of(extremes[1]) >= INT64_MAX) {
            fail<out_of_memory>(name, ": no device has room to count up to ",
                                ir::to_text(extremes[1]));
        }
        bins = std::max(bins, static_cast<std::int64_t>(ir::integer_of(extremes[1])) + 1);
    }
    return job.sum(places, bins, weights != nullptr ? dtype::float64 : dtype::int64);
}

binned histogram(const operand& values, const operand* weights, std::int64_t bins,
                 const std::optional<value_range>& range) {
    const char* const name = "histogram";
    if (bins < 1 || bins == INT64_MAX) {
        fail<value_error>(name, ": there cannot be ", bins, " bins");
    }
    const tally job{name, values, weights};
    const bool is_measured = !range && element_count(shape_of(values)) > 0;
    value_range ends = range.value_or(value_range{0, 1});
    if (is_measured) {
        const std::vector<scalar> extremes = job.extremes();
        ends = {ir::real_of(extremes[0]), ir::real_of(extremes[1])};
    }
    if (!std::isfinite(ends.first) || !std::isfinite(ends.second) || ends.first > ends.second) {
        fail<value_error>(name, is_measured ? ": the values' range" : ": the range", " from ",
                          ends.first, " to ", ends.second, " must be finite and ascending");
    }
    const bool is_float = working_type(values.type.type) == dtype::float32;
    view_data edges = !is_float     ? upload_edges<double, double>(job.context(), ends, bins)
                      : is_measured ? upload_edges<float, float>(job.context(), ends, bins)
                                    : upload_edges<float, double>(job.context(), ends, bins);
    const node_ptr bin_of = equal_bin_of(values, edges, is_float ? dtype::float32 : dtype::float64);
    return {job.sum(*bin_of, bins, count_type(weights)), std::move(edges)};
}

binned histogram(const operand& values, const operand* weights, const operand& edges) {
    const char* const name = "histogram";
    if (shape_of(edges).size() != 1 || shape_of(edges)[0] == 0) {
        fail<shape_error>(name, ": the edges must be a list of at least one, and have shape ",
                          shape_of(edges));
    }
    const tally job{name, values, weights, context_of(edges)};
    const dtype type = edges.type.type;
    view_data own = evaluate_in(name, job.context(), *convert(name, edges, type));
    const std::vector<scalar> listed = scalars_of(operand_of(own, type));
    const auto descent = std::ranges::adjacent_find(listed, [&](scalar left, scalar right) {
        return is_floating(type) ? !(ir::real_of(left) <= ir::real_of(right))
                                 : ir::integer_of(left) > ir::integer_of(right);
    });
    if (descent != listed.end()) {
        fail<value_error>(name, ": the edges must ascend, but ", ir::to_text(descent[1]),
                          " follows ", ir::to_text(descent[0]));
    }

    const std::int64_t bins = std::ssize(listed) - 1;
    const node_ptr edges_passed =
        make_load(dtype::int64, sorted_places(operand_of(own, type), values, side::right));
    const node_ptr is_last_edge = combine(op::equal, convert(name, values, values.type.type),
                                          make_load(type, part_of_array(own, -1)));
    const node_ptr bin_of = combine(op::where, combine(op::less_equal, edges_passed, bins),
                                    combine(op::subtract, edges_passed, 1),
                                    combine(op::where, is_last_edge, bins - 1, -1));
    return {job.sum(*bin_of, bins, count_type(weights)), std::move(own)};
}

} // namespace kiln::detail
