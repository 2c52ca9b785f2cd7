// Turns what would be a hang into the end of the job, with a message.
//
// Every rank of a communicator takes the same steps: each exchange, each collective, each error and
// at last leaving. A rank hashes its steps into a history. When it has waited for long, it tells
// rank 0 its history, and rank 0 tells everyone its own. If all of them are stuck, some pair of
// these must differ, and the rank that is further on finds that out.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/detail/operand.hpp>
#include <kiln/mpi/communicator.hpp>

namespace kiln::detail::sharding {

/// A hash that is the same in every process.
class digest {
public:
    template <class... Parts>
    explicit digest(const Parts&... parts) noexcept {
        (add(parts), ...);
    }

    void add(std::int64_t number) noexcept;
    void add(std::string_view text) noexcept;
    void add(const shape& extents) noexcept;
    void add(dtype type) noexcept { add(static_cast<std::int64_t>(type)); }

    [[nodiscard]] std::int64_t value() const noexcept { return static_cast<std::int64_t>(bits_); }

private:
    std::uint64_t bits_ = 0;
};

/// Something that every rank does at the same point of the program.
struct step {
    const char* operation = "the start";
    std::optional<dtype> type{}; ///< Of the array that it concerns, if there is one.
    shape extents{};
    std::int64_t details = 0; ///< A digest of all else that must agree.
};

class watch {
public:
    /// Collective. It must then stay in place for as long as MPI runs.
    explicit watch(MPI_Comm ranks);
    watch(const watch&) = delete;
    watch& operator=(const watch&) = delete;
    ~watch() = default;

    /// Adds `next` to the history, and now and then waits for ranks that are far behind.
    void begin(const step& next);
    /// Adds `next` to the history without waiting.
    void record(const step& next) noexcept;
    /// Makes a scalar that all ranks must share a part of the next step.
    void record_scalar(const scalar& value) noexcept;
    /// Adds an error to the history, and tells every rank.
    void record_error(const char* message);

    /// A digest of all the steps so far.
    [[nodiscard]] std::int64_t history() const noexcept { return histories_[steps_ % remembered]; }

    /// Completes this watch's own messages. Collective, once all ranks have agreed to leave.
    void close();

    /// Waits for `requests`, or ends the job if the ranks have gone different ways.
    static void wait(std::span<MPI_Request> requests);
    /// For ranks that know that they differ: waits for one of them to say how, and end the job.
    [[noreturn]] static void wait_for_the_end();

private:
    /// No rank gets two intervals ahead of another, so every history that it hears of is here.
    static constexpr std::int64_t interval = 256;
    static constexpr std::int64_t remembered = 4 * interval;

    struct notice {
        std::int64_t steps = 0;
        std::int64_t history = 0;
        std::int64_t scalars = 0;
        std::array<char, 1000> text{};
    };

    struct sent_notice {
        notice contents;
        std::vector<MPI_Request> requests;
    };

    [[nodiscard]] std::string description() const;
    void announce(bool to_everyone);
    void read_notices();

    MPI_Comm control_{};
    int rank_ = 0;
    int size_ = 0;

    std::int64_t steps_ = 0;
    std::array<std::int64_t, remembered> histories_{};
    step current_;
    digest scalars_; ///< A digest of all the shared scalars so far.
    std::string last_error_;
    std::int64_t last_error_step_ = 0;

    std::int64_t next_checkpoint_ = interval;
    MPI_Request checkpoint_ = MPI_REQUEST_NULL;

    std::int64_t announced_step_ = -1;
    std::list<sent_notice> sent_;
    std::vector<notice> from_ranks_ahead_;
};

/// Prints `message` and ends every rank.
[[noreturn]] void end_job(const std::string& message) noexcept;

} // namespace kiln::detail::sharding
