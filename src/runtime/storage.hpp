// A block of device memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include <kiln/detail/operand.hpp>

#include "runtime/handles.hpp"

namespace kiln::detail {

namespace runtime {
class context;
} // namespace runtime

class storage {
public:
    std::atomic<int> references{0};
    std::shared_ptr<runtime::context> owner; ///< Null while the pool keeps it.
    _cl_mem* buffer = nullptr;
    std::uint64_t capacity = 0;
    /// Unique in its context, whereas a driver reuses a released buffer's handle.
    std::uint64_t serial = 0;
    storage* next_spare = nullptr;
};

using storage_ptr = handle<storage>;

/// Another owner of `memory`.
inline storage_ptr share(const storage& memory) noexcept {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only the count changes.
    return storage_ptr::share(const_cast<storage*>(&memory));
}

} // namespace kiln::detail
