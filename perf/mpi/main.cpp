// Sharded arrays beside plain ones. On one rank it measures what the layer costs. On several it
// measures weak scaling, beside the same ranks working without each other.
#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>

#include <kiln/mpi.hpp>

#include "examples/conjugate_gradient.hpp"
#include "examples/heat.hpp"
#include "support/harness.hpp"

namespace {

namespace mpi = kiln::mpi;

using sharded_solver =
    examples::basic_conjugate_gradient<mpi::array<float>, mpi::view<const float>>;

const auto heat = [](auto& u) { examples::diffuse(u, 0.2F); };
const auto periodic_heat = [](auto& u) { examples::diffuse_periodic(u, 0.2F); };
const auto scale_and_shift = [](auto& u) { u = u * 0.5F + 0.25F; };
const auto normalise = [](auto& u) { u /= kiln::mean(u); };

kiln::expr<float> noise(const kiln::shape& extents) {
    return kiln::random::generator{1}.uniform<float>(0.5, 1.5, extents);
}

/// Whether a few steps on all ranks give what they do on one device.
template <class Step>
bool agrees(const Step& step, const kiln::shape& extents, double tolerance) {
    kiln::array<float> plain = noise(extents);
    mpi::array<float> sharded = noise(extents);
    for (int i = 0; i < 3; ++i) {
        step(plain);
        step(sharded);
    }
    return kiln::max(kiln::abs(sharded - plain)).item() <= tolerance;
}

void compare_one_rank(perf::bench& bench) {
    const std::int64_t side = std::int64_t{1} << (bench.log2_size() / 2);
    const perf::table table{
        {"one rank", 34}, {"plain us", 10}, {"sharded us"}, {"of plain arrays"}, {"result"}};
    const auto print = [&](const std::string& name, const std::vector<double>& seconds,
                           bool right) {
        table.print({name, perf::fixed(1e6 * seconds[0], 1), perf::fixed(1e6 * seconds[1], 1),
                     perf::percent(seconds[0] / seconds[1]), bench.verdict(right)});
    };
    const auto row = [&](const std::string& work, std::int64_t n, const auto& step,
                         double tolerance) {
        const std::string name = work + ", " + std::to_string(n) + " x " + std::to_string(n);
        if (bench.wants(name)) {
            const bool right = agrees(step, {n, n}, tolerance);
            kiln::array<float> plain = noise({n, n});
            mpi::array<float> sharded = noise({n, n});
            print(name,
                  bench.time({perf::kiln_contender([&] { step(plain); }),
                              perf::kiln_contender([&] { step(sharded); })}),
                  right);
        }
    };
    for (const std::int64_t n : {side, side / 4, std::int64_t{256}}) {
        row("heat", n, heat, 0);
    }
    row("periodic heat", side, periodic_heat, 0);
    row("u * a + b", side, scale_and_shift, 0);
    row("u /= mean(u)", side, normalise, 1e-6);

    if (const std::string name = "conjugate gradient, n = " + std::to_string(side);
        bench.wants(name)) {
        const auto index = kiln::arange<float>(side);
        const kiln::array<float> a = 1 / (1 + kiln::abs(index(kiln::_, kiln::newaxis) - index));
        const kiln::array<float> b = noise({side});
        const mpi::array<float> shared_a = a;
        const mpi::array<float> shared_b = b;
        // Each turn starts again, since a residual that has reached 0 gives only NaNs.
        constexpr int iterations = 10;
        kiln::array<float> x;
        mpi::array<float> shared_x;
        const auto solve = [](auto solver, auto& solution) {
            for (int i = 0; i < iterations; ++i) {
                solver.iterate();
            }
            solution = std::move(solver.x);
        };
        const std::vector<double> seconds =
            bench.time({perf::kiln_contender([&] {
                            solve(examples::conjugate_gradient{a, b}, x);
                        }),
                        perf::kiln_contender([&] {
                            solve(sharded_solver{shared_a, shared_b}, shared_x);
                        })});
        print(name, {seconds[0] / iterations, seconds[1] / iterations},
              kiln::allclose(shared_x, x, 1e-3, 1e-4));
    }
}

/// The seconds for each of `steps` calls, until the slowest rank is done.
template <class Step>
double time_all_ranks(int steps, const Step& step) {
    mpi::world().barrier();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; ++i) {
        step();
    }
    kiln::finish();
    mpi::world().barrier();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count() / steps;
}

void compare_weak_scaling(perf::bench& bench) {
    const mpi::communicator world = mpi::world();
    const perf::table table{{std::to_string(world.size()) + " ranks, each with", 30},
                            {"alone us", 10},
                            {"independent"},
                            {"sharded"},
                            {"of independent ranks"},
                            {"result"}};
    const auto row = [&](const std::string& work, std::int64_t n, const auto& step) {
        const std::string name = work + ", " + std::to_string(n) + " x " + std::to_string(n);
        if (!bench.wants(name)) {
            return;
        }
        const bool right = agrees(step, {n * world.size(), n}, 0);
        kiln::array<float> plain = noise({n, n});
        mpi::array<float> sharded = noise({n * world.size(), n});
        const int steps = static_cast<int>(std::clamp<std::int64_t>((1 << 25) / (n * n), 3, 200));
        std::array<std::vector<double>, 3> turns;
        for (int round = 0; round < 7; ++round) {
            turns[0].push_back(time_all_ranks(world.rank() == 0 ? steps : 0, [&] { step(plain); }));
            turns[1].push_back(time_all_ranks(steps, [&] { step(plain); }));
            turns[2].push_back(time_all_ranks(steps, [&] { step(sharded); }));
        }
        std::array<double, 3> seconds{};
        std::ranges::transform(turns, seconds.begin(), [](std::vector<double>& some) {
            std::ranges::sort(some);
            return some[some.size() / 2];
        });
        table.print({name, perf::fixed(1e6 * seconds[0], 0), perf::percent(seconds[0] / seconds[1]),
                     perf::percent(seconds[0] / seconds[2]), perf::percent(seconds[1] / seconds[2]),
                     bench.verdict(right)});
    };
    const std::int64_t side = std::int64_t{1} << (bench.log2_size(26, 24) / 2);
    for (const std::int64_t n : {side, side / 2, side / 4, side / 16}) {
        row("heat", n, heat);
    }
    row("periodic heat", side / 2, periodic_heat);
}

} // namespace

int main(int argc, char** argv) {
    const mpi::environment running;
    if (mpi::world().rank() > 0) {
        std::cout.setstate(std::ios::failbit);
    }
    return perf::run(argc, argv,
                     mpi::world().size() == 1 ? compare_one_rank : compare_weak_scaling);
}
