// Getting and launching the library's own programs.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>

#include "codegen/library.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::plan {

/// A kernel argument: storage, which may be null, an integer of the parameter's exact width, or a
/// ready `runtime::argument`.
inline runtime::argument as_argument(const storage_ptr& memory) noexcept {
    return runtime::argument::buffer(memory.get());
}
template <std::integral T>
    requires(!std::same_as<T, bool>)
runtime::argument as_argument(T value) noexcept {
    return runtime::argument::value(value);
}
inline runtime::argument as_argument(const runtime::argument& ready) noexcept { return ready; }

/// Storage that the kernel only reads, so that other streams may read it meanwhile.
inline runtime::argument input(const storage_ptr& memory) noexcept {
    return runtime::argument::input(memory.get());
}

/// One of the programs that codegen/library.hpp describes, from its context's cache.
class library_program {
public:
    /// Compiles the program if it is new to `context`. If a kernel turns out not to run in groups
    /// as large as the device's, it compiles the program again for smaller ones.
    library_program(context_state& context, codegen::library_key key);

    [[nodiscard]] context_state& context() const noexcept { return context_; }
    [[nodiscard]] const ir::target& device() const noexcept { return context_.device().target; }
    [[nodiscard]] const codegen::library_sizes& sizes() const noexcept { return sizes_; }

    /// Enqueues `groups` work-groups in one dimension. If there are none, it does nothing.
    template <class... Arguments>
    void launch(std::string_view kernel, std::int64_t groups, const Arguments&... arguments) const {
        enqueue(kernel, groups, std::array{as_argument(arguments)...});
    }

    /// Enqueues a kernel that visits `count` items with the `FOR_EACH` of cl/library.cl.
    template <class... Arguments>
    void launch_each(std::string_view kernel, std::int64_t count,
                     const Arguments&... arguments) const {
        launch(kernel, groups_for_each(count), arguments...);
    }

    /// The groups that `launch_each` takes.
    [[nodiscard]] std::int64_t groups_for_each(std::int64_t count) const noexcept;
    /// Enough groups to keep the device busy, and to even out their running times.
    [[nodiscard]] std::int64_t groups_to_fill_device() const noexcept;

private:
    void enqueue(std::string_view kernel, std::int64_t groups,
                 std::span<const runtime::argument> arguments) const;

    context_state& context_;
    cache::compiled_ptr program_;
    codegen::library_sizes sizes_{};
};

} // namespace kiln::detail::plan
