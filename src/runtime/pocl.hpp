// Recognising PoCL, and switching off what it gets wrong.
#pragma once

#include <kiln/context.hpp>

namespace kiln::detail::runtime {

bool is_pocl(const device_info& info);

/// From version 7, PoCL may read memory again after a barrier rather than keep the value that it
/// read before, although other work-items have written there since. This variable stops that.
inline constexpr const char* pocl_rereading = "POCL_PREGION_VALUE_REMAT";

/// Sets that variable for such a driver, unless the user has. No build option has its effect.
void stop_pocl_rereading(const device_info& info);

} // namespace kiln::detail::runtime
