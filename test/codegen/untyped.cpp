#include "codegen/untyped.hpp"

#include <cstring>
#include <map>
#include <stdexcept>
#include <string>

#include <kiln/creation.hpp>

#include "array/assign.hpp"

namespace kiln_test {

namespace detail = kiln::detail;

scalar host_array::at(std::size_t index) const {
    detail::ir::element_bytes element{};
    std::memcpy(&element, &bytes[index * size_of(type)], size_of(type));
    // A bool that is neither 0 nor 1 must not pass for true.
    scalar value = detail::ir::decode(element, type == dtype::boolean ? dtype::uint8 : type);
    value.type = type;
    return value;
}

void host_array::push_back(const scalar& value) {
    const detail::ir::element_bytes element = detail::ir::encode("push_back", value, type);
    bytes.insert(bytes.end(), element.begin(), element.begin() + size_of(type));
}

host_array host_array::gathered(const std::vector<std::size_t>& order) const {
    const std::size_t width = size_of(type);
    const std::size_t count = size();
    host_array result{type, std::vector<std::byte>(order.size() * width)};
    for (std::size_t i = 0; i < order.size(); ++i) {
        std::memcpy(&result.bytes[i * width], &bytes[order[i] % count * width], width);
    }
    return result;
}

device_array to_device(const host_array& values, const kiln::shape& extents) {
    return {values.type, detail::upload(values.type, extents,
                                        {values.type, values.bytes.data(), values.size()})};
}

host_array to_host(const device_array& values) {
    const std::int64_t count = detail::element_count(values.data.layout.shape);
    host_array result{values.type, std::vector<std::byte>(count * size_of(values.type))};
    detail::download(values, result.bytes.data());
    return result;
}

op op_named(std::string_view name) {
    for (std::size_t row = 0; row < std::size(detail::op_table); ++row) {
        if (name == detail::op_table[row].name) {
            return static_cast<op>(row);
        }
    }
    throw std::runtime_error{"no operation is called " + std::string{name}};
}

lazy_value call(op code, const std::vector<operand>& operands) {
    std::vector<detail::operand_type> types;
    types.reserve(operands.size());
    for (const operand& one : operands) {
        types.push_back(one.type);
    }
    const detail::typing typed = detail::resolve(code, types);
    if (!typed.valid) {
        throw std::runtime_error{std::string{info_of(code).name} + " refuses these types"};
    }
    return {typed.result, detail::apply(code, operands)};
}

lazy_value converted(const operand& value, dtype type) {
    return {type, detail::convert("astype", value, type)};
}

std::vector<host_array> evaluate_together(const std::vector<lazy_value>& values) {
    // Each output adds to the compile time, so values of one type are the rows of one matrix.
    std::map<dtype, std::vector<std::size_t>> members;
    host_array numbers{dtype::uint8, {}};
    for (std::size_t i = 0; i < values.size(); ++i) {
        std::vector<std::size_t>& rows = members[values[i].type];
        if (rows.size() == numbers.size()) {
            numbers.push_back(scalar{rows.size()});
        }
        rows.push_back(i);
    }
    const device_array row_number = to_device(numbers, {-1, 1});
    std::vector<lazy_value> is_other_row;
    for (std::size_t row = 0; row < numbers.size(); ++row) {
        const operand number = weak(numbers.at(row));
        is_other_row.push_back(
            converted(call(op::bitwise_xor, {row_number, number}), dtype::boolean));
    }

    std::vector<lazy_value> matrices;
    std::map<dtype, device_array> outputs;
    std::vector<detail::destination> targets;
    for (const auto& [type, rows] : members) {
        lazy_value matrix = values[rows[0]];
        for (std::size_t row = 0; row < rows.size(); ++row) {
            matrix = call(op::where, {is_other_row[row], matrix, values[rows[row]]});
        }
        matrices.push_back(matrix);
        device_array& output = outputs[type] = {
            type, detail::make_empty("test", type, detail::shape_of(*matrix.root))};
        targets.push_back({type, &output.data, nullptr});
    }
    detail::assign(targets, std::vector<operand>(matrices.begin(), matrices.end()));

    std::vector<host_array> results(values.size());
    for (const auto& [type, rows] : members) {
        const host_array matrix = to_host(outputs[type]);
        const std::size_t row_bytes = matrix.bytes.size() / numbers.size();
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const std::byte* const first = matrix.bytes.data() + row * row_bytes;
            results[rows[row]] = {type, {first, first + row_bytes}};
        }
    }
    return results;
}

} // namespace kiln_test
