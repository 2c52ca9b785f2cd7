// Whole kernels written in OpenCL C.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <kiln/array.hpp>

namespace kiln {

/// The argument for a `local T*` parameter: room for `count` elements in each work-group.
template <class T>
class local_memory {
public:
    /// Room for `count` elements.
    explicit local_memory(detail::any_integer count) noexcept : data_{count.value} {}

private:
    friend struct detail::access;

    std::int64_t data_;
};

namespace detail {

namespace codegen {
struct user_kernel;
} // namespace codegen

struct kernel_argument {
    operand value{};
    std::optional<operand_ref> writable{}; ///< In place of `value`.
    std::int64_t local_count = 0;
    std::size_t local_element_bytes = 0; ///< 0 unless it is local memory.
};

template <class T>
kernel_argument kernel_argument_of(local_memory<T> room) noexcept {
    return {.local_count = access::data_of(room), .local_element_bytes = sizeof(T)};
}

template <class T>
    requires operand_like<std::remove_cvref_t<T>>
kernel_argument kernel_argument_of(T&& given) {
    if constexpr (writable<T>) {
        return {.writable = ref_of(std::forward<T>(given))};
    } else {
        return {operand_of(std::forward<T>(given))};
    }
}

template <class T>
concept passable_to_kernel = requires(T& given) { detail::kernel_argument_of(given); };

std::shared_ptr<const codegen::user_kernel> define_kernel(std::string_view name,
                                                          std::string_view source);
/// `counts` are of work-items if `group_size` is null, and otherwise of work-groups.
void launch_kernel(const codegen::user_kernel& code, const shape& counts, const shape* group_size,
                   std::span<kernel_argument> arguments);

} // namespace detail

/// A hand-written kernel. It is compiled once for each context, at its first launch, and runs in
/// order with kiln's statements. A pointer parameter sees its array or view in C order.
///
/// A `global T*` takes anything writable, and a `global const T*` or a `constant T*` any
/// expression. A view that is not contiguous is copied before the launch, and back if the pointer
/// is not to const. A `local T*` takes a `local_memory`. A numeric parameter takes a scalar that
/// fits it, and a `float2` or a `double2` takes a complex scalar.
///
/// A `float4*` takes floats, a `float2*` or a `float*` also complex floats, a `uchar*` bools, and a
/// pointer to a struct any array. Nothing checks the kernel's own indices, and the pointer of an
/// empty array must not be used.
class kernel {
public:
    /// The kernel `name` of `source`, which is OpenCL C 1.2 and may hold others too. No other
    /// kernel may call it.
    /// \throws value_error if there is no such kernel, or its parameters include an image, a
    /// sampler, a struct by value or a preprocessor directive.
    /// \nowait
    kernel(std::string_view name, std::string_view source)
        : code_{detail::define_kernel(name, source)} {}

    // No move: a kernel always has its code.
    kernel(const kernel&) = default;
    kernel& operator=(const kernel&) = default;
    ~kernel() = default;

    /// Enqueues exactly `items` work-items, in one to three dimensions. It is for kernels that make
    /// no use of work-groups. `items[0]` goes with `get_global_id(0)`.
    /// \throws value_error if the arguments do not match the parameters, or the kernel uses its
    /// work-group.
    /// \throws shape_error if `items` is no such range.
    /// \throws build_error if the source does not compile.
    /// \nowait
    template <detail::passable_to_kernel... Arguments>
    void launch(const shape& items, Arguments&&... arguments) const {
        enqueue(items, nullptr, std::forward<Arguments>(arguments)...);
    }

    /// Enqueues `groups` work-groups of `group_size` work-items each. PoCL compiles again for each
    /// new size.
    /// \throws value_error if the arguments do not match the parameters, or the device cannot hold
    /// such groups or their local memory.
    /// \throws shape_error unless both are ranges of the same one to three dimensions.
    /// \throws build_error if the source does not compile.
    /// \nowait
    template <detail::passable_to_kernel... Arguments>
    void launch_groups(const shape& groups, const shape& group_size,
                       Arguments&&... arguments) const {
        enqueue(groups, &group_size, std::forward<Arguments>(arguments)...);
    }

private:
    template <class... Arguments>
    void enqueue(const shape& counts, const shape* group_size, Arguments&&... arguments) const {
        std::array<detail::kernel_argument, sizeof...(Arguments)> packed{
            detail::kernel_argument_of(std::forward<Arguments>(arguments))...};
        detail::launch_kernel(*code_, counts, group_size, packed);
    }

    std::shared_ptr<const detail::codegen::user_kernel> code_;
};

} // namespace kiln
