// The nodes of an expression graph.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include <kiln/detail/core.hpp>

#include "exec/context_state.hpp"
#include "ir/layout.hpp"
#include "ir/scalar.hpp"

namespace kiln::detail {

/// How a scalar that an operation adjusts on the host follows from the integer that was given.
struct scalar_rule {
    wide_int (*adjust)(wide_int given, const scalar_rule& rule) = nullptr; ///< Null to convert it.
    op code = op::scalar;
    dtype type = dtype::boolean; ///< What the operation computes in.
    std::uint8_t side = 0;       ///< Which of its operands was given.
};

/// Nodes are recycled, so a field that `code` does not use holds an old value.
struct node {
    std::atomic<int> references{0};
    op code = op::scalar;
    dtype type = dtype::boolean;
    std::array<node*, max_arity> inputs{}; ///< Owned.
    context_state* context = nullptr;      ///< Of the arrays under it, which keep it alive.

    /// Every node has its shape. A load uses all of it, and a position, a reduction
    /// and a result the layout.
    view_data data;
    ir::footprint reach{}; ///< Of a buffer in `data.memory`. Like a scalar, it has no axes.

    std::uint64_t made_at =
        0; ///< Of a load or a buffer: the `overwrite_clock` when it was written.

    ir::element_bytes bytes{}; ///< Of a scalar, in `type`.
    scalar given;              ///< A scalar as the user wrote it.
    scalar_rule rule;
    node_ptr source;           ///< The param whose value stands in for `given`, or null.
    std::int32_t function = 0; ///< The `id` of the definition that a call runs.
    const char* tag = nullptr;
    bool is_inherited = false;      ///< The tag was given to an expression that this is a part of.
    bool holds_reduction = false;   ///< Under it, or in it.
    bool is_matrix_product = false; ///< A sum that may add in any order, as BLAS does.

    node* next_spare = nullptr;

    [[nodiscard]] std::span<node* const> used_inputs() const noexcept {
        return {inputs.data(), static_cast<std::size_t>(info_of(code).arity)};
    }

    /// Equal for nodes that are one and the same value. An array gets a new node at each use.
    [[nodiscard]] std::uint64_t identity() const noexcept {
        if ((code == op::load || code == op::buffer) && data.token != 0) {
            return 4 * data.token + (code == op::load ? 1 : 3);
        }
        if (code == op::scalar && source && rule.adjust == nullptr) {
            return 4 * (16 * source->data.token + static_cast<std::uint64_t>(type)) + 2;
        }
        return reinterpret_cast<std::uintptr_t>(this);
    }
};

std::uint64_t new_token() noexcept;
/// A token above all that exist, and below all that this thread will make.
std::uint64_t skip_to_newest_token() noexcept;

node_ptr make_load(dtype type, const view_data& data);
/// Each element's address in `where`, as an int64: a range that needs no memory.
node_ptr make_position(const layout& where);
/// The memory from the first to the last element of `data`, for a gather or a scatter.
node_ptr make_buffer(dtype type, const view_data& data);
node_ptr make_scalar(const char* operation, const scalar& value, dtype type);
/// The weak operand `given`, which may be a param, as a scalar of `type`.
node_ptr make_scalar(const char* operation, const operand& given, dtype type,
                     const scalar_rule& rule = {});
/// The bytes of a scalar that has a `source`, from that param's present value.
ir::element_bytes current_bytes(const node& value);
/// The scalar `original` again, as a value of shape `extents`.
node_ptr copy_scalar(const node& original, const shape& extents);

/// Takes over `inputs`, which must have the types that `code` computes in, and broadcasts them.
node_ptr make_operation(const char* operation, op code, dtype type, std::span<node_ptr> inputs);

template <class... Inputs>
node_ptr make_operation(const char* operation, op code, dtype type, node_ptr first,
                        Inputs... more) {
    std::array<node_ptr, 1 + sizeof...(more)> inputs{std::move(first), std::move(more)...};
    return make_operation(operation, code, type, inputs);
}

/// Reads the finished `reduction` through `where`.
node_ptr make_result(node_ptr reduction, const layout& where);

node_ptr with_tag(node_ptr value, const char* name);

/// The one context of two, either of which may be null. Throws `value_error` if they differ.
context_state* common_context(const char* operation, context_state* first, context_state* second);

const shape& shape_of(const operand& value) noexcept;
/// Null if `value` holds no array.
context_state* context_of(const operand& value) noexcept;

/// Walks a graph without recursion, since a loop can build a very deep one.
class graph_walker {
public:
    /// Calls `finish` on each node after its inputs, except where `is_done` is already true.
    template <class IsDone, class Finish>
    void walk(node& root, const IsDone& is_done, const Finish& finish) {
        path_.clear();
        if (!is_done(root)) {
            path_.push_back({&root, 0});
        }
        while (!path_.empty()) {
            step& top = path_.back();
            if (top.inputs_seen == top.current->used_inputs().size()) {
                finish(*top.current);
                path_.pop_back();
            } else if (node* const input = top.current->inputs[top.inputs_seen++];
                       !is_done(*input)) {
                path_.push_back({input, 0});
            }
        }
    }

private:
    struct step {
        node* current;
        std::size_t inputs_seen;
    };

    std::vector<step> path_;
};

} // namespace kiln::detail
