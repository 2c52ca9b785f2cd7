// A program outside kiln's build, for two ranks.
#include <kiln/mpi.hpp>

int main() {
    const kiln::mpi::environment running;
    const auto u = kiln::mpi::scatter(kiln::array<int>{1, 2, 3});
    const bool is_right = kiln::to_vector(kiln::mpi::gather(u)) == std::vector{1, 2, 3};
    return is_right && u.local().size() == 2 - kiln::mpi::world().rank() ? 0 : 1;
}
