// Arrays and statements whose types are chosen at run time, so that one loop covers them all.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <kiln/detail/core.hpp>

#include "ir/scalar.hpp"

namespace kiln_test {

using kiln::detail::dtype;
using kiln::detail::op;
using kiln::detail::operand;
using kiln::detail::scalar;

struct host_array {
    dtype type;
    std::vector<std::byte> bytes;

    [[nodiscard]] std::size_t size() const { return bytes.size() / size_of(type); }
    [[nodiscard]] scalar at(std::size_t index) const;
    void push_back(const scalar& value);
    /// The elements at these indices, which count round and round.
    [[nodiscard]] host_array gathered(const std::vector<std::size_t>& order) const;
};

struct device_array {
    dtype type;
    kiln::detail::view_data data;

    operator operand() const { return {.type = {type}, .data = &data}; }
};

struct lazy_value {
    dtype type;
    kiln::detail::node_ptr root;

    operator operand() const { return {.type = {type}, .expression = root.get()}; }
};

inline operand weak(const scalar& value) { return {.type = {value.type, true}, .value = value}; }

device_array to_device(const host_array& values, const kiln::shape& extents = {-1});
host_array to_host(const device_array& values);

/// The row of the table of operations that has this name. Throws if there is none.
op op_named(std::string_view name);

lazy_value call(op code, const std::vector<operand>& operands);
lazy_value converted(const operand& value, dtype type);

/// Evaluates 1-D values of one length in one statement, since each program takes long to compile.
std::vector<host_array> evaluate_together(const std::vector<lazy_value>& values);

} // namespace kiln_test
