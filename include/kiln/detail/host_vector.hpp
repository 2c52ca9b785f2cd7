// Host memory for the elements of a whole array.
#pragma once

#include <cstddef>
#include <vector>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// Calls `reserve(elements, count)`, with the checks that `host_vector` describes.
void reserve_on_host(const char* operation, const operand& like, std::size_t count,
                     std::size_t element_bytes, void* elements,
                     void (*reserve)(void* elements, std::size_t count));

/// An empty vector with room for `count` elements, on their way to or from an array with the type
/// and the context of `like`. Throws `out_of_memory` if the device or the host cannot hold them.
template <class T>
std::vector<T> host_vector(const char* operation, const operand& like, std::size_t count) {
    std::vector<T> elements;
    reserve_on_host(operation, like, count, sizeof(T), &elements, [](void* own, std::size_t size) {
        static_cast<std::vector<T>*>(own)->reserve(size);
    });
    return elements;
}

} // namespace kiln::detail
