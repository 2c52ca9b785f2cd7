// Binary searches: `searchsorted` and `isin`.
#include <array>

#include <kiln/creation.hpp>
#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>
#include <kiln/searching.hpp>
#include <kiln/sets.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/layout.hpp"
#include "ops/indexing/index_plan.hpp"
#include "ops/sort/sort.hpp"
#include "plan/library.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The type in which the kernel reads the sorted array. The kernel converts with a cast, which is
/// wrong for a half or a complex number, so in those cases the array is converted beforehand.
dtype stored_type(dtype given, dtype compared) {
    const bool can_cast =
        given != dtype::float16 && compared != dtype::float16 && !is_complex(compared);
    return can_cast ? given : compared;
}

/// Whether these are a signed and a uint64 array, which promotion would round to double.
bool share_no_integer(operand_type first, operand_type second) {
    return is_integer(first.type) && is_integer(second.type) &&
           !is_integer(common_type(std::array{first, second}));
}

/// The type in which `other` meets the array `searched`. Unlike in arithmetic, a scalar is not
/// rounded to the array's type, unless the device lacks the double that it would need.
dtype compared_type(const context_state& context, operand_type searched, operand_type other) {
    if (share_no_integer(searched, other)) {
        return searched.type == dtype::uint64 ? dtype::uint64 : dtype::int64;
    }
    const dtype usual = common_type(std::array{searched, other});
    const dtype wide = promote(searched.type, other.type);
    return is_inexact(usual) && (context.device().info.has_double || !needs_double(wide)) ? wide
                                                                                          : usual;
}

/// A search for each of `values` in an array of the type and the context of `searched`.
class search {
public:
    search(const char* operation, const operand& searched, const operand& values)
        : operation_{operation}, values_{values}, searched_type_{searched.type.type},
          context_{context_or_current(
              common_context(operation, context_of(searched), context_of(values)))},
          type_{compared_type(context_, searched.type, values.type)},
          program_{context_, {"search", {type_, stored_type(searched_type_, type_)}}} {}

    [[nodiscard]] context_state& context() const noexcept { return context_; }

    /// -1 or 1 for an integer scalar below or above all that the array's type holds, or else 0.
    [[nodiscard]] int side_beyond_range() const {
        if (!values_.type.weak || is_inexact(type_)) {
            return 0;
        }
        const wide_int number = ir::integer_of(values_.value);
        return number < ir::lowest_of(type_) ? -1 : number > ir::highest_of(type_) ? 1 : 0;
    }

    /// `if_wrapped` is the answer for a value that wraps around when signed integers meet uint64: a
    /// negative one in a uint64 array, or one above INT64_MAX in a signed array.
    template <class Answer>
    view_data run(const char* kernel, view_data sorted, int option, Answer if_wrapped) const {
        constexpr dtype result_type = dtype_of<Answer>;
        if (stored_type(searched_type_, type_) != searched_type_) {
            sorted = contiguous(operation_, context(), operand_of(sorted, searched_type_), type_);
        }
        const view_data sought = staged_values();
        view_data result = allocate_array(operation_, context(), result_type, sought.layout.shape);
        const std::int64_t count = element_count(sought.layout.shape);
        program_.launch_each(kernel, count, plan::input(sorted.memory), sorted.layout.offset,
                             sorted.layout.strides[0], sorted.layout.shape[0],
                             plan::input(sought.memory), sought.layout.offset, count, option,
                             result.memory);
        if (!share_no_integer({searched_type_}, values_.type)) {
            return result;
        }
        const node_ptr is_wrapped = combine(op::less, make_load(dtype::int64, sought), 0);
        return evaluate_in(
            operation_, context(),
            *combine(op::where, is_wrapped, if_wrapped, make_load(result_type, result)));
    }

private:
    [[nodiscard]] view_data staged_values() const {
        if (!values_.type.weak) {
            return contiguous(operation_, context(), values_, type_);
        }
        if (is_recording && values_.expression != nullptr) {
            fail<value_error>(
                "record: ", operation_,
                " cannot follow a param; assign the param to an array, and search for that");
        }
        const ir::element_bytes bytes = ir::encode(operation_, values_.value, type_);
        view_data single = allocate_array(operation_, context(), type_, {});
        context().stream().write(*single.memory, std::span{bytes}.first(size_of(type_)));
        return single;
    }

    const char* operation_;
    const operand& values_;
    dtype searched_type_;
    context_state& context_;
    dtype type_;
    plan::library_program program_;
};

} // namespace

view_data sorted_places(const operand& sorted, const operand& values, side end) {
    const char* const operation = "searchsorted";
    if (shape_of(sorted).size() != 1) {
        fail<shape_error>(operation, ": the sorted array must have one axis, and has shape ",
                          shape_of(sorted));
    }
    const search job{operation, sorted, values};
    // The kernel follows a stride, so that a few searches never copy a long array.
    const view_data searched = sorted.data != nullptr
                                   ? *sorted.data
                                   : contiguous(operation, job.context(), sorted, sorted.type.type);
    if (const int beyond = job.side_beyond_range(); beyond != 0) {
        return make_full(operation, dtype::int64, {}, scalar{beyond < 0 ? 0 : shape_of(sorted)[0]},
                         &sorted);
    }
    return job.run("find_places", searched, end == side::right ? 1 : 0,
                   sorted.type.type == dtype::uint64 ? 0 : shape_of(sorted)[0]);
}

node_ptr in_sorted_order(const operand& unsorted, const operand& sorter) {
    const char* const operation = "searchsorted";
    const shape& extents = shape_of(unsorted);
    if (extents.size() != 1 || shape_of(sorter) != extents) {
        fail<shape_error>(operation, ": an array of shape ", extents, " and a sorter of shape ",
                          shape_of(sorter), " must have one axis, of the same extent");
    }
    index_plan plan{ir::index_user::searchsorted, extents, {extents}};
    plan.add_indices(convert(operation, sorter, sorter.type.type), 0);
    return plan.gather(*convert(operation, unsorted, unsorted.type.type));
}

view_data membership(const operand& values, const operand& candidates, bool invert) {
    const char* const operation = "isin";
    if (candidates.type.weak) {
        context_state& context = context_or_current(context_of(values));
        const node_ptr widened =
            convert(operation, values, compared_type(context, values.type, candidates.type));
        const node_ptr is_equal =
            detail::apply(op::equal, std::array{operand_of(widened), candidates});
        return evaluate_in(operation, context, *combine(op::not_equal, is_equal, invert));
    }
    const search job{operation, candidates, values};
    const std::int64_t count = element_count(shape_of(candidates));
    view_data sorted =
        sort_rows(operation, job.context(), candidates, count, {.values = true}).values;
    sorted.layout = ir::contiguous_layout({count});
    if (job.side_beyond_range() != 0) {
        return make_full(operation, dtype::boolean, {}, scalar{invert}, &candidates);
    }
    return job.run("find_members", sorted, invert ? 1 : 0, invert);
}

} // namespace kiln::detail
