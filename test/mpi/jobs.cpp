// Whole jobs for three ranks, most of which go wrong on one. The argument names the job.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <kiln/mpi.hpp>

#include "support/environment.hpp"
#include "support/scratch_folder.hpp"

namespace {

namespace mpi = kiln::mpi;

void require(bool holds, const char* what) {
    if (!holds) {
        throw std::logic_error{std::string{"it is not true that "} + what};
    }
}

void shift(mpi::array<float>& u, int by = 1) { u = kiln::roll(u, by, 0); }

void add_local_row(mpi::array<float>& u, bool is_odd_one) {
    u += kiln::ones<float>({is_odd_one ? 5 : 4});
}

template <class Action>
void ignoring_errors(const Action& action) {
    try {
        action();
    } catch (const kiln::error&) { // NOLINT(bugprone-empty-catch): that is the mistake.
    }
}

void throw_own_exception(mpi::array<float>& /*u*/, bool is_odd_one) {
    if (is_odd_one) {
        throw std::runtime_error{"the mesh is tangled"};
    }
}

/// Each is what the last rank does differently.
const std::map<std::string, void (*)(mpi::array<float>&, bool)> mistakes{
    {"other_global_shape",
     [](auto& u, bool odd) {
         u = mpi::zeros<float>({odd ? 10 : 9, 4});
     }},
    {"other_local_shape", add_local_row},
    {"error_is_caught", [](auto& u, bool odd) { ignoring_errors([&] { add_local_row(u, odd); }); }},
    {"error_then_own_barrier",
     [](auto& u, bool odd) {
         try {
             add_local_row(u, odd);
         } catch (const kiln::error&) {
             MPI_Barrier(MPI_COMM_WORLD);
         }
     }},
    {"allocation_fails",
     [](auto& /*u*/, bool odd) {
         // Of this one row, the other ranks get nothing.
         MPI_Comm reversed{};
         MPI_Comm_split(MPI_COMM_WORLD, 0, odd ? 0 : 1, &reversed);
         const mpi::communicator ranks{reversed};
         ignoring_errors([&] { return mpi::empty<float>({1, std::int64_t{1} << 50}, ranks); });
     }},
    {"own_exception", throw_own_exception},
    {"own_exception_in_main", throw_own_exception},
    {"returns_early", [](auto& /*u*/, bool /*odd*/) {}},
    {"first_rank_exits",
     [](auto& /*u*/, bool /*odd*/) {
         if (mpi::world().rank() == 0) {
             std::exit(0); // NOLINT(concurrency-mt-unsafe)
         }
     }},
    {"other_shift", [](auto& u, bool odd) { shift(u, odd ? 2 : 1); }},
    {"other_scalar", [](auto& u, bool odd) { u *= odd ? 2 : 3; }},
    {"other_param", [](auto& u, bool odd) { u += kiln::param<float>{odd ? 2.F : 3.F}; }},
    {"other_fill", [](auto& u, bool odd) { u = mpi::full<float>(u.shape(), odd ? 2 : 3); }},
    {"other_reduction", [](auto& u, bool odd) { u = odd ? kiln::max(u, 0) : kiln::sum(u, 0); }},
    {"extra_step_far_in",
     [](auto& u, bool odd) {
         for (int step = 0; step < (odd ? 601 : 600); ++step) {
             shift(u);
         }
     }},
};

void make_mistake(const std::string& job) {
    const mpi::environment running;
    const bool is_odd_one = mpi::world().rank() == 2;
    mpi::array<float> u = mpi::zeros<float>({9, 4});
    mistakes.at(job)(u, is_odd_one);
    if (is_odd_one && job == "returns_early") {
        return;
    }
    shift(u);
    static_cast<void>(mpi::gather(u));
    std::cout << "went on to the end\n";
}

/// kiln inside a program that starts MPI, has groups of its own, and sends its own messages.
void use_own_mpi() {
    MPI_Init(nullptr, nullptr);
    {
        const mpi::environment running;
        const int rank = mpi::world().rank();
        int received = -1;
        MPI_Request pending = MPI_REQUEST_NULL;
        MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);

        MPI_Comm half{};
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
        const mpi::communicator group{half};
        require(group == mpi::communicator{half} && group != mpi::world(), "groups compare");
        MPI_Comm_free(&half);
        auto u = mpi::scatter(kiln::array<float>{1, 2, 3, rank}, 0, group);
        auto everywhere = mpi::ones<float>({4});
        shift(u);
        shift(everywhere);
        require(u.communicator().size() == 2 - rank % 2, "an array knows its group");
        require(kiln::to_vector(mpi::gather(u)) ==
                    std::vector<float>{rank == 1 ? 1.0F : 0, 1, 2, 3},
                "each group has its own values");
        bool is_refused = false;
        try {
            u += everywhere;
        } catch (const kiln::value_error&) {
            is_refused = true;
        }
        require(is_refused, "groups do not mix");

        MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 3, 0, MPI_COMM_WORLD);
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
        require(received == (rank + 2) % 3, "the program gets its own message");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

void take_devices_in_turn() {
    const std::vector<kiln::device_info> all = kiln::devices();
    const auto first_cpu = std::ranges::find_if(all, &kiln::device_info::is_cpu);
    if (first_cpu == all.end() || first_cpu->platform != "Portable Computing Language") {
        std::cout << "skipped: only PoCL can offer a device twice\n";
        return;
    }
    const mpi::environment running;
    std::vector<int> cpus;
    for (int index = 0; index < std::ssize(all); ++index) {
        if (all[index].is_cpu && all[index].platform == first_cpu->platform) {
            cpus.push_back(index);
        }
    }
    require(cpus.size() == 2, "PoCL offers two devices");
    require(running.device_index() == cpus[mpi::world().rank() % 2], "ranks take them in turn");
}

void share_the_disk_cache() {
    const kiln_test::scratch_folder own;
    std::string folder = own.path();
    MPI_Init(nullptr, nullptr);
    MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    {
        const kiln_test::with_variable is_on{"KILN_CACHE", nullptr};
        const kiln_test::with_variable place{"KILN_CACHE_DIR", folder.c_str()};
        const mpi::environment running;
        mpi::array<float> u = mpi::ones<float>({9, 4});
        const kiln::compile_counter counter;
        for (int turn = 0; turn < 3; ++turn) {
            if (turn == mpi::world().rank()) {
                u.local() += 1;
                kiln::finish();
            }
            mpi::world().barrier();
        }
        u += 1;
        require(counter.compiles() == 1, "each rank needs one program");
        require(counter.source_builds() == (mpi::world().rank() == 0 ? 1 : 0),
                "only the first builds it");
    }
    MPI_Finalize();
}

void refuse_other_threads() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    bool is_refused = false;
    std::thread{[&] {
        try {
            const mpi::environment running;
        } catch (const kiln::error&) {
            is_refused = true;
        }
    }}.join();
    require(is_refused == (provided < MPI_THREAD_SERIALIZED), "only the first thread may use MPI");
    MPI_Finalize();
}

/// An error that leaves the environment's block on every rank is no reason to abort.
int let_all_ranks_throw() {
    try {
        static_cast<void>(mpi::world());
        return EXIT_FAILURE;
    } catch (const kiln::value_error& failure) {
        std::cout << failure.what() << '\n';
    }
    try {
        const mpi::environment running;
        mpi::array<float> u = mpi::zeros<float>({9, 4});
        add_local_row(u, true);
    } catch (const kiln::shape_error&) {
        return EXIT_SUCCESS;
    }
    return EXIT_FAILURE;
}

} // namespace

int main(int argc, char** argv) {
    const std::string job = argc > 1 ? argv[1] : "";
    if (job == "own_mpi") {
        use_own_mpi();
    } else if (job == "other_thread") {
        refuse_other_threads();
    } else if (job == "devices_in_turn") {
        take_devices_in_turn();
    } else if (job == "shared_cache") {
        share_the_disk_cache();
    } else if (job == "all_ranks_throw") {
        return let_all_ranks_throw();
    } else if (job == "own_exception_in_main") {
        try {
            make_mistake(job);
        } catch (const std::exception& failure) {
            std::cerr << failure.what() << '\n';
        }
    } else {
        make_mistake(job);
    }
}
