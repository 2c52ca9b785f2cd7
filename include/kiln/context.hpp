// Devices and contexts.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kiln/detail/integer.hpp>
#include <kiln/detail/module.hpp>

namespace kiln {

class stream;

namespace detail {
class context_state;
struct context_access;
namespace runtime {
class stream_state;
} // namespace runtime

/// One of the streams that a thread's scopes have chosen, innermost first.
struct stream_choice {
    std::shared_ptr<runtime::stream_state> queue;
    stream_choice* outer = nullptr;
};
} // namespace detail

/// What a device says about itself.
struct device_info {
    std::string name;                       ///< The device's own name.
    std::string platform;                   ///< The name of its OpenCL platform.
    std::string driver_version;             ///< As the driver gives it.
    bool is_gpu = false;                    ///< Whether OpenCL calls it a GPU.
    bool is_cpu = false;                    ///< Whether OpenCL calls it a CPU.
    bool has_double = false;                ///< Whether it computes in `double`.
    bool shares_host_memory = false;        ///< `map_to_host` then copies nothing.
    int compute_units = 0;                  ///< Its cores or multiprocessors.
    std::uint64_t memory_bytes = 0;         ///< All of its memory.
    std::uint64_t max_allocation_bytes = 0; ///< The limit for one array.
};

/// Every OpenCL device, in the order that a numeric choice counts them. \usual \nowait
[[nodiscard]] std::vector<device_info> devices();

/// The two styles of kernel that kiln generates. Either is correct on any device.
enum class kernel_form : std::uint8_t {
    automatic, ///< `KILN_KERNEL_FORM` if that is set, and otherwise the one that suits the device.
    gpu,       ///< Many work-items, with a few elements each.
    cpu,       ///< Few work-items, each walking cache-sized tiles with vector types.
};

/// The options of a context. Set them by name, since there may be more later:
/// `{.fast_math = true}`.
struct context_options {
    /// Lets the compiler fuse, reorder and approximate, and assume that values are finite.
    bool fast_math = false;
    kernel_form form = kernel_form::automatic; ///< The style of its kernels.
    /// How many device queues the main stream spreads independent statements over, from 1 to 64.
    int queues = 1;
};

/// A device with its own main stream, buffer pool and compiled programs. Copies refer to the same
/// context, and any thread may use it. Arrays keep their context alive.
class context {
public:
    /// A new context. `device` is "gpu", "cpu", part of a device's or platform's name, or an index
    /// into `devices()`. If it is empty, `KILN_DEVICE` chooses, and if that is unset too, GPUs come
    /// first. Of the devices that match, it takes the first that can run kiln, and warns of those
    /// that it passes over.
    /// \throws device_error if no device matches, or none that does can run kiln.
    /// \throws value_error if `options.queues` or `KILN_KERNEL_FORM` has an impossible value.
    /// \nowait
    explicit context(std::string_view device = {}, const context_options& options = {});

    /// A new context on `devices()[index]`. \likewise
    template <detail::integer Index>
    explicit context(Index index, const context_options& options = {})
        : state_{open(detail::any_integer{index}.value, options)} {}

    // No move: a context always refers to a device.
    context(const context&) = default;
    context& operator=(const context&) = default;
    ~context() = default;

    /// The device that it works on.
    [[nodiscard]] const device_info& device() const noexcept;

    /// Waits for all the work that was issued to this context, on any stream, and for its
    /// callbacks. The context is usable afterwards, even if this throws. \unreported \waits
    void finish() const;

    /// Returns the buffers that the pool is keeping to the driver. \usual \waits
    void release_unused_memory() const;

    friend bool operator==(const context&, const context&) = default;

private:
    friend struct detail::context_access;

    static std::shared_ptr<detail::context_state> open(std::int64_t index,
                                                       const context_options& options);

    context(std::in_place_t /*key*/, std::shared_ptr<detail::context_state> state) noexcept
        : state_{std::move(state)} {}

    std::shared_ptr<detail::context_state> state_;
};

/// Where this thread makes new arrays: the innermost scope's context, or else the default one,
/// which starts on first use. \usual \nowait
[[nodiscard]] context current_context();

/// Makes a context, or a stream and its context, current on this thread while it lives.
class [[nodiscard]] scope {
public:
    /// Makes `chosen` current. The stream that an outer scope chose for it stays current.
    [[nodiscard]] explicit scope(const context& chosen) noexcept;
    /// Makes `chosen` and its context current. A batch first issues the statements that it holds.
    /// \throws value_error if that changes the stream inside a recording.
    /// \nowait
    [[nodiscard]] explicit scope(const stream& chosen);
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    /// Leaving a stream issues the statements that a batch is holding, which can throw.
    /// \usual \nowait
    ~scope() noexcept(false);

private:
    friend struct detail::context_access;

    context context_;
    detail::stream_choice stream_;
    scope* outer_ = nullptr;
};

/// Waits for all the work that was issued to any context, and for the callbacks whose events are
/// due. \unreported \waits
void finish();

} // namespace kiln
