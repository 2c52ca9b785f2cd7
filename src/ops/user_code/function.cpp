#include <kiln/function.hpp>

#include "array/apply.hpp"
#include "ir/function.hpp"
#include "support/c_text.hpp"

namespace kiln::detail {

const ir::function_definition& define_function(std::string_view name, std::string_view body,
                                               std::string_view preamble,
                                               std::span<const dtype> signature) {
    check_user_code("function", name, body);
    check_user_code("function", name, preamble);
    return ir::intern({std::string{name},
                       std::string{body},
                       std::string{preamble},
                       signature.front(),
                       {signature.begin() + 1, signature.end()}});
}

node_ptr call_function(const ir::function_definition& called, std::span<const operand> arguments) {
    const char* const name = called.name.c_str();
    // A body sees a half as a float.
    const auto argument = [&](std::size_t i) {
        const dtype type = called.parameters[i];
        return convert(name, operand_of(convert(name, arguments[i], type)), working_type(type));
    };
    node_ptr list = argument(0);
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        list = make_operation(name, op::arguments, dtype::boolean, std::move(list), argument(i));
    }
    node_ptr made = make_operation(name, op::call, working_type(called.result), std::move(list));
    made->function = called.id;
    return convert(name, operand_of(made), called.result);
}

} // namespace kiln::detail
