#include "array/staging.hpp"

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

} // namespace kiln::detail
