// Sums of products in Einstein's notation.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include <kiln/array.hpp>

namespace kiln {

namespace detail {

/// Not constexpr: reaching it stops the compile, and the diagnostic quotes `reason`.
void invalid_subscripts(const char* reason);

/// Subscripts for `Count` operands, which the compiler has checked.
template <std::size_t Count>
class einsum_subscripts {
public:
    consteval einsum_subscripts(const char* literal) : text_{literal} {
        const std::size_t arrow = text_.find("->");
        std::string_view inputs = text_.substr(0, arrow);
        for (std::size_t term = 0; term < Count; ++term) {
            const std::size_t comma = inputs.find(',');
            if ((comma == std::string_view::npos) != (term + 1 == Count)) {
                invalid_subscripts("there must be one term for each operand");
            }
            check_term(inputs.substr(0, comma));
            inputs.remove_prefix(term + 1 < Count ? comma + 1 : 0);
        }
        if (arrow == std::string_view::npos) {
            return;
        }
        const std::string_view output = text_.substr(arrow + 2);
        check_term(output);
        for (const char label : output) {
            if (is_label(label) && text_.find(label) > arrow) {
                invalid_subscripts("a label of the output is in no operand");
            }
            if (is_label(label) && output.find(label) != output.rfind(label)) {
                invalid_subscripts("the output has a label twice");
            }
        }
    }

    [[nodiscard]] std::string_view text() const noexcept { return text_; }

private:
    static consteval bool is_label(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    }

    static consteval void check_term(std::string_view term) {
        const std::size_t dots = term.find("...");
        for (std::size_t at = 0; at < term.size(); ++at) {
            if (at == dots) {
                at += 2;
            } else if (!is_label(term[at]) && term[at] != ' ') {
                invalid_subscripts("a term has only letters and at most one ellipsis");
            }
        }
    }

    std::string_view text_;
};

view_data einsum(std::string_view subscripts, std::span<const operand> operands, dtype type);

template <class... X>
inline constexpr dtype einsum_type = common_type(std::array{operand_type_of<X>()...});

} // namespace detail

/// NumPy's `einsum`, as a new array of the operands' common type: `einsum("bij,bjk->bik", x, y)`.
/// The subscripts are a constant, and malformed ones do not compile. They may have an ellipsis and
/// repeated labels, and axes of extent 1 broadcast.
///
/// It contracts two operands at a time with `matmul`, in a greedy order that is not always the
/// best. The result of a step can keep at most 14 labels that both of its operands have.
/// \throws shape_error if the shapes do not fit the subscripts.
/// \nowait
template <expression... X>
    requires(sizeof...(X) > 0)
[[nodiscard]] auto einsum(detail::einsum_subscripts<sizeof...(X)> subscripts, X&&... operands) {
    constexpr detail::dtype type = detail::einsum_type<X...>;
    return detail::access::make<array<detail::type_of<type>>>(detail::einsum(
        subscripts.text(), std::array{detail::operand_of(std::forward<X>(operands))...}, type));
}

} // namespace kiln
