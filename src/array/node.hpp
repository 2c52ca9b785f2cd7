// The nodes of an expression graph.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include <kiln/detail/core.hpp>

#include "array/birth.hpp"
#include "ir/layout.hpp"
#include "ir/scalar.hpp"
#include "ir/statement.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail {

/// How a scalar that an operation adjusts on the host follows from the integer that was given.
struct scalar_rule {
    wide_int (*adjust)(wide_int given, const scalar_rule& rule) = nullptr; ///< Null to convert it.
    op code = op::scalar;
    dtype type = dtype::boolean; ///< What the operation computes in.
    std::uint8_t side = 0;       ///< Which of its operands was given.
};

/// Where the counts of what a graph costs saturate.
inline constexpr int heaviest = 1 << 20;

scalar adjusted(const scalar& given, const scalar_rule& rule);

/// Nodes are recycled, so a field that `code` does not use holds an old value. A node's value, type
/// and shape never change, but under the graph lock a load may turn to a copy of its elements, and
/// any other node may be evaluated. An evaluated reduction is a `buffer`, and any other a load.
struct node {
    std::atomic<int> references{0};
    op code = op::scalar;
    dtype type = dtype::boolean;
    std::array<node*, max_arity> inputs{}; ///< Owned.
    context_state* context = nullptr;      ///< Of the arrays under it, which keep it alive.

    /// Every node has its shape. A load uses all of it, and a position, a reduction
    /// and a result the layout.
    view_data data;
    /// Of a buffer in `data.memory`, which like a scalar has no axes; or of a reduction's results.
    ir::footprint reach{};

    std::uint64_t token = 0; ///< Equal for the nodes that one typed expression gives.
    birth born{};            ///< A load that is made from another is as old as that.

    ir::element_bytes bytes{}; ///< Of a scalar, in `type`.
    scalar given;              ///< A scalar as the user wrote it.
    scalar_rule rule;
    int term = -1;             ///< As in `operand`.
    node_ptr source;           ///< The param whose value stands in for `given`, or null.
    std::int32_t function = 0; ///< The `id` of the definition that a call runs.
    const char* tag = nullptr;
    /// Of a load that another thread's write has preserved: a view of what it read at first.
    view_ref origin;
    std::uint64_t version = 0;    ///< With an `origin`: a token of that write.
    bool is_inherited = false;    ///< The tag was given to an expression that this is a part of.
    bool holds_reduction = false; ///< Under it, or in it.
    ir::product_kind product = ir::product_kind::none;

    bool holds_param = false; ///< So its value is not fixed yet.

    // What its graph costs, which array/reuse.hpp keeps in check. Both counts saturate.
    std::atomic<int> weight{0}; ///< Its nodes, with shared ones counted at each use.
    std::atomic<int> shifts{0}; ///< The sliced or gathered expressions in it, outside reductions.

    // The graph lock guards these.
    int uses = 0;               ///< The statements that have computed it.
    bool is_named = false;      ///< It has been the whole value of a name.
    bool is_evaluated = false;  ///< It has become a load of memory that nothing writes.
    bool is_renumbered = false; ///< Its token is no longer that of the view that it read.
    std::uint64_t visit = 0;    ///< The last walk that reached it.
    std::uint64_t marking = 0;  ///< The last `ownership` that reached it...
    int own_references = 0;     ///< ...and how many of its references that found.

    /// What points to it in a list that owns no reference, such as a storage's readers; or null.
    node** link = nullptr;
    node* next_listed = nullptr;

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
        return 4 * token;
    }

    /// Makes a load or a buffer read the same values from other elements.
    void point_at(const storage_ptr& memory, const layout& where) noexcept {
        data.memory = memory;
        if (code == op::buffer) {
            reach = ir::footprint_of(where);
        } else {
            data.layout.strides = where.strides;
            data.layout.offset = where.offset;
        }
    }

    [[nodiscard]] bool reads_memory() const noexcept {
        return code == op::load || code == op::buffer;
    }
    /// Whether it is a load or a buffer that a write to its storage would change.
    [[nodiscard]] bool is_reader() const noexcept { return link != nullptr && reads_memory(); }
    /// Whether it reads a reduction that has been evaluated.
    [[nodiscard]] bool is_stored_result() const noexcept {
        return (code == op::result || code == op::result_buffer) && inputs[0]->code == op::buffer;
    }
};

// Lists of nodes, which own no reference. All of these need the graph lock.
void enlist(node& added, node*& first) noexcept;
void unlist(node& listed) noexcept;
/// A reference to a listed node, or null if that is dying.
node_ptr revive(node& listed) noexcept;

/// Frees the nodes that died while this thread held the graph lock.
void free_dead_nodes() noexcept;

[[noreturn]] void refuse_mapped_operand(const storage& memory);
/// Nothing could preserve the value of an expression against the host's writes.
inline void check_readable(const storage& memory) {
    if (memory.usage.is_mapped_for_writing.load(std::memory_order_relaxed)) {
        refuse_mapped_operand(memory);
    }
}

node_ptr make_load(dtype type, const view_data& data);
/// A load of the elements at `where` in what the load `original` reads.
node_ptr make_load(const node& original, const layout& where);
/// Each element's address in `where`, as an int64: a range that needs no memory.
node_ptr make_position(const layout& where);
/// The memory from the first to the last element of `data`, for a gather or a scatter.
node_ptr make_buffer(dtype type, const view_data& data);
/// The same for what a load reads.
node_ptr make_buffer(const node& load);
node_ptr make_scalar(const char* operation, const scalar& value, dtype type);
/// The weak operand `given`, which may be a param, as a scalar of `type`.
node_ptr make_scalar(const char* operation, const operand& given, dtype type,
                     const scalar_rule& rule = {});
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

/// `original` again, on other inputs of the same shapes.
node_ptr copy_operation(const node& original, std::span<node_ptr> inputs);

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
            frame& top = path_.back();
            if (top.inputs_seen == top.current->used_inputs().size()) {
                finish(*top.current);
                path_.pop_back();
            } else if (node* const input = top.current->inputs[top.inputs_seen++];
                       !is_done(*input)) {
                path_.push_back({input, 0});
            }
        }
    }

    /// Calls `enter` once on each node that it reaches, and goes on to the inputs of those for
    /// which that is true. It needs the graph lock, and `enter` must start no other search.
    template <class Enter>
    void search(std::span<node* const> roots, const Enter& enter) {
        const std::uint64_t now = new_token();
        path_.clear();
        const auto reach = [&](std::span<node* const> some) {
            for (node* const one : some) {
                if (std::exchange(one->visit, now) != now) {
                    path_.push_back({one, 0});
                }
            }
        };
        for (reach(roots); !path_.empty();) {
            node& next = *path_.back().current;
            path_.pop_back();
            if (enter(next)) {
                reach(next.used_inputs());
            }
        }
    }

    graph_walker* next_spare = nullptr;

private:
    struct frame {
        node* current;
        std::size_t inputs_seen;
    };

    std::vector<frame> path_;
};

} // namespace kiln::detail
