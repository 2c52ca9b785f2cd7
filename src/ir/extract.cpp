#include "ir/extract.hpp"

#include <algorithm>
#include <set>

namespace kiln::detail::ir {

namespace {

int append_copy(const statement& whole, instruction copied, statement& part,
                const std::map<int, int>& placed) {
    if (copied.code == op::scalar) {
        return part.add_scalar(whole.scalars[copied.slot]);
    }
    if (copied.code == op::buffer) {
        return part.add_buffer(whole.buffers[copied.slot]);
    }
    std::ranges::transform(copied.used_inputs(), copied.inputs.begin(),
                           [&](int input) { return placed.at(input); });
    if (copied.has_layout()) {
        part.operands.push_back(whole.operands[copied.slot]);
        copied.slot = static_cast<int>(part.operands.size()) - 1;
    }
    copied.tag = 0;
    return part.add(copied);
}

} // namespace

std::vector<int> cone_of(const formula& code, std::vector<int> roots, const position_test& stops) {
    std::set<int> found;
    while (!roots.empty()) {
        const int position = roots.back();
        roots.pop_back();
        if (found.insert(position).second && !(stops && stops(position))) {
            const std::span inputs = code.instructions[position].used_inputs();
            roots.insert(roots.end(), inputs.begin(), inputs.end());
        }
    }
    return {found.begin(), found.end()};
}

std::map<int, int> extract(const statement& whole, std::vector<int> roots, statement& part,
                           const position_test& is_replaced,
                           const std::function<int(int position)>& replace) {
    std::map<int, int> placed;
    for (const int position : cone_of(whole.code, std::move(roots), is_replaced)) {
        const instruction& original = whole.code.instructions[position];
        const int copy =
            is_replaced(position) ? replace(position) : append_copy(whole, original, part, placed);
        part.name(copy, whole.code.tag_of(original));
        placed[position] = copy;
    }
    return placed;
}

void number_sources(statement& whole) noexcept {
    const auto number = [](auto& values) {
        for (int slot = 0; auto& one : values) {
            one.source = slot++;
        }
    };
    number(whole.operands);
    number(whole.buffers);
    number(whole.scalars);
}

} // namespace kiln::detail::ir
