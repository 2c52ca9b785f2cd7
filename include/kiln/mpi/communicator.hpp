// Starting MPI, and the groups of ranks that arrays are split over.
#pragma once

#include <cstdint>
#include <string_view>

// MPI's C++ bindings have left the standard, and would need a library of their own.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#endif
#include <mpi.h>

#include <kiln/context.hpp>
#include <kiln/detail/sharding.hpp>

/// Arrays that are split along their first axis over MPI ranks.
namespace kiln::mpi {

/// What one rank has sent for sharded arrays.
struct traffic {
    std::uint64_t messages = 0;    ///< Of rows, each to one other rank.
    std::uint64_t bytes = 0;       ///< In those messages.
    std::uint64_t collectives = 0; ///< MPI operations in which all ranks took part.
};

/// A group of ranks. Copies are the same group. kiln's messages never meet the program's own.
class communicator {
public:
    /// The ranks of an MPI intracommunicator, all of which must call this the first time. kiln
    /// keeps two duplicates of it until MPI ends.
    /// \throws value_error if MPI is not running, or `ranks` is null or an intercommunicator.
    /// \waitsfor the other ranks, the first time.
    explicit communicator(MPI_Comm ranks);

    /// This process's number, from 0.
    [[nodiscard]] int rank() const noexcept;
    /// The number of ranks.
    [[nodiscard]] int size() const noexcept;

    /// Returns once every rank has called it.
    /// \usual \waitsfor the other ranks, but not for the devices.
    void barrier() const;

    /// What this rank has sent so far.
    [[nodiscard]] traffic sent() const noexcept;

    friend bool operator==(const communicator&, const communicator&) = default;

private:
    friend struct detail::access;

    communicator(detail::access /*key*/, detail::sharding::channel& over) noexcept : data_{&over} {}

    detail::sharding::channel* data_;
};

/// All the ranks of the job.
/// \throws value_error if MPI is not running.
/// \waitsfor the other ranks, the first time.
[[nodiscard]] communicator world();

/// Starts MPI, unless the program has, and makes a device current on this thread while it lives.
/// From then on an uncaught exception names its rank and ends the whole job. One thread at a time
/// may use sharded arrays.
class [[nodiscard]] environment {
public:
    /// `device` is as for `context`. Unless it is an index, the ranks of one machine take the
    /// matching devices in turn.
    /// \throws error if it starts an MPI that lacks `MPI_THREAD_SERIALIZED`.
    /// \throws device_error if no device matches.
    /// \waitsfor the other ranks.
    [[nodiscard]] explicit environment(std::string_view device = {},
                                       const context_options& options = {});
    environment(const environment&) = delete;
    environment& operator=(const environment&) = delete;
    /// Ends MPI if this started it. \usual \waitsfor the other ranks, if it ends MPI.
    ~environment() noexcept(false);

    /// Where this rank's device is in `devices()`.
    [[nodiscard]] int device_index() const noexcept { return device_index_; }

private:
    bool started_mpi_;
    int device_index_;
    scope on_device_;
};

} // namespace kiln::mpi
