// `einsum` as views, sums and products of matrices. Each axis has a character as its label. A named
// axis has its letter, and the axes of an ellipsis have the codes 1, 2, ... from the last one back.
#include <kiln/einsum.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/linalg/tensor.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using algebra::tensor;

constexpr const char* einsum_name = "einsum";

bool has_label(std::string_view labels, char label) noexcept {
    return labels.find(label) != std::string_view::npos;
}

template <class Predicate>
std::string labels_where(std::string labels, const Predicate& is_wanted) {
    std::erase_if(labels, std::not_fn(is_wanted));
    return labels;
}

/// `term` with `count` labels in place of its ellipsis.
std::string spelled_out(std::string term, std::size_t count) {
    if (const std::size_t dots = term.find("..."); dots != std::string::npos) {
        term.erase(dots, 3);
        for (std::size_t number = 1; number <= count; ++number) {
            term.insert(dots, 1, static_cast<char>(number));
        }
    }
    return term;
}

/// The labels of each operand and of the output, and their extents.
class equation {
public:
    equation(std::string_view subscripts, std::span<const operand> operands) : text_{subscripts} {
        const std::string bare = labels_where(std::string{text_}, [](char c) { return c != ' '; });
        const std::size_t arrow = bare.find("->");
        const std::string left = bare.substr(0, arrow);
        for (const std::string_view term : split(left, ',')) {
            add_input(term, shape_of(operands[inputs.size()]));
        }
        std::string right = arrow != std::string::npos ? bare.substr(arrow + 2) : "...";
        for (const auto& [label, extent] : extents) {
            if (arrow == std::string::npos && std::ranges::count(left, label) == 1) {
                right += label;
            }
        }
        if (unnamed_ > 0 && !has_label(right, '.')) {
            fail<shape_error>(einsum_name, ": the ellipsis of \"", text_,
                              "\" stands for axes, so the output needs one too");
        }
        output = spelled_out(right, unnamed_);
    }

    std::vector<std::string> inputs;
    std::string output;
    std::map<char, std::int64_t> extents;

private:
    void add_input(std::string_view term, const shape& given) {
        const bool has_dots = has_label(term, '.');
        const std::size_t named = term.size() - (has_dots ? 3 : 0);
        if (has_dots ? named > given.size() : named != given.size()) {
            fail<shape_error>(einsum_name, ": operand ", inputs.size(), " of \"", text_,
                              "\" has shape ", given, ", and its term names ", named,
                              named == 1 ? " axis" : " axes");
        }
        unnamed_ = std::max(unnamed_, given.size() - named);
        const std::string labels = spelled_out(std::string{term}, given.size() - named);
        for (std::size_t axis = 0; axis < labels.size(); ++axis) {
            const char label = labels[axis];
            std::int64_t& extent = extents.try_emplace(label, 1).first->second;
            const std::int64_t own = given[axis];
            const std::int64_t first = given[labels.find(label)];
            if (own != first || (own != extent && own != 1 && extent != 1)) {
                fail<shape_error>(einsum_name, ": operand ", inputs.size(), " of \"", text_,
                                  "\" has shape ", given, ", and its axis ", axis, " must have ",
                                  own != first ? first : extent);
            }
            extent = own == 1 ? extent : own;
        }
        inputs.push_back(labels);
    }

    std::string_view text_;
    std::size_t unnamed_ = 0;
};

/// An operand or a partial result, with a different label for each axis.
struct labelled {
    tensor values;
    std::string labels;
};

class contraction {
public:
    contraction(const equation& given, context_state& context) : given_{given}, context_{context} {}

    /// A repeated label becomes a diagonal, and an axis of extent 1 is broadcast.
    void add(const tensor& values, const std::string& labels) {
        labelled term{values, {}};
        layout& where = term.values.data.layout;
        where = {{}, {}, values.data.layout.offset};
        for (std::size_t axis = 0; axis < labels.size(); ++axis) {
            if (!has_label(term.labels, labels[axis])) {
                term.labels += labels[axis];
                where.shape.push_back(given_.extents.at(labels[axis]));
            }
            where.strides[term.labels.find(labels[axis])] +=
                values.extents()[axis] == 1 ? 0 : values.data.layout.strides[axis];
        }
        term.values.data.token = new_token();
        terms_.push_back(std::move(term));
    }

    /// The result, with the axes of the output. It may be a view of an operand.
    [[nodiscard]] tensor finish() {
        for (std::size_t i = 0; i < terms_.size(); ++i) {
            sum_own_labels(i);
        }
        while (terms_.size() > 1) {
            const auto [first, second] = best_pair();
            terms_[first] = contract(first, second);
            terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
        }
        return arranged(terms_[0], given_.output);
    }

private:
    /// Whether the output, or a term other than these two, has `label`.
    [[nodiscard]] bool is_needed(char label, std::size_t first, std::size_t second) const {
        bool is_found = has_label(given_.output, label);
        for (std::size_t i = 0; i < terms_.size(); ++i) {
            is_found =
                is_found || (i != first && i != second && has_label(terms_[i].labels, label));
        }
        return is_found;
    }

    [[nodiscard]] shape extents_of(const std::string& labels) const {
        shape extents;
        std::ranges::for_each(labels, [&](char one) { extents.push_back(given_.extents.at(one)); });
        return extents;
    }

    [[nodiscard]] double volume_of(const std::string& labels) const {
        double volume = 1;
        for (const char one : labels) {
            volume *= static_cast<double>(given_.extents.at(one));
        }
        return volume;
    }

    void sum_own_labels(std::size_t place) {
        labelled& term = terms_[place];
        const auto stays = [&](char label) { return is_needed(label, place, place); };
        axes summed;
        for (const char label : labels_where(term.labels, std::not_fn(stays))) {
            summed.push_back(term.labels.find(label));
        }
        if (!summed.empty()) {
            term = {algebra::evaluate(
                        algebra::reduce_along(reduction::sum, term.values.load(), summed)),
                    labels_where(term.labels, stays)};
        }
    }

    /// The greedy choice: the pair whose product frees the most memory, and then the one with the
    /// fewest multiplications. Pairs that share no label come last.
    [[nodiscard]] std::pair<std::size_t, std::size_t> best_pair() const {
        std::pair<std::size_t, std::size_t> best{0, 1};
        std::tuple least{true, std::numeric_limits<double>::infinity(), 0.0};
        for (std::size_t first = 0; first < terms_.size(); ++first) {
            for (std::size_t second = first + 1; second < terms_.size(); ++second) {
                const std::string& x = terms_[first].labels;
                const std::string& y = terms_[second].labels;
                const std::string all =
                    x + labels_where(y, [&](char c) { return !has_label(x, c); });
                const std::string left =
                    labels_where(all, [&](char c) { return is_needed(c, first, second); });
                const std::tuple cost{all.size() == x.size() + y.size(),
                                      volume_of(left) - volume_of(x) - volume_of(y),
                                      volume_of(all)};
                if (cost < least) {
                    least = cost;
                    best = {first, second};
                }
            }
        }
        return best;
    }

    static tensor arranged(const labelled& term, const std::string& order) {
        axes places;
        std::ranges::for_each(order, [&](char one) { places.push_back(term.labels.find(one)); });
        return {
            mapped(term.values.data, permuted_axes_map(einsum_name, term.values.extents(), places)),
            term.values.type};
    }

    /// The matrices that have each group of labels as one axis. It is a view where the strides
    /// allow.
    [[nodiscard]] tensor as_matrices(const labelled& term, const std::string& stack,
                                     const std::string& rows, const std::string& columns) const {
        tensor turned = arranged(term, stack + rows + columns);
        if (ir::checked_count(einsum_name, turned.extents()) < 0) {
            fail<shape_error>(einsum_name, ": shape ", turned.extents(), " has too many elements");
        }
        shape sides = extents_of(stack);
        sides.push_back(element_count(extents_of(rows)));
        sides.push_back(element_count(extents_of(columns)));
        if (const std::optional<layout> where = ir::reshape_layout(turned.data.layout, sides)) {
            turned.data.layout = *where;
        } else {
            turned.data = evaluate_in(einsum_name, context_, *turned.load());
            turned.data.layout = ir::contiguous_layout(sides);
        }
        return turned;
    }

    [[nodiscard]] labelled contract(std::size_t first, std::size_t second) const {
        const labelled& x = terms_[first];
        const labelled& y = terms_[second];
        const auto is_shared = [&](char c) {
            return has_label(x.labels, c) && has_label(y.labels, c);
        };
        const auto stays = [&](char c) { return is_needed(c, first, second); };
        const std::string shared = labels_where(x.labels, is_shared);
        const std::string stack = labels_where(shared, stays);
        const std::string summed = labels_where(shared, std::not_fn(stays));
        const std::string rows = labels_where(x.labels, std::not_fn(is_shared));
        const std::string columns = labels_where(y.labels, std::not_fn(is_shared));
        // The last product then needs no copy for an output such as that of "ij,jk->ki".
        const bool swaps = stack + columns + rows == given_.output;
        labelled product{{}, swaps ? given_.output : stack + rows + columns};
        const shape extents = extents_of(product.labels);
        const tensor left = as_matrices(x, stack, rows, summed);
        const tensor right = as_matrices(y, stack, summed, columns);
        product.values = swaps ? algebra::matrix_product(right.transposed(), left.transposed())
                               : algebra::matrix_product(left, right);
        product.values.data.layout = ir::contiguous_layout(extents);
        return product;
    }

    const equation& given_;
    context_state& context_;
    std::vector<labelled> terms_;
};

} // namespace

view_data einsum(std::string_view subscripts, std::span<const operand> operands, dtype type) {
    const equation given{subscripts, operands};
    context_state* shared = nullptr;
    for (const operand& one : operands) {
        shared = common_context(einsum_name, shared, context_of(one));
    }
    context_state& context = context_or_current(shared);
    prepare_copy(einsum_name, context, working_type(type));
    contraction work{given, context};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        work.add(algebra::in_memory(einsum_name, operands[i], working_type(type)), given.inputs[i]);
    }
    tensor result = work.finish();
    if (operands.size() > 1 && type == result.type && ir::is_contiguous(result.data.layout)) {
        result.data.layout = ir::contiguous_layout(result.extents());
        return result.data;
    }
    return evaluate_in(einsum_name, context, *convert(einsum_name, result.borrowed(), type));
}

} // namespace kiln::detail
