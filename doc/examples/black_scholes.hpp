// The prices of European options in closed form: one kernel, which writes both results.
#pragma once

#include <numbers>
#include <tuple>

#include <kiln/kiln.hpp>

namespace examples {

struct market {
    float rate, volatility;
};

inline kiln::expr<float> normal_distribution(const kiln::expr<float>& x) {
    return 0.5 + 0.5 * kiln::erf(x * (1 / std::numbers::sqrt2));
}

inline void black_scholes(kiln::array<float>& call, kiln::array<float>& put,
                          const kiln::array<float>& spot, const kiln::array<float>& strike,
                          const kiln::array<float>& years, market now) {
    const auto spread = now.volatility * kiln::sqrt(years);
    const auto drift = now.rate + now.volatility * now.volatility / 2;
    const auto d1 = (kiln::log(spot / strike) + drift * years) / spread;
    const auto discounted = strike * kiln::exp(-now.rate * years);
    const auto price =
        spot * normal_distribution(d1) - discounted * normal_distribution(d1 - spread);
    kiln::assign(std::tie(call, put), price, price - spot + discounted);
}

} // namespace examples
