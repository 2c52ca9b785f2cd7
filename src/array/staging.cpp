#include "array/staging.hpp"

#include <algorithm>

#include "array/assign.hpp"
#include "ir/layout.hpp"

namespace kiln::detail {

void prepare_copy(const char* operation, context_state& context, dtype type) {
    evaluate_in(operation, context, *make_load(type, {}));
}

view_data contiguous(const char* operation, context_state& context, const operand& value,
                     dtype type) {
    if (value.data != nullptr && value.type.type == type && ir::is_contiguous(value.data->layout)) {
        prepare_copy(operation, context, type);
        return *value.data;
    }
    return evaluate_in(operation, context, *convert(operation, value, type));
}

bool is_quicker_as_statement(const context_state& context, std::int64_t outputs,
                             std::int64_t length) {
    // With more terms than these, a kernel that is made for the job is quicker.
    const std::int64_t most = context.device().target.has_grid_barrier ? 1 << 18 : 1 << 14;
    return runtime::is_batching() && outputs <= most / std::max<std::int64_t>(length, 1);
}

} // namespace kiln::detail
