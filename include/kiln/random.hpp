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

/// Random numbers.
namespace kiln::random {

/// A source of random arrays. Each call that makes one is a *draw*, whose values depend only on the
/// seed, the number of earlier draws and each element's position in C order. Threads may share it.
///
/// The values are the same on every device and in every version. They come from Philox, so they are
/// not NumPy's, and they are not fit for cryptography. A slice of a lazy draw costs only its own
/// elements. A call that throws takes no draw. Parameters are scalars; for arrays of them, write
/// `mean + deviation * rng.normal(extents)`.
class generator {
public:
    /// The generator for `seed`, as it is after `draws` draws. Those two are all of its state.
    /// \throws value_error if either is negative.
    /// \nowait
    template <detail::integer Seed, detail::integer Count = int>
    explicit generator(Seed seed, Count draws = 0)
        : state_{detail::make_random_state(detail::scalar{seed}, detail::scalar{draws})} {}

    /// A copy goes on by itself, and gives the same values as the original. \usual \nowait
    generator(const generator& other) : generator{other.seed(), other.draws()} {}
    /// Takes the seed and the number of draws of `other`. \usual \nowait
    generator& operator=(const generator& other);
    ~generator() = default;

    /// The seed that it was made with.
    [[nodiscard]] std::uint64_t seed() const noexcept;
    /// The number of draws so far.
    [[nodiscard]] std::uint64_t draws() const noexcept;

    /// Evenly spread over [low, high). Rounding never gives `high`, unless that equals `low`.
    /// \badshape
    /// \throws value_error unless the range is finite and does not descend.
    /// \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> uniform(double low, double high, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_uniform(state_, detail::dtype_of<T>, low, high, extents));
    }

    /// Evenly spread over [0, 1). \badshape \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> uniform(const shape& extents) {
        return uniform<T>(0, 1, extents);
    }

    /// Normally distributed, with this mean and standard deviation.
    /// \badshape
    /// \throws value_error if either is not finite, or `deviation` is negative.
    /// \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> normal(double mean, double deviation, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_normal(state_, detail::dtype_of<T>, mean, deviation, extents));
    }

    /// Normally distributed, with mean 0 and standard deviation 1. \badshape \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> normal(const shape& extents) {
        return normal<T>(0, 1, extents);
    }

    /// Integers from `low` up to `high`, which is included only with `endpoint`. `T` may be `bool`.
    /// The values do not depend on `T`.
    /// \badshape
    /// \throws value_error if the range is empty, or does not fit `T`.
    /// \lazy
    template <std::integral T = std::int64_t, detail::integer Low, detail::integer High>
    [[nodiscard]] detail::lazy<T> integers(Low low, High high, const shape& extents,
                                           bool endpoint = false) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_integers(state_, detail::dtype_of<T>, detail::scalar{low},
                                  detail::scalar{high}, endpoint, extents));
    }

    /// Exponentially distributed, with mean `scale`. Its last bits can differ between devices.
    /// \badshape
    /// \throws value_error if `scale` is negative.
    /// \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> exponential(double scale, const shape& extents) {
        return detail::access::make<detail::lazy<T>>(
            detail::draw_exponential(state_, detail::dtype_of<T>, scale, extents));
    }

    /// Exponentially distributed, with mean 1. \badshape \lazy
    template <detail::real_element T = double>
    [[nodiscard]] detail::lazy<T> exponential(const shape& extents) {
        return exponential<T>(1, extents);
    }

    /// A new array from the gamma distribution of shape `k` and this scale, whose mean is their
    /// product. With `k` below 1, its last bits can differ between devices.
    /// \badshape
    /// \throws value_error if `k` or `scale` is negative.
    /// \nowait
    template <detail::real_element T = double>
    [[nodiscard]] array<T> gamma(double k, double scale, const shape& extents) {
        return detail::access::make<array<T>>(
            detail::draw_gamma(state_, detail::dtype_of<T>, k, scale, extents));
    }

    /// A new array from the Poisson distribution. It needs a device with `double`.
    /// \badshape
    /// \throws value_error unless `mean` is from 0 to 1e12.
    /// \nowait
    [[nodiscard]] array<std::int64_t> poisson(double mean, const shape& extents) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_poisson(state_, mean, extents));
    }

    /// A new array of the numbers of successes in `trials` trials, of which each has this chance.
    /// It needs a device with `double`.
    /// \badshape
    /// \throws value_error unless `trials` is from 0 to 1e12, and `chance` from 0 to 1.
    /// \nowait
    [[nodiscard]] array<std::int64_t> binomial(detail::any_integer trials, double chance,
                                               const shape& extents) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_binomial(state_, trials.value, chance, extents));
    }

    /// A new array of numbers below the integer `from`, or of elements or rows of the array `from`.
    /// Without `replace` none is chosen twice, and even choosing a few costs a sort of all of them.
    /// `from` may also be a host range.
    /// \throws shape_error if an extent is negative, or the array has no axis.
    /// \throws value_error if there are too few to choose from, or 2^32 or more without `replace`.
    /// \uploads
    template <detail::population From>
    [[nodiscard]] detail::chosen_array<From> choice(const From& from, const shape& extents,
                                                    bool replace = true) {
        return detail::access::make<detail::chosen_array<From>>(detail::draw_choice(
            state_, detail::operand_of(detail::on_device(from)), extents, replace, nullptr));
    }

    /// The same with chances in proportion to the vector `p`, which need not sum to 1. It needs a
    /// device with `double`.
    /// \throws shape_error unless `p` has an element for each choice.
    /// \throws value_error if `p` is on the host and one of its elements is negative or not finite,
    /// or too few are positive.
    /// \throws index_error when the result is read, if such a `p` is on the device.
    /// \likewise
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
    /// \throws value_error unless `count` is from 0 to 2^32 - 1.
    /// \nowait
    template <detail::integer Count>
    [[nodiscard]] array<std::int64_t> permutation(Count count) {
        return detail::access::make<array<std::int64_t>>(
            detail::draw_permutation(state_, detail::any_integer{count}.value));
    }

    /// A copy of `x` that is shuffled along its first axis.
    /// \throws shape_error if `x` has no axis.
    /// \throws value_error if it has 2^32 rows or more.
    /// \nowait
    template <expression X>
    [[nodiscard]] array<detail::value_of<X>> permutation(const X& x) {
        return detail::access::make<array<detail::value_of<X>>>(
            detail::draw_permutation(state_, detail::operand_of(x)));
    }

private:
    detail::random_state_ptr state_;
};

} // namespace kiln::random
