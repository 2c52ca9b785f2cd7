#include "array/node.hpp"

#include <algorithm>

#include <kiln/error.hpp>

#include "array/graph_lock.hpp"
#include "ir/shape.hpp"
#include "support/counted.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using spare_nodes = recycler<node, 2048>;

constexpr shape no_axes;
constexpr shape no_elements{0};

constinit thread_local node* dead_nodes = nullptr;

/// The caller sets the shape, and the inputs before anything can throw.
[[gnu::always_inline]] inline node_ptr new_node(op code, dtype type) {
    node* const made = spare_nodes::take();
    made->references.store(1, std::memory_order_relaxed);
    made->code = code;
    made->type = type;
    made->context = nullptr;
    made->holds_reduction = is_reduction(code);
    made->product = ir::product_kind::none;
    made->holds_param = false;
    made->is_named = made->is_evaluated = made->is_renumbered = false;
    made->uses = 0;
    made->weight.store(1, std::memory_order_relaxed);
    made->shifts.store(0, std::memory_order_relaxed);
    made->born = birth::now();
    made->token = made->born.token;
    return node_ptr::adopt(made);
}

void count_readers(storage& memory, int change) noexcept {
    memory.reader_count.store(memory.reader_count.load(std::memory_order_relaxed) + change,
                              std::memory_order_relaxed);
}

/// The caller holds the graph lock.
node_ptr make_reader(op code, dtype type, const storage_ptr& memory, const layout& where,
                     std::uint64_t token) {
    if (memory) {
        check_readable(*memory);
    }
    node_ptr made = new_node(code, type);
    made->data.memory = memory;
    ir::copy_layout(where, made->data.layout);
    made->data.token = token;
    made->context = owner_of(memory.get());
    if (code == op::buffer) {
        made->data.layout.shape.clear();
        made->reach =
            element_count(where.shape) > 0 ? ir::footprint_of(where) : ir::footprint{0, -1};
    }
    if (memory) {
        enlist(*made, memory->readers);
    }
    return made;
}

node_ptr derive_reader(op code, const node& original, const layout& where, bool keeps_token) {
    const graph_lock lock;
    node_ptr made = make_reader(code, original.type, original.data.memory, where,
                                keeps_token ? original.data.token : new_token());
    made->born = original.born;
    if (made->link != nullptr && original.link == nullptr) {
        unlist(*made); // Nothing writes to that memory.
    }
    return made;
}

} // namespace

void refuse_mapped_operand(const storage& memory) {
    fail<value_error>("an array of ", memory.size,
                      " bytes is read while it is mapped for writing; let the mapping end first");
}

scalar adjusted(const scalar& given, const scalar_rule& rule) {
    return rule.adjust != nullptr ? ir::integer_scalar(rule.adjust(ir::integer_of(given), rule))
                                  : given;
}

void retain(node* expression) noexcept { add_references(expression->references, 1); }

void release(node* expression) noexcept {
    const graph_lock lock;
    const auto let_go = [&](node* one) {
        std::atomic<int>& count = one->references;
        if (!lock.is_solo()) {
            return count.fetch_sub(1, std::memory_order_acq_rel) == 1;
        }
        const int left = count.load(std::memory_order_relaxed) - 1;
        count.store(left, std::memory_order_relaxed);
        return left == 0;
    };
    if (!let_go(expression)) {
        return;
    }
    // The dying nodes form a list, so that a deep graph cannot overflow the stack.
    expression->next_spare = nullptr;
    for (node* dying = expression; dying != nullptr;) {
        node* const dead = std::exchange(dying, dying->next_spare);
        if (dead->link != nullptr) {
            unlist(*dead);
        }
        for (node* const input : dead->used_inputs()) {
            if (let_go(input)) {
                input->next_spare = std::exchange(dying, input);
            }
        }
        if (dead->data.memory || dead->source || dead->origin) {
            dead->next_spare = std::exchange(dead_nodes, dead);
            lock.free_nodes_later();
        } else {
            spare_nodes::give_back(dead);
        }
    }
}

void free_dead_nodes() noexcept {
    for (node* next = std::exchange(dead_nodes, nullptr); next != nullptr;) {
        node* const dead = std::exchange(next, next->next_spare);
        dead->data.memory = {};
        dead->source = {};
        dead->origin = {};
        spare_nodes::give_back(dead);
    }
}

void enlist(node& added, node*& first) noexcept {
    added.link = &first;
    added.next_listed = std::exchange(first, &added);
    if (added.next_listed != nullptr) {
        added.next_listed->link = &added.next_listed;
    }
    if (added.reads_memory()) {
        count_readers(*added.data.memory, 1);
    }
}

void unlist(node& listed) noexcept {
    if (listed.link == nullptr) {
        return;
    }
    if (listed.reads_memory()) {
        count_readers(*listed.data.memory, -1);
    }
    *listed.link = listed.next_listed;
    if (listed.next_listed != nullptr) {
        listed.next_listed->link = listed.link;
    }
    listed.link = nullptr;
}

node_ptr revive(node& listed) noexcept {
    return add_unless_zero(listed.references) ? node_ptr::adopt(&listed) : node_ptr{};
}

node_ptr make_load(dtype type, const view_data& data) {
    const graph_lock lock;
    return make_reader(op::load, type, data.memory, data.layout, data.token);
}

node_ptr make_load(const node& original, const layout& where) {
    return derive_reader(op::load, original, where, false);
}

node_ptr make_position(const layout& where) {
    node_ptr made = new_node(op::position, dtype::int64);
    ir::copy_layout(where, made->data.layout);
    return made;
}

node_ptr make_buffer(dtype type, const view_data& data) {
    const graph_lock lock;
    return make_reader(op::buffer, type, data.memory, data.layout, data.token);
}

node_ptr make_buffer(const node& load) {
    return derive_reader(op::buffer, load, load.data.layout, true);
}

node_ptr make_scalar(const char* operation, const scalar& value, dtype type) {
    return make_scalar(operation, operand{.type = {value.type, true}, .value = value}, type);
}

node_ptr make_scalar(const char* operation, const operand& given, dtype type,
                     const scalar_rule& rule) {
    node_ptr made = new_node(op::scalar, type);
    made->data.layout.shape.clear();
    made->bytes = rule.adjust != nullptr ? ir::encode(operation, adjusted(given.value, rule), type)
                                         : ir::encode(operation, given.value, type);
    made->given = given.value;
    made->rule = rule;
    made->term = given.term;
    made->source = node_ptr::share(given.expression);
    made->holds_param = given.expression != nullptr;
    return made;
}

ir::element_bytes ir::current_bytes(const node& live) {
    return encode("param", adjusted(live.source->given, live.rule), live.type);
}

node_ptr copy_scalar(const node& original, const shape& extents) {
    node_ptr made = new_node(op::scalar, original.type);
    made->data.layout.shape = extents;
    made->bytes = original.bytes;
    made->given = original.given;
    made->rule = original.rule;
    made->source = original.source;
    made->holds_param = original.holds_param;
    return made;
}

node_ptr make_operation(const char* operation, op code, dtype type, std::span<node_ptr> inputs) {
    node_ptr made = new_node(code, type);
    int weight = 1;
    int shifts = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        made->holds_reduction = made->holds_reduction || inputs[i]->holds_reduction;
        made->holds_param = made->holds_param || inputs[i]->holds_param;
        weight += inputs[i]->weight.load(std::memory_order_relaxed);
        shifts += inputs[i]->shifts.load(std::memory_order_relaxed);
        made->inputs[i] = inputs[i].detach();
    }
    if (!is_reduction(code)) { // Slicing does not copy what is under a reduction.
        made->weight.store(std::min(weight, heaviest), std::memory_order_relaxed);
        made->shifts.store(std::min(shifts, heaviest), std::memory_order_relaxed);
    }
    shape& extents = made->data.layout.shape;
    ir::copy_shape(shape_of(*made->inputs[0]), extents);
    made->context = made->inputs[0]->context;
    for (const node* input : std::span{made->inputs}.subspan(1, inputs.size() - 1)) {
        if (extents.empty()) {
            ir::copy_shape(shape_of(*input), extents);
        } else if (!shape_of(*input).empty() && shape_of(*input) != extents) {
            ir::broadcast_with(operation, extents, shape_of(*input));
        }
        if (input->context != made->context) {
            made->context = common_context(operation, made->context, input->context);
        }
    }
    return made;
}

node_ptr make_result(node_ptr reduction, const layout& where) {
    const dtype type = reduction->type;
    node_ptr made = make_operation("", op::result, type, std::move(reduction));
    ir::copy_layout(where, made->data.layout);
    return made;
}

node_ptr copy_operation(const node& original, std::span<node_ptr> inputs) {
    node_ptr made = make_operation("", original.code, original.type, inputs);
    made->data.layout = original.data.layout;
    made->reach = original.reach;
    made->function = original.function;
    made->tag = original.tag;
    made->is_inherited = original.is_inherited;
    made->product = original.product;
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
