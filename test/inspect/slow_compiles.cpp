// Compiles two programs with a driver whose builds take two seconds longer, for progress.py.
#include <chrono>
#include <iostream>
#include <thread>

#include <CL/cl.h>
#include <dlfcn.h>

#include <kiln/kiln.hpp>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): OpenCL's have other names.
extern "C" cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                                 const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                                 void* data) {
    std::this_thread::sleep_for(std::chrono::seconds{2});
    const auto real =
        reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, "clBuildProgram"));
    return real(program, count, devices, options, notify, data);
}

int main() {
    kiln::array<float> v{1, 2};
    v += 1;
    v *= 2;
    const bool is_right = v(1).item() == 6;
    std::cout << (is_right ? "done\n" : "wrong\n");
}
