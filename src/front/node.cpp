#include "front/node.hpp"

#include <kiln/error.hpp>

#include "front/overwrites.hpp"
#include "ir/shape.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using spare_nodes = recycler<node, 2048>;

constexpr shape no_axes;
constexpr shape no_elements{0};

// A thread takes its tokens in blocks, which spares each view an atomic update.
constexpr std::uint64_t tokens_in_block = 1024;
constinit thread_local std::uint64_t next_token = 0;

/// The caller sets the shape, and the inputs before anything can throw.
node_ptr new_node(op code, dtype type) {
    node* const made = spare_nodes::take();
    made->references.store(1, std::memory_order_relaxed);
    made->code = code;
    made->type = type;
    made->context = nullptr;
    made->holds_reduction = is_reduction(code);
    made->is_matrix_product = false;
    return node_ptr::adopt(made);
}

scalar adjusted(const scalar& given, const scalar_rule& rule) {
    return rule.adjust != nullptr ? ir::integer_scalar(rule.adjust(ir::integer_of(given), rule))
                                  : given;
}

/// True if that was the last reference. The only owner needs no atomic update.
bool let_go(node* expression) noexcept {
    return expression->references.load(std::memory_order_acquire) == 1 ||
           expression->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

} // namespace

void retain(node* expression) noexcept {
    expression->references.fetch_add(1, std::memory_order_relaxed);
}

void release(node* expression) noexcept {
    if (!let_go(expression)) {
        return;
    }
    // The dying nodes form a list, so that a deep graph cannot overflow the stack.
    expression->next_spare = nullptr;
    for (node* dying = expression; dying != nullptr;) {
        node* const dead = std::exchange(dying, dying->next_spare);
        for (node* const input : dead->used_inputs()) {
            if (let_go(input)) {
                input->next_spare = std::exchange(dying, input);
            }
        }
        dead->data.memory = {};
        dead->source = {};
        spare_nodes::give_back(dead);
    }
}

std::uint64_t new_token() noexcept {
    return next_token % tokens_in_block != 0 ? next_token++ : skip_to_newest_token();
}

std::uint64_t skip_to_newest_token() noexcept {
    static std::atomic<std::uint64_t> next_block{tokens_in_block};
    next_token = next_block.fetch_add(tokens_in_block, std::memory_order_relaxed);
    return next_token++;
}

node_ptr make_load(dtype type, const view_data& data) {
    node_ptr made = new_node(op::load, type);
    // Part by part, because compilers copy the whole with a slow string instruction.
    made->data.memory = data.memory;
    made->data.layout.shape = data.layout.shape;
    made->data.layout.strides = data.layout.strides;
    made->data.layout.offset = data.layout.offset;
    made->data.token = data.token;
    made->data.is_copy = data.is_copy;
    made->context = owner_of(data.memory.get());
    made->made_at = overwrite_clock.load(std::memory_order_relaxed);
    return made;
}

node_ptr make_position(const layout& where) {
    node_ptr made = new_node(op::position, dtype::int64);
    made->data.layout = where;
    return made;
}

node_ptr make_buffer(dtype type, const view_data& data) {
    node_ptr made = make_load(type, data);
    made->code = op::buffer;
    made->data.layout.shape = no_axes;
    made->reach =
        element_count(data.layout.shape) > 0 ? ir::footprint_of(data.layout) : ir::footprint{0, -1};
    return made;
}

node_ptr make_scalar(const char* operation, const scalar& value, dtype type) {
    return make_scalar(operation, operand{.type = {value.type, true}, .value = value}, type);
}

node_ptr make_scalar(const char* operation, const operand& given, dtype type,
                     const scalar_rule& rule) {
    node_ptr made = new_node(op::scalar, type);
    made->data.layout.shape = no_axes;
    made->bytes = rule.adjust != nullptr ? ir::encode(operation, adjusted(given.value, rule), type)
                                         : ir::encode(operation, given.value, type);
    made->given = given.value;
    made->rule = rule;
    made->source = node_ptr::share(given.expression);
    return made;
}

ir::element_bytes current_bytes(const node& value) {
    return ir::encode("param", adjusted(value.source->given, value.rule), value.type);
}

node_ptr copy_scalar(const node& original, const shape& extents) {
    node_ptr made = new_node(op::scalar, original.type);
    made->data.layout.shape = extents;
    made->bytes = original.bytes;
    made->given = original.given;
    made->rule = original.rule;
    made->source = original.source;
    return made;
}

node_ptr make_operation(const char* operation, op code, dtype type, std::span<node_ptr> inputs) {
    node_ptr made = new_node(code, type);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        made->holds_reduction = made->holds_reduction || inputs[i]->holds_reduction;
        made->inputs[i] = inputs[i].detach();
    }
    shape& extents = made->data.layout.shape;
    extents = shape_of(*made->inputs[0]);
    made->context = made->inputs[0]->context;
    for (const node* input : made->used_inputs().subspan(1)) {
        if (extents.empty()) {
            extents = shape_of(*input);
        } else if (!shape_of(*input).empty() && shape_of(*input) != extents) {
            ir::broadcast_with(operation, extents, shape_of(*input));
        }
        made->context = common_context(operation, made->context, input->context);
    }
    return made;
}

node_ptr make_result(node_ptr reduction, const layout& where) {
    const dtype type = reduction->type;
    node_ptr made = make_operation("", op::result, type, std::move(reduction));
    made->data.layout = where;
    return made;
}

node_ptr with_tag(node_ptr value, const char* name) {
    if (name == nullptr) {
        return value;
    }
    const dtype type = value->type;
    node_ptr made = make_operation("tag", op::tag, type, std::move(value));
    made->tag = name;
    made->is_inherited = false;
    return made;
}

context_state* common_context(const char* operation, context_state* first, context_state* second) {
    if (first != nullptr && second != nullptr && first != second) {
        fail<value_error>(operation, ": the arrays belong to different contexts, on ",
                          first->device().info.name, " and on ", second->device().info.name,
                          "; move one across with asarray(to_vector(x), x.shape())");
    }
    return first != nullptr ? first : second;
}

const shape& shape_of(const node& expression) noexcept { return expression.data.layout.shape; }

const shape& shape_of(const operand& value) noexcept {
    if (value.data != nullptr) {
        return value.data->layout.shape;
    }
    if (value.expression != nullptr) {
        return shape_of(*value.expression);
    }
    return value.type.weak ? no_axes : no_elements;
}

context_state* context_of(const operand& value) noexcept {
    if (value.data != nullptr) {
        return owner_of(value.data->memory.get());
    }
    return value.expression != nullptr ? value.expression->context : nullptr;
}

} // namespace kiln::detail
