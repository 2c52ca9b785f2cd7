// For tests that may include from src/.
#pragma once

#include <memory>

#include "array/current.hpp"
#include "device/lifetime.hpp"

namespace kiln_test {

/// A context that takes its device for one with memory of its own, so that it stages on any.
inline kiln::context staging_context() {
    namespace detail = kiln::detail;
    detail::runtime::device device = detail::runtime::choose_device("", {});
    device.info.shares_host_memory = false;
    const auto state = detail::runtime::enlist(std::make_unique<detail::context_state>(device));
    return detail::context_access::handle_of(detail::state_of(*state));
}

} // namespace kiln_test
