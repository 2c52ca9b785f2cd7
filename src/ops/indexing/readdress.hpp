// Moves a gather down to the leaves of an expression, so that it stays lazy and fuses.
#pragma once

#include <functional>

#include "array/node.hpp"

namespace kiln::detail {

/// Gives, for each element of a result, the address that it reads in a layout. The layout
/// broadcasts to the source's shape.
using address_rule = std::function<node_ptr(const layout&)>;

/// A copy of `source` of shape `result`, whose leaves are read at the addresses that `rule` gives.
node_ptr readdress(const char* operation, node& source, const shape& result,
                   const address_rule& rule);

/// `address`, plus `distance` where `test` is negative.
node_ptr add_if_negative(const char* operation, node_ptr address, node_ptr test,
                         std::int64_t distance);

/// The layout of `data`, with addresses that count from the start of `buffer`. That node must come
/// from `make_buffer` for the same data.
layout layout_in(const node& buffer, const view_data& data);

} // namespace kiln::detail
