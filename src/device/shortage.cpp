#include "device/shortage.hpp"

#include <new>
#include <stdexcept>

#include <kiln/error.hpp>

#include "device/host_memory.hpp"
#include "device/lifetime.hpp"
#include "device/scheduler.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

void release_spare_buffers() {
    for (const std::shared_ptr<context>& one : live_contexts()) {
        one->pool().clear();
        one->host_memory().clear();
    }
}

void release_spare_memory(context& needy, caller who) {
    if (who != caller::transfer) {
        needy.scheduler().wait_for_own_holds();
    }
    release_spare_buffers();
    needy.scheduler().drain();
}

void retry_if_short(context& needy, const char* operation, std::uint64_t bytes,
                    const std::function<void()>& attempt, caller who) {
    const auto attempt_once = [&] {
        try {
            attempt();
        } catch (const std::bad_alloc&) {
            fail<out_of_memory>(operation, ": the host has no room for ", bytes, " bytes");
        } catch (const std::length_error&) {
            fail<out_of_memory>(operation, ": no host has room for ", bytes, " bytes");
        }
    };
    try {
        attempt_once();
    } catch (const out_of_memory&) {
        release_spare_memory(needy, who);
        attempt_once();
    }
}

void check_fits_one_buffer(const device_info& device, const char* operation, std::uint64_t count,
                           dtype type) {
    if (count > device.max_allocation_bytes / static_cast<std::uint64_t>(size_of(type))) {
        fail<out_of_memory>(operation, ": ", count, " elements of ", type,
                            " are more than the largest allocation of ", device.name, ", which is ",
                            device.max_allocation_bytes, " bytes");
    }
}

} // namespace kiln::detail::runtime
