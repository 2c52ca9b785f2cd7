// Lazy random numbers, with the same values on every device.
#pragma once

#include <cstdint>
#include <memory>

#include <kiln/array.hpp>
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
