// What kiln does when memory runs short, on a device or on the host.
#pragma once

#include <cstdint>
#include <functional>

namespace kiln::detail::runtime {

class context;

/// Releases the spare buffers of every context, since they may share a device or the host's memory.
/// Then it waits for the commands of `needy`, which keep released buffers alive.
void release_spare_memory(context& needy);

/// Calls `attempt`, and again after `release_spare_memory` if it finds no room. If the host still
/// has none, throws an `out_of_memory` that names `operation` and the `bytes` that it wanted.
void retry_if_short(context& needy, const char* operation, std::uint64_t bytes,
                    const std::function<void()>& attempt);

} // namespace kiln::detail::runtime
