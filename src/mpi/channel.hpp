// The MPI calls behind sharded arrays. Each is a step that the watch knows of, so none can hang.
#pragma once

#include <cstddef>
#include <exception>
#include <span>
#include <string>

#include "mpi/partial.hpp"
#include "mpi/watch.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail::sharding {

struct message {
    int peer;
    std::span<std::byte> bytes;
};

/// kiln's side of one MPI communicator. It lives until the process ends, so that it can tell the
/// other ranks whenever this one leaves.
class channel {
public:
    /// Collective the first time for each MPI communicator.
    static channel& of(MPI_Comm ranks);

    [[nodiscard]] int rank() const noexcept { return rank_; }
    [[nodiscard]] int size() const noexcept { return size_; }
    [[nodiscard]] const mpi::traffic& sent() const noexcept { return sent_; }

    /// Throws `value_error` if `operation` could not reach the other ranks now.
    void check_usable(const char* operation) const;

    /// The job ends at a later step unless every rank has given this same value.
    void expect_shared(const scalar& value) noexcept { watch_.record_scalar(value); }

    /// Returns once every rank has reached this very step.
    void agree(const step& next);

    /// Sends and receives. Messages between two ranks pair up in the order of the lists.
    void exchange(const step& next, std::span<const message> sends,
                  std::span<const message> receives);

    /// Merges the ranks' partials in the order of rank, and leaves the result with each.
    void merge(const step& next, partial& own);

    /// Runs the non-blocking collective that `start(communicator, request)` begins.
    template <class Start>
    void collective(const step& next, const Start& start) {
        // MPI leaves undefined what collectives do that do not match.
        agree(next);
        MPI_Request request = MPI_REQUEST_NULL;
        start(ranks_, &request);
        finish_collective(request);
    }

    /// The first of the ranks' texts that is not empty, on every rank.
    std::string first_text(const step& next, std::string own);

    /// Calls `action`, and records any exception as a step in the history. So an error that every
    /// rank meets leaves them in step, and one that only some meet ends the job.
    template <class Action>
    static auto guard(channel* over, const Action& action) {
        ++guards_;
        try {
            const on_exit leave{[] { --guards_; }};
            return action();
        } catch (const std::exception& failure) {
            if (guards_ == 0 && over != nullptr && over->is_open_) {
                over->watch_.record_error(failure.what());
            }
            throw;
        }
    }

private:
    explicit channel(MPI_Comm ranks);

    void merge_now(partial& own);
    void finish_collective(MPI_Request& request);
    static int leave_all(MPI_Comm self, int key, void* value, void* state);

    static inline constinit thread_local int guards_ = 0;

    MPI_Comm ranks_{};
    int rank_ = 0;
    int size_ = 0;
    bool is_open_ = true;
    watch watch_;
    mpi::traffic sent_;
};

/// A run of bytes as one MPI element, since counts are only ints.
class byte_block {
public:
    explicit byte_block(std::uint64_t bytes);
    byte_block(const byte_block&) = delete;
    byte_block& operator=(const byte_block&) = delete;
    ~byte_block() { MPI_Type_free(&type_); }

    [[nodiscard]] MPI_Datatype type() const noexcept { return type_; }

private:
    MPI_Datatype type_{};
};

} // namespace kiln::detail::sharding
