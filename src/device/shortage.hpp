// What kiln does when memory runs short, on a device or on the host.
#pragma once

#include <cstdint>
#include <functional>

#include <kiln/context.hpp>
#include <kiln/detail/dtype.hpp>

namespace kiln::detail::runtime {

class context;

/// Who is short of memory. A transfer in progress must not wait for held commands, since they may
/// be held behind that very transfer.
enum class caller : std::uint8_t { transfer, other };

/// Releases the spare buffers of every context, since contexts may share a device or the host's
/// memory.
void release_spare_buffers();

/// The same, and it waits for the commands of `needy`, which keep released buffers alive.
void release_spare_memory(context& needy, caller who = caller::other);

/// Calls `attempt`, and again after `release_spare_memory` if it finds no room. If the host still
/// has none, throws an `out_of_memory` that names `operation` and the `bytes` that it wanted.
void retry_if_short(context& needy, const char* operation, std::uint64_t bytes,
                    const std::function<void()>& attempt, caller who = caller::other);

/// Throws an `out_of_memory` that names `operation`, unless one buffer of `device` can hold so
/// much.
void check_fits_one_buffer(const device_info& device, const char* operation, std::uint64_t count,
                           dtype type);

} // namespace kiln::detail::runtime
