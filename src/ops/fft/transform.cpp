// NumPy's rules for lengths, axes and norms, over plans that take three neighbouring axes at most.
#include <kiln/fft.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "ops/fft/plans.hpp"
#include "support/text.hpp"

namespace kiln::detail::fourier {

namespace {

using vkfft::kind;

/// The checked arguments of a call.
struct extents_and_axes {
    shape signal; ///< The input's shape, with the number of points along each transformed axis.
    ir::axis_set transformed = 0;
    int last = -1; ///< The axis that was named last, which a real transform halves.
};

axes axes_of(const request& call, const shape& input) {
    if (call.along.given) {
        return call.along.list;
    }
    const int ndim = ndim_of(input);
    axes last;
    for (int axis = call.lengths.given ? -ndim_of(call.lengths.list) : -ndim; axis < 0; ++axis) {
        last.push_back(axis);
    }
    return last;
}

extents_and_axes resolve(const request& call, const shape& input) {
    const axes along = axes_of(call, input);
    const shape& lengths = call.lengths.list;
    if (call.lengths.given && lengths.size() != along.size()) {
        fail<value_error>(call.operation, ": lengths ", lengths, " and axes ", along,
                          " do not pair up");
    }
    if (along.empty() && call.what != mapping::complex_to_complex) {
        fail<value_error>(call.operation, ": there is no axis to transform in shape ", input);
    }
    extents_and_axes found{input};
    for (std::size_t i = 0; i < along.size(); ++i) {
        found.last = ir::checked_axis(call.operation, along[i], input);
        if (ir::contains(found.transformed, found.last)) {
            fail<value_error>(call.operation, ": axes ", along, " name an axis of shape ", input,
                              " twice");
        }
        found.transformed |= 1U << found.last;
        std::int64_t& points = found.signal[found.last];
        if (call.lengths.given) {
            points = lengths[i] == -1 && call.takes_lists ? points : lengths[i];
        } else if (call.what == mapping::complex_to_real && i + 1 == along.size()) {
            points = 2 * (points - 1);
        }
        if (points < 1) {
            fail<value_error>(call.operation, ": cannot transform ", points, " points along axis ",
                              along[i], " of shape ", input);
        }
    }
    return found;
}

/// Describes the transform along the innermost of the `pending` axes and its neighbours, and
/// removes those axes from `pending`.
vkfft::problem take_problem(kind what, dtype type, const shape& extents, ir::axis_set& pending) {
    vkfft::problem next{what, needs_double(type)};
    int axis = ndim_of(extents) - 1;
    for (; !ir::contains(pending, axis); --axis) {
        next.extents[0] *= extents[axis];
    }
    next.skips_first = next.extents[0] > 1;
    next.ndim = next.skips_first ? 1 : 0;
    for (; axis >= 0 && next.ndim < 3 && (ir::contains(pending, axis) || extents[axis] == 1);
         --axis) {
        if (extents[axis] > 1) {
            next.extents[next.ndim++] = extents[axis];
        }
        pending &= ~(1U << axis);
    }
    for (; axis >= 0; --axis) {
        next.batches *= extents[axis];
    }
    return next;
}

/// Elements that are contiguous from the start of their storage.
struct stage {
    view_data data;
    bool is_own = true; ///< Not the caller's, and so free to be overwritten.
};

class transformer {
public:
    transformer(const request& call, const operand& x)
        : operation_{call.operation}, job_{resolve(call, shape_of(x))},
          complex_{spectrum_type(x.type.type)}, real_{real_type(complex_)},
          context_{context_or_current(context_of(x))} {
        // The size is checked before any plan is made, since a plan's tables can be as large as the
        // data.
        const std::int64_t count = ir::checked_count(operation_, job_.signal);
        const device_info& device = context_.device().info;
        if (count < 0 || std::cmp_greater(count * size_of(real_), device.max_allocation_bytes)) {
            fail<out_of_memory>(operation_, ": ", device.name, " cannot hold shape ", job_.signal);
        }
        if (needs_double(real_) && !device.has_double) {
            fail<device_error>(operation_, ": ", device.name, " has no float64, in which ",
                               x.type.type, " is transformed; use float");
        }
        for (int axis = 0; axis < ndim_of(job_.signal); ++axis) {
            if (ir::contains(job_.transformed, axis)) {
                points_ *= static_cast<double>(job_.signal[axis]);
                // One point is its own transform, and VkFFT refuses it.
                active_ |= job_.signal[axis] > 1 && count > 0 ? 1U << axis : 0;
            }
        }
    }

    [[nodiscard]] double points() const noexcept { return points_; }

    [[nodiscard]] view_data complex_to_complex(const operand& x, kind what) const {
        const stage result = run(what, fitted(x, job_.signal, complex_), active_);
        return result.is_own ? result.data : evaluated(make_load(complex_, result.data));
    }

    [[nodiscard]] view_data real_to_complex(const operand& x) const {
        ir::axis_set others = active_;
        if (const plan_ptr plan = real_plan(kind::from_real, others)) {
            const stage source = fitted(x, job_.signal, real_);
            const view_data spectrum = allocate_array(operation_, context_, complex_, halved());
            submit(operation_, plan, *source.data.memory, *spectrum.memory);
            return run(kind::forward, {spectrum}, others).data;
        }
        const view_data whole = complex_to_complex(x, kind::forward);
        return evaluated(make_load(complex_, corner(whole, halved())));
    }

    [[nodiscard]] view_data complex_to_real(const operand& x) const {
        ir::axis_set others = active_;
        const plan_ptr plan = real_plan(kind::to_real, others);
        const ir::axis_set last = active_ & 1U << job_.last;
        const view_data given = copied(x, halved(), complex_);
        clear_ignored_parts(given);
        const stage spectrum = run(kind::inverse, {given}, plan ? others : active_ & ~last);
        if (plan) {
            view_data signal = allocate_array(operation_, context_, real_, job_.signal);
            submit(operation_, plan, *spectrum.data.memory, *signal.memory);
            return signal;
        }
        // Each missing frequency adds to the real part just what its mirror image adds.
        const view_data whole = copied(operand_of(spectrum.data, complex_), job_.signal, complex_);
        view_data mirrored = whole;
        mirrored.layout.shape[job_.last] = (job_.signal[job_.last] - 1) / 2;
        mirrored.layout.offset = whole.layout.strides[job_.last];
        mirrored.token = new_token();
        scale(mirrored, complex_, 2);
        const stage signal = run(kind::inverse, {whole}, last);
        return evaluated(combine(op::real, make_load(complex_, signal.data)));
    }

    /// Multiplies `data` in place. A factor of 1 runs the statement on no elements, so that another
    /// `fft::norm` compiles nothing later.
    static void scale(view_data data, dtype type, double factor) {
        if (factor == 1) {
            data.layout = ir::contiguous_layout({0});
        }
        const node_ptr scaled = combine(op::multiply, make_load(type, data), factor);
        assign(std::array{destination{type, &data, nullptr}}, std::array{operand_of(scaled)});
    }

private:
    [[nodiscard]] shape halved() const {
        shape extents = job_.signal;
        extents[job_.last] = extents[job_.last] / 2 + 1;
        return extents;
    }

    [[nodiscard]] view_data evaluated(const node_ptr& value) const {
        return evaluate_in(operation_, context_, *value);
    }

    static view_data corner(const view_data& data, const shape& extents) {
        return mapped(data, identity_map(extents));
    }

    /// A new array with `value`, cut or padded with zeros to `extents`.
    [[nodiscard]] view_data copied(const operand& value, const shape& extents, dtype type) const {
        view_data result = allocate_array(operation_, context_, type, extents);
        shape common = extents;
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            common[axis] = std::min(extents[axis], shape_of(value)[axis]);
        }
        if (common != extents && element_count(extents) > 0) {
            constexpr std::array<std::byte, 4> zero{};
            context_.stream().fill(*result.memory, zero, element_count(extents) * size_of(type));
        }
        const view_data part = corner(result, common);
        const node_ptr cut = mapped(value, identity_map(common));
        assign(std::array{destination{type, &part, nullptr}}, std::array{operand_of(cut)});
        return result;
    }

    /// Like `copied`, but it uses `value` itself if that has the right type, shape and layout.
    [[nodiscard]] stage fitted(const operand& value, const shape& extents, dtype type) const {
        if (value.data != nullptr && value.type.type == type && shape_of(value) == extents &&
            value.data->layout.offset == 0 && ir::is_contiguous(value.data->layout)) {
            prepare_copy(operation_, context_, type);
            return {*value.data, false};
        }
        return {copied(value, extents, type)};
    }

    /// A frequency that is its own mirror image along every axis has no imaginary part in a real
    /// signal. VkFFT would let the NaN or the rounding error of one into the result.
    void clear_ignored_parts(view_data spectrum) const {
        layout& corners = spectrum.layout;
        for (int axis = 0; axis < ndim_of(job_.signal); ++axis) {
            if (ir::contains(job_.transformed, axis)) {
                corners.shape[axis] = job_.signal[axis] % 2 == 0 ? 2 : 1;
                corners.strides[axis] *= job_.signal[axis] / 2;
            }
        }
        spectrum.token = new_token();
        const node_ptr real = combine(op::real, make_load(complex_, spectrum));
        assign(std::array{destination{complex_, &spectrum, nullptr}}, std::array{operand_of(real)});
    }

    /// The plan of a real transform, whose axes are removed from `pending`. Null if VkFFT cannot
    /// halve the last axis itself.
    [[nodiscard]] plan_ptr real_plan(kind what, ir::axis_set& pending) const {
        const bool is_innermost =
            std::all_of(job_.signal.begin() + job_.last + 1, job_.signal.end(),
                        [](std::int64_t extent) { return extent == 1; });
        if (!is_innermost || !ir::contains(pending, job_.last)) {
            return nullptr;
        }
        return plan_for(operation_, context_, take_problem(what, complex_, job_.signal, pending));
    }

    /// A complex transform along the `pending` axes.
    [[nodiscard]] stage run(kind what, stage current, ir::axis_set pending) const {
        const shape extents = current.data.layout.shape;
        while (pending != 0) {
            const plan_ptr plan =
                plan_for(operation_, context_, take_problem(what, complex_, extents, pending));
            const view_data target = current.is_own
                                         ? current.data
                                         : allocate_array(operation_, context_, complex_, extents);
            submit(operation_, plan, *current.data.memory, *target.memory);
            current = {target};
        }
        return current;
    }

    const char* operation_;
    extents_and_axes job_;
    dtype complex_;
    dtype real_;
    context_state& context_;
    ir::axis_set active_ = 0; ///< The transformed axes that have more than one point.
    double points_ = 1;
};

/// What is left to multiply by, after a plan that has divided by `points` if `plan_divides`.
double remaining_factor(const request& call, bool plan_divides, double points) {
    const double done = plan_divides ? points : 1;
    if (call.scaling == fft::norm::ortho) {
        return done / std::sqrt(points);
    }
    return (call.scaling == fft::norm::backward) == call.is_inverse ? done / points : done;
}

} // namespace

view_data transform(const request& call, const operand& x) {
    if (!vkfft::is_available()) {
        fail<error>(call.operation,
                    ": kiln was built without VkFFT; install it (the Debian package "
                    "libvkfft-dev) and build kiln again with KILN_WITH_VKFFT on");
    }
    const transformer job{call, x};
    const dtype type = spectrum_type(x.type.type);
    // `hfft` and `ihfft` are the real transforms of the other direction, between conjugates.
    if (call.what == mapping::complex_to_real) {
        const bool conjugates = !call.is_inverse && is_complex(x.type.type);
        const node_ptr conjugate = conjugates ? detail::apply(op::conj, {&x, 1}) : node_ptr{};
        view_data signal = job.complex_to_real(conjugates ? operand_of(conjugate) : x);
        transformer::scale(signal, real_type(type), remaining_factor(call, true, job.points()));
        return signal;
    }
    if (call.what == mapping::complex_to_complex) {
        view_data result =
            job.complex_to_complex(x, call.is_inverse ? kind::inverse : kind::forward);
        transformer::scale(result, type, remaining_factor(call, call.is_inverse, job.points()));
        return result;
    }
    view_data spectrum = job.real_to_complex(x);
    const double factor = remaining_factor(call, false, job.points());
    if (call.is_inverse) {
        const node_ptr value =
            combine(op::multiply, combine(op::conj, make_load(type, spectrum)), factor);
        assign(std::array{destination{type, &spectrum, nullptr}}, std::array{operand_of(value)});
    } else {
        transformer::scale(spectrum, type, factor);
    }
    return spectrum;
}

} // namespace kiln::detail::fourier
