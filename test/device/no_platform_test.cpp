// A machine with no OpenCL driver. The loader reads its settings once, so this is its own program.
#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/opencl_spy.hpp"
#include "support/scratch_folder.hpp"

using namespace kiln_test;

namespace {

boost::test_tools::assertion_result drivers_can_be_hidden(boost::unit_test::test_unit_id /*test*/) {
    const scratch_folder no_drivers;
    const with_variable vendors{"OCL_ICD_VENDORS", no_drivers.path().c_str()};
    const with_variable files{"OCL_ICD_FILENAMES", nullptr};
    boost::test_tools::assertion_result result{spy::platform_count() == 0};
    result.message() << "this OpenCL loader ignores OCL_ICD_VENDORS";
    return result;
}

} // namespace

BOOST_AUTO_TEST_CASE(the_error_says_what_to_install,
                     *boost::unit_test::precondition(drivers_can_be_hidden)) {
    BOOST_TEST(kiln::devices().empty());
    BOOST_TEST(throws<kiln::device_error>([] { kiln::context{"cpu"}; }, "no OpenCL platform"));
    for (int attempt = 0; attempt < 2; ++attempt) {
        BOOST_TEST(throws<kiln::device_error>([] { return kiln::ones<float>({3}); },
                                              "apt install pocl-opencl-icd"));
    }
}

BOOST_AUTO_TEST_CASE(default_arrays_need_no_device) {
    const kiln::array<float> none;
    BOOST_TEST(kiln::to_vector(kiln::array<float>{none}).empty());
    BOOST_CHECK_NO_THROW(kiln::finish());
}
