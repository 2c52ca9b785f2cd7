// The elementwise jobs, and what a library must supply to be measured on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "support/harness.hpp"

namespace perf {

/// `a`, `b` and the result `c` are square matrices of floats, or the same elements in one row.
enum class job : std::uint8_t {
    contiguous,     ///< c = a + s * b
    odd_offsets,    ///< c[1:-2] = a[2:-1] + s * b[3:]
    reversed,       ///< c = a + s * b[::-1]
    row,            ///< c = a + s * b[0]
    column,         ///< c = a + s * b[0][:, None]
    transposed,     ///< c = a + b.T
    narrow_rows,    ///< c = a + b[:3], with `c` and `a` in rows of 3
    saturate,       ///< c = add_sat(pixels, brightening), in bytes
    transcendental, ///< c = exp(-a * a) * sin(b) + log(a)
    stencil,        ///< Inside the border, c = a + k * (down + up + right + left - 4 * a)
    heat_in_place,  ///< The same from `c` to `c`
    saturate_odd,   ///< c[1:-1] = add_sat(pixels[2:], brightening), in bytes
    permute,        ///< c = transpose(a, {3, 1, 0, 2}), with `a` in the shape {n, -1, n, n}
};

constexpr float scale = 2.5F;
constexpr float diffusion = 0.1F;
constexpr std::uint8_t brightening = 40;

struct inputs {
    explicit inputs(int log2_size);

    std::size_t side;
    std::size_t count;         ///< Of floats: the square of `side`.
    std::size_t permuted_side; ///< The `n` of `job::permute`.
    std::vector<float> a;
    std::vector<float> b;
    std::vector<std::uint8_t> pixels; ///< As many bytes as `a` has.
};

constexpr bool is_on_bytes(job which) {
    return which == job::saturate || which == job::saturate_odd;
}

/// The least that a job must read and write: each input once, and each output once.
std::size_t bytes_moved(job which, const inputs& data);

/// Whether every element of `c` is right, after one run that began with `c` equal to `a` (or to
/// `pixels`). That includes the elements that the job should leave alone.
bool is_right(job which, const inputs& data, std::span<const std::byte> c);

class library {
public:
    library() = default;
    library(const library&) = delete;
    library& operator=(const library&) = delete;
    virtual ~library() = default;

    /// What starts the job; empty if the library has no direct way to say it.
    virtual std::function<void()> starter(job which) = 0;
    virtual void wait() = 0;
    /// Makes `c` equal to `a`, or to `pixels`.
    virtual void reset(job which) = 0;
    /// Waits, and shows `c` to `is_right`.
    virtual bool has_right_result(job which) = 0;
};

} // namespace perf
