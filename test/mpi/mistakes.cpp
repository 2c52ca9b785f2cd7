// What sharded arrays refuse at compile time. The build compiles this without its mistakes.
#include <iostream>
#include <type_traits>

#include <kiln/mpi.hpp>

namespace mpi = kiln::mpi;

template <class X, class Y>
concept adds_in_place = requires(X x, Y y) { x += y; };
template <class X, class Y>
concept has_bitwise_and = requires(X x, Y y) { (x & y); };

// The type rules are those of one device.
static_assert(std::is_base_of_v<mpi::expr<float>, decltype(mpi::array<float>{} * 0.5)>);
static_assert(
    std::is_base_of_v<mpi::expr<double>, decltype(mpi::array<int>{} / kiln::array<int>{})>);
static_assert(std::is_base_of_v<mpi::expr<bool>, decltype(kiln::isnan(mpi::view<float>{}))>);
static_assert(std::is_base_of_v<kiln::expr<std::int64_t>, decltype(kiln::sum(mpi::array<int>{}))>);
static_assert(adds_in_place<mpi::array<int>&, int> && !adds_in_place<mpi::array<int>&, double>);
static_assert(!adds_in_place<const mpi::array<int>&, int>);
static_assert(!adds_in_place<mpi::view<const int>, int>);
static_assert(has_bitwise_and<mpi::array<int>, int> && !has_bitwise_and<mpi::array<float>, int>);
static_assert(!std::is_assignable_v<mpi::view<int>&, mpi::view<int>>);
static_assert(!std::is_constructible_v<mpi::view<int>, const mpi::array<int>&>);
static_assert(!std::is_constructible_v<mpi::view<int>, mpi::view<const int>>);

template <class X, class Y>
concept assigns = requires(X x, Y y) { mpi::assign(x, y); };
using named_integers = decltype(mpi::array<int>{} + 1);
static_assert(assigns<named_integers, mpi::array<int>> &&
              assigns<mpi::array<int>, mpi::array<float>>);
static_assert(!assigns<named_integers, mpi::array<float>>);

template <class X>
concept finds_internal_function = requires(X x) { term_of(x); };
static_assert(!finds_internal_function<mpi::array<int>>);

void make_mistakes([[maybe_unused]] mpi::array<float>& u, [[maybe_unused]] kiln::array<float>& a) {
#ifdef MISTAKES
    kiln::sort(u);         // says: sort takes no sharded value: call it inside kiln::mpi::map_rows
    kiln::to_vector(u);    // says: to_vector takes no sharded value: use kiln::mpi::gather
    kiln::reshape(u, {2}); // says: reshape takes no sharded value
    kiln::tile(u, {2, 1}); // says: tile takes no sharded value
    kiln::fft::rfft(u);    // says: rfft takes no sharded value: call it inside
    kiln::stack({u, u});   // says: concat and its kin take no sharded value
    u[u < 0] = 0;          // says: no index array or mask: write u = where
    a = u + 1;             // says: does not convert to a local array: use kiln::mpi::gather
    a += u;                // says: cannot update a local array
    std::cout << u;        // says: cannot be printed: use kiln::mpi::gather
#endif
}
