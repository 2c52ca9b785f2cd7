// Runs a scenario again and again, with its first OpenCL call failing, then its second, and so on.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "failing_driver.hpp"

namespace kiln_test {

using ints = kiln::array<int>;
using host_ints = std::vector<int>;

/// `count` numbers: `first`, `first + step`, and so on.
host_ints ramp(int count, int first = 0, int step = 1);

/// Throws something that is no kiln error, unless the result is right.
void expect(bool is_right, int line = __builtin_LINE());

/// What a scenario starts from.
struct stage {
    const ints earlier; ///< 0, 1, 2 and so on, which no failure may change.
    host_ints in;       ///< The same on the host.
    host_ints out;      ///< As many again. Both outlive the transfers that a failure leaves behind.
};

struct walk_options {
    int size = 64;
    /// Whether each run has a new context, and so makes its queues and its programs again.
    bool is_cold = false;
    std::function<kiln::context()> make_context = [] { return kiln::context{}; };
    failing::filter only = nullptr;
    std::vector<failing::fault> faults{failing::fault::refusal, failing::fault::shortage,
                                       failing::fault::famine, failing::fault::crash};
};

/// Each run must throw the error that belongs to its fault, or else get the right results. After a
/// `finish()`, the earlier array must be intact and the scenario must work.
void walk(const walk_options& options, const std::function<void(stage&)>& scenario);

/// A fixture. It waits a while for kiln's threads to let go, and checks that no OpenCL object is
/// left. So its tests cannot use the default context, which never ends.
struct leak_check {
    void teardown() const;

    std::map<std::string, int> before = failing::references();
};

} // namespace kiln_test
