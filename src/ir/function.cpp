#include "ir/function.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <tuple>

#include "support/c_text.hpp"

namespace kiln::detail::ir {

namespace {

struct by_contents {
    bool operator()(const function_definition& left, const function_definition& right) const {
        const auto contents = [](const function_definition& one) {
            return std::tie(one.name, one.result, one.parameters, one.body, one.preamble);
        };
        return contents(left) < contents(right);
    }
};

struct registry {
    std::mutex mutex;
    std::set<function_definition, by_contents> definitions;
    std::vector<const function_definition*> in_order;
};

/// Never destroyed, so that static objects can use functions in any order.
registry& known() {
    static auto* const only = new registry;
    return *only;
}

} // namespace

const function_definition& intern(function_definition wanted) {
    registry& all = known();
    const std::lock_guard lock{all.mutex};
    if (const auto found = all.definitions.find(wanted); found != all.definitions.end()) {
        return *found;
    }
    const std::string text = wanted.preamble + '\n' + wanted.body;
    const std::vector<c_token> tokens = tokens_of(text);
    constexpr std::size_t tokens_for_an_operation = 4;
    wanted.length = 1 + tokens.size() / tokens_for_an_operation;
    wanted.id =
        static_cast<std::int32_t>(2 * all.in_order.size()) + (mentions(tokens, "printf") ? 1 : 0);
    const function_definition*& added = all.in_order.emplace_back();
    added = &*all.definitions.insert(std::move(wanted)).first;
    return *added;
}

const function_definition& function_of(const instruction& call) {
    registry& all = known();
    const std::lock_guard lock{all.mutex};
    return *all.in_order[call.slot / 2];
}

std::vector<int> values_read(std::span<const instruction> code, const instruction& operation) {
    if (operation.code != op::call) {
        return {operation.used_inputs().begin(), operation.used_inputs().end()};
    }
    std::vector<int> values;
    int rest = operation.inputs[0];
    for (; code[rest].code == op::arguments; rest = code[rest].inputs[0]) {
        values.push_back(code[rest].inputs[1]);
    }
    values.push_back(rest);
    std::ranges::reverse(values);
    return values;
}

std::size_t length_of(const formula& code) {
    std::size_t length = 0;
    for (const instruction& one : code.instructions) {
        length += one.code == op::call        ? function_of(one).length
                  : one.code == op::arguments ? 0
                                              : 1;
    }
    return length;
}

} // namespace kiln::detail::ir
