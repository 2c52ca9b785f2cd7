// Measuring what the device spends its time on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/context.hpp>
#include <kiln/detail/file_path.hpp>

namespace kiln {

namespace detail {
struct profile;
} // namespace detail

/// The totals of one expression shape, or of one of "upload", "download", "copy", "fill" and
/// "library call".
struct profile_row {
    std::string name;           ///< The statement, or the kind of transfer.
    std::size_t launches = 0;   ///< How often it ran.
    double seconds = 0;         ///< On the device.
    std::uint64_t bytes = 0;    ///< Read and written, counting each element once a launch.
    double compile_seconds = 0; ///< On the host; 0 if the program was there already.
    std::string place{};        ///< The file and line that first needed the program, given `-g`.

    /// `bytes` over `seconds`, or 0 if no time passed.
    [[nodiscard]] double gigabytes_per_second() const noexcept {
        return seconds > 0 ? static_cast<double>(bytes) / seconds / 1e9 : 0;
    }
};

/// Records the work of all threads and streams in one context while the profiler lives. Profilers
/// nest. Each report first waits for the work that has reached the device.
///
/// For scans, sorts, hand-written kernels and other libraries, `bytes` is the size of their
/// buffers. If the driver gives no times, the host times the launches, which then run one at a
/// time.
class [[nodiscard]] profiler {
public:
    /// Shows a stretch of host code in the trace, for as long as the section lives. Any thread may
    /// make one.
    class [[nodiscard]] section {
    public:
        /// Starts a section of this name. \usual \nowait
        [[nodiscard]] section(const profiler& owner, std::string_view name);
        section(const section&) = delete;
        section& operator=(const section&) = delete;
        ~section();

    private:
        std::shared_ptr<detail::profile> profile_;
        std::string name_;
        std::int64_t begin_;
    };

    /// Starts recording the work of `watched`. \usual \nowait
    [[nodiscard]] explicit profiler(const context& watched = current_context());
    profiler(const profiler&) = delete;
    profiler& operator=(const profiler&) = delete;
    ~profiler();

    /// The totals so far, the longest first. \usual \waits
    [[nodiscard]] std::vector<profile_row> rows() const;

    /// The rows as text, for printing, with long names cut short. \usual \waits
    [[nodiscard]] std::string table() const;

    /// Every launch, transfer, compile and section, in the JSON that Perfetto and Chrome open.
    /// \usual \waits
    [[nodiscard]] std::string trace() const;

    /// Writes `trace()` to a file. \unwritable \waits
    void save_trace(detail::file_path path) const;

private:
    std::shared_ptr<detail::profile> profile_;
};

} // namespace kiln
