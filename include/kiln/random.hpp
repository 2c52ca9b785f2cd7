// Random numbers, with the same values on every device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/listed.hpp>
#include <kiln/expr.hpp>

namespace kiln::detail {

struct random_state;
using random_state_ptr = std::shared_ptr<random_state>;

random_state_ptr make_random_state(scalar seed, scalar draws);
node_ptr draw_uniform(const random_state_ptr& state, dtype type, double low, double high,
                      const shape& extents);
node_ptr draw_normal(const random_state_ptr& state, dtype type, double mean, double deviation,
                     const shape& extents);
node_ptr draw_integers(const random_state_ptr& state, dtype type, scalar low, scalar high,
                       bool endpoint, const shape& extents);
view_data draw_permutation(const random_state_ptr& state, std::int64_t count);
view_data draw_permutation(const random_state_ptr& state, const operand& rows);
node_ptr draw_exponential(const random_state_ptr& state, dtype type, double scale,
                          const shape& extents);
view_data draw_gamma(const random_state_ptr& state, dtype type, double form, double scale,
                     const shape& extents);
view_data draw_poisson(const random_state_ptr& state, double mean, const shape& extents);
view_data draw_binomial(const random_state_ptr& state, std::int64_t trials, double chance,
                        const shape& extents);
/// `from` is an integer scalar for the numbers below it, or else the rows to choose from. `weights`
/// may be null.
view_data draw_choice(const random_state_ptr& state, const operand& from, const shape& extents,
                      bool replace, const operand* weights);
view_data draw_choice(const random_state_ptr& state, const operand& from, const shape& extents,
                      bool replace, std::span<const double> weights);

/// What `choice` gives for `From`.
template <class From>
using chosen_array = array<type_of<integer<From> ? dtype::int64 : promoted_type<From>>>;

template <class From>
concept population = integer<From> || listed<From>;

template <class T>
concept real_element = element<T> && is_floating(dtype_of<T>);

} // namespace kiln::detail

namespace kiln::random {

/// A source of random arrays. Each call that makes one is a *draw*, whose values depend only on the
/// seed, the number of earlier draws and each element's position in C order. Threads may share it.
class generator {
public:
    /// The generator for `seed`, as it is after `draws` draws. Neither may be negative.
    template <detail::integer Seed, detail::integer Count = int>
    explicit generator(Seed seed, Count draws = 0)
        : state_{detail::make_random_state(detail::scalar{seed}, detail::scalar{draws})} {}

    /// A copy goes on by itself, and gives the same values as the original.
    generator(const generator& other) : generator{other.seed(), other.draws()} {}
    generator& operator=(const generator& other);
    ~generator() = default;

    /// The seed that it was made with.
    [[nodiscard]] std::uint64_t seed() const noexcept;
    /// The number of draws so far.
    [[nodiscard]] std::uint64_t draws() const noexcept;

    /// Evenly spread over [low, high). Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> uniform(double low, double high, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_uniform(state_, detail::dtype_of<T>, low, high, extents));
    }

    /// Evenly spread over [0, 1). Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> uniform(const shape& extents) {
        return uniform<T>(0, 1, extents);
    }

    /// Normally distributed, with this mean and standard deviation. Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> normal(double mean, double deviation, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_normal(state_, detail::dtype_of<T>, mean, deviation, extents));
    }

    /// Normally distributed, with mean 0 and standard deviation 1. Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> normal(const shape& extents) {
        return normal<T>(0, 1, extents);
    }

    /// Integers from `low` up to `high`, which is included only with `endpoint`. Lazy.
    template <std::integral T = std::int64_t, detail::integer Low, detail::integer High>
    [[nodiscard]] detail::lazy<T> integers(Low low, High high, const shape& extents,
                                           bool endpoint = false) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_integers(state_, detail::dtype_of<T>, detail::scalar{low},
                                  detail::scalar{high}, endpoint, extents));
    }

    /// Exponentially distributed, with mean `scale`. A negative one is a `value_error`. Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> exponential(double scale, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_exponential(state_, detail::dtype_of<T>, scale, extents));
    }

    /// Exponentially distributed, with mean 1. Lazy.
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> exponential(const shape& extents) {
        return exponential<T>(1, extents);
    }

    /// A new array from the gamma distribution of shape `k` and this scale, whose mean is their
    /// product. A negative one is a `value_error`.
    template <detail::real_element T = double>
    [[nodiscard]] array<T> gamma(double k, double scale, const shape& extents) {
        return detail::access::make<array<T>>(
            detail::draw_gamma(state_, detail::dtype_of<T>, k, scale, extents));
    }

    /// A new array from the Poisson distribution. A `value_error` unless `mean` is from 0 to 1e12.
    [[nodiscard]] array<std::int64_t> poisson(double mean, const shape& extents) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_poisson(state_, mean, extents));
    }

    /// A new array of the numbers of successes in `trials` trials, of which each has this chance. A
    /// `value_error` unless `trials` is from 0 to 1e12, and `chance` from 0 to 1.
    [[nodiscard]] array<std::int64_t> binomial(detail::any_integer trials, double chance,
                                               const shape& extents) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_binomial(state_, trials.value, chance, extents));
    }

    /// A new array of numbers below the integer `from`, or of elements or rows of the array `from`.
    /// Without `replace` none is chosen twice. A `value_error` if there are too few.
    template <detail::population From>
    [[nodiscard]] detail::chosen_array<From> choice(const From& from, const shape& extents,
                                                    bool replace = true) {
        return detail::access::make<detail::chosen_array<From>>(detail::draw_choice(
            state_, detail::operand_of(detail::on_device(from)), extents, replace, nullptr));
    }

    /// The same with chances in proportion to the vector `p`. If one is negative or not finite, or
    /// too few are positive, that is a `value_error`. For a `p` on the device, it is an
    /// `index_error` when the result is read.
    template <detail::population From, detail::real_listed P = detail::braced>
    [[nodiscard]] detail::chosen_array<From> choice(const From& from, const shape& extents,
                                                    bool replace, const P& p) {
        const auto draw = [&](const auto& weights) {
            return detail::access::make<detail::chosen_array<From>>(detail::draw_choice(
                state_, detail::operand_of(detail::on_device(from)), extents, replace, weights));
        };
        if constexpr (expression<P>) {
            const detail::operand weights = detail::operand_of(p);
            return draw(&weights);
        } else {
            return draw(std::vector<double>(std::ranges::begin(p), std::ranges::end(p)));
        }
    }

    /// The numbers from 0 to `count - 1` in a random order.
    template <detail::integer Count>
    [[nodiscard]] array<std::int64_t> permutation(Count count) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_permutation(state_, detail::any_integer{count}.value));
    }

    /// A copy of `x` that is shuffled along its first axis.
    template <expression X>
    [[nodiscard]] array<detail::value_of<X>> permutation(const X& x) {
        return detail::access::make<array<detail::value_of<X>>>(
            detail::draw_permutation(state_, detail::operand_of(x)));
    }

private:
    detail::random_state_ptr state_;
};

} // namespace kiln::random
