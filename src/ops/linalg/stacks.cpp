#include "ops/linalg/stacks.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/layout.hpp"
#include "ir/matrix_site.hpp"
#include "ir/shape.hpp"
#include "ops/linalg/lapack.hpp"
#include "ops/linalg/tensor.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail::algebra {

namespace {

using runtime::argument;

argument_triple arguments_for(const matrices& stack, ir::storage_use use) {
    return {argument::buffer(stack.empty() ? nullptr : stack.memory.get(), use),
            argument::value(std::array{stack.offset, stack.next}),
            argument::value(std::array{stack.down, stack.across})};
}

} // namespace

matrices matrices::block(std::int64_t top, std::int64_t left, std::int64_t height,
                         std::int64_t width) const {
    matrices part = *this;
    part.offset += top * down + left * across;
    part.rows = height;
    part.columns = width;
    return part;
}

matrices matrices::transposed() const {
    matrices turned = *this;
    std::swap(turned.rows, turned.columns);
    std::swap(turned.down, turned.across);
    return turned;
}

matrices matrices::adjoint() const {
    matrices turned = transposed();
    turned.is_conjugated = is_complex(type) && !is_conjugated;
    return turned;
}

matrices matrices::upside_down() const {
    matrices flipped = block(rows - 1, 0, rows, columns);
    flipped.down = -down;
    return flipped;
}

matrices matrices::diagonal() const {
    matrices line = block(0, 0, std::min(rows, columns), 1);
    line.down += across;
    return line;
}

matrices matrices::regrouped(std::int64_t height, std::int64_t width) const {
    return {memory,         type,  count * rows * columns / (height * width),
            height,         width, offset,
            height * width, width, 1};
}

argument_triple to_read(const matrices& stack) {
    return arguments_for(stack, ir::storage_use::read);
}

argument_triple to_write(const matrices& stack) {
    const bool is_whole = !stack.empty() && std::cmp_equal(stack.count * stack.rows *
                                                               stack.columns * size_of(stack.type),
                                                           stack.memory->size);
    return arguments_for(stack,
                         is_whole ? ir::storage_use::write_all : ir::storage_use::write_part);
}

argument_triple to_update(const matrices& stack) {
    return arguments_for(stack, ir::storage_use::update);
}

stack_job::stack_job(const char* operation, dtype type, const operand& first, const operand& second)
    : operation_{operation}, type_{type},
      context_{
          context_or_current(common_context(operation, context_of(first), context_of(second)))},
      copier_{context_, {"matrix_copies", {type}}} {
    prepare_copy(operation, context_, type);
}

view_data stack_job::evaluated(const operand& value) const {
    return in_memory(operation_, value, type_).data;
}

matrices stack_job::read(const view_data& data, const shape& stack) const {
    const shape sides{element_count(stack), data.layout.shape[-2], data.layout.shape[-1]};
    shape extents = stack;
    extents.push_back(sides[1]);
    extents.push_back(sides[2]);
    view_data whole = mapped(data, broadcast_map(data.layout.shape, extents));
    std::optional<layout> where = ir::reshape_layout(whole.layout, sides);
    if (!where) {
        whole = evaluate_in(operation_, context_, *make_load(type_, whole));
        where = ir::contiguous_layout(sides);
    }
    return {whole.memory,     type_,         sides[0],          sides[1],
            sides[2],         where->offset, where->strides[0], where->strides[1],
            where->strides[2]};
}

new_stack stack_job::result(const shape& stack, const shape& sides, dtype type) const {
    shape extents = stack;
    std::ranges::for_each(sides, [&](std::int64_t side) { extents.push_back(side); });
    const view_data array = allocate_array(operation_, context_, type, extents);
    const std::int64_t columns = sides.size() > 1 ? sides[1] : 1;
    return {array,
            {array.memory, type, element_count(stack), sides[0], columns, 0, sides[0] * columns,
             columns, 1}};
}

matrices stack_job::temporary(std::int64_t count, std::int64_t rows, std::int64_t columns) const {
    return result({count}, {rows, columns}).stack;
}

void stack_job::copy(const matrices& source, const matrices& target, kept parts) const {
    copy(source, target, parts, 0);
}

void stack_job::set_identity(const matrices& target) const { copy({}, target, kept::nothing, 1); }

void stack_job::copy(const matrices& source, const matrices& target, kept parts,
                     int diagonal) const {
    // Neighbours in the kernel write along a row.
    if (std::abs(target.down) < std::abs(target.across)) {
        const kept mirrored = parts == kept::lower   ? kept::upper
                              : parts == kept::upper ? kept::lower
                                                     : parts;
        return copy(source.transposed(), target.transposed(), mirrored, diagonal);
    }
    const auto [height, width] = copier_.device().cpu_form ? std::pair{32, 32} : std::pair{8, 1};
    const std::int64_t squares =
        target.count * divide_up(target.rows, height) * divide_up(target.columns, width);
    launch_with(copier_, "copy_matrices", copier_.groups_for_each(squares), target.count,
                target.rows, target.columns, to_read(source), to_write(target),
                static_cast<int>(parts), diagonal, int{source.is_conjugated});
}

argument_triple stack_job::faults() const {
    return {is_quiet_ ? argument::buffer(nullptr) : argument::fault_log(),
            argument::value(std::uint32_t{0}),
            argument::value(is_quiet_ ? 0 : ir::matrix_site::site_of(operation_))};
}

const lapack_routines* stack_job::lapack_if(bool is_large) const noexcept {
    const runtime::device& device = context_.device();
    return is_large && device.target.cpu_form && device.runs_host_functions ? lapack() : nullptr;
}

const lapack_routines& stack_job::lapack_for(const matrices& needy) const {
    if (lapack() == nullptr) {
        fail<error>(operation_, ": a matrix of shape ", shape{needy.rows, needy.columns},
                    " and type ", type_,
                    " needs LAPACK, and kiln was built without it; install libopenblas-dev "
                    "and liblapacke-dev, and build kiln again");
    }
    return *lapack();
}

shape stack_of(const char* operation, const shape& extents, bool must_be_square) {
    if (extents.size() < 2 || (must_be_square && extents[-1] != extents[-2])) {
        fail<shape_error>(operation, ": shape ", extents, " does not end in a ",
                          must_be_square ? "square" : "matrix");
    }
    return shape{std::span{extents.begin(), extents.size() - 2}};
}

} // namespace kiln::detail::algebra
