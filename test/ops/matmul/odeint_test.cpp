// Boost.odeint's steppers give on kiln arrays what they give on std::vector.
#include <cmath>
#include <complex>
#include <vector>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/integrate/integrate_const.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_dense_output_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation/generation_runge_kutta_dopri5.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <kiln/odeint.hpp>

#include "support/checks.hpp"

namespace odeint = boost::numeric::odeint;
using host_state = std::vector<double>;
using device_state = kiln::array<double>;

namespace {

/// Forced logistic growth, on either kind of state.
struct growth {
    void operator()(const host_state& x, host_state& slope, double t) const {
        for (std::size_t i = 0; i < x.size(); ++i) {
            slope[i] = x[i] * (1 - x[i]) + std::sin(t) / 8;
        }
    }
    void operator()(const kiln::expression auto& x, device_state& slope, double t) const {
        slope = x * (1 - x) + std::sin(t) / 8;
    }
};

host_state start(std::size_t count) {
    host_state x(count);
    for (std::size_t i = 0; i < count; ++i) {
        x[i] = 0.1 + static_cast<double>(i) / 40;
    }
    return x;
}

void check_agree(const kiln::expression auto& x, const host_state& expected) {
    BOOST_TEST(kiln::to_vector(x) == expected, boost::test_tools::tolerance(1e-12)
                                                   << boost::test_tools::per_element());
}

/// Runs `integrate(state, step)` on both kinds of state, and again with other sizes and steps.
template <class Integrate>
void check_against_host(const Integrate& integrate) {
    const auto compare = [&](const kiln::shape& extents, double step) {
        host_state expected = start(kiln::detail::element_count(extents));
        device_state x = kiln::asarray(expected, extents);
        BOOST_TEST(integrate(x, step) == integrate(expected, step));
        BOOST_TEST(x.shape() == extents);
        check_agree(x, expected);
    };
    compare({37}, 0.01);
    const kiln::forbid_compiles guard;
    compare({3, 5}, 1.25);
    compare({0}, 0.5);
}

} // namespace

BOOST_AUTO_TEST_CASE(rk4_agrees_with_the_host_and_steps_never_compile) {
    check_against_host([]<class State>(State& x, double step) {
        return odeint::integrate_const(odeint::runge_kutta4<State>{}, growth{}, x, 0.0, 5.0, step);
    });
}

BOOST_AUTO_TEST_CASE(an_adaptive_stepper_takes_the_same_steps_as_on_the_host) {
    check_against_host([]<class State>(State& x, double step) {
        return odeint::integrate_adaptive(
            odeint::make_controlled<odeint::runge_kutta_dopri5<State>>(1e-9, 1e-9), growth{}, x,
            0.0, 5.0, step);
    });
}

BOOST_AUTO_TEST_CASE(dense_output_interpolates_as_on_the_host) {
    check_against_host([]<class State>(State& x, double step) {
        return odeint::integrate_const(
            odeint::make_dense_output<odeint::runge_kutta_dopri5<State>>(1e-9, 1e-9), growth{}, x,
            0.0, 5.0, step);
    });
}

BOOST_AUTO_TEST_CASE(a_view_can_be_stepped_in_place_in_its_own_context) {
    host_state expected = start(6);
    odeint::runge_kutta4<host_state>{}.do_step(growth{}, expected, 0.0, 0.1);
    device_state both = kiln::broadcast_to(kiln::asarray(start(6)), {2, 6});
    auto row = both[1];
    const kiln::scope elsewhere{kiln::context{""}};
    odeint::runge_kutta4<device_state>{}.do_step(growth{}, row, 0.0, 0.1);
    check_agree(both[0], start(6));
    check_agree(both[1], expected);
}

BOOST_AUTO_TEST_CASE(the_error_of_a_complex_float_state_is_its_largest_modulus) {
    using state = kiln::array<std::complex<float>>;
    state error = kiln::asarray(std::vector<std::complex<float>>{{3, 4}, {0, -8}});
    const state x = kiln::asarray(std::vector<std::complex<float>>{{0, 1}, {3, 0}});
    odeint::default_error_checker<float, odeint::algebra_dispatcher<state>::algebra_type,
                                  odeint::operations_dispatcher<state>::operations_type>
        checker{1, 1, 1, 0};
    odeint::vector_space_algebra algebra;
    BOOST_TEST(checker.error(algebra, x, x, error, 0.5F) == 2.5F,
               boost::test_tools::tolerance(1e-6F));
}

BOOST_AUTO_TEST_CASE(the_swapping_sum_reads_before_it_writes) {
    device_state x{1, 2};
    device_state y{3, 4};
    const device_state z{5, 6};
    odeint::operations_dispatcher<device_state>::operations_type::scale_sum_swap2<>{2, 10}(x, y, z);
    check_agree(x, {56, 68});
    check_agree(y, {1, 2});
}
