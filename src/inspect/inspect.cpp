#include <kiln/inspect.hpp>

#include <optional>

#include "inspect/explain.hpp"
#include "array/current.hpp"
#include "array/flatten.hpp"
#include "array/graph_lock.hpp"
#include "ir/layout.hpp"

namespace kiln::detail {

namespace {

/// Calls `report` on the statement that would evaluate `value` into a new array.
template <class Report>
std::string inspect(const char* operation, const operand& value, const Report& report) {
    const node_ptr root = convert(operation, value, value.type.type);
    const layout result = ir::contiguous_layout(shape_of(*root));
    flattener flat;
    std::optional<graph_lock> lock{std::in_place};
    const int position = flat.add(*root);
    const reading pinned{flat.nodes()};
    lock.reset();
    flat.statement().add_operand({nullptr, &result, root->type, op::store}, position);
    return report(flat.statement(), context_or_current(root->context).device());
}

} // namespace

std::string source(const operand& value) {
    return inspect("source", value, [](const ir::statement& work, const runtime::device& device) {
        return plan::source_of(work, device.target);
    });
}

std::string explain(const operand& value) { return inspect("explain", value, plan::explain); }

} // namespace kiln::detail
