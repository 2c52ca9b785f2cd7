// Exchanging arrays with other libraries as DLPack tensors.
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

/// Takes over `tensor`, whose elements must be of type `T`; if it throws, the caller still owns
/// it. An OpenCL tensor is shared, and a host tensor is copied to the current context.
template <class T>
    requires detail::element<std::remove_const_t<T>>
[[nodiscard]] view<T> from_dlpack(DLManagedTensor* tensor) {
    return detail::access::make<view<T>>(
        detail::import_tensor(tensor, detail::dtype_of<T>, !std::is_const_v<T>));
}

/// A tensor with the elements of `x`, whose deleter the receiver calls. On the device it shares
/// the storage of a writable array or view, and is otherwise a copy. Waits.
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
