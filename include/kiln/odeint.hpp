// Lets Boost.odeint's steppers take a `kiln::array` as their state. Each of their sums is one
// statement, in which the step size is an argument.
//
// It needs Boost's headers, and you include the steppers yourself. The elements are floating or
// complex, and a `float` state computes in `float`. A stepper for `array<T>` can also step a named
// `view<T>` in place, if the system accepts both. The implicit steppers take only uBLAS types.
//
// Fixed steps never wait. Adaptive ones wait once for each attempt, to read the largest error of
// the whole array, so all systems of an ensemble share one step size.
#pragma once

#include <tuple>
#include <type_traits>
#include <vector>

#include <boost/numeric/odeint/algebra/algebra_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/default_operations.hpp>
#include <boost/numeric/odeint/algebra/norm_result_type.hpp>
#include <boost/numeric/odeint/algebra/operations_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/vector_space_algebra.hpp>
#include <boost/numeric/odeint/util/copy.hpp>
#include <boost/numeric/odeint/util/is_resizeable.hpp>
#include <boost/numeric/odeint/util/resize.hpp>
#include <boost/numeric/odeint/util/same_size.hpp>

#include <kiln/kiln.hpp>

namespace kiln::detail {

/// odeint's own operations, except for those that would copy whole arrays.
struct odeint_operations : boost::numeric::odeint::default_operations {
    template <class First = double, class Second = First>
    struct scale_sum_swap2 {
        scale_sum_swap2(First first, Second second) : first_{first}, second_{second} {}

        template <class X, class Y, class Z>
        void operator()(X& x, Y& y, const Z& z) const {
            kiln::assign(std::tie(x, y), first_ * y + second_ * z, x);
        }

    private:
        First first_;
        Second second_;
    };

    template <class Factor = double>
    struct rel_error {
        rel_error(Factor absolute, Factor relative, Factor of_state, Factor of_slope)
            : absolute_{absolute}, relative_{relative}, of_state_{of_state}, of_slope_{of_slope} {}

        template <class Error, class State, class Slope>
        void operator()(Error& error, const State& x, const Slope& slope) const {
            error =
                kiln::abs(error) /
                (absolute_ + relative_ * (of_state_ * kiln::abs(x) + of_slope_ * kiln::abs(slope)));
        }

    private:
        Factor absolute_;
        Factor relative_;
        Factor of_state_;
        Factor of_slope_;
    };
};

} // namespace kiln::detail

namespace boost::numeric::odeint {

template <class T>
struct algebra_dispatcher<kiln::array<T>> {
    using algebra_type = vector_space_algebra;
};

template <class T>
struct operations_dispatcher<kiln::array<T>> {
    using operations_type = kiln::detail::odeint_operations;
};

/// odeint dispatches on Boost's `true_type` before version 1.86, and on the standard one since.
template <class T>
struct is_resizeable<kiln::array<T>> : is_resizeable<std::vector<T>> {};

template <class T, kiln::expression State>
struct same_size_impl<kiln::array<T>, State> {
    static bool same_size(const kiln::array<T>& own, const State& state) {
        // A default array has shape {0} too, but belongs to no context.
        return kiln::detail::access::data_of(own) && own.shape() == state.shape();
    }
};

template <class T, kiln::expression State>
struct resize_impl<kiln::array<T>, State> {
    static void resize(kiln::array<T>& own, const State& state) {
        own = kiln::empty_like<T>(state);
    }
};

template <kiln::expression From, kiln::expression To>
struct copy_impl<From, To> {
    static void copy(const From& from, To& to) { kiln::assign(to, from); }
};

template <class T>
struct norm_result_type<kiln::array<T>> {
    using type = kiln::detail::type_of<kiln::detail::real_type(kiln::detail::dtype_of<T>)>;
};

/// The largest absolute value. Waits.
template <class T>
struct vector_space_norm_inf<kiln::array<T>> {
    using result_type = typename norm_result_type<kiln::array<T>>::type;

    result_type operator()(const kiln::array<T>& x) const {
        return x.size() > 0 ? kiln::max(kiln::abs(x)).item() : result_type{};
    }
};

} // namespace boost::numeric::odeint
