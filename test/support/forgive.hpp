// Lets a test see what a failed statement has left in memory, which no user can.
#pragma once

#include <kiln/kiln.hpp>

#include "device/storage.hpp"

namespace kiln_test {

/// Makes the array behind `x` readable again. No work may be under way.
template <class X>
void forgive(const X& x) {
    const kiln::detail::operand value = kiln::detail::operand_of(x);
    value.data->memory->usage.failed.reset();
    value.data->memory->usage.checks.reset();
}

} // namespace kiln_test
