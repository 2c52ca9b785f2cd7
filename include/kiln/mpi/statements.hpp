// Running sharded expressions: into new arrays, into several destinations, onto ranks or to a file.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <type_traits>

#include <kiln/files.hpp>
#include <kiln/mpi/array.hpp>

namespace kiln {

namespace mpi {

/// A new sharded array that holds the values of `x`. \usual \exchanges
template <sharded X>
[[nodiscard]] array<detail::value_of<X>> eval(const X& x) {
    return x;
}

/// Does `target = value`, even where `=` refuses because `target` is a named view and `value` is a
/// view. \assigns \exchanges
template <detail::sharding::writable Target, detail::sharding::assignable_to<Target> Value>
void assign(Target&& target, Value&& value) {
    detail::sharding::write(std::forward<Target>(target), std::forward<Value>(value));
}

/// Several assignments as one statement, in which all reads precede all writes. Targets whose rows
/// are on the same ranks share one exchange of halos.
/// \throws value_error if two targets overlap.
/// \likewise
template <detail::sharding::writable... Targets, detail::sharding::any_operand... Values>
    requires(sizeof...(Targets) == sizeof...(Values) && sizeof...(Targets) > 0) &&
            (detail::sharding::assignable_to<Values, Targets> && ...)
void assign(std::tuple<Targets...> targets, Values&&... values) {
    static_assert(((std::is_reference_v<Targets> || detail::sharding::is_view<Targets>)&&...),
                  "this tuple holds a copy of an array: use std::tie or std::forward_as_tuple");
    const std::array what{detail::sharding::term_of(std::forward<Values>(values))...};
    const auto list = [](auto&&... one) {
        return std::array{detail::sharding::target_of(std::forward<decltype(one)>(one))...};
    };
    detail::sharding::assign(std::apply(list, std::move(targets)), what);
}

/// The whole of `x` as a local array, on every rank. It passes through the host's memory.
/// \throws value_error if `x` has 2^31 rows or more.
/// \waits
template <sharded X>
[[nodiscard]] auto gather(const X& x) {
    return detail::access::make<kiln::array<detail::value_of<X>>>(
        detail::sharding::gather(detail::sharding::term_of(x), std::nullopt));
}

/// The whole of `x` on the rank `root`. The others get an array of shape `{0}`. \badroot \waits
template <sharded X>
[[nodiscard]] auto gather(const X& x, int root) {
    return detail::access::make<kiln::array<detail::value_of<X>>>(
        detail::sharding::gather(detail::sharding::term_of(x), root));
}

/// Writes `x` as one .npy file, each rank its own rows. If that fails, an older file stays whole.
/// \throws io_error on every rank, if one of them fails.
/// \waits
template <sharded X>
void save(detail::file_path path, const X& x) {
    detail::sharding::save(path.text, detail::sharding::term_of(x));
}

} // namespace mpi

using mpi::assign, mpi::eval, mpi::save;

} // namespace kiln
