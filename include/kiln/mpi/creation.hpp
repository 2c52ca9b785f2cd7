// Functions that make sharded arrays, in the current context. Of `n` rows over `p` ranks, each rank
// gets `n / p`, and the first `n % p` ranks one more.
#pragma once

#include <optional>
#include <type_traits>

#include <kiln/creation.hpp>
#include <kiln/files.hpp>
#include <kiln/mpi/array.hpp>

namespace kiln::detail::sharding {

template <class T>
mpi::array<T> filled(const char* operation, const mpi::communicator& ranks, const shape& extents,
                     std::optional<scalar> fill) {
    return access::make<mpi::array<T>>(
        make_array(operation, *access::data_of(ranks), dtype_of<T>, extents, fill));
}

template <class T, class X>
auto filled_like(const char* operation, const X& x, std::optional<scalar> fill) {
    using result = chosen_or<T, value_of<X>>;
    return access::make<mpi::array<result>>(
        make_like(operation, term_of(x), dtype_of<result>, fill));
}

} // namespace kiln::detail::sharding

namespace kiln {

namespace mpi {

/// A sharded array whose elements are not initialised. \badshape \waitsfor the other ranks.
template <detail::element T = double>
[[nodiscard]] array<T> empty(const shape& extents, const communicator& ranks = world()) {
    return detail::sharding::filled<T>("empty", ranks, extents, std::nullopt);
}

/// A sharded array of zeros. \badshape \waitsfor the other ranks.
template <detail::element T = double>
[[nodiscard]] array<T> zeros(const shape& extents, const communicator& ranks = world()) {
    return detail::sharding::filled<T>("zeros", ranks, extents, detail::scalar{0});
}

/// A sharded array of ones. \badshape \waitsfor the other ranks.
template <detail::element T = double>
[[nodiscard]] array<T> ones(const shape& extents, const communicator& ranks = world()) {
    return detail::sharding::filled<T>("ones", ranks, extents, detail::scalar{1});
}

/// A sharded array with `value` in every element. \badshape \badvalue \waitsfor the other ranks.
template <class T = void, detail::number Value>
[[nodiscard]] auto full(const shape& extents, Value value, const communicator& ranks = world()) {
    return detail::sharding::filled<detail::chosen_or<T, detail::natural_type<Value>>>(
        "full", ranks, extents, detail::scalar{value});
}

/// As `empty`, with the shape, ranks and context of `x`, and its element type unless `T` is given.
/// \usual \nowait
template <class T = void, sharded X>
[[nodiscard]] auto empty_like(const X& x) {
    return detail::sharding::filled_like<T>("empty_like", x, std::nullopt);
}

/// As `zeros`, with the shape, ranks and context of `x`. \usual \nowait
template <class T = void, sharded X>
[[nodiscard]] auto zeros_like(const X& x) {
    return detail::sharding::filled_like<T>("zeros_like", x, detail::scalar{0});
}

/// As `ones`, with the shape, ranks and context of `x`. \usual \nowait
template <class T = void, sharded X>
[[nodiscard]] auto ones_like(const X& x) {
    return detail::sharding::filled_like<T>("ones_like", x, detail::scalar{1});
}

/// As `full`, with the shape, ranks and context of `x`. \badvalue \nowait
template <class T = void, sharded X, detail::number Value>
[[nodiscard]] auto full_like(const X& x, Value value) {
    return detail::sharding::filled_like<T>("full_like", x, detail::scalar{value});
}

/// 0, 1 and so on, short of `stop`: the number of each row. \usual \waitsfor the other ranks.
template <detail::element T = std::int64_t>
    requires(!std::is_same_v<T, bool>)
[[nodiscard]] array<T> arange(detail::any_integer stop, const communicator& ranks = world()) {
    return detail::access::make<array<T>>(detail::sharding::make_range(
        *detail::access::data_of(ranks), detail::dtype_of<T>, stop.value));
}

/// Shards a local value that is the same on every rank. Each computes only its own rows, so a lazy
/// `x`, such as a random draw, may be larger than any one device. \usual \waitsfor the other ranks.
template <class T = void, expression X>
[[nodiscard]] auto asarray(const X& x, const communicator& ranks = world()) {
    using result = detail::chosen_or<T, detail::value_of<X>>;
    return detail::access::make<array<result>>(detail::sharding::evaluate(
        detail::sharding::term_of(x), detail::dtype_of<result>, detail::access::data_of(ranks)));
}

/// Shards the local value of the rank `root`. On the other ranks, only the element type of `x`
/// matters. The root holds the whole on the host.
/// \throws shape_error if the value has no axis.
/// \badroot \waits
template <expression X>
[[nodiscard]] auto scatter(const X& x, int root = 0, const communicator& ranks = world()) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::sharding::scatter(*detail::access::data_of(ranks), detail::operand_of(x), root));
}

/// Joins a copy of each rank's own `rows`, of which it may have any number, in the order of rank.
/// \throws shape_error if `rows` has no axis.
/// \waitsfor the other ranks' numbers of rows.
template <expression X>
[[nodiscard]] auto from_local(const X& rows, const communicator& ranks = world()) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::sharding::from_local(*detail::access::data_of(ranks), detail::operand_of(rows)));
}

/// Reads a .npy file as `kiln::load` does, each rank its own rows. All ranks must see the same file
/// system. A file in Fortran order briefly takes twice a rank's share of memory.
/// \throws io_error on every rank, if one of them fails.
/// \waits
template <detail::element T>
[[nodiscard]] array<T> load(detail::file_path path, const communicator& ranks = world()) {
    return detail::access::make<array<T>>(
        detail::sharding::load(*detail::access::data_of(ranks), path.text, detail::dtype_of<T>));
}

} // namespace mpi

using mpi::empty_like, mpi::full_like, mpi::ones_like, mpi::zeros_like;

} // namespace kiln
