// Keeps MPI running around all the cases.
#include <boost/test/unit_test.hpp>

#include <kiln/mpi/communicator.hpp>

namespace {

struct with_mpi {
    kiln::mpi::environment running;
};

} // namespace

BOOST_TEST_GLOBAL_FIXTURE(with_mpi);
