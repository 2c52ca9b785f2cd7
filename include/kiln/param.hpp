// Scalars that can change after an expression or a graph has been made.
#pragma once

#include <kiln/detail/operand.hpp>
#include <kiln/tag.hpp>

namespace kiln {

namespace detail {

node_ptr make_param(const scalar& value);
const scalar& value_of_param(const node& source) noexcept;
void set_param(node& source, const scalar& value) noexcept;

namespace bases {

/// A param under a name. `Anchor` is as for `tagged_scalar`.
template <number T, class Anchor = shape>
class tagged_param : public operand_base {
public:
    using value_type = T;

    tagged_param(const operand& source, const char* name) noexcept
        : source_{node_ptr::share(source.expression)}, name_{name} {}

private:
    friend struct detail::access;

    [[nodiscard]] operand as_ref(bool /*is_temporary*/) const noexcept {
        return {.type = operand_type_of<T>(),
                .expression = source_.get(),
                .value = value_of_param(*source_),
                .tag = name_};
    }

    node_ptr source_;
    const char* name_;
};

} // namespace bases

} // namespace detail

/// A scalar that is read when a statement or `graph::run` is issued, rather than when the
/// expression is written. It promotes as a plain scalar does. As with arrays, a copy is
/// independent, and expressions and graphs follow a param that is moved. An integer one can also be
/// an index, or outside a recording the bound of a slice.
template <detail::element T>
class param : public detail::bases::operand_base {
public:
    /// The type of the value.
    using value_type = T;

    /// A param of 0. \inrecord \nowait
    param() : param{T{}} {}
    /// A param of `value`. \likewise
    explicit param(T value) : value_{value}, source_{detail::make_param(detail::scalar{value})} {}
    /// An independent param of the same value. \likewise
    param(const param& other) : param{other.value_} {}
    param(param&& other) noexcept = default;
    ~param() = default;

    /// Sets the value that later statements and replays read. \inrecord \nowait
    param& operator=(T value) {
        if (!source_) {
            source_ = detail::make_param(detail::scalar{value});
        }
        value_ = value;
        detail::set_param(*source_, detail::scalar{value});
        return *this;
    }

    /// The same with the value of another param. \likewise
    param& operator=(const param& other) {
        if (this != &other) {
            *this = other.value_;
        }
        return *this;
    }
    param& operator=(param&& other) noexcept = default;

    /// What was last assigned.
    [[nodiscard]] T value() const noexcept { return value_; }

private:
    friend struct detail::access;

    [[nodiscard]] detail::operand as_ref(bool /*is_temporary*/) const noexcept {
        return {.type = detail::operand_type_of<T>(),
                .expression = source_.get(),
                .value = detail::scalar{value_}};
    }

    T value_;
    detail::node_ptr source_; ///< Null once moved from, when the param is a plain scalar.
};

/// Names a param in the generated kernel. \usual \nowait
template <detail::fixed_string Name, class T>
    requires detail::identifier<Name>
[[nodiscard]] detail::bases::tagged_param<T> tag(const param<T>& value) {
    const detail::operand given = detail::operand_of(value);
    return {given.expression != nullptr ? given : detail::operand_of(param<T>{value}),
            Name.text.data()};
}

} // namespace kiln
