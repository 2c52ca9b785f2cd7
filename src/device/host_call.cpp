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

/// The driver passes a copy of a pointer to the function, which the command owns.
void CL_CALLBACK run_and_delete(void* block) {
    const std::unique_ptr<bound_function> work{*static_cast<bound_function**>(block)};
    (*work)();
}

void enqueue_native(cl_command_queue queue, bound_function work) {
    auto kept = std::make_unique<bound_function>(std::move(work));
    std::array block{kept.get()};
    check("calling a function of the host",
          clEnqueueNativeKernel(queue, run_and_delete, static_cast<void*>(block.data()),
                                sizeof block, 0, nullptr, nullptr, 0, nullptr, nullptr));
    std::ignore = kept.release();
}

/// A native kernel could ask the driver for the addresses of its buffers, but PoCL hands them over
/// in another order. So the buffers are mapped around it, which gives the addresses at once.
class mapping_call {
public:
    mapping_call(std::span<const argument> buffers, host_function work, bool is_native)
        : work_{std::move(work)}, is_native_{is_native} {
        for (const argument& one : buffers) {
            auto found = std::ranges::find(regions_, one.memory->buffer, &region::buffer);
            if (found == regions_.end()) {
                found = regions_.insert(found, {one.memory->buffer, one.memory->size, CL_MAP_READ});
            }
            found->use |= one.writes() ? CL_MAP_WRITE : 0;
            places_.push_back(found - regions_.begin());
        }
    }

    void operator()(cl_command_queue queue) const { map_from(0, queue, {}); }

private:
    struct region {
        cl_mem buffer;
        std::size_t size;
        cl_map_flags use;
    };

    void map_from(std::size_t next, cl_command_queue queue, host_addresses mapped) const {
        if (next == regions_.size()) {
            host_addresses all{};
            std::ranges::transform(places_, all.begin(),
                                   [&](std::size_t at) { return mapped[at]; });
            return is_native_ ? enqueue_native(queue, [work = work_, all] { work(all); })
                              : work_(all);
        }
        const region& one = regions_[next];
        cl_int status = CL_SUCCESS;
        mapped[next] = clEnqueueMapBuffer(queue, one.buffer, is_native_ ? CL_FALSE : CL_TRUE,
                                          one.use, 0, one.size, 0, nullptr, nullptr, &status);
        check("mapping a buffer", status);
        const failure_ptr failed = failure_of([&] { map_from(next + 1, queue, mapped); });
        if (clEnqueueUnmapMemObject(queue, one.buffer, mapped[next], 0, nullptr, nullptr) !=
            CL_SUCCESS) {
            unmap(queue, one.buffer, mapped[next]);
        }
        if (failed) {
            std::rethrow_exception(failed->error);
        }
    }

    host_function work_;
    bool is_native_;
    std::vector<region> regions_;     ///< Each buffer once.
    std::vector<std::size_t> places_; ///< Of each of the caller's buffers among them.
};

} // namespace

void call_on_host(context& owner, std::span<const argument> buffers, host_function work) {
    const foreign_work enqueue =
        mapping_call{buffers, std::move(work), owner.device().runs_host_functions};
    owner.stream().submit(foreign_command{buffers, &enqueue});
}

} // namespace kiln::detail::runtime
