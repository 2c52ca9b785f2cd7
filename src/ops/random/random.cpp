// Random expressions. src/ops/random/random.cl has their arithmetic.
#include <kiln/random.hpp>

#include <atomic>
#include <cmath>
#include <utility>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph.hpp"
#include "array/staging.hpp"
#include "ir/shape.hpp"
#include "ops/random/draws.hpp"
#include "ops/sort/sort.hpp"
#include "support/text.hpp"

namespace kiln::detail {

struct random_state {
    std::uint64_t seed = 0;
    std::atomic<std::uint64_t> draws{0};
};

namespace {

/// Takes the next draw number, as a scalar. Only kernels compute with it, so a replay of a
/// recording need only replace this scalar to draw new numbers.
node_ptr next_draw(const char* operation, const random_state_ptr& state) {
    if (const node_ptr replayed =
            is_recording ? graph_state::record_draw({state, &state->draws}) : node_ptr{}) {
        const operand given{.type = {dtype::uint64, true}, .expression = replayed.get()};
        return make_scalar(operation, given, dtype::uint64);
    }
    return make_scalar(operation, scalar{state->draws.fetch_add(1, std::memory_order_relaxed)},
                       dtype::uint64);
}

/// Takes a draw, and gives its counters at `places` and its key.
std::pair<node_ptr, node_ptr> counters_and_key(const char* operation, const random_state_ptr& state,
                                               const node_ptr& places) {
    const node_ptr seed = make_scalar(operation, scalar{state->seed}, dtype::uint64);
    const node_ptr number = next_draw(operation, state);
    return {make_operation(operation, op::random_counter, dtype::uint64, places, seed, number),
            make_operation(operation, op::random_key, dtype::uint64, seed, number)};
}

/// One draw of the random operation `code`, whose last input is `parameter`.
node_ptr draw(const char* operation, const random_state_ptr& state, const shape& extents, op code,
              node_ptr parameter) {
    if (ir::checked_count(operation, extents) < 0) {
        fail<value_error>(operation, ": shape ", extents, " has more than 2^59 elements");
    }
    auto [counters, key] =
        counters_and_key(operation, state, make_position(ir::contiguous_layout(extents)));
    const dtype type = parameter->type;
    return make_operation(operation, code, type, std::move(counters), std::move(key),
                          std::move(parameter));
}

node_ptr constant(double value, dtype type) { return make_scalar("", scalar{value}, type); }

double rounded_to(dtype type, double value) {
    return ir::real_of(ir::decode(ir::encode("", scalar{value}, type), type));
}

/// The largest value of `type` that is less than `bound`, which must be a finite value of `type`.
double value_below(dtype type, double bound) {
    if (type == dtype::float16) {
        const int bits = bound > 0 ? half{bound}.bits() - 1 : (half{bound}.bits() | 0x8000) + 1;
        return half::from_bits(static_cast<std::uint16_t>(bits));
    }
    return type == dtype::float32 ? std::nextafter(static_cast<float>(bound), -HUGE_VALF)
                                  : std::nextafter(bound, -HUGE_VAL);
}

/// `offset + scale * x` for one draw of `code`. Halves are floats, rounded once at the end.
node_ptr draw_reals(const char* operation, const random_state_ptr& state, const shape& extents,
                    op code, dtype type, double offset, double scale) {
    const dtype working = working_type(type);
    const node_ptr scaled = draw(operation, state, extents, code, constant(scale, working));
    return convert(operation, operand_of(combine(op::add, scaled, constant(offset, working))),
                   type);
}

} // namespace

view_data random_order(const char* operation, const random_state_ptr& state, context_state& context,
                       std::int64_t count) {
    if (count < 0 || count > UINT32_MAX) {
        fail<value_error>(operation, ": cannot order ", count,
                          " elements; the count must be from 0 to ", UINT32_MAX);
    }
    // Philox is a bijection, so no two of these 64-bit keys tie.
    const node_ptr keys = draw(operation, state, {count}, op::random_integer,
                               make_scalar(operation, scalar{UINT64_MAX}, dtype::uint64));
    return sort_rows(operation, context, operand_of(keys), count, {.order = true}).order;
}

view_data stream_of_next_draw(const char* operation, const random_state_ptr& state,
                              context_state& context) {
    const node_ptr places = make_position(ir::contiguous_layout({2}));
    const auto [counter, key] = counters_and_key(operation, state, places);
    return evaluate_in(operation, context, *combine(op::where, places, key, counter));
}

random_state_ptr make_random_state(scalar seed, scalar draws) {
    if (ir::integer_of(seed) < 0 || ir::integer_of(draws) < 0) {
        fail<value_error>("generator: the seed is ", ir::to_text(seed), " and the number of draws ",
                          ir::to_text(draws), "; neither can be negative");
    }
    auto state = std::make_shared<random_state>();
    state->seed = seed.bits;
    state->draws = draws.bits;
    return state;
}

node_ptr draw_uniform(const random_state_ptr& state, dtype type, double low, double high,
                      const shape& extents) {
    const double first = rounded_to(type, low);
    const double end = rounded_to(type, high);
    const double width = rounded_to(working_type(type), end - first);
    if (!std::isfinite(width) || high < low) {
        fail<value_error>("uniform: there is no finite range of ", type, " from ", low, " up to ",
                          high);
    }
    // The sum can round up to `high`.
    return combine(op::minimum,
                   draw_reals("uniform", state, extents, op::random_uniform, type, first, width),
                   constant(first < end ? value_below(type, end) : end, type));
}

node_ptr draw_normal(const random_state_ptr& state, dtype type, double mean, double deviation,
                     const shape& extents) {
    if (!std::isfinite(rounded_to(type, mean)) || !std::isfinite(rounded_to(type, deviation)) ||
        deviation < 0) {
        fail<value_error>("normal: the mean is ", mean, " and the deviation ", deviation,
                          "; both must be finite in ", type, ", and the deviation at least 0");
    }
    return draw_reals("normal", state, extents, op::random_normal, type, mean, deviation);
}

node_ptr draw_integers(const random_state_ptr& state, dtype type, scalar low, scalar high,
                       bool endpoint, const shape& extents) {
    const wide_int first = ir::integer_of(low);
    const wide_int last = ir::integer_of(high) - (endpoint ? 0 : 1);
    if (last < first || first < ir::lowest_of(type) || last > ir::highest_of(type)) {
        fail<value_error>("integers: the range [", ir::to_text(low), ", ", ir::to_text(high),
                          endpoint ? "]" : ")",
                          last < first ? " is empty" : concat(" does not fit in ", type));
    }
    // Unsigned arithmetic wraps, so it serves every type and range.
    const auto wrapped = [](wide_int value) {
        return make_scalar("integers", scalar{static_cast<std::uint64_t>(value)}, dtype::uint64);
    };
    const node_ptr values = combine(
        op::add, draw("integers", state, extents, op::random_integer, wrapped(last - first)),
        wrapped(first));
    return convert("integers", operand_of(values), type);
}

view_data draw_permutation(const random_state_ptr& state, std::int64_t count) {
    return random_order("permutation", state, context_or_current(), count);
}

view_data draw_permutation(const random_state_ptr& state, const operand& rows) {
    if (shape_of(rows).empty()) {
        fail<shape_error>("permutation: a value of shape () has no axis to shuffle");
    }
    const view_data order =
        random_order("permutation", state, context_or_current(context_of(rows)), shape_of(rows)[0]);
    return evaluate(operand_of(take(rows, operand_of(order, dtype::int64), 0)), rows.type.type);
}

} // namespace kiln::detail

namespace kiln::random {

generator& generator::operator=(const generator& other) {
    if (this != &other) {
        state_ = generator{other}.state_;
    }
    return *this;
}

std::uint64_t generator::seed() const noexcept { return state_->seed; }

std::uint64_t generator::draws() const noexcept {
    return state_->draws.load(std::memory_order_relaxed);
}

} // namespace kiln::random
