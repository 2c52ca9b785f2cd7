// VkFFT behind a small interface. vkfft.cpp is slow to compile, so neither it nor this header
// includes a header of kiln that is likely to change.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

#include "device/handles.hpp"

namespace kiln::detail::vkfft {

/// Whether kiln was built with VkFFT.
bool is_available() noexcept;

/// The inverse kinds divide by the number of points.
enum class kind : std::uint8_t { forward, inverse, from_real, to_real };

/// A transform over neighbouring axes of an array that is contiguous from the start of its buffer.
struct problem {
    kind what = kind::forward;
    bool is_double = false;
    bool skips_first = false; ///< The first extent is not transformed.
    std::uint64_t ndim = 0;
    /// Innermost first. For the real kinds, the first is the length of the real side.
    std::array<std::uint64_t, 3> extents{1, 1, 1};
    std::uint64_t batches = 1;

    friend bool operator==(const problem&, const problem&) = default;
};

class failure : public std::runtime_error {
public:
    enum class cause : std::uint8_t { real_length, length, memory, other };

    failure(cause reason, int code);

    [[nodiscard]] cause why() const noexcept { return why_; }

private:
    cause why_;
};

/// For the complex kinds, `source` may be `target` too.
struct buffers {
    _cl_mem* source = nullptr;
    _cl_mem* target = nullptr;
    _cl_mem* scratch = nullptr;
};

/// Builds `source`, and returns null if that fails. The program must live until the plan is made.
using program_builder = std::function<_cl_program*(const char* source)>;

/// Any thread may use a plan, on any queue of its context. The constructor and `enqueue` throw
/// `failure`.
class plan {
public:
    /// Compiles the plan's kernels, through `build`.
    plan(_cl_context* context, _cl_device_id* device, const problem& wanted,
         const program_builder& build);
    plan(const plan&) = delete;
    plan& operator=(const plan&) = delete;
    ~plan();

    /// The least size of the scratch buffer. If it is 0, that buffer may be null.
    [[nodiscard]] std::uint64_t scratch_bytes() const noexcept { return scratch_bytes_; }
    /// True only for a `to_real` transform.
    [[nodiscard]] bool overwrites_source() const noexcept { return overwrites_source_; }

    void enqueue(_cl_command_queue* queue, const buffers& memory) const;

private:
    struct state;
    std::unique_ptr<state> state_;
    std::uint64_t scratch_bytes_ = 0;
    bool overwrites_source_ = false;
};

} // namespace kiln::detail::vkfft
