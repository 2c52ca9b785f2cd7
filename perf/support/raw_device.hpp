// Plain OpenCL on the device that kiln runs on, for baselines that owe nothing to kiln.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <CL/cl.h>

#include <kiln/context.hpp>

namespace perf {

/// Throws unless `status` is success.
void check_status(const char* action, cl_int status);

template <class Handle>
using owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

using raw_buffer = owned<cl_mem>;

class raw_kernel {
public:
    explicit raw_kernel(owned<cl_kernel> handle) : handle_{std::move(handle)} {}

    /// Sets every argument, in order.
    template <class... Values>
    void set_arguments(const Values&... values) const {
        cl_uint index = 0;
        (set(index++, values), ...);
    }

    [[nodiscard]] cl_kernel handle() const noexcept { return handle_.get(); }

private:
    template <class Value>
    void set(cl_uint index, const Value& value) const {
        check_status("setting an argument", clSetKernelArg(handle(), index, sizeof value, &value));
    }

    void set(cl_uint index, const raw_buffer& buffer) const {
        cl_mem memory = buffer.get();
        check_status("setting a buffer", clSetKernelArg(handle(), index, sizeof(cl_mem), &memory));
    }

    owned<cl_kernel> handle_;
};

/// A context and an in-order queue of its own.
class raw_device {
public:
    explicit raw_device(const kiln::device_info& wanted);

    [[nodiscard]] raw_buffer allocate(std::size_t bytes) const;

    template <class T>
    [[nodiscard]] raw_buffer upload(const std::vector<T>& values) const {
        return upload_bytes(std::as_bytes(std::span{values}));
    }

    template <class T>
    [[nodiscard]] std::vector<T> download(const raw_buffer& source, std::size_t count) const {
        std::vector<T> values(count);
        download_bytes(source, std::as_writable_bytes(std::span{values}));
        return values;
    }

    [[nodiscard]] raw_kernel build(const std::string& source, const char* kernel_name) const;

    /// Enqueues a one-dimensional range of `groups` work-groups.
    void launch(const raw_kernel& kernel, std::size_t groups, std::size_t group_size) const;
    void copy(const raw_buffer& source, const raw_buffer& target, std::size_t bytes) const;
    void finish() const;

    [[nodiscard]] cl_device_id id() const noexcept { return id_; }
    [[nodiscard]] cl_context context() const noexcept { return context_.get(); }
    [[nodiscard]] cl_command_queue queue() const noexcept { return queue_.get(); }

private:
    [[nodiscard]] raw_buffer upload_bytes(std::span<const std::byte> bytes) const;
    void download_bytes(const raw_buffer& source, std::span<std::byte> bytes) const;

    cl_device_id id_;
    owned<cl_context> context_;
    owned<cl_command_queue> queue_;
};

} // namespace perf
