// Exchanging arrays with other libraries as DLPack tensors. Every element type has a DLPack type,
// and `bool` has code 6. The versioned tensor of DLPack 1.0 is not supported.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/array.hpp>

struct DLManagedTensor;

namespace kiln {

/// Where an exported tensor lies.
enum class dlpack_memory : std::uint8_t {
    device, ///< `kDLOpenCL`: its data is a `cl_mem`.
    host,   ///< `kDLCPU`: a copy, in C order.
};

namespace detail {

view_data import_tensor(DLManagedTensor* tensor, dtype type, bool is_written);
DLManagedTensor* export_tensor(const operand& value, bool is_writable, dlpack_memory where);

} // namespace detail

/// Takes over `tensor`, whose elements must be of type `T`; if it throws, the caller still owns it.
/// An OpenCL tensor is shared, and a host tensor is copied to the current context.
///
/// A host tensor is `kDLCPU`, or the pinned memory of CUDA or ROCm, and its deleter runs before
/// this returns. The deleter of an OpenCL tensor runs once nothing reads the buffer. Another
/// library's OpenCL tensor must be in the OpenCL context of the current context, with its work on
/// the same queue; see context_of().
/// \throws value_error if the tensor is null, malformed, of another type or on another kind of
/// device. Also if `T` is not const, and the buffer is read-only or its strides may repeat an
/// element.
/// \throws shape_error if no array can have its shape.
/// \throws error if kiln was built without DLPack.
/// \uploads
template <class T>
    requires detail::element<std::remove_const_t<T>>
[[nodiscard]] view<T> from_dlpack(DLManagedTensor* tensor) {
    return detail::access::make<view<T>>(
        detail::import_tensor(tensor, detail::dtype_of<T>, !std::is_const_v<T>));
}

/// A tensor with the elements of `x`, whose deleter the receiver calls. On the device it shares the
/// storage of a writable array or view, and is otherwise a copy. Its `device_id` is then an index
/// into `devices()`. A host tensor, which is the kind that NumPy takes, is aligned to 256 bytes.
/// kiln does not see the other library's writes, so an expression that is named while the tensor is
/// shared does not keep its value across them.
/// \throws error if kiln was built without DLPack.
/// \waits
template <expression X>
[[nodiscard]] DLManagedTensor* to_dlpack(X&& x, dlpack_memory where = dlpack_memory::device) {
    if constexpr (detail::writable<X>) {
        const detail::view_data& data = detail::data_of(detail::ref_of(std::forward<X>(x)));
        return detail::export_tensor({.type = detail::operand_type_of<X>(), .data = &data}, true,
                                     where);
    } else {
        return detail::export_tensor(detail::operand_of(x), false, where);
    }
}

} // namespace kiln
