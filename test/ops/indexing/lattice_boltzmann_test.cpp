// Runs the example against what its NumPy twin computed.
#include <fstream>
#include <iterator>

#include "lattice_boltzmann.hpp"
#include "support/checks.hpp"

BOOST_AUTO_TEST_CASE(the_fluid_follows_numpy_and_compiles_only_in_its_first_step) {
    std::ifstream file{KILN_NUMPY_RESULTS};
    int rows = 0;
    int columns = 0;
    int steps = 0;
    float omega = 0;
    file >> rows >> columns >> steps >> omega;
    BOOST_TEST_REQUIRE(steps > 1);
    const std::vector<float> numbers{std::istream_iterator<float>{file}, {}};
    const kiln::array<float> fields = kiln::asarray(numbers, {3 + 9, rows, columns});

    const lattice_boltzmann fluid;
    kiln::array<float> f = fluid.equilibrium(fields(0), fields(1), fields(2));
    fluid.step(f, omega);
    const kiln::forbid_compiles guard;
    for (int step = 1; step < steps; ++step) {
        fluid.step(f, omega);
    }

    const std::vector<float> expected = kiln::to_vector(fields["3:"]);
    BOOST_TEST(kiln::to_vector(f) == expected, boost::test_tools::tolerance(2e-5F)
                                                   << boost::test_tools::per_element());
}
