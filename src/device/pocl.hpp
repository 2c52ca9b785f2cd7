// Recognising PoCL, and switching off what it gets wrong.
#pragma once

#include <kiln/context.hpp>

namespace kiln::detail::runtime {

bool is_pocl(const device_info& info);

/// From version 7, PoCL may read memory again after a barrier rather than keep the value that it
/// read before, although other work-items have written there since. This variable stops that, and
/// no build option does. kiln sets it as the program loads, unless the user has.
inline constexpr const char* pocl_rereading = "POCL_PREGION_VALUE_REMAT";

} // namespace kiln::detail::runtime
