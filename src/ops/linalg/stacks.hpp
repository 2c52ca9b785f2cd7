// Stacks of matrices as the kernels of linear algebra take them, and what every operation does with
// them: reading operands, making results and copying.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "array/node.hpp"
#include "plan/library.hpp"

namespace kiln::detail::algebra {

/// `count` matrices that are evenly spaced in one storage. The default is no matrices at all.
struct matrices {
    storage_ptr memory;
    dtype type = dtype::float32;
    std::int64_t count = 0;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t offset = 0; ///< This and the three strides are in elements.
    std::int64_t next = 0;
    std::int64_t down = 0;
    std::int64_t across = 0;
    bool is_conjugated = false; ///< It stands for the conjugates of what is in memory.

    [[nodiscard]] bool empty() const noexcept { return count * rows * columns == 0; }
    [[nodiscard]] matrices block(std::int64_t top, std::int64_t left, std::int64_t height,
                                 std::int64_t width) const;
    /// The block from this element to the last.
    [[nodiscard]] matrices from(std::int64_t top, std::int64_t left) const {
        return block(top, left, rows - top, columns - left);
    }
    [[nodiscard]] matrices transposed() const;
    [[nodiscard]] matrices adjoint() const;
    [[nodiscard]] matrices upside_down() const;
    /// The main diagonal, as a column.
    [[nodiscard]] matrices diagonal() const;
    /// The same elements, which must lie in C order, as matrices of another shape.
    [[nodiscard]] matrices regrouped(std::int64_t height, std::int64_t width) const;
};

/// The three arguments of a kernel's `MATRICES` or `FAULT_PARAMETERS`.
using argument_triple = std::array<runtime::argument, 3>;

argument_triple to_read(const matrices& stack);
argument_triple to_write(const matrices& stack);
argument_triple to_update(const matrices& stack);

/// `library_program::launch`, which also takes arrays of arguments.
template <class... Arguments>
void launch_with(const plan::library_program& program, std::string_view kernel, std::int64_t groups,
                 const Arguments&... arguments) {
    const auto listed = [](const auto& one) {
        if constexpr (requires { one.begin(); }) {
            return one;
        } else {
            return std::array{plan::as_argument(one)};
        }
    };
    std::apply([&](const auto&... all) { program.launch(kernel, groups, all...); },
               std::tuple_cat(listed(arguments)...));
}

/// A new array, and its elements as matrices.
struct new_stack {
    view_data array;
    matrices stack;
};

/// The parts of a matrix that a copy keeps. The others become zeros. The values are the bits of
/// `keeps` in `copy_matrices` of teams.cl.
enum class kept : std::uint8_t { nothing = 0, lower = 3, upper = 6, all = 7 };

struct lapack_routines;

/// One call of a function of `kiln::linalg`. This class and those that use it compile all their
/// programs in their constructors, so that a new size never compiles.
class stack_job {
public:
    stack_job(const char* operation, dtype type, const operand& first, const operand& second);
    stack_job(const char* operation, dtype type, const operand& only)
        : stack_job{operation, type, only, only} {}

    [[nodiscard]] const char* operation() const noexcept { return operation_; }
    [[nodiscard]] dtype type() const noexcept { return type_; }
    [[nodiscard]] context_state& context() const noexcept { return context_; }
    [[nodiscard]] const plan::library_program& copier() const noexcept { return copier_; }

    /// `value` in memory, in the job's type.
    [[nodiscard]] view_data evaluated(const operand& value) const;
    /// The matrices of `data`, broadcast to the axes `stack`. They are copied only if they are not
    /// evenly spaced.
    [[nodiscard]] matrices read(const view_data& data, const shape& stack) const;

    /// A result with the axes `stack` and then `sides`. With one side, its matrices are columns.
    [[nodiscard]] new_stack result(const shape& stack, const shape& sides, dtype type) const;
    [[nodiscard]] new_stack result(const shape& stack, const shape& sides) const {
        return result(stack, sides, type_);
    }
    /// Uninitialised matrices in C order.
    [[nodiscard]] matrices temporary(std::int64_t count, std::int64_t rows,
                                     std::int64_t columns) const;

    /// `source` may be `target` itself.
    void copy(const matrices& source, const matrices& target, kept parts = kept::all) const;
    void set_identity(const matrices& target) const;

    /// Lets a kernel log the faulty matrices that it finds, unless the job is quiet.
    [[nodiscard]] argument_triple faults() const;
    /// From now on a singular matrix is no error, and gives results that are not finite.
    void keep_quiet() noexcept { is_quiet_ = true; }

    /// LAPACK, if it can work in the device's own memory and a matrix `is_large`. Otherwise null.
    [[nodiscard]] const lapack_routines* lapack_if(bool is_large) const noexcept;
    /// LAPACK on any device. If kiln was built without it, this throws an `error` that names the
    /// shape of `needy`.
    [[nodiscard]] const lapack_routines& lapack_for(const matrices& needy) const;

private:
    void copy(const matrices& source, const matrices& target, kept parts, int diagonal) const;

    const char* operation_;
    dtype type_;
    context_state& context_;
    plan::library_program copier_;
    bool is_quiet_ = false;
};

/// The axes before the last two. Throws `shape_error` if there are not two, or if they differ and
/// the matrices `must_be_square`.
shape stack_of(const char* operation, const shape& extents, bool must_be_square);

} // namespace kiln::detail::algebra
