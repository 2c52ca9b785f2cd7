#include <kiln/dlpack.hpp>

#include <kiln/error.hpp>

#include "device/shortage.hpp"
#include "support/text.hpp"

#ifdef KILN_WITH_DLPACK

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include <dlpack/dlpack.h>

#include "array/current.hpp"
#include "array/node.hpp"
#include "array/preserve.hpp"
#include "device/foreign.hpp"
#include "interop/buffers.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"

namespace kiln::detail {

namespace {

constexpr const char* importing = "from_dlpack";

DLDataType dlpack_type(dtype type) {
    constexpr std::uint8_t bool_code = 6; // Headers before DLPack 0.8 have no name for it.
    constexpr std::array<std::uint8_t, 5> codes{bool_code, kDLUInt, kDLInt, kDLFloat, kDLComplex};
    return {codes[static_cast<std::size_t>(kind_of(type))],
            static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

std::string describe(DLDataType given) {
    for (std::size_t i = 0; i < std::tuple_size_v<element_types>; ++i) {
        const DLDataType known = dlpack_type(static_cast<dtype>(i));
        if (known.code == given.code && known.bits == given.bits && given.lanes == 1) {
            return name_of(static_cast<dtype>(i));
        }
    }
    return concat("type code ", int{given.code}, " with ", int{given.bits}, " bits and ",
                  given.lanes, " lanes");
}

/// What the receiver of a tensor owns.
struct exported {
    DLManagedTensor tensor{};
    view_data data;
    layout described; ///< The tensor points into it.
    std::vector<std::byte> host_bytes;
};

void delete_exported(DLManagedTensor* tensor) {
    delete static_cast<exported*>(tensor->manager_ctx);
}

void dispose(DLManagedTensor* tensor) {
    if (tensor->deleter != nullptr) {
        tensor->deleter(tensor);
    }
}

/// The tensor's layout, with an offset of 0. An axis of one element may have any stride in a
/// tensor, and gets 0 here.
layout layout_of(const DLTensor& tensor) {
    if (tensor.ndim < 0 || tensor.ndim > max_ndim || (tensor.ndim > 0 && tensor.shape == nullptr)) {
        fail<shape_error>(importing, ": the tensor has ", tensor.ndim, " axes",
                          tensor.shape == nullptr ? " and no shape" : "", "; an array has 0 to ",
                          max_ndim);
    }
    const shape extents = std::span{tensor.shape, static_cast<std::size_t>(tensor.ndim)};
    const std::int64_t count = ir::checked_count(importing, extents);
    if (count < 0) {
        fail<shape_error>(importing, ": no array can have shape ", extents);
    }
    layout where = ir::contiguous_layout(extents);
    for (int axis = 0; tensor.strides != nullptr && count > 0 && axis < tensor.ndim; ++axis) {
        where.strides[axis] = extents[axis] > 1 ? tensor.strides[axis] : 0;
    }
    if (count > 0 && (tensor.data == nullptr || !is_addressable(where))) {
        fail<value_error>(importing, ": the tensor of shape ", extents,
                          tensor.data == nullptr ? " has no data" : " has impossible strides");
    }
    return where;
}

/// False only if every index has an element of its own.
bool may_repeat_elements(const layout& where) {
    std::vector<std::pair<std::int64_t, std::int64_t>> steps;
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        if (where.shape[axis] > 1) {
            steps.emplace_back(std::abs(where.strides[axis]), where.shape[axis] - 1);
        }
    }
    std::ranges::sort(steps);
    std::int64_t reach = 0;
    for (const auto& [stride, last] : steps) {
        if (stride <= reach) {
            return element_count(where.shape) > 0;
        }
        reach += stride * last;
    }
    return false;
}

/// Copies the elements under `axis` in C order, and returns the end of the copy.
std::byte* pack(std::byte* to, const std::byte* from, const layout& where, int axis, int size) {
    const std::int64_t step = where.strides[axis] * size;
    const std::int64_t extent = where.shape[axis];
    const bool is_last = axis + 1 == ndim_of(where.shape);
    if (is_last && step == size) {
        return std::copy_n(from, extent * size, to);
    }
    for (std::int64_t i = 0; i < extent; ++i) {
        to = is_last ? std::copy_n(from + i * step, size, to)
                     : pack(to, from + i * step, where, axis + 1, size);
    }
    return to;
}

view_data copy_from_host(const DLTensor& tensor, const layout& where, dtype type) {
    context_state& context = context_or_current();
    view_data data = allocate_array(importing, context, type, where.shape);
    const auto size = static_cast<std::size_t>(element_count(where.shape) * size_of(type));
    if (size == 0) {
        return data;
    }
    const std::byte* const first = static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
    std::vector<std::byte> packed;
    runtime::retry_if_short(context_or_current(), "from_dlpack", size,
                            [&] { packed.resize(ir::is_contiguous(where) ? 0 : size); });
    if (!packed.empty()) {
        pack(packed.data(), first, where, 0, size_of(type));
    }
    context.stream().write(*data.memory, {packed.empty() ? first : packed.data(), size});
    return data;
}

view_data share_on_device(DLManagedTensor& managed, layout where, dtype type, bool is_written) {
    const DLTensor& tensor = managed.dl_tensor;
    const auto size = static_cast<std::uint64_t>(size_of(type));
    if (tensor.byte_offset % size != 0 || tensor.byte_offset > INT64_MAX) {
        fail<value_error>(importing, ": an element of ", type, " cannot start at byte ",
                          tensor.byte_offset);
    }
    if (is_written && may_repeat_elements(where)) {
        fail<value_error>(importing, ": the strides of this tensor of shape ", where.shape,
                          " may repeat elements, so it is read-only; ask for const elements");
    }
    where.offset = static_cast<std::int64_t>(tensor.byte_offset / size);
    // A tensor that kiln exported goes back to the context that it came from.
    context_state* const home =
        managed.deleter == delete_exported
            ? owner_of(static_cast<exported*>(managed.manager_ctx)->data.memory.get())
            : nullptr;
    view_data data = view_in_buffer(importing, context_or_current(home),
                                    {static_cast<_cl_mem*>(tensor.data), type, is_written}, where);
    if (home != nullptr || element_count(where.shape) == 0) {
        dispose(&managed);
        return data;
    }
    // Its maker may reuse the buffer once the deleter has run, however many still retain it.
    runtime::add_loan(*data.memory, std::shared_ptr<DLManagedTensor>{&managed, dispose});
    return data;
}

int device_number(const context_state& context) {
    const std::vector<runtime::device> all = runtime::find_devices();
    const auto found = std::ranges::find(all, context.device().id, &runtime::device::id);
    return found != all.end() ? static_cast<int>(found - all.begin()) : 0;
}

} // namespace

view_data import_tensor(DLManagedTensor* tensor, dtype type, bool is_written) {
    if (tensor == nullptr) {
        fail<value_error>(importing, ": the tensor is null");
    }
    const DLTensor& given = tensor->dl_tensor;
    if (const std::string held = describe(given.dtype); held != name_of(type)) {
        fail<value_error>(importing, ": the tensor holds ", held, ", not ", type);
    }
    const layout where = layout_of(given);
    const DLDeviceType device = given.device.device_type;
    if (device == kDLOpenCL) {
        return share_on_device(*tensor, where, type, is_written);
    }
    if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) {
        fail<value_error>(importing, ": the tensor is on a device of type ", int{device},
                          "; kiln takes host and OpenCL tensors, so move it to the host first");
    }
    view_data copy = copy_from_host(given, where, type);
    dispose(tensor);
    return copy;
}

DLManagedTensor* export_tensor(const operand& value, bool is_writable, dlpack_memory where) {
    const dtype type = value.type.type;
    auto made = std::make_unique<exported>();
    DLTensor& tensor = made->tensor.dl_tensor;
    if (where == dlpack_memory::host) {
        constexpr std::size_t alignment = 256; // What DLPack asks of `data`.
        made->described = ir::contiguous_layout(shape_of(value));
        const auto size = static_cast<std::size_t>(element_count(shape_of(value)) * size_of(type));
        std::size_t room = size + alignment;
        runtime::retry_if_short(context_or_current(context_of(value)), "to_dlpack", room,
                                [&] { made->host_bytes.resize(room); });
        tensor.data = made->host_bytes.data();
        download(value, std::align(alignment, size, tensor.data, room));
        tensor.device = {kDLCPU, 0};
    } else {
        const bool is_shared = is_writable && value.data->memory && !value.data->is_copy;
        made->data = is_shared ? *value.data : evaluate(value, type);
        if (!made->data.memory) {
            made->data = allocate_array("to_dlpack", context_or_current(), type, shape_of(value));
        }
        context_state& context = *owner_of(made->data.memory.get());
        made->described = made->data.layout;
        preserve_all(made->data.memory);
        tensor.data = context.hand_over("to_dlpack", *made->data.memory);
        // A tensor names no queue, so its receiver has nothing to wait on.
        context_access::handle_of(context).finish();
        tensor.device = {kDLOpenCL, device_number(context)};
        tensor.byte_offset = made->described.offset * size_of(type);
    }
    // DLPack asks that a tensor with no elements has no data.
    if (element_count(made->described.shape) == 0) {
        tensor.data = nullptr;
        tensor.byte_offset = 0;
    }
    tensor.ndim = ndim_of(made->described.shape);
    tensor.dtype = dlpack_type(type);
    tensor.shape = tensor.ndim > 0 ? &made->described.shape[0] : made->described.strides.data();
    tensor.strides = made->described.strides.data();
    made->tensor.manager_ctx = made.get();
    made->tensor.deleter = delete_exported;
    return &made.release()->tensor;
}

} // namespace kiln::detail

#else

namespace kiln::detail {

namespace {

constexpr const char* missing =
    ": kiln was built without DLPack; install its header (libdlpack-dev) and build kiln again";

} // namespace

view_data import_tensor(DLManagedTensor* /*tensor*/, dtype /*type*/, bool /*is_written*/) {
    fail<error>("from_dlpack", missing);
}

DLManagedTensor* export_tensor(const operand& /*value*/, bool /*is_writable*/,
                               dlpack_memory /*where*/) {
    fail<error>("to_dlpack", missing);
}

} // namespace kiln::detail

#endif
