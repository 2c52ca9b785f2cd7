// How the sharded classes are told apart, indexed and written to.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/detail/sharding.hpp>
#include <kiln/mpi/communicator.hpp>

namespace kiln::mpi {

template <detail::element T>
class array;

template <class T>
    requires detail::element<std::remove_const_t<T>>
class view;

template <detail::element T>
class expr;

} // namespace kiln::mpi

namespace kiln::detail::bases {

template <class T>
class sharded_lazy;
template <class T>
class sharded_indexed_view;

} // namespace kiln::detail::bases

namespace kiln::detail::sharding {

template <class T>
using lazy = bases::sharded_lazy<T>;

template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<mpi::view<T>> = true;
template <class T>
inline constexpr bool is_view<bases::sharded_indexed_view<T>> = true;

template <class X>
concept any_view = is_view<std::remove_cvref_t<X>>;
template <class X>
concept any_array = std::is_same_v<std::remove_cvref_t<X>, mpi::array<value_of<X>>>;

/// A non-const sharded array, a sharded view of non-const elements, or a non-const result that has
/// a name.
template <class X>
concept writable =
    mpi::sharded<X> &&
    (std::is_same_v<X, lazy<value_of<X>>&> || std::is_same_v<X, mpi::expr<value_of<X>>&> ||
     std::is_same_v<std::remove_reference_t<X>, mpi::array<value_of<X>>> ||
     std::is_base_of_v<mpi::view<value_of<X>>, std::remove_cvref_t<X>>);

template <class X>
using viewed_element = std::conditional_t<writable<X>, value_of<X>, const value_of<X>>;

/// What indexing or transposing `X` gives: a view, or else another expression.
template <class X>
using part_of = std::conditional_t<writable<X> || any_array<X> || any_view<X>,
                                   mpi::view<viewed_element<X>>, lazy<value_of<X>>>;

/// Reaches the private parts of the sharded classes.
struct insider {
    template <class X>
    static const term_ptr& held(const X& x) noexcept {
        return x.held();
    }

    /// Makes `x` an element, which keeps the value that it has now.
    template <class T>
    static void keep_value(mpi::view<T>& x) {
        x.kept_ = snapshot(x.data_);
    }

    template <class T>
    static term_ptr& place(const mpi::view<T>& x, bool is_temporary) {
        if (x.kept_ && !is_temporary) {
            refuse_named_element();
        }
        x.kept_ = nullptr;
        return x.data_;
    }
};

/// The array or the view that `x` is. A named result becomes an array first.
template <class X>
term_ptr& place_of(X&& x) {
    if constexpr (any_view<X>) {
        return insider::place(x, is_expiring<X>);
    } else if constexpr (any_array<X>) {
        return access::data_of(x);
    } else {
        mpi::array<value_of<X>>& evaluated = x;
        return access::data_of(evaluated);
    }
}

/// `change(term, as_view)` applied to `x`.
template <class Part, class X, class Change>
Part make_part(X&& x, const Change& change) {
    if constexpr (is_view<Part>) {
        const term_ptr& place = place_of(std::forward<X>(x));
        return access::make<Part>(
            change(place ? place : local_term({.type = {dtype_of<value_of<X>>}}), true));
    } else {
        return access::make<Part>(change(term_of(std::forward<X>(x)), false));
    }
}

/// How `members` indexes and reads sharded values, as `on_one_device` does for plain ones.
struct over_ranks {
    using base = bases::sharded_base;

    template <class... Index>
    static constexpr bool is_advanced = (any_expression<Index> || ...);

    template <spelling How, class Source>
    static auto select(Source&& source, std::span<const subscript> index) {
        using part = std::conditional_t<How == spelling::integers && is_view<part_of<Source>>,
                                        bases::sharded_indexed_view<viewed_element<Source>>,
                                        part_of<Source>>;
        part made =
            make_part<part>(std::forward<Source>(source), [&](const term_ptr& whole, bool as_view) {
                return sharding::indexed(whole, index, as_view);
            });
        if constexpr (is_view<part>) {
            if (made.ndim() == 0 && are_positions(index)) {
                insider::keep_value(made);
            }
        }
        return made;
    }

    template <class Source, class... Index>
    static lazy<value_of<Source>> choose(Source&& /*source*/, Index&&... /*index*/) {
        static_assert(is_supported<Index...>,
                      "a sharded array takes no index array or mask: write u = where(mask, x, u), "
                      "or index u.local() or kiln::mpi::gather(u)");
        return {};
    }

    template <class Source>
    static void read(const char* operation, const Source& source, void* element) {
        read_item(operation, term_of(source), element);
    }
};

} // namespace kiln::detail::sharding
