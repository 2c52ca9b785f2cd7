// A European call by Monte Carlo. With lazy random shocks, no path is ever in memory.
#pragma once

#include <cmath>
#include <tuple>

#include <kiln/kiln.hpp>

namespace examples {

struct call_option {
    double spot, strike, rate, volatility, years;
};

struct estimate {
    double price, standard_error;
};

/// `shocks` holds a standard normal number for each path, such as `rng.normal<float>({paths})`.
inline estimate price_call(const call_option& option, const kiln::expr<float>& shocks) {
    const auto [spot, strike, rate, volatility, years] = option;
    const double drift = (rate - volatility * volatility / 2) * years;
    const auto at_expiry = spot * kiln::exp(drift + volatility * std::sqrt(years) * shocks);
    const auto payoff = std::exp(-rate * years) * kiln::maximum(at_expiry - strike, 0);
    kiln::array<float> mean;
    kiln::array<float> deviation;
    kiln::assign(std::tie(mean, deviation), kiln::mean(payoff),
                 kiln::std(payoff, kiln::correction{1}));
    return {mean.item(), deviation.item() / std::sqrt(static_cast<double>(shocks.size()))};
}

} // namespace examples
