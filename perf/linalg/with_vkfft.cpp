#include "linalg/with_vkfft.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace perf {

namespace {

struct application {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    cl_mem source, target, scratch;
    VkFFTApplication plan{};
};

void check(VkFFTResult status) {
    if (status != VKFFT_SUCCESS) {
        throw std::runtime_error{"VkFFT failed with status " + std::to_string(status)};
    }
}

} // namespace

std::function<void()> plan_with_vkfft(const transform& job, cl_context context, cl_device_id device,
                                      cl_command_queue queue, cl_mem source, cl_mem target,
                                      cl_mem scratch) {
    const std::shared_ptr<application> own{
        new application{context, device, queue, source, target, scratch}, [](application* dead) {
            deleteVkFFT(&dead->plan);
            delete dead;
        }};
    const bool to_real = job.kind == transform_kind::to_real;
    const bool is_inverse = to_real || job.kind == transform_kind::inverse;
    const std::uint64_t length = job.extents.back();
    VkFFTConfiguration settings{};
    settings.device = &own->device;
    settings.context = &own->context;
    settings.numberBatches = job.batches;
    settings.FFTdim = job.extents.size();
    std::ranges::reverse_copy(job.extents, settings.size);
    settings.doublePrecision = job.is_double ? 1 : 0;
    settings.performR2C = to_real || job.kind == transform_kind::from_real ? 1 : 0;
    settings.makeInversePlanOnly = settings.normalize = is_inverse ? 1 : 0;
    settings.makeForwardPlanOnly = is_inverse ? 0 : 1;
    settings.isInputFormatted = 1;
    settings.inputBuffer = &own->source;
    settings.inputBufferStride[0] = to_real ? length / 2 + 1 : length;
    settings.buffer = to_real ? &own->scratch : &own->target;
    settings.isOutputFormatted = to_real ? 1 : 0;
    settings.outputBuffer = &own->target;
    settings.outputBufferStride[0] = length;
    check(initializeVkFFT(&own->plan, settings));
    return [own, is_inverse] {
        VkFFTLaunchParams launch{};
        launch.commandQueue = &own->queue;
        check(VkFFTAppend(&own->plan, is_inverse ? 1 : -1, &launch));
    };
}

} // namespace perf
