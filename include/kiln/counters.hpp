// Counting compiles and launches, and forbidding compiles.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace kiln {

namespace detail {
struct tally;
} // namespace detail

/// Counts what this thread's statements do while the counter lives. Counters nest.
class [[nodiscard]] compile_counter {
public:
    /// Starts counting from 0. \usual \nowait
    [[nodiscard]] compile_counter();
    compile_counter(const compile_counter&) = delete;
    compile_counter& operator=(const compile_counter&) = delete;
    ~compile_counter();

    /// Distinct programs used, whether cached or not. It does not depend on what ran earlier.
    [[nodiscard]] std::size_t shapes() const noexcept;
    /// Programs that were new to their context, whether built from source or loaded from disk.
    [[nodiscard]] std::size_t compiles() const noexcept;
    /// Programs that went through the OpenCL compiler.
    [[nodiscard]] std::size_t source_builds() const noexcept;
    /// Kernels enqueued.
    [[nodiscard]] std::size_t launches() const noexcept;
    /// The OpenCL C of each program that `shapes()` counts, in the order of first use.
    /// \usual \nowait
    [[nodiscard]] std::vector<std::string> sources() const;
    /// Lists those programs from number `first` on, each with the nearest earlier one and how the
    /// two differ. \usual \nowait
    [[nodiscard]] std::string report(std::size_t first = 0) const;

private:
    std::unique_ptr<detail::tally> tally_;
};

/// While it lives, a statement on this thread that needs a compile throws `unexpected_compile`,
/// which names the shape, the nearest cached one and the difference, and leaves its destination
/// untouched. Loading a program from disk counts as a compile.
class [[nodiscard]] forbid_compiles {
public:
    /// Forbids compiles on this thread from here on.
    [[nodiscard]] forbid_compiles() noexcept;
    forbid_compiles(const forbid_compiles&) = delete;
    forbid_compiles& operator=(const forbid_compiles&) = delete;
    ~forbid_compiles();
};

} // namespace kiln
