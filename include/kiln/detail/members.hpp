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

/// What index arrays give where a basic index gives `Part`: it is writable if that is.
template <class Part, class T>
using chosen_part = std::conditional_t<std::is_same_v<Part, view<T>>, selection<T>, expr<T>>;

template <class Result, class Source>
Result make_part(const Source& source, const axis_map& map) {
    if constexpr (is_view<Result>) {
        return access::make<Result>(mapped(access::data_of(source), map));
    } else {
        return access::make<Result>(mapped(operand_of(source), map));
    }
}

/// `Self` supplies `shape()`. `Part` and `ConstPart` are what indexing it gives.
template <class Self, class T, class Part, class ConstPart = Part>
class members : public expression_base {
public:
    using value_type = T;

    /// The number of axes.
    [[nodiscard]] int ndim() const noexcept(!is_selection<Self>) { return ndim_of(self().shape()); }
    /// The number of elements.
    [[nodiscard]] std::int64_t size() const noexcept(!is_selection<Self>) {
        return element_count(self().shape());
    }

    /// The only element, read from the device. Waits. Throws `value_error` unless `size()` is 1.
    [[nodiscard]] T item() const { return read_item("item"); }
    /// The truth of the only element. Waits. Throws `value_error` unless `size()` is 1.
    explicit operator bool() const { return read_item("bool") != T{}; }

    /// NumPy's basic indexing, with integers, `slice`, `_`, `newaxis` and `ellipsis`.
    template <basic_index... Index>
    Part operator()(const Index&... index) {
        return select<Part>(std::array<subscript, sizeof...(Index)>{index...});
    }
    template <basic_index... Index>
    ConstPart operator()(const Index&... index) const {
        return select<ConstPart>(std::array<subscript, sizeof...(Index)>{index...});
    }

    /// NumPy's advanced indexing: integer arrays and masks, among any basic indices.
    template <class... Index>
        requires advanced_index<Index...>
    chosen_part<Part, T> operator()(const Index&... index) {
        return choose<chosen_part<Part, T>>(entries_of(index...));
    }
    template <class... Index>
        requires advanced_index<Index...>
    chosen_part<ConstPart, T> operator()(const Index&... index) const {
        return choose<chosen_part<ConstPart, T>>(entries_of(index...));
    }

    /// Either with one index.
    template <any_index Index>
    auto operator[](const Index& index) {
        return (*this)(index);
    }
    template <any_index Index>
    auto operator[](const Index& index) const {
        return (*this)(index);
    }

    /// Basic indexing in NumPy's own syntax, parsed at compile time: `m["1:-1, ::2"]`.
    Part operator[](const index_literal& index) {
        return index.with_entries(
            [this](auto entries) { return this->template select<Part>(entries); });
    }
    ConstPart operator[](const index_literal& index) const {
        return index.with_entries(
            [this](auto entries) { return this->template select<ConstPart>(entries); });
    }

private:
    [[nodiscard]] const Self& self() const noexcept { return static_cast<const Self&>(*this); }

    template <class Result>
    [[nodiscard]] Result select(std::span<const subscript> index) const {
        if constexpr (is_view<Result>) {
            return access::make_with<Result>(
                [&] { return indexed(access::data_of(self()), index); });
        } else {
            return make_part<Result>(self(), index_map(self().shape(), index));
        }
    }

    template <class Result>
    [[nodiscard]] Result choose(std::span<const index_entry> index) const {
        if constexpr (is_selection<Result>) {
            return access::make<Result>(selected(operand_of(self()), index));
        } else {
            return access::make<Result>(gathered(operand_of(self()), index));
        }
    }

    [[nodiscard]] T read_item(const char* operation) const {
        T value{};
        download_item(operation, operand_of(self()), &value);
        return value;
    }
};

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
