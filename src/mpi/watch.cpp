#include "mpi/watch.hpp"

#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

using namespace std::chrono_literals;

/// A wait this long is no longer about latency, so it stops taking a core from the device.
constexpr auto spin_time = 20ms;
constexpr auto nap = 50us;
/// Announcing sooner would do no harm, except that it costs messages.
constexpr auto patience = 250ms;

/// Every communicator's watch. A wait serves them all, since a rank may be stuck on one
/// communicator because of what another rank did on a second.
std::vector<watch*>& all_watches() {
    static auto* const all = new std::vector<watch*>;
    return *all;
}

bool have_finished(std::span<MPI_Request> requests) {
    int finished = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &finished, MPI_STATUSES_IGNORE);
    return finished != 0;
}

} // namespace

void digest::add(std::int64_t number) noexcept {
    bits_ = (bits_ + static_cast<std::uint64_t>(number) + 1) * 0x9e3779b97f4a7c15;
    bits_ ^= bits_ >> 29;
}

void digest::add(std::string_view text) noexcept {
    for (const char letter : text) {
        add(std::int64_t{static_cast<unsigned char>(letter)});
    }
}

void digest::add(const shape& extents) noexcept {
    add(std::int64_t{ndim_of(extents)});
    for (const std::int64_t extent : extents) {
        add(extent);
    }
}

watch::watch(MPI_Comm ranks) {
    MPI_Comm_dup(ranks, &control_);
    MPI_Comm_rank(control_, &rank_);
    MPI_Comm_size(control_, &size_);
    all_watches().push_back(this);
}

void watch::record(const step& next) noexcept {
    const digest longer{history(),    next.operation, next.type.value_or(dtype{}),
                        next.extents, next.details,   scalars_.value()};
    histories_[++steps_ % remembered] = longer.value();
    current_ = next;
}

void watch::begin(const step& next) {
    record(next);
    if (steps_ >= next_checkpoint_) {
        next_checkpoint_ = steps_ + interval;
        read_notices();
        wait({&checkpoint_, 1});
        MPI_Ibarrier(control_, &checkpoint_);
    }
}

void watch::record_scalar(const scalar& value) noexcept {
    scalars_.add(static_cast<std::int64_t>(value.bits));
    scalars_.add(std::bit_cast<std::int64_t>(value.imaginary));
}

void watch::record_error(const char* message) {
    // The text may rightly differ from rank to rank, so it is no part of the history.
    record({"an error"});
    last_error_ = message;
    last_error_step_ = steps_;
    announce(true);
    read_notices();
}

void watch::close() {
    std::erase(all_watches(), this);
    // Once every rank knows that its own notices have arrived, none is left on the way.
    while (!sent_.empty() || !have_finished({&checkpoint_, 1})) {
        read_notices();
        std::this_thread::yield();
    }
    MPI_Ibarrier(control_, &checkpoint_);
    while (!have_finished({&checkpoint_, 1})) {
        read_notices();
        std::this_thread::yield();
    }
}

void watch::wait(std::span<MPI_Request> requests) {
    const auto start = std::chrono::steady_clock::now();
    while (!have_finished(requests)) {
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited < spin_time) {
            std::this_thread::yield();
            continue;
        }
        for (watch* one : all_watches()) {
            if (waited > patience) {
                one->announce(one->rank_ == 0);
            }
            one->read_notices();
        }
        std::this_thread::sleep_for(nap);
    }
}

void watch::wait_for_the_end() {
    for (;;) {
        for (watch* one : all_watches()) {
            one->announce(one->rank_ == 0);
            one->read_notices();
        }
        std::this_thread::sleep_for(nap);
    }
}

std::string watch::description() const {
    int world_rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    std::string text =
        concat("rank ", world_rank, " is at step ", steps_, ", ", current_.operation);
    if (current_.type) {
        text += concat(" of ", *current_.type, " with shape ", current_.extents);
    }
    if (!last_error_.empty()) {
        text += concat("; at step ", last_error_step_, " it threw: ", last_error_);
    }
    return text;
}

void watch::announce(bool to_everyone) {
    if (std::exchange(announced_step_, steps_) == steps_) {
        return;
    }
    sent_notice& sent = sent_.emplace_back();
    sent.contents = {steps_, history(), scalars_.value()};
    description().copy(sent.contents.text.data(), sent.contents.text.size() - 1);
    for (int peer = 0; peer < (to_everyone ? size_ : 1); ++peer) {
        if (peer != rank_) {
            MPI_Issend(&sent.contents, sizeof(notice), MPI_BYTE, peer, 0, control_,
                       &sent.requests.emplace_back());
        }
    }
}

void watch::read_notices() {
    const auto is_settled = [&](const notice& theirs) {
        if (theirs.steps > steps_) {
            return false;
        }
        if (theirs.steps > steps_ - remembered &&
            theirs.history != histories_[theirs.steps % remembered]) {
            const bool blames_scalars =
                theirs.steps == steps_ && theirs.scalars != scalars_.value();
            end_job(concat("the ranks have gone different ways. Each must run the same statements "
                           "on sharded arrays, with the same shapes, and meet the same errors.\n  ",
                           theirs.text.data(), "\n  ", description(),
                           blames_scalars ? "\n  Their scalars have differed by then. A scalar "
                                            "stands for one value on all ranks: reduce the sharded "
                                            "array itself, as in sum(u), or write to u.local()."
                                          : ""));
        }
        return true;
    };
    for (;;) {
        int arrived = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, control_, &arrived, &status);
        if (arrived == 0) {
            break;
        }
        notice theirs;
        MPI_Recv(&theirs, sizeof theirs, MPI_BYTE, status.MPI_SOURCE, 0, control_,
                 MPI_STATUS_IGNORE);
        if (!is_settled(theirs)) {
            from_ranks_ahead_.push_back(theirs);
        }
    }
    std::erase_if(from_ranks_ahead_, is_settled);
    sent_.remove_if([](sent_notice& one) { return have_finished(one.requests); });
}

void end_job(const std::string& message) noexcept {
    std::fflush(stdout);
    std::fprintf(stderr, "kiln::mpi: %s\n", message.c_str());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::abort();
}

} // namespace kiln::detail::sharding
