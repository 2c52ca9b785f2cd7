#include "device/host_call.hpp"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "device/event.hpp"
#include "device/opencl.hpp"

namespace kiln::detail::runtime {

namespace {

using bound_function = std::function<void()>;

constexpr std::size_t most_buffers = std::tuple_size_v<host_addresses>;

/// The driver passes a copy of this, with the buffers' addresses in their place.
struct native_block {
    bound_function* work; ///< The command owns it.
    std::array<cl_mem, most_buffers> buffers;
};

void CL_CALLBACK run_and_delete(void* block) {
    const std::unique_ptr<bound_function> work{static_cast<native_block*>(block)->work};
    (*work)();
}

/// The command keeps `unmapped` alive.
void enqueue_native(cl_command_queue queue, bound_function work, std::span<const cl_mem> unmapped) {
    auto kept = std::make_unique<bound_function>(std::move(work));
    native_block block{kept.get(), {}};
    std::array<const void*, most_buffers> places{};
    for (std::size_t i = 0; i < unmapped.size(); ++i) {
        block.buffers[i] = unmapped[i];
        places[i] = &block.buffers[i];
    }
    check("calling a function of the host",
          clEnqueueNativeKernel(queue, run_and_delete, &block, sizeof block,
                                static_cast<cl_uint>(unmapped.size()),
                                unmapped.empty() ? nullptr : unmapped.data(),
                                unmapped.empty() ? nullptr : places.data(), 0, nullptr, nullptr));
    std::ignore = kept.release();
}

/// A native kernel could ask the driver for the addresses of its buffers, but PoCL hands them over
/// in another order. So the buffers are mapped around it, which gives the addresses at once. Each
/// mapping costs two launches, so where addresses stay the same, a buffer is mapped only once.
class mapping_call {
public:
    mapping_call(std::span<const argument> buffers, host_function work, const device& target)
        : work_{std::move(work)}, is_native_{target.runs_host_functions},
          keeps_addresses_{is_native_ && target.keeps_addresses} {
        for (const argument& one : buffers) {
            auto found = std::ranges::find(regions_, one.memory, &region::memory);
            if (found == regions_.end()) {
                found = regions_.insert(found, {one.memory, one.memory->size, CL_MAP_READ});
            }
            found->use |= one.writes() ? CL_MAP_WRITE : 0;
            places_.push_back(found - regions_.begin());
        }
    }

    void operator()(cl_command_queue queue) const { map_from(0, queue, {}); }

private:
    struct region {
        const storage* memory;
        std::size_t size;
        cl_map_flags use;
    };

    /// The regions that have been dealt with.
    struct progress {
        host_addresses addresses{};
        std::array<cl_mem, most_buffers> unmapped{};
        std::size_t unmapped_count = 0;
    };

    void map_from(std::size_t next, cl_command_queue queue, progress done) const {
        if (next == regions_.size()) {
            host_addresses all{};
            std::ranges::transform(places_, all.begin(),
                                   [&](std::size_t at) { return done.addresses[at]; });
            return is_native_ ? enqueue_native(
                                    queue, [work = work_, all] { work(all); },
                                    std::span{done.unmapped}.first(done.unmapped_count))
                              : work_(all);
        }
        const auto [memory, size, use] = regions_[next];
        void*& address = done.addresses[next] = memory->usage.address;
        if (address != nullptr && !memory->usage.is_shared) {
            done.unmapped[done.unmapped_count++] = memory->buffer;
            return map_from(next + 1, queue, done);
        }
        cl_int status = CL_SUCCESS;
        address = clEnqueueMapBuffer(queue, memory->buffer, is_native_ ? CL_FALSE : CL_TRUE, use, 0,
                                     size, 0, nullptr, nullptr, &status);
        check("mapping a buffer", status);
        memory->usage.address = keeps_addresses_ ? address : nullptr;
        const failure_ptr failed = failure_of([&] { map_from(next + 1, queue, done); });
        if (clEnqueueUnmapMemObject(queue, memory->buffer, address, 0, nullptr, nullptr) !=
            CL_SUCCESS) {
            unmap(queue, memory->buffer, address);
        }
        if (failed) {
            std::rethrow_exception(failed->error);
        }
    }

    host_function work_;
    bool is_native_;
    bool keeps_addresses_;
    std::vector<region> regions_;     ///< Each buffer once.
    std::vector<std::size_t> places_; ///< Of each of the caller's buffers among them.
};

} // namespace

void call_on_host(context& owner, std::span<const argument> buffers, host_function work) {
    const foreign_work enqueue = mapping_call{buffers, std::move(work), owner.device()};
    owner.stream().submit(foreign_command{buffers, &enqueue});
}

} // namespace kiln::detail::runtime
