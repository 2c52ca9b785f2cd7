// Reading and writing parts of arrays, for operations that are composed of statements.
#pragma once

#include <array>
#include <cstdint>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "ir/axis_map.hpp"

namespace kiln::detail {

/// Takes `count` elements from `first` on along `axis`, and all of every other axis.
inline axis_map range_map(const shape& extents, int axis, std::int64_t first, std::int64_t count) {
    axis_map map = identity_map(extents);
    map.shape[axis] = count;
    map.start[axis] = count > 0 ? first : 0;
    return map;
}

/// Writes `value` to `target`, which no user's expression reads.
inline void store(const char* operation, const view_data& target, dtype type,
                  const node_ptr& value) {
    const node_ptr converted = convert(operation, operand_of(value), type);
    assign(std::array{destination{type, &target, nullptr}}, std::array{operand_of(converted)});
}

} // namespace kiln::detail
