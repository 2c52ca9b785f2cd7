#include "array/flatten.hpp"

#include <cstring>

#include <kiln/error.hpp>

#include "ir/layout.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

const node& without_tags(const node& value) {
    const node* inner = &value;
    while (inner->code == op::tag) {
        inner = inner->inputs[0];
    }
    return *inner;
}

bool same_value(const node& first, const node& second) {
    if (first.code == op::scalar && second.code == op::scalar) {
        return first.source.get() == second.source.get() &&
               (first.source || ir::same_number(first.given, second.given));
    }
    if (first.code == op::load && second.code == op::load) {
        return first.data.memory.get() == second.data.memory.get() &&
               shape_of(first) == shape_of(second) &&
               ir::same_elements(first.data.layout, second.data.layout, shape_of(first));
    }
    return &first == &second;
}

std::string describe(const node& value) {
    if (value.code == op::scalar) {
        return value.source ? "a param" : ir::to_text(value.given);
    }
    return concat(value.code == op::load ? "an array" : "an expression", " of shape ",
                  shape_of(value));
}

/// Whether two nodes under one tag can be one argument. That must not depend on their values.
bool can_merge(const node& first, const node& second) {
    return first.type == second.type &&
           (first.code != op::scalar ||
            (first.rule.adjust == nullptr && second.rule.adjust == nullptr));
}

} // namespace

void flattener::clear() noexcept {
    statement_.clear();
    positions_.clear();
    nodes_.clear();
    tags_.clear();
}

int flattener::add(node& root) {
    constexpr int safe_depth = 64;
    return add(root, safe_depth);
}

/// Recursion is quicker than the walker, which takes over where a graph is deep, or has a tag.
int flattener::add(node& next, int depth_left) {
    const std::uint64_t identity = next.identity();
    if (const int known = positions_.find(identity); known != token_map::absent) {
        return known;
    }
    if (depth_left == 0 || next.code == op::tag) {
        walker_.walk(
            next, [this](node& one) { return is_placed(one); },
            [this](node& one) {
                positions_.insert(one.identity(), place(one, [this](const node& input) {
                                      return positions_.find(input.identity());
                                  }));
            });
        return positions_.find(identity);
    }
    const int position = place(next, [&](node& input) { return add(input, depth_left - 1); });
    positions_.insert(identity, position);
    return position;
}

bool flattener::is_placed(node& next) {
    if (positions_.find(next.identity()) != token_map::absent) {
        return true;
    }
    if (next.is_stored_result()) {
        add(next, 2);
        return true;
    }
    const node* const twin = next.code == op::tag ? find_twin(next) : nullptr;
    if (twin != nullptr) {
        positions_.insert(next.identity(), positions_.find(twin->identity()));
    }
    return twin != nullptr;
}

const node* flattener::find_twin(const node& tagged) const {
    for (const node* earlier : tags_) {
        if (std::strcmp(earlier->tag, tagged.tag) != 0) {
            continue;
        }
        const node& before = without_tags(*earlier);
        const node& now = without_tags(tagged);
        if ((earlier->is_inherited || tagged.is_inherited) && now.code != op::scalar) {
            continue; // Slicing made two values of one, and the generator keeps their names apart.
        }
        if (!same_value(before, now)) {
            fail<value_error>("tag: \"", tagged.tag,
                              "\" is on two different values in one statement: ", describe(before),
                              " and ", describe(now));
        }
        if (can_merge(before, now)) {
            return earlier;
        }
    }
    return nullptr;
}

template <class PositionOf>
[[gnu::always_inline]] inline int flattener::place(node& next, const PositionOf& position_of) {
    nodes_.push_back(&next);
    if (next.is_stored_result()) {
        return next.code == op::result_buffer
                   ? position_of(*next.inputs[0])
                   : statement_.add_operand({next.inputs[0]->data.memory.get(), &next.data.layout,
                                             next.type, op::load});
    }
    switch (next.code) {
    case op::load:
    case op::position:
        return statement_.add_operand(
            {next.data.memory.get(),
             &next.data.layout,
             next.type,
             next.code,
             {},
             next.code == op::load ? static_cast<std::uint32_t>(next.data.token) : 0});
    case op::buffer:
        return statement_.add_buffer({next.data.memory.get(), next.reach, next.type});
    case op::scalar:
        return statement_.add_scalar(
            next.source ? ir::typed_value{ir::current_bytes(next), next.type, &next}
                        : ir::typed_value{next.bytes, next.type});
    default:
        break;
    }
    ir::instruction operation{next.code, next.type};
    for (std::size_t i = 0; i < next.used_inputs().size(); ++i) {
        operation.inputs[i] = position_of(*next.inputs[i]);
    }
    if (next.code == op::call) {
        operation.slot = next.function;
    } else if (operation.has_layout()) {
        operation.slot = static_cast<int>(statement_.operands.size());
        statement_.operands.push_back(
            {nullptr, &next.data.layout, next.type, next.code, next.product});
    }
    if (next.code != op::tag) {
        return statement_.add(operation);
    }
    // Its own inputs may have used the name since `is_placed` looked.
    if (find_twin(next) == nullptr) {
        tags_.push_back(&next);
    }
    statement_.name(operation.inputs[0], next.tag);
    return operation.inputs[0];
}

} // namespace kiln::detail
