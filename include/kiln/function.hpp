// Elementwise functions written in OpenCL C.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

namespace ir {
struct function_definition;
} // namespace ir

/// This many arrays and a result fit the 1024 bytes of arguments that every device takes.
inline constexpr int max_function_parameters = 24;

/// `signature` has the result's type, then each parameter's.
const ir::function_definition& define_function(std::string_view name, std::string_view body,
                                               std::string_view preamble,
                                               std::span<const dtype> signature);
node_ptr call_function(const ir::function_definition& called, std::span<const operand> arguments);

} // namespace detail

/// A function of single elements, in OpenCL C. See kiln::function<Result(Parameters...)>.
template <class Signature>
class function;

/// A function of single elements, in OpenCL C, that fuses into expressions like any operator.
/// Functions with the same name, text and types are one and the same to the cache.
///
/// It has 1 to 24 parameters. In the body a `half` is a `float`, and a complex number is a `float2`
/// or a `double2`. The result must depend on the arguments alone, since kiln may compute an element
/// twice. Only a function that calls `printf` runs exactly once for each element. Each distinct
/// text is kept until the process ends, so pass values as arguments.
template <class Result, class... Parameters>
class function<Result(Parameters...)> {
    static_assert((detail::element<Result> && ... && detail::element<Parameters>),
                  "a kiln::function takes and returns, by value, the types that an array can hold");
    static_assert(sizeof...(Parameters) >= 1 &&
                      sizeof...(Parameters) <= detail::max_function_parameters,
                  "a kiln::function has 1 to 24 parameters");

public:
    /// `body` is the text between the braces, where the parameters are `x0`, `x1` and so on.
    /// `preamble` may define what it uses. `name` must be an identifier. Nothing is compiled yet.
    /// Functions with the same preamble share it, and its macros reach no other code.
    /// \throws value_error if `name` is not an identifier, or a text has a null character.
    /// \nowait
    function(std::string_view name, std::string_view body, std::string_view preamble = {})
        : definition_{&detail::define_function(
              name, body, preamble,
              std::array{detail::dtype_of<Result>, detail::dtype_of<Parameters>...})} {}

    /// The lazy result for each element. The arguments broadcast, and convert as an assignment
    /// does.
    /// \throws build_error from the first statement that uses it, if the text does not compile. The
    /// message quotes your line.
    /// \binary
    template <detail::operand_like... Arguments>
        requires(sizeof...(Arguments) == sizeof...(Parameters)) &&
                (detail::converts_to<Arguments, Parameters> && ...)
    [[nodiscard]] detail::lazy<Result> operator()(Arguments&&... arguments) const {
        return detail::access::make<detail::lazy<Result>>(detail::call_function(
            *definition_, std::array{detail::operand_of(std::forward<Arguments>(arguments))...}));
    }

private:
    const detail::ir::function_definition* definition_;
};

} // namespace kiln
