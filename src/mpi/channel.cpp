#include "mpi/channel.hpp"

#include <algorithm>
#include <array>

#include <kiln/error.hpp>

#include "device/deferral.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
/// Every MPI takes tags below this.
constexpr std::uint64_t tag_count = 32768;

void merge_partials(void* earlier, void* later, int* /*count*/, MPI_Datatype* /*type*/) {
    partial::merge(static_cast<const std::byte*>(earlier), static_cast<std::byte*>(later));
}

/// What MPI needs only once in a process.
struct registry {
    explicit registry(MPI_Comm_delete_attr_function* at_finalize) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
        MPI_Op_create(merge_partials, 0, &merging);
        // MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while all of MPI still works.
        int finalize_key = 0;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &finalize_key, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, nullptr);
    }

    int key = 0;
    MPI_Op merging{};
    byte_block one_block{partial::block_bytes};
    std::vector<channel*> channels;
};

constinit registry* process = nullptr;

} // namespace

byte_block::byte_block(std::uint64_t bytes) {
    MPI_Datatype large{};
    MPI_Type_contiguous(gibibyte, MPI_BYTE, &large);
    const std::array counts{static_cast<int>(bytes / gibibyte), static_cast<int>(bytes % gibibyte)};
    const std::array offsets{MPI_Aint{0}, static_cast<MPI_Aint>(bytes - bytes % gibibyte)};
    const std::array<MPI_Datatype, 2> types{large, MPI_BYTE};
    MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_);
    MPI_Type_commit(&type_);
    MPI_Type_free(&large);
}

channel& channel::of(MPI_Comm ranks) {
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (has_started == 0 || has_ended != 0) {
        fail<value_error>("communicator: MPI has ", has_started == 0 ? "not started" : "ended",
                          "; keep a kiln::mpi::environment alive while sharded arrays are in use");
    }
    int joins_two_groups = 0;
    if (ranks != MPI_COMM_NULL) {
        MPI_Comm_test_inter(ranks, &joins_two_groups);
    }
    if (ranks == MPI_COMM_NULL || joins_two_groups != 0) {
        fail<value_error>("communicator: it needs one group of ranks, and was given ",
                          ranks == MPI_COMM_NULL ? "MPI_COMM_NULL" : "an intercommunicator");
    }
    if (process == nullptr) {
        process = new registry{leave_all};
    }
    void* known = nullptr;
    int is_known = 0;
    MPI_Comm_get_attr(ranks, process->key, static_cast<void*>(&known), &is_known);
    if (is_known == 0) {
        known = process->channels.emplace_back(new channel{ranks});
        MPI_Comm_set_attr(ranks, process->key, known);
    }
    return *static_cast<channel*>(known);
}

channel::channel(MPI_Comm ranks) : watch_{ranks} {
    MPI_Comm_dup(ranks, &ranks_);
    // After a failed transfer the ranks could not get back in step.
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
}

void channel::check_usable(const char* operation) const {
    if (size_ == 1) {
        return;
    }
    if (!is_open_) {
        fail<value_error>(operation, ": MPI has ended; keep a kiln::mpi::environment alive while "
                                     "sharded arrays are in use");
    }
    runtime::settle_deferred("a statement that needs other ranks");
}

void channel::agree(const step& next) {
    partial nothing;
    merge(next, nothing);
}

void channel::exchange(const step& next, std::span<const message> sends,
                       std::span<const message> receives) {
    watch_.begin(next);
    // A rank that is at another step then gets nothing, instead of the wrong rows.
    const auto tag = static_cast<int>(static_cast<std::uint64_t>(watch_.history()) % tag_count);
    std::vector<MPI_Request> requests;
    const auto post = [&](std::span<const message> all, const auto& start) {
        for (const auto& [peer, bytes] : all) {
            for (std::size_t done = 0; done < bytes.size(); done += gibibyte) {
                start(&bytes[done], static_cast<int>(std::min(bytes.size() - done, gibibyte)),
                      MPI_BYTE, peer, tag, ranks_, &requests.emplace_back());
            }
        }
    };
    post(receives, MPI_Irecv);
    post(sends, MPI_Isend);
    watch::wait(requests);
    for (const message& one : sends) {
        ++sent_.messages;
        sent_.bytes += one.bytes.size();
    }
}

void channel::merge(const step& next, partial& own) {
    if (size_ == 1) {
        return;
    }
    check_usable(next.operation);
    watch_.begin(next);
    // Every step's first collective has the same size, so that any two of them match.
    if (own.bytes().size() > partial::block_bytes) {
        partial nothing;
        merge_now(nothing);
    }
    merge_now(own);
}

void channel::merge_now(partial& own) {
    own.set_history(watch_.history());
    std::optional<byte_block> larger;
    if (own.bytes().size() > partial::block_bytes) {
        larger.emplace(own.bytes().size());
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, own.bytes().data(), 1,
                   (larger ? *larger : process->one_block).type(), process->merging, ranks_,
                   &request);
    finish_collective(request);
    if (!own.is_unanimous()) {
        watch::wait_for_the_end();
    }
}

void channel::finish_collective(MPI_Request& request) {
    watch::wait({&request, 1});
    ++sent_.collectives;
}

std::string channel::first_text(const step& next, std::string own) {
    // The least rank that has a text, with the text's length as its position.
    partial first{op::argmin, dtype::int32, 1};
    std::int32_t speaker = own.empty() ? size_ : rank_;
    std::ranges::copy(std::as_bytes(std::span{&speaker, 1}), first.values().begin());
    first.numbers()[0] = std::ssize(own);
    first.mark_filled();
    merge(next, first);
    std::ranges::copy(first.values(), std::as_writable_bytes(std::span{&speaker, 1}).begin());
    if (speaker < size_ && size_ > 1) {
        own.resize(static_cast<std::size_t>(first.numbers()[0]));
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast(own.data(), static_cast<int>(own.size()), MPI_BYTE, speaker, ranks_, &request);
        finish_collective(request);
    }
    return own;
}

int channel::leave_all(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
    // It leaves them all before it waits on any, since another rank may be stuck on any.
    for (channel* one : process->channels) {
        one->is_open_ = false;
        one->watch_.record({"the end of its program"});
    }
    for (channel* one : process->channels) {
        partial nothing;
        one->merge_now(nothing);
    }
    for (channel* one : process->channels) {
        one->watch_.close();
    }
    return MPI_SUCCESS;
}

} // namespace kiln::detail::sharding
