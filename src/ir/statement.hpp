// A statement as plain data: its formula, which is the cache's key, and the values that vary.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/detail/operand.hpp>

#include "ir/layout.hpp"
#include "ir/scalar.hpp"

namespace kiln::detail::ir {

/// One operation. Its bytes are hashed and compared, so it has no padding.
struct instruction {
    op code;
    dtype type;            ///< Of the result; for a store, of the destination.
    std::uint16_t tag = 0; ///< One more than where its tag starts in `formula::tags`, or 0.
    std::int32_t slot = 0; ///< Which operand, buffer or scalar it is, or which function it calls.
    std::array<std::int32_t, max_arity> inputs{}; ///< Earlier instructions.

    [[nodiscard]] std::span<const std::int32_t> used_inputs() const noexcept {
        return {inputs.data(), static_cast<std::size_t>(info_of(code).arity)};
    }

    /// Whether `slot` refers to an operand.
    [[nodiscard]] bool has_layout() const noexcept {
        return code == op::load || code == op::position || code == op::store ||
               code == op::result || is_reduction(code);
    }

    /// Whether it calls a function that uses `printf`.
    [[nodiscard]] bool prints() const noexcept { return code == op::call && slot % 2 != 0; }

    friend bool operator==(const instruction&, const instruction&) = default;
};

/// What the manual calls an expression's shape. It has the operations in post-order, with shared
/// ones once and the stores last, and their tags.
struct formula {
    std::vector<instruction> instructions;
    std::string tags; ///< Each ends in a null character.

    /// Empty if `operation` has no tag.
    [[nodiscard]] std::string_view tag_of(const instruction& operation) const noexcept {
        return operation.tag == 0 ? "" : &tags[operation.tag - 1U];
    }

    /// The slot of the buffer that a final scatter writes, or -1.
    [[nodiscard]] int scattered_buffer() const noexcept {
        const instruction& last = instructions.back();
        return last.code == op::scatter ? instructions[last.inputs[0]].slot : -1;
    }

    friend bool operator==(const formula&, const formula&) = default;
};

std::size_t hash_of(const formula& code) noexcept;

/// Equal only for equal formulas, and no prefix of another's.
std::string key_of(const formula& code);

bool holds(const formula& code, op wanted) noexcept;

/// Whether a function in it prints, so that `compute` must run exactly once for each element.
bool has_side_effects(const formula& code) noexcept;

/// What a statement or a command does with some storage.
enum class storage_use : std::uint8_t {
    read,
    update,     ///< It may read, and may write.
    write_part, ///< It writes without reading, and may leave some elements as they were.
    write_all,  ///< Nothing that the storage held before is read or left.
    initialise, ///< As `write_all`, or any first write to a new array.
};

/// Which function made a sum that may add in any order, as BLAS does.
enum class product_kind : std::uint8_t { none, dot, matmul };

// While a statement is planned, each `source` below is the slot that the value has in the user's
// statement. A negative one stands for the temporary `~source`.

/// What a load reads or a store writes. A `position` has no memory: its value is the offset that
/// its layout gives each element.
struct strided_operand {
    storage* memory; ///< Borrowed, and only compared until the launch.
    const layout* where;
    dtype type;
    op role;
    product_kind product = product_kind::none;
    std::uint32_t token = 0; ///< Of a load: the low bits of its view's token.
    storage_use use = storage_use::read;
    int source = 0;
};

/// Memory that a gather reads or a scatter writes, at addresses that count from `reach.first`.
struct buffer_operand {
    storage* memory; ///< Borrowed, and only compared until the launch.
    footprint reach;
    dtype type;
    int source = 0;
    bool is_blank = false; ///< A scatter is the first write to its array.
};

struct typed_value {
    element_bytes bytes;
    dtype type;
    node* live = nullptr; ///< Borrowed: its node, if that follows a param or a recorded draw.
    int source = 0;
};

/// The present value of a `live` scalar. It is defined in array/, where nodes are.
element_bytes current_bytes(const node& live);

/// Operands, buffers and scalars are in the order of their instructions. The last operand has the
/// shape that the statement runs over: it is a store, or the position of a final scatter.
struct statement {
    formula code;
    std::vector<strided_operand> operands;
    std::vector<typed_value> scalars;
    std::vector<buffer_operand> buffers;
    /// If it is not 0, every statement that has this number has the same formula.
    std::uint64_t formula_number = 0;
    /// False if its array moved in a batch to avoid an overlap. It then stays unfused, and so takes
    /// the program that it would have had without the move.
    bool may_fuse = true;

    [[nodiscard]] const shape& extents() const noexcept { return operands.back().where->shape; }

    /// Empties the statement and keeps its memory.
    void clear() noexcept {
        code.instructions.clear();
        code.tags.clear();
        operands.clear();
        scalars.clear();
        buffers.clear();
        formula_number = 0;
        may_fuse = true;
    }

    // Each appends one instruction and returns its position. They are inline so that each struct is
    // built directly in its vector. Building it on the stack and copying it would stall the
    // processor.
    [[gnu::always_inline]] int add_operand(const strided_operand& operand, int stored_value = 0) {
        const auto slot = static_cast<int>(operands.size());
        operands.emplace_back() = operand;
        return add({operand.role, operand.type, 0, slot, {stored_value}});
    }
    [[gnu::always_inline]] int add_scalar(const typed_value& value) {
        const auto slot = static_cast<int>(scalars.size());
        scalars.emplace_back() = value;
        return add({op::scalar, value.type, 0, slot});
    }
    int add_buffer(const buffer_operand& buffer) {
        buffers.push_back(buffer);
        return add({op::buffer, buffer.type, 0, static_cast<int>(buffers.size()) - 1});
    }
    [[gnu::always_inline]] int add(const instruction& operation) {
        code.instructions.emplace_back() = operation;
        return static_cast<int>(code.instructions.size()) - 1;
    }

    /// Tags an instruction, unless it has a tag already.
    void name(int position, std::string_view tag);
};

} // namespace kiln::detail::ir
