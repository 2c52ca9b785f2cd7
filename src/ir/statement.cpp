#include "ir/statement.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>

namespace kiln::detail::ir {

static_assert(std::has_unique_object_representations_v<instruction>);

std::size_t hash_of(const formula& code) noexcept {
    const auto bytes = std::as_bytes(std::span{code.instructions});
    const std::hash<std::string_view> hash_text;
    const std::size_t hash = hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return code.tags.empty() ? hash : hash ^ hash_text(code.tags);
}

bool has_side_effects(const formula& code) noexcept {
    return std::ranges::any_of(code.instructions, &instruction::prints);
}

void statement::clear() noexcept {
    code.instructions.clear();
    code.tags.clear();
    operands.clear();
    scalars.clear();
    buffers.clear();
}

int statement::add_operand(const strided_operand& operand, int stored_value) {
    operands.push_back(operand);
    // In place: copying what was just written field by field stalls the processor.
    instruction& added = code.instructions.emplace_back();
    added.code = operand.role;
    added.type = operand.type;
    added.slot = static_cast<int>(operands.size()) - 1;
    added.inputs[0] = stored_value;
    return static_cast<int>(code.instructions.size()) - 1;
}

int statement::add_scalar(const typed_value& value) {
    scalars.push_back(value);
    return add({op::scalar, value.type, 0, static_cast<int>(scalars.size()) - 1});
}

int statement::add_buffer(const buffer_operand& buffer) {
    buffers.push_back(buffer);
    return add({op::buffer, buffer.type, 0, static_cast<int>(buffers.size()) - 1});
}

int statement::add(const instruction& operation) {
    code.instructions.push_back(operation);
    return static_cast<int>(code.instructions.size()) - 1;
}

void statement::name(int position, std::string_view tag) {
    instruction& named = code.instructions[position];
    if (named.tag == 0 && !tag.empty() &&
        code.tags.size() < std::numeric_limits<std::uint16_t>::max()) {
        named.tag = static_cast<std::uint16_t>(code.tags.size() + 1);
        code.tags.append(tag).push_back('\0');
    }
}

} // namespace kiln::detail::ir
