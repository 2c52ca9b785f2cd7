// Reading a few elements of any type on the host.
#pragma once

#include <algorithm>
#include <vector>

#include "array/node.hpp"

namespace kiln::detail {

/// The elements of `value`, read from the device.
inline std::vector<scalar> scalars_of(const operand& value) {
    const auto size = static_cast<std::size_t>(size_of(value.type.type));
    std::vector<std::byte> bytes(static_cast<std::size_t>(element_count(shape_of(value))) * size);
    download(value, bytes.data());
    std::vector<scalar> elements;
    for (std::size_t at = 0; at < bytes.size(); at += size) {
        ir::element_bytes one{};
        std::copy_n(&bytes[at], size, one.begin());
        elements.push_back(ir::decode(one, value.type.type));
    }
    return elements;
}

} // namespace kiln::detail
