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

/// Counts what this thread's statements do, from here on and while it lives. Counters nest.
class [[nodiscard]] compile_counter {
public:
    [[nodiscard]] compile_counter();
    compile_counter(const compile_counter&) = delete;
    compile_counter& operator=(const compile_counter&) = delete;
    ~compile_counter();

    /// Distinct programs used, whether cached or not. It does not depend on what ran earlier.
    [[nodiscard]] std::size_t shapes() const noexcept;
    /// Programs that were new to their context.
    [[nodiscard]] std::size_t compiles() const noexcept;
    /// Programs that went through the OpenCL compiler.
    [[nodiscard]] std::size_t source_builds() const noexcept;
    /// Kernels enqueued.
    [[nodiscard]] std::size_t launches() const noexcept;
    /// The OpenCL C of each program that `shapes()` counts, in the order of first use.
    [[nodiscard]] std::vector<std::string> sources() const;

private:
    std::unique_ptr<detail::tally> tally_;
};

/// While it lives, a statement on this thread that needs a compile throws `unexpected_compile`,
/// which names the shape, and leaves its destination untouched.
class [[nodiscard]] forbid_compiles {
public:
    [[nodiscard]] forbid_compiles() noexcept;
    forbid_compiles(const forbid_compiles&) = delete;
    forbid_compiles& operator=(const forbid_compiles&) = delete;
    ~forbid_compiles();
};

} // namespace kiln
