// Partial results of a reduction on the host, in the form in which ranks merge them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <kiln/detail/dtype.hpp>
#include <kiln/detail/ops.hpp>

namespace kiln::detail::sharding {

/// One block of bytes that says how to merge it, so that a single MPI operation serves every
/// reduction and element type, and can also tell that the ranks are not at the same step.
class partial {
public:
    /// Sizes are multiples of this. A single result of any type fits in one block.
    static constexpr std::size_t block_bytes = 64;

    /// With no results: it only compares histories.
    partial() : partial{op::sum, dtype::boolean, 0} {}
    /// Room for `count` results of `type`, which is not half. `how` is one of sum, prod, prod_part,
    /// min, max, argmin and argmax. A merge ignores this partial until `mark_filled` is called.
    partial(op how, dtype type, std::int64_t count);

    [[nodiscard]] std::span<std::byte> bytes() noexcept { return bytes_; }
    [[nodiscard]] std::span<std::byte> values() noexcept;
    /// Where each value was found for argmin and argmax, its power of two for prod_part, and
    /// otherwise empty.
    [[nodiscard]] std::span<std::int64_t> numbers() noexcept;

    /// For prod_part: takes the present values as the powers of two of those that will follow.
    void take_exponents() noexcept;
    /// For prod_part: multiplies each value by its power of two.
    void apply_exponents() noexcept;

    void mark_filled() noexcept;
    void set_history(std::int64_t history) noexcept;
    /// Whether all that went into this had one history.
    [[nodiscard]] bool is_unanimous() const noexcept;

    /// Merges `earlier` into `later`. Both are the `bytes()` of partials.
    static void merge(const std::byte* earlier, std::byte* later) noexcept;

private:
    std::vector<std::byte> bytes_;
};

} // namespace kiln::detail::sharding
