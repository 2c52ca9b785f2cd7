// kiln's classes with an element type that is chosen at run time. Each function here calls the
// untyped ones as the template of the same name does.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <kiln/kiln.hpp>

#include "codegen/untyped.hpp"

namespace kiln_test {

/// A typed expression, whose structure is made at run time.
struct any_tree {
    template <class... Contents>
    explicit any_tree(const kiln::detail::structure& form, Contents&&... contents)
        : below(form.size - 1),
          terms{{&form, below.data()}, name, std::forward<Contents>(contents)...} {}

    std::vector<kiln::detail::tree_term> below;
    kiln::detail::view_ref name;
    kiln::detail::tree terms;
};

/// An array, a view, an expression, a selection, a scalar or a param. Copies stand for one object.
struct any_value {
    using form = kiln::detail::operand_ref::form;

    kiln::detail::operand_type type;
    form kind = form::other;
    bool is_named = false;
    std::shared_ptr<kiln::detail::view_ref> state{};
    std::shared_ptr<any_tree> expression{};
    kiln::detail::handle<kiln::detail::selector> chosen{};
    kiln::detail::node_ptr param{};
    scalar number{};
    operand lent{}; ///< What the last `ref` points to.

    /// Both may take the value of one that has no name.
    [[nodiscard]] kiln::detail::operand_ref ref();
    [[nodiscard]] operand resolved() { return to_operand(ref()); }

    [[nodiscard]] kiln::shape shape() const;
    [[nodiscard]] bool is_viewable() const { return state || (expression && is_named); }
};

any_value stored(dtype type, any_value::form kind, kiln::detail::view_ref state);
any_value lazy(dtype type, kiln::detail::node_ptr graph);

/// `auto copy = x;` for an expression, and `expr<T>{x}` for anything else.
any_value as_expression(any_value& x);
any_value applied(op code, std::span<any_value> inputs);
any_value converted_to(dtype type, any_value& x);
any_value part_of(any_value& x, const kiln::detail::axis_map& map);
void update(op code, any_value& target, any_value& source);

} // namespace kiln_test
