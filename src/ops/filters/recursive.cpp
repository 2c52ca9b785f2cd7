// SciPy's rules for `lfilter` and `sosfilt`, and the launches of recursive.cl.
#include <kiln/signal.hpp>

#include <algorithm>
#include <bit>

#include <kiln/error.hpp>

#include "array/staging.hpp"
#include "device/storage_lock.hpp"
#include "ir/shape.hpp"
#include "ops/filters/convolve.hpp"
#include "ops/scan/slabs.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// What the registers of one pass hold: a filter of this order, or so many second-order sections.
constexpr std::int64_t highest_order = 16;
constexpr std::int64_t most_sections = 4;

/// A place in contiguous real elements. It has no memory if there are none.
struct real_elements {
    storage_ptr memory;
    std::int64_t offset = 0;

    [[nodiscard]] real_elements after(std::int64_t count) const { return {memory, offset + count}; }
};

/// The filter of one pass, as recursive.cl takes it.
struct cascade {
    real_elements b;
    std::int64_t b_count;
    real_elements a;
    std::int64_t a_count;
    std::int64_t sections;
    std::int64_t width;

    [[nodiscard]] const char* kernel() const {
        return sections > 1 ? "filter_4_sections"
               : width <= 2 ? "filter_order_2"
               : width <= 8 ? "filter_order_8"
                            : "filter_order_16";
    }
};

/// One call's signal and state. The coefficients are real, so the two parts of a complex signal
/// are filtered as neighbouring lines.
class filter_job {
public:
    /// The state has the extents `leading`, and then those of the signal with `order` on its axis.
    filter_job(const char* operation, const filter_call& call, context_state* of_coefficients,
               shape leading, std::int64_t order)
        : operation_{operation}, type_{call.type}, real_{real_type(call.type)},
          context_{context_or_current(common_context(
              operation, common_context(operation, context_of(call.x), of_coefficients),
              call.state != nullptr ? context_of(*call.state) : nullptr))},
          program_{context_, {"recursive_filter", {real_}}}, has_state_{call.state != nullptr} {
        const shape& extents = shape_of(call.x);
        const int along = ir::checked_axis(operation, call.axis, extents);
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            leading.push_back(axis == along ? order : extents[axis]);
        }
        if (has_state_ && shape_of(*call.state) != leading) {
            fail<shape_error>(operation, ": the state has shape ", shape_of(*call.state),
                              ", and this filter needs ", leading, " for axis ", call.axis,
                              " of shape ", extents);
        }
        whole_ = slabs_around(extents, along);
        whole_.inner *= parts();
        x_ = staged(call.x, type_);
        if (has_state_) {
            first_ = staged(*call.state, type_);
        }
        extents_ = extents;
        last_ = allocate_array(operation, context_, type_, leading);
    }

    [[nodiscard]] real_elements coefficients(const operand& given) const {
        return staged(given, real_);
    }

    /// Applies `passes` cascades in turn, of which `cascade_at(i)` gives each.
    template <class CascadeAt>
    [[nodiscard]] filter_result by_cascades(std::int64_t passes,
                                            const CascadeAt& cascade_at) const {
        view_data output = allocate_array(operation_, context_, type_, extents_);
        const real_elements y{output.memory};
        const runtime::storage_lock atomic = lock(cascade_at(0));
        for (std::int64_t pass = 0; pass < passes && lines() > 0; ++pass) {
            const std::int64_t done = pass * most_sections * 2 * lines();
            filter(cascade_at(pass), pass == 0 ? x_ : y, y, first_.after(done),
                   {last_.memory, done});
        }
        return {std::move(output), last_};
    }

    /// Applies a filter of any order as a convolution, and then feedback.
    [[nodiscard]] filter_result by_convolution(const cascade& ratio,
                                               const line_convolver& convolver) const {
        const runtime::storage_lock atomic = lock(ratio);
        view_data output = lines() > 0 && whole_.length > 0
                               ? convolved(ratio, convolver)
                               : allocate_array(operation_, context_, type_, extents_);
        const std::int64_t states = has_state_ ? lines() * ratio.width : 0;
        program_.launch_each("add_state", states, plan::input(first_.memory), first_.offset,
                             ratio.width, whole_.length, whole_.inner, states, output.memory);
        if (ratio.a_count > highest_order + 1) {
            program_.launch_each("feed_back", lines(), plan::input(ratio.a.memory), ratio.a.offset,
                                 ratio.a_count, whole_.length, whole_.inner, lines(),
                                 output.memory);
        } else if (ratio.a_count > 1 && lines() > 0) {
            // Its states are no part of the result, but `last_` has room for them until then.
            filter({ratio.b, 0, ratio.a, ratio.a_count, 1, ratio.a_count - 1}, {output.memory},
                   {output.memory}, {}, {last_.memory});
        }
        program_.launch_each("find_last_state", states, plan::input(ratio.b.memory), ratio.b.offset,
                             ratio.b_count, plan::input(ratio.a.memory), ratio.a.offset,
                             ratio.a_count, plan::input(x_.memory), x_.offset,
                             plan::input(output.memory), plan::input(first_.memory), first_.offset,
                             ratio.width, whole_.length, whole_.inner, states, last_.memory);
        return {std::move(output), last_};
    }

    [[nodiscard]] context_state& context() const noexcept { return context_; }

private:
    [[nodiscard]] std::int64_t parts() const noexcept { return is_complex(type_) ? 2 : 1; }
    [[nodiscard]] std::int64_t lines() const noexcept { return whole_.outer * whole_.inner; }

    [[nodiscard]] real_elements staged(const operand& value, dtype type) const {
        const view_data data = contiguous(operation_, context_, value, type);
        return {data.memory, data.layout.offset * (is_complex(type) ? 2 : 1)};
    }

    [[nodiscard]] runtime::storage_lock lock(const cascade& used) const {
        return runtime::storage_lock{plan::input(x_.memory), plan::input(first_.memory),
                                     plan::input(used.b.memory), plan::input(used.a.memory)};
    }

    [[nodiscard]] view_data convolved(const cascade& ratio, const line_convolver& convolver) const {
        const view_data taps = allocate_array(operation_, context_, real_, {ratio.b_count});
        program_.launch_each("divide_taps", ratio.b_count, plan::input(ratio.b.memory),
                             ratio.b.offset, plan::input(ratio.a.memory), ratio.a.offset,
                             ratio.b_count, taps.memory);
        view_data input{x_.memory,
                        ir::contiguous_layout({whole_.outer, whole_.length, whole_.inner})};
        input.layout.offset = x_.offset;
        // Taps past the signal's length reach no output.
        view_data used = taps;
        used.layout.shape[0] = std::min(ratio.b_count, whole_.length);
        view_data output = convolver.run(input, 1, used, 0, whole_.length);
        output.layout = ir::contiguous_layout(extents_);
        return output;
    }

    /// The length of a chunk, a power of two; or 0 if the lines are to be taken whole. Chunks cost
    /// a second pass, so they are cut only to occupy the device.
    [[nodiscard]] std::int64_t chunk_length() const {
        const bool is_cpu_form = program_.device().cpu_form;
        const std::int64_t wanted = program_.groups_to_fill_device() * (is_cpu_form ? 8 : 16);
        const std::int64_t shortest = is_cpu_form ? 1024 : 128;
        if (lines() >= wanted / 4 || whole_.length < 16 * shortest) {
            return 0;
        }
        const std::int64_t share = std::max(whole_.length / (wanted / lines()), shortest);
        return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(share)));
    }

    /// Launches a kernel that starts with the parameters of `used`.
    template <class... More>
    void launch(const char* kernel, std::int64_t items, const cascade& used,
                const More&... more) const {
        const auto narrow = [](std::int64_t count) { return static_cast<std::int32_t>(count); };
        program_.launch_each(kernel, items, plan::input(used.b.memory), used.b.offset,
                             narrow(used.b_count), plan::input(used.a.memory), used.a.offset,
                             narrow(used.a_count), narrow(used.sections), narrow(used.width),
                             more...);
    }

    void filter(const cascade& used, const real_elements& in, const real_elements& out,
                const real_elements& first, const real_elements& last) const {
        storage_ptr carries;
        storage_ptr is_tame;
        const auto run = [&](std::int64_t first_row, std::int64_t rows, std::int64_t chunks,
                             const real_elements& state, std::int32_t is_first_pass) {
            const std::int64_t lanes = program_.device().cpu_form ? 8 : 1;
            launch(used.kernel(), divide_up(chunks * lines(), lanes), used, plan::input(in.memory),
                   in.offset, out.memory, whole_.outer, whole_.length, whole_.inner, first_row,
                   rows, chunks, plan::input(state.memory), state.offset,
                   std::int32_t{state.memory ? 1 : 0}, last.memory, last.offset, carries,
                   plan::input(is_tame), is_first_pass);
        };
        const std::int64_t chunk = chunk_length();
        if (chunk == 0) {
            run(0, whole_.length, 1, first, 0);
            return;
        }
        const std::int64_t chunks = whole_.length / chunk;
        const std::int64_t runs = chunks * lines();
        const std::int64_t order = used.sections * used.width;
        const auto twofolds = [&](std::int64_t count) {
            return allocate_array(operation_, context_, real_, {count, 2}).memory;
        };
        const auto levels =
            static_cast<std::int32_t>(std::bit_width(static_cast<std::uint64_t>(whole_.length)));
        const storage_ptr powers = twofolds(levels * order * order);
        is_tame = allocate_array(operation_, context_, dtype::int32, {}).memory;
        launch("square_transitions", 1, used, levels, powers, is_tame);

        carries = twofolds(order * runs);
        run(0, chunk, chunks, first, 1);
        storage_ptr spare = twofolds(order * runs);
        std::int32_t level = std::countr_zero(static_cast<std::uint64_t>(chunk));
        for (std::int64_t reach = 1; reach < chunks; reach *= 2) {
            program_.launch_each("carry_states", order * runs, plan::input(powers), level++,
                                 static_cast<std::int32_t>(order), plan::input(carries), spare,
                                 runs, reach * lines());
            std::swap(carries, spare);
        }
        run(0, chunk, chunks, first, 0);
        if (const std::int64_t done = chunks * chunk; done < whole_.length) {
            run(done, whole_.length - done, 1, last, 0);
        }
    }

    const char* operation_;
    dtype type_;
    dtype real_;
    context_state& context_;
    plan::library_program program_;
    bool has_state_;
    shape extents_;
    slabs whole_;
    real_elements x_;
    real_elements first_;
    view_data last_;
};

} // namespace

void refuse_zero_divisor(const char* operation, const char* name) {
    fail<value_error>(operation, ": ", name, " is 0, and the filter divides by it");
}

filter_result filter_by_ratio(const operand& b, const operand& a, const filter_call& call) {
    const char* const name = "lfilter";
    const std::int64_t b_count = element_count(shape_of(b));
    const std::int64_t a_count = element_count(shape_of(a));
    if (shape_of(b).size() > 1 || shape_of(a).size() > 1 || b_count == 0 || a_count == 0) {
        fail<shape_error>(name, ": b has shape ", shape_of(b), " and a ", shape_of(a),
                          "; each must be a vector of at least one coefficient");
    }
    const std::int64_t order = std::max(b_count, a_count) - 1;
    const filter_job job{name, call, common_context(name, context_of(b), context_of(a)), {}, order};
    const line_convolver convolver{name, job.context(), real_type(call.type)};
    cascade ratio{job.coefficients(b), b_count, job.coefficients(a), a_count, 1, order};
    // Without feedback a NaN passes out of the filter again, which it would not in a cascade.
    if (a_count == 1 || order > highest_order) {
        return job.by_convolution(ratio, convolver);
    }
    return job.by_cascades(1, [&](std::int64_t /*pass*/) { return ratio; });
}

filter_result filter_by_sections(const operand& sos, const filter_call& call) {
    const char* const name = "sosfilt";
    const shape& extents = shape_of(sos);
    const std::int64_t sections = element_count(extents) / 6;
    if (sections == 0 || extents.size() > 2 || extents[-1] != 6) {
        fail<shape_error>(name, ": sos has shape ", extents,
                          ", and must have one or more rows of 6 coefficients");
    }
    const filter_job job{name, call, context_of(sos), {sections}, 2};
    const real_elements rows = job.coefficients(sos);
    return job.by_cascades(divide_up(sections, most_sections), [&](std::int64_t pass) {
        const std::int64_t first = pass * most_sections;
        return cascade{rows.after(6 * first),
                       3,
                       rows.after(6 * first + 3),
                       3,
                       std::min(sections - first, most_sections),
                       2};
    });
}

} // namespace kiln::detail
