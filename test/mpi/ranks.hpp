// What the tests of sharded arrays share. Every rank runs every case.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include <kiln/mpi.hpp>

#include "support/checks.hpp"

namespace kiln_test {

inline int rank() { return kiln::mpi::world().rank(); }
inline int ranks() { return kiln::mpi::world().size(); }

/// Repeatable values from 0 to 100, made on the host so that they need no program.
template <class T>
kiln::array<T> scrambled(const kiln::shape& extents, std::uint32_t seed = 1) {
    std::vector<T> values(
        std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies{}));
    for (T& value : values) {
        seed = seed * 1664525 + 1013904223;
        value = static_cast<T>(static_cast<float>(seed >> 16) / 655);
    }
    return kiln::asarray(values, extents);
}

/// Passes if the sharded `x` has the shape and exactly the elements of the local `expected`.
template <kiln::mpi::sharded X, kiln::expression Expected>
boost::test_tools::predicate_result matches(const X& x, const Expected& expected) {
    const auto whole = kiln::mpi::gather(x);
    if (x.shape() != expected.shape() || whole.shape() != expected.shape()) {
        boost::test_tools::predicate_result result{false};
        result.message() << "shape " << x.shape() << ", expected " << expected.shape();
        return result;
    }
    return holds(whole, kiln::to_vector(expected));
}

/// What this rank sends during `action`.
template <class Action>
kiln::mpi::traffic traffic_of(const Action& action) {
    const kiln::mpi::traffic before = kiln::mpi::world().sent();
    action();
    const kiln::mpi::traffic after = kiln::mpi::world().sent();
    return {after.messages - before.messages, after.bytes - before.bytes,
            after.collectives - before.collectives};
}

} // namespace kiln_test
