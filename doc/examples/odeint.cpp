// Code for doc/user-code.md.
#include <cmath>
#include <iostream>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <kiln/odeint.hpp>

int main() {
    namespace odeint = boost::numeric::odeint;
    using state = kiln::array<double>;
    const state rates{1, 2, 3};
    const auto decay = [&](const state& x, state& slope, double /*t*/) { slope = -rates * x; };

    state x = kiln::ones<double>({3});
    odeint::integrate_adaptive(odeint::runge_kutta4<state>{}, decay, x, 0.0, std::log(2.0), 0.001);
    std::cout << x << '\n';
}
