// The compiled functions behind the sharded arrays of <kiln/mpi.hpp>.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <kiln/detail/core.hpp>
#include <kiln/indexing.hpp>
#include <kiln/reductions.hpp>

namespace kiln::detail::sharding {

/// kiln's private connection to the ranks of one MPI communicator.
class channel;

/// A node of a sharded expression. Arrays and views are its leaves.
struct term;
using term_ptr = std::shared_ptr<const term>;

/// Builds a plain expression from some rows of each input.
using rule = std::function<node_ptr(std::span<const operand>)>;

/// Where a statement writes.
struct target {
    dtype type;
    const term_ptr* data; ///< It points to null for a default array.
    term_ptr* resizable;  ///< The same as `data` for an array, and null for a view.
};

// Building expressions. Nothing runs.
shape global_shape(const term_ptr& value) noexcept;
channel& channel_of(const term_ptr& value);
term_ptr local_term(const operand& value);
/// The value that an array or a view has now, which later writes to it do not change.
term_ptr snapshot(const term_ptr& place);
term_ptr apply(op code, std::span<const term_ptr> operands);
term_ptr convert(const term_ptr& value, dtype type);
term_ptr tagged(const term_ptr& value, const char* name);
term_ptr map_rows(const rule& build, dtype type, std::span<const term_ptr> operands);
term_ptr indexed(const term_ptr& value, std::span<const subscript> index, bool as_view);
term_ptr transposed(const char* operation, const term_ptr& value, const axes* order, bool as_view);
term_ptr rolled(const term_ptr& value, const shifts& by, const axes* along);

// Reducing. Over the split axis these run at once, and leave every rank with the result.
term_ptr reduce(reduction what, const term_ptr& value, dtype result, const reduce_options& options);
term_ptr dot(const term_ptr& x, const term_ptr& y);
term_ptr vecdot(const term_ptr& x, const term_ptr& y, std::int64_t axis);
term_ptr closeness(const term_ptr& x, const term_ptr& y, double rtol, double atol, bool equal_nan);
/// `value` as a plain operand. Every rank must hold all of it.
operand local_operand(const term_ptr& value) noexcept;

// Running statements.
/// The references in `values` belong to the statement, so they do not count as readers whose values
/// must be preserved.
void assign(std::span<const target> targets, std::span<const term_ptr> values);
void update(op code, const target& where, term_ptr value);
/// As for plain arrays, it writes in place if the shapes are equal and `target` has a view.
void move_assign(term_ptr& target, term_ptr& source);
[[noreturn]] void refuse_named_element();
term_ptr evaluate(const term_ptr& value, dtype type, channel* over = nullptr);

// Making arrays, and moving them between ranks and files.
term_ptr make_array(const char* operation, channel& over, dtype type, const shape& extents,
                    std::optional<scalar> fill);
term_ptr make_like(const char* operation, const term_ptr& model, dtype type,
                   std::optional<scalar> fill);
term_ptr make_range(channel& over, dtype type, std::int64_t count);
term_ptr from_local(channel& over, const operand& rows);
term_ptr scatter(channel& over, const operand& whole, int root);
view_data gather(const term_ptr& value, std::optional<int> root);
void read_item(const char* operation, const term_ptr& value, void* element);
term_ptr load(channel& over, std::string_view path, dtype type);
void save(std::string_view path, const term_ptr& value);

// This rank's part of an array.
view_data own_rows(const term_ptr& whole);
std::int64_t first_own_row(const term_ptr& whole) noexcept;

} // namespace kiln::detail::sharding

namespace kiln::mpi {

/// A sharded array, view or lazy expression. It has `value_type`, `shape()`, `ndim()` and `size()`.
template <class T>
concept sharded = detail::sharded_value<T>;

} // namespace kiln::mpi

namespace kiln::detail::sharding {

/// A sharded value, a local one or a scalar.
template <class T>
concept any_operand = mpi::sharded<T> || operand_like<T>;

/// A sharded value or a local one.
template <class T>
concept any_expression = mpi::sharded<T> || expression<T>;

template <class T>
struct plain : std::type_identity<T> {};
template <mpi::sharded T>
struct plain<T> : std::type_identity<kiln::expr<value_of<T>>> {};

/// What stands for `T` on one device.
template <class T>
using plain_of = typename plain<std::remove_cvref_t<T>>::type;

/// The value of `source`. One that has no name gives it up.
template <any_operand T>
term_ptr term_of(T&& source) {
    if constexpr (mpi::sharded<T>) {
        term_ptr value = access::ref_of(source, is_expiring<T>);
        return value ? value : local_term({.type = {dtype_of<value_of<T>>}});
    } else {
        return snapshot(local_term(detail::operand_of(std::forward<T>(source))));
    }
}

/// Always false. A `static_assert` on it fails only when its template is instantiated.
template <class...>
inline constexpr bool is_supported = false;

} // namespace kiln::detail::sharding
