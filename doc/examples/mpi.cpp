// Code for doc/mpi.md, for three ranks.
#include <iostream>

#include <kiln/mpi.hpp>

int main() {
    const kiln::mpi::environment running;
    const kiln::mpi::communicator world = kiln::mpi::world();

    kiln::mpi::array<float> u = kiln::mpi::zeros<float>({100, 80});
    u(0) = 100; // a hot edge
    const float k = 0.25F;
    for (int step = 0; step < 50; ++step) {
        u["1:-1, 1:-1"] += k * (u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] + u["1:-1, :-2"] -
                                4 * u["1:-1, 1:-1"]);
    }
    const kiln::array<float> profile = kiln::mpi::gather(kiln::round(u[":6, 40"]));
    if (world.rank() == 0) {
        std::cout << profile << "\nrank 0 has " << u.local().shape() << " and sent "
                  << world.sent().bytes << " bytes\n";
    }

    kiln::random::generator rng{42};
    u += rng.normal<float>(0, 0.1, u.shape());
    const kiln::function<float(float, float)> mix{"mix2", "return 0.25f * x0 + 0.75f * x1;"};
    u = kiln::mpi::map_rows(mix, u, kiln::roll(u, 1, 0));
}
