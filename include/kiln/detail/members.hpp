// The members that arrays, views and expressions have in common.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include <kiln/detail/core.hpp>
#include <kiln/detail/selector.hpp>

namespace kiln {

template <detail::element T>
class array;

template <class T>
    requires detail::element<std::remove_const_t<T>>
class view;

template <detail::element T>
class expr;

template <detail::element T>
class selection;

} // namespace kiln

namespace kiln::detail {

/// What indexing or transposing `Source` gives: a view of an array, or another expression.
template <class Source>
struct part;
template <class T>
struct part<array<T>> : std::type_identity<view<T>> {};
template <class T>
struct part<const array<T>> : std::type_identity<view<const T>> {};
template <class T>
struct part<view<T>> : std::type_identity<view<T>> {};
template <class T>
struct part<const view<T>> : std::type_identity<view<T>> {};
template <class T>
struct part<expr<T>> : std::type_identity<expr<T>> {};
template <class T>
struct part<const expr<T>> : std::type_identity<expr<T>> {};
template <class T>
struct part<selection<T>> : std::type_identity<expr<T>> {};
template <class T>
struct part<const selection<T>> : std::type_identity<expr<T>> {};

template <class Source>
using part_of = typename part<std::remove_reference_t<Source>>::type;

template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<view<T>> = true;

template <class T>
inline constexpr bool is_selection = false;
template <class T>
inline constexpr bool is_selection<selection<T>> = true;

template <class Result, class Source>
Result make_part(const Source& source, const axis_map& map) {
    if constexpr (is_view<Result>) {
        return access::make<Result>(mapped(access::data_of(source), map));
    } else {
        return access::make<Result>(mapped(operand_of(source), map));
    }
}

/// How the members below work on the values of one device. <kiln/mpi/array.hpp> has its twin.
struct on_one_device {
    using base = bases::expression_base;

    template <class... Index>
    static constexpr bool is_advanced = advanced_index<Index...>;

    template <class Part, class Source>
    static Part select(const Source& source, std::span<const subscript> index) {
        if constexpr (is_view<Part>) {
            return access::make_with<Part>([&] { return indexed(access::data_of(source), index); });
        } else {
            return make_part<Part>(source, index_map(source.shape(), index));
        }
    }

    /// The result is writable if `Part`, which a basic index gives, is.
    template <class Part, class Source, class... Index>
    static auto choose(const Source& source, const Index&... index) {
        using value = value_of<Source>;
        const auto entries = entries_of(index...);
        if constexpr (std::is_same_v<Part, view<value>>) {
            return access::make<selection<value>>(selected(operand_of(source), entries));
        } else {
            return access::make<expr<value>>(gathered(operand_of(source), entries));
        }
    }

    template <class Source>
    static void read(const char* operation, const Source& source, void* element) {
        download_item(operation, operand_of(source), element);
    }
};

namespace bases {

/// `Self` supplies `shape()`. `Part` and `ConstPart` are what indexing it gives.
template <class Self, class T, class Part, class ConstPart = Part, class Home = on_one_device>
class members : public Home::base {
public:
    using value_type = T;

    /// The number of axes.
    [[nodiscard]] int ndim() const noexcept(!is_selection<Self>) { return ndim_of(self().shape()); }

    /// The number of elements.
    [[nodiscard]] std::int64_t size() const noexcept(!is_selection<Self>) {
        return element_count(self().shape());
    }

    /// The only element, read from the device. Waits. Throws `value_error` unless `size()` is 1.
    [[nodiscard]] T item() const { return only_element("item"); }

    /// The truth of the only element. Waits. Throws `value_error` unless `size()` is 1.
    explicit operator bool() const { return only_element("bool") != T{}; }

    /// NumPy's basic indexing, with integers, `slice`, `_`, `newaxis` and `ellipsis`.
    template <basic_index... Index>
    Part operator()(const Index&... index) {
        return part<Part>(std::array<subscript, sizeof...(Index)>{index...});
    }
    template <basic_index... Index>
    ConstPart operator()(const Index&... index) const {
        return part<ConstPart>(std::array<subscript, sizeof...(Index)>{index...});
    }

    /// NumPy's advanced indexing: integer arrays and masks, among any basic indices.
    template <class... Index>
        requires(Home::template is_advanced<Index...>)
    auto operator()(const Index&... index) {
        return Home::template choose<Part>(self(), index...);
    }
    template <class... Index>
        requires(Home::template is_advanced<Index...>)
    auto operator()(const Index&... index) const {
        return Home::template choose<ConstPart>(self(), index...);
    }

    /// Either with one index.
    template <class Index>
        requires basic_index<Index> || (Home::template is_advanced<Index>)
    auto operator[](const Index& index) {
        return (*this)(index);
    }
    template <class Index>
        requires basic_index<Index> || (Home::template is_advanced<Index>)
    auto operator[](const Index& index) const {
        return (*this)(index);
    }

    /// Basic indexing in NumPy's own syntax, parsed at compile time: `m["1:-1, ::2"]`.
    Part operator[](const index_literal& index) {
        return index.with_entries(
            [this](auto entries) { return this->template part<Part>(entries); });
    }
    ConstPart operator[](const index_literal& index) const {
        return index.with_entries(
            [this](auto entries) { return this->template part<ConstPart>(entries); });
    }

private:
    [[nodiscard]] const Self& self() const noexcept { return static_cast<const Self&>(*this); }

    template <class Result>
    [[nodiscard]] Result part(std::span<const subscript> index) const {
        return Home::template select<Result>(self(), index);
    }

    [[nodiscard]] T only_element(const char* operation) const {
        T value{};
        Home::read(operation, self(), &value);
        return value;
    }
};

} // namespace bases

template <class T>
destination destination_of(array<T>& target) noexcept {
    return {dtype_of<T>, &access::data_of(target), &access::data_of(target)};
}

template <element T>
destination destination_of(const view<T>& target) noexcept {
    return {dtype_of<T>, &access::data_of(target), nullptr};
}

/// A non-const array, or a view of non-const elements.
template <class T>
concept writable = requires(T& target) { detail::destination_of(target); };

template <class Target, class Value>
void assign_one(Target& target, const Value& value) {
    const destination where = destination_of(target);
    const operand what = operand_of(value);
    assign({&where, 1}, {&what, 1});
}

} // namespace kiln::detail
