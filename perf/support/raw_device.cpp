#include "support/raw_device.hpp"

#include <array>
#include <stdexcept>

namespace perf {

namespace {

constexpr cl_uint most_listed = 64;

cl_device_id find_device(const kiln::device_info& wanted) {
    std::array<cl_platform_id, most_listed> platforms{};
    check_status("listing platforms", clGetPlatformIDs(most_listed, platforms.data(), nullptr));
    for (cl_platform_id platform : platforms) {
        std::array<cl_device_id, most_listed> devices{};
        if (platform == nullptr || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most_listed,
                                                  devices.data(), nullptr) != CL_SUCCESS) {
            continue;
        }
        for (cl_device_id device : devices) {
            std::array<char, 1024> name{};
            if (device != nullptr &&
                clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr) ==
                    CL_SUCCESS &&
                wanted.name == name.data()) {
                return device;
            }
        }
    }
    throw std::runtime_error{"OpenCL lists no device named " + wanted.name};
}

} // namespace

void check_status(const char* action, cl_int status) {
    if (status != CL_SUCCESS) {
        throw std::runtime_error{action + (": OpenCL error " + std::to_string(status))};
    }
}

raw_device::raw_device(const kiln::device_info& wanted) : id_{find_device(wanted)} {
    cl_int status = CL_SUCCESS;
    cl_context made = clCreateContext(nullptr, 1, &id_, nullptr, nullptr, &status);
    check_status("creating a context", status);
    context_.reset(made, clReleaseContext);
    cl_command_queue commands = clCreateCommandQueue(made, id_, 0, &status);
    check_status("creating a queue", status);
    queue_.reset(commands, clReleaseCommandQueue);
}

raw_buffer raw_device::allocate(std::size_t bytes) const {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    check_status("creating a buffer", status);
    return {made, clReleaseMemObject};
}

raw_kernel raw_device::build(const std::string& source, const char* kernel_name) const {
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    cl_program made = clCreateProgramWithSource(context(), 1, &text, nullptr, &status);
    check_status("creating a program", status);
    const owned<cl_program> program{made, clReleaseProgram};
    if (clBuildProgram(made, 1, &id_, "-w", nullptr, nullptr) != CL_SUCCESS) {
        std::vector<char> log(1 << 20);
        clGetProgramBuildInfo(made, id_, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
        throw std::runtime_error{std::string{"a baseline does not build:\n"} + log.data()};
    }
    cl_kernel kernel = clCreateKernel(made, kernel_name, &status);
    check_status("creating a kernel", status);
    return raw_kernel{{kernel, clReleaseKernel}};
}

void raw_device::launch(const raw_kernel& kernel, std::size_t groups,
                        std::size_t group_size) const {
    const std::size_t items = groups * group_size;
    check_status("launching", clEnqueueNDRangeKernel(queue(), kernel.handle(), 1, nullptr, &items,
                                                     &group_size, 0, nullptr, nullptr));
}

void raw_device::copy(const raw_buffer& source, const raw_buffer& target, std::size_t bytes) const {
    check_status("copying", clEnqueueCopyBuffer(queue(), source.get(), target.get(), 0, 0, bytes, 0,
                                                nullptr, nullptr));
}

void raw_device::finish() const { check_status("waiting", clFinish(queue())); }

raw_buffer raw_device::upload_bytes(std::span<const std::byte> bytes) const {
    raw_buffer target = allocate(bytes.size());
    check_status("uploading", clEnqueueWriteBuffer(queue(), target.get(), CL_TRUE, 0, bytes.size(),
                                                   bytes.data(), 0, nullptr, nullptr));
    return target;
}

void raw_device::download_bytes(const raw_buffer& source, std::span<std::byte> bytes) const {
    check_status("downloading", clEnqueueReadBuffer(queue(), source.get(), CL_TRUE, 0, bytes.size(),
                                                    bytes.data(), 0, nullptr, nullptr));
}

} // namespace perf
