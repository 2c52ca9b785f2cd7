// Starting and ending MPI, and choosing each rank's device.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <exception>

#include <kiln/error.hpp>
#include <kiln/mpi/communicator.hpp>

#include "device/device.hpp"
#include "mpi/channel.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace kiln::mpi {

namespace {

using detail::sharding::channel;

bool has_ended() noexcept {
    int ended = 0;
    MPI_Finalized(&ended);
    return ended != 0;
}

void end_mpi() noexcept {
    if (!has_ended()) {
        MPI_Finalize();
    }
}

constinit std::terminate_handler earlier_handler = nullptr;

[[noreturn]] void end_job_on_terminate() {
    if (has_ended()) {
        earlier_handler();
        std::abort();
    }
    std::string reason = "called std::terminate";
    try {
        if (const std::exception_ptr thrown = std::current_exception()) {
            std::rethrow_exception(thrown);
        }
    } catch (const std::exception& failure) {
        reason = detail::concat("did not catch an exception: ", failure.what());
    } catch (...) {
        reason = "did not catch an exception";
    }
    detail::sharding::end_job(detail::concat("rank ", world().rank(), ' ', reason));
}

/// A program that starts MPI itself has chosen which of its threads may call it.
void check_threads(bool is_ours) {
    int provided = 0;
    int is_main = 0;
    MPI_Query_thread(&provided);
    MPI_Is_thread_main(&is_main);
    if (provided < MPI_THREAD_SERIALIZED && (is_ours || is_main == 0)) {
        detail::fail<error>(
            "mpi::environment: MPI does not provide MPI_THREAD_SERIALIZED, so the "
            "program must start MPI itself, and use sharded arrays on that thread only");
    }
}

/// True if MPI had not started.
bool start_mpi() {
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started == 0) {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
        // For a rank that calls exit, or that leaves the environment's block by an exception.
        std::atexit(end_mpi);
    }
    check_threads(has_started == 0);
    channel::of(MPI_COMM_WORLD);
    if (earlier_handler == nullptr) {
        earlier_handler = std::set_terminate(end_job_on_terminate);
    }
    return has_started == 0;
}

int rank_on_this_machine() {
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int rank = 0;
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_free(&machine);
    return rank;
}

/// This opens no device, since a context on a GPU that the rank will not use takes memory there.
int choose_device_index(std::string_view device) {
    const auto turn = static_cast<std::size_t>(rank_on_this_machine());
    std::string choice = device.empty() ? detail::environment("KILN_DEVICE") : std::string{device};
    std::ranges::transform(choice, choice.begin(), [](unsigned char c) { return std::tolower(c); });
    const bool names_a_kind = choice.empty() || choice == "gpu" || choice == "cpu";

    const detail::runtime::device first = detail::runtime::choose_device(device, {});
    const std::vector<detail::runtime::device> all = detail::runtime::find_devices();
    std::vector<int> alike;
    for (int index = 0; index < std::ssize(all); ++index) {
        const device_info& info = all[index].info;
        if (choice == std::to_string(index)) {
            return index;
        }
        if (info.platform == first.info.platform && info.is_gpu == first.info.is_gpu &&
            all[index].obstacle.empty() && (names_a_kind || info.name == first.info.name)) {
            alike.push_back(index);
        }
    }
    return alike[turn % alike.size()];
}

} // namespace

communicator::communicator(MPI_Comm ranks) : data_{&channel::of(ranks)} {}

int communicator::rank() const noexcept { return data_->rank(); }

int communicator::size() const noexcept { return data_->size(); }

void communicator::barrier() const { data_->agree({"barrier"}); }

traffic communicator::sent() const noexcept { return data_->sent(); }

communicator world() { return communicator{MPI_COMM_WORLD}; }

environment::environment(std::string_view device, const context_options& options)
    : started_mpi_{start_mpi()}, device_index_{choose_device_index(device)},
      on_device_{context{device_index_, options}} {}

environment::~environment() noexcept(false) {
    // Ending MPI may end the job, so a handler that has yet to report an exception goes first.
    if (started_mpi_ && std::uncaught_exceptions() == 0) {
        end_mpi();
    }
}

} // namespace kiln::mpi
