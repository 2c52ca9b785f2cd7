// One device's OpenCL context, with its buffer pool and its queue.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/device.hpp"
#include "runtime/pool.hpp"
#include "runtime/queue.hpp"
#include "runtime/storage.hpp"

namespace kiln::detail::runtime {

class context : public std::enable_shared_from_this<context> {
public:
    explicit context(runtime::device chosen);
    context(const context&) = delete;
    context& operator=(const context&) = delete;
    virtual ~context();

    [[nodiscard]] const runtime::device& device() const noexcept { return device_; }
    [[nodiscard]] _cl_context* handle() const noexcept { return handle_.get(); }
    runtime::pool& pool() noexcept { return pool_; }
    runtime::queue& queue() noexcept { return queue_; }

    /// Storage that keeps this context alive. Throws `out_of_memory`, naming `operation`.
    storage_ptr allocate(const char* operation, std::uint64_t bytes);

private:
    struct releaser {
        void operator()(_cl_context* handle) const noexcept;
    };

    runtime::device device_;
    std::unique_ptr<_cl_context, releaser> handle_;
    runtime::pool pool_;
    runtime::queue queue_;
};

} // namespace kiln::detail::runtime
