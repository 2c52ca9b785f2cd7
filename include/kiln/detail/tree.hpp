// Typed expressions. The type holds the tree of operations, and the object its leaves and scalars.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// One instruction of a typed expression, and through its inputs all those before it.
struct structure {
    op code;
    dtype computed; ///< What the inputs are converted to.
    dtype result;
    std::size_t size;  ///< The number of instructions, with this one.
    std::uint64_t key; ///< A hash of them all.
    std::array<const structure*, max_arity> inputs;
};

/// A longer expression is a run-time graph, which its type holds as one leaf.
inline constexpr std::size_t longest_tree = 48;

constexpr structure make_structure(op code, dtype computed, dtype result,
                                   std::array<const structure*, max_arity> inputs,
                                   std::size_t count) {
    structure made{code, computed, result, 1, 0, inputs};
    made.key = static_cast<std::uint64_t>(code) << 16 | static_cast<std::uint64_t>(computed) << 8 |
               static_cast<std::uint64_t>(result);
    for (std::size_t i = 0; i <= count; ++i) {
        made.key = (made.key + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
        made.key ^= made.key >> 29;
        if (i < count) {
            made.size += inputs[i]->size;
            made.key += inputs[i]->key;
        }
    }
    return made;
}

namespace bases {

/// An instruction as a type. A load stands for any array, view or run-time graph.
template <op Code, dtype Computed, dtype Result, class... Inputs>
struct form {
    static constexpr structure value =
        make_structure(Code, Computed, Result, {&Inputs::value...}, sizeof...(Inputs));
};

template <dtype Type>
using leaf = form<op::load, Type, Type>;

} // namespace bases

class context_state;

/// What one instruction holds at run time. src/array/tree.hpp gives the meaning.
struct tree_term {
    std::uintptr_t word;
    std::uint64_t bits;
};

/// The untyped part of an expression. It is not copied, because it points into its owner.
struct tree {
    /// Where a tree's owner keeps the rest of it.
    struct room {
        const structure* form;
        tree_term* below; ///< The terms before the last one.
    };

    /// An expression of shape `{0}`.
    tree(room own, view_ref& array) noexcept;
    tree(room own, view_ref& array, node_ptr graph) noexcept;
    /// The value of `source`, converted to the result type of `own`.
    tree(room own, view_ref& array, operand_ref source);
    /// The last instruction of `whole`, applied to `inputs`.
    tree(room own, view_ref& array, const structure& whole,
         std::initializer_list<operand_ref> inputs);
    tree(const tree&) = delete;
    tree& operator=(const tree&) = delete;
    ~tree();

    const structure* form;
    tree_term* below;
    tree_term root{};
    const view_data* sized = nullptr; ///< The data of a term that has the whole tree's shape.
    context_state* context = nullptr;
    bool has_views = false; ///< Whether a leaf is a view. Such trees are linked in a list.
    tree* previous = nullptr;
    tree* next = nullptr;
    view_ref* name; ///< The owner's array. Once it is set, it has the value and the terms do not.
};

/// It waits if the expression has chosen elements by a mask, and has not counted them yet.
shape shape_of(tree& expression);
/// Makes `target` stand for `value`. No array is written.
void rebind(tree& target, operand_ref value);

namespace bases {

/// The terms of a `lazy`. This base comes before the one with the `tree`, so the terms outlive it.
template <std::size_t Count>
struct term_room {
    std::array<tree_term, Count> terms; // NOLINT(cppcoreguidelines-pro-type-member-init)
};

template <class T, class Form = leaf<dtype_of<T>>>
class lazy;

} // namespace bases

using bases::lazy;

template <class X>
struct form_of : std::type_identity<bases::leaf<dtype_of<value_of<X>>>> {};
template <class T, class Form>
struct form_of<lazy<T, Form>> : std::type_identity<Form> {};

/// A scalar is converted where it is written, so its own C++ type is no part of a structure.
template <class X, dtype Computed>
struct input_form : std::type_identity<bases::form<op::scalar, Computed, Computed>> {};
template <expression X, dtype Computed>
struct input_form<X, Computed> : form_of<X> {};

/// The form of `Op` on operands of these unqualified types.
template <op Op, class First, class... Rest>
struct applied {
    static constexpr typing typed = typing_of<Op, First, Rest...>;
    using type = bases::form<
        Op, typed.computed, typed.result,
        typename input_form<First, Op == op::where ? dtype::boolean : typed.computed>::type,
        typename input_form<Rest, typed.computed>::type...>;
};

template <class Form, class T = type_of<Form::value.result>>
using lazy_for = lazy<T, std::conditional_t<(Form::value.size <= longest_tree), Form,
                                            bases::leaf<Form::value.result>>>;

} // namespace kiln::detail

namespace kiln {

/// A hash of the operations and element types of an expression of type `X`, made by the compiler.
/// Values, layouts and the C++ types of scalars are no part of it. Nor is what only a run can tell:
/// which operands are the same, and what is inside a reduction, a gather or an `expr<T>`.
template <expression X>
inline constexpr std::uint64_t structure_of =
    detail::form_of<std::remove_cvref_t<X>>::type::value.key;

} // namespace kiln
