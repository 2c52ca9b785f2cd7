// SciPy's rules for the functions of `ndimage`, and the launches of median.cl and
// map_coordinates.cl.
#include <kiln/ndimage.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <kiln/error.hpp>
#include <kiln/tiling.hpp>

#include "array/staging.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/filters/window.hpp"
#include "ops/numerics/parts.hpp"
#include "ops/numerics/real_argument.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail::images {

namespace {

constexpr std::int64_t highest_derivative = 16;

/// `given` with an entry for each axis of `extents`.
template <class List>
List for_each_axis(const char* operation, const char* name, const List& given,
                   const shape& extents) {
    if (given.size() != 1 && given.size() != extents.size()) {
        fail<value_error>(operation, ": ", name, " has ", given.size(),
                          " entries, and must have 1 or one for each axis of shape ", extents);
    }
    List each;
    while (each.size() < extents.size()) {
        each.push_back(given[given.size() == 1 ? 0 : each.size()]);
    }
    return each;
}

void check_window(const char* operation, const shape& window) {
    double count = 1;
    for (const std::int64_t extent : window) {
        count *= static_cast<double>(std::max<std::int64_t>(extent, 0));
    }
    if (count < 1 || count > ndimage::max_window) {
        fail<value_error>(operation, ": a window of size ", window, " must have from 1 to ",
                          ndimage::max_window, " elements");
    }
}

/// As in SciPy, integers are summed as doubles, if the device has them.
dtype sum_type(const context_state& context, dtype image) {
    return is_inexact(image)                  ? working_type(image)
           : context.device().info.has_double ? dtype::float64
                                              : dtype::float32;
}

/// An image on its way through one or more folds of its windows. Halves go as floats.
class filtered_image {
public:
    /// `program` is one of window.cl, and null for sums.
    filtered_image(const char* operation, const operand& image, border edge,
                   const char* program = nullptr, context_state* of_weights = nullptr)
        : operation_{operation}, type_{image.type.type},
          context_{context_or_current(common_context(operation, context_of(image), of_weights))},
          folded_{program == nullptr ? sum_type(context_, type_) : working_type(type_)},
          folder_{operation, context_, program == nullptr ? "window_sum" : program,
                  working_type(type_), folded_},
          edge_{edge}, data_{contiguous(operation, context_, image, working_type(type_))} {}

    [[nodiscard]] const shape& extents() const noexcept { return data_.layout.shape; }

    [[nodiscard]] view_data staged(const operand& weights) const {
        return contiguous(operation_, context_, weights, folded_);
    }

    void fold(window_request wanted) {
        wanted.edge = edge_;
        data_ = folder_.run(data_, wanted);
        is_own_ = true;
    }

    /// Folds a window of `size` along each axis in turn. With `averages`, it divides by the sizes.
    void fold_box(const shape& size, bool averages) {
        const shape each = for_each_axis(operation_, "size", size, extents());
        for (const std::int64_t extent : each) {
            check_window(operation_, extent);
        }
        for (int axis = 0; axis < ndim_of(each); ++axis) {
            if (each[axis] > 1) {
                data_ = folder_.run_along(data_, axis, each[axis], edge_,
                                          averages ? static_cast<double>(each[axis]) : 1);
                is_own_ = true;
            }
        }
    }

    void correlate_along(int axis, const std::vector<double>& weights, double divisor = 1) {
        const view_data table = ir::visit_type(folded_, [&]<class T>(T /*type*/) {
            if constexpr (std::is_floating_point_v<T> || complex_number<T>) {
                using part = type_of<real_type(dtype_of<T>)>;
                std::vector<T> rounded(weights.size());
                std::ranges::transform(weights, rounded.begin(),
                                       [](double weight) { return static_cast<part>(weight); });
                return upload_table<T>(operation_, context_, rounded);
            } else {
                return view_data{};
            }
        });
        window_request wanted = window_along(extents(), axis, std::ssize(weights));
        wanted.weights = &table;
        wanted.divisor = divisor;
        fold(wanted);
    }

    /// A new array, also where no axis was filtered.
    [[nodiscard]] view_data result() const {
        return is_own_ && type_ == working_type(type_)
                   ? data_
                   : evaluate(operand_of(data_, working_type(type_)), type_);
    }

private:
    const char* operation_;
    dtype type_;
    context_state& context_;
    dtype folded_;
    window_folder folder_;
    border edge_;
    view_data data_;
    bool is_own_ = false;
};

/// The weights that correlate with this derivative of a Gaussian, whose own weights sum to 1.
std::vector<double> gaussian_weights(double sigma, std::int64_t order, std::int64_t radius) {
    std::vector<double> weights;
    double total = 0;
    for (std::int64_t place = -radius; place <= radius; ++place) {
        const double t = static_cast<double>(place) / sigma;
        // Each derivative is the Gaussian times a Hermite polynomial.
        double hermite = 1;
        double previous = 0;
        for (std::int64_t k = 0; k < order; ++k) {
            previous = std::exchange(hermite, t * hermite - static_cast<double>(k) * previous);
        }
        const double height = std::exp(-0.5 * t * t);
        total += height;
        weights.push_back(height * hermite / std::pow(sigma, static_cast<double>(order)));
    }
    for (double& weight : weights) {
        weight /= total;
    }
    return weights;
}

pad_mode padding_for(ndimage::mode mode) {
    static constexpr std::array modes{pad_mode::symmetric, pad_mode::constant, pad_mode::edge,
                                      pad_mode::reflect,   pad_mode::wrap,     pad_mode::constant,
                                      pad_mode::wrap};
    return modes.at(static_cast<std::size_t>(mode));
}

} // namespace

view_data weighted(const operand& image, const operand& weights, bool is_convolution, border edge) {
    const char* const name = is_convolution ? "ndimage::convolve" : "ndimage::correlate";
    const shape& window = shape_of(weights);
    if (window.size() != shape_of(image).size() || element_count(window) == 0) {
        fail<shape_error>(name, ": weights of shape ", window,
                          " must have some elements, and as many axes as shape ", shape_of(image));
    }
    check_window(name, window);
    filtered_image job{name, image, edge, nullptr, context_of(weights)};
    const view_data table = job.staged(weights);
    shape before;
    for (const std::int64_t extent : window) {
        before.push_back(is_convolution ? (extent - 1) / 2 : extent / 2);
    }
    job.fold({.window = window,
              .before = before,
              .weights = &table,
              .reverses = is_convolution,
              .skips_zeros = true});
    return job.result();
}

view_data gaussian(const operand& image, const deviations& sigma,
                   const ndimage::gaussian_options& options) {
    const char* const name = "gaussian_filter";
    const std::vector<double> sigmas = for_each_axis(name, "sigma", sigma.values, shape_of(image));
    const axes orders = for_each_axis(name, "order", options.order, shape_of(image));
    const auto radius = [&](double deviation) { return options.truncate * deviation + 0.5; };
    for (std::size_t axis = 0; axis < sigmas.size(); ++axis) {
        const bool fits = sigmas[axis] >= 0 && options.truncate >= 0 &&
                          2 * radius(sigmas[axis]) < ndimage::max_window;
        if (!fits) {
            fail<value_error>(name, ": sigma is ", sigmas[axis], " and truncate ", options.truncate,
                              "; neither can be negative, and the window can have up to ",
                              ndimage::max_window, " elements");
        }
        if (orders[axis] < 0 || orders[axis] > highest_derivative) {
            fail<value_error>(name, ": an order is ", orders[axis], ", and must be from 0 to ",
                              highest_derivative);
        }
    }
    filtered_image job{name, image, {options.mode, options.cval}};
    // Integers are truncated. Rounding must not put the sum over a flat area just below its value.
    const double divisor = is_inexact(image.type.type) ? 1 : 1 - 0x1p-46;
    for (int axis = 0; axis < ndim_of(job.extents()); ++axis) {
        if (const double own = sigmas[axis]; own > 1e-15) {
            job.correlate_along(
                axis, gaussian_weights(own, orders[axis], static_cast<std::int64_t>(radius(own))),
                divisor);
        }
    }
    return job.result();
}

view_data sobel(const operand& image, std::int64_t axis, border edge) {
    const int along = ir::checked_axis("sobel", axis, shape_of(image));
    filtered_image job{"sobel", image, edge};
    job.correlate_along(along, {-1, 0, 1});
    for (int other = 0; other < ndim_of(job.extents()); ++other) {
        if (other != along) {
            job.correlate_along(other, {1, 2, 1});
        }
    }
    return job.result();
}

view_data uniform(const operand& image, const shape& size, border edge) {
    filtered_image job{"uniform_filter", image, edge};
    job.fold_box(size, true);
    return job.result();
}

view_data extreme(const operand& image, const shape& size, bool is_maximum, border edge) {
    filtered_image job{is_maximum ? "maximum_filter" : "minimum_filter", image, edge,
                       is_maximum ? "window_maximum" : "window_minimum"};
    job.fold_box(size, false);
    return job.result();
}

view_data median(const operand& image, const shape& size, border edge) {
    const char* const name = "median_filter";
    const shape& extents = shape_of(image);
    const shape window = for_each_axis(name, "size", size, extents);
    check_window(name, window);
    const dtype type = working_type(image.type.type);
    context_state& context = context_or_current(context_of(image));
    const plan::library_program program{context, {"window_median", {type}}};

    const bool is_empty = element_count(extents) == 0;
    shape before;
    shape after;
    // A row starts at the last axis that the window spans, since no later one is padded.
    int last_axis = 0;
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        before.push_back(is_empty ? 0 : window[axis] / 2);
        after.push_back(is_empty ? 0 : (window[axis] - 1) / 2);
        last_axis = window[axis] > 1 ? axis : last_axis;
    }
    const node_ptr bordered =
        padded(image, before, after, padding_for(edge.mode), border_value(name, edge.cval, type));
    const std::int64_t lanes = program.device().cpu_form ? 16 : 1;
    view_data source =
        allocate_array(name, context, type, {element_count(shape_of(*bordered)) + lanes});
    source.layout = ir::contiguous_layout(shape_of(*bordered));
    store(name, source, type, bordered);

    const auto addresses = [&](const shape& of) {
        return evaluate_in(name, context, *make_position({of, source.layout.strides}));
    };
    const view_data starts = addresses(std::span{extents.begin(), extents.begin() + last_axis});
    const view_data offsets = addresses(window);
    const view_data output = allocate_array(name, context, type, extents);
    if (!is_empty) {
        const std::int64_t rows = element_count(starts.layout.shape);
        const std::int64_t width = element_count(extents) / rows;
        const std::int64_t per_row = divide_up(width, lanes);
        const auto count = static_cast<std::int32_t>(element_count(window));
        const char* const kernel = count <= 9    ? "medians_of_9"
                                   : count <= 25 ? "medians_of_25"
                                   : count <= 49 ? "medians_of_49"
                                                 : "medians_of_more";
        program.launch_each(kernel, rows * per_row, plan::input(source.memory),
                            plan::input(starts.memory), plan::input(offsets.memory), count, width,
                            per_row, rows * per_row, output.memory);
    }
    return type == image.type.type ? output : evaluate(operand_of(output, type), image.type.type);
}

view_data sampled(const operand& image, const operand& coordinates, std::int64_t order,
                  border edge) {
    const char* const name = "map_coordinates";
    const shape& extents = shape_of(image);
    const shape& given = shape_of(coordinates);
    if (order != 0 && order != 1) {
        fail<value_error>(name, ": the order is ", order, ", and must be 0 or 1");
    }
    if (extents.empty() || given.empty() || given[0] != ndim_of(extents)) {
        fail<shape_error>(name, ": coordinates of shape ", given,
                          " must start with an entry for each axis of shape ", extents);
    }
    const shape points = std::span{given.begin() + 1, given.end()};
    const std::int64_t count = element_count(points);
    if (count > 0 && element_count(extents) == 0) {
        fail<value_error>(name, ": an image of shape ", extents, " has no elements to sample");
    }
    context_state& context =
        context_or_current(common_context(name, context_of(image), context_of(coordinates)));
    const dtype type = working_type(image.type.type);
    const dtype places = sum_type(context, coordinates.type.type);
    const dtype computed = promote(sum_type(context, type), places);
    const plan::library_program program{context, {name, {type, computed, places}}};

    const view_data input = contiguous(name, context, image, type);
    const view_data at = contiguous(name, context, coordinates, places);
    const view_data table =
        upload_table<std::int64_t>(name, context, {extents.begin(), extents.size()});
    const view_data output = allocate_array(name, context, type, points);
    const char* const kernel = extents.size() == 2   ? "sample_2_axes"
                               : extents.size() == 3 ? "sample_3_axes"
                                                     : "sample_any_axes";
    const std::int64_t items = divide_up(count, program.device().cpu_form ? 1 : 8);
    program.launch(kernel, program.groups_for_each(items), plan::input(input.memory),
                   input.layout.offset, plan::input(table.memory), ndim_of(extents),
                   plan::input(at.memory), at.layout.offset, count, items,
                   static_cast<std::int32_t>(order), static_cast<std::int32_t>(edge.mode),
                   real_argument(edge.cval, computed), output.memory);
    return type == image.type.type ? output : evaluate(operand_of(output, type), image.type.type);
}

} // namespace kiln::detail::images
