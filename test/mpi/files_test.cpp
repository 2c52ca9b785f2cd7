// .npy files that all ranks read and write together.
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>

#include <sys/stat.h>

#include "mpi/ranks.hpp"
#include "support/scratch_folder.hpp"

namespace fs = std::filesystem;
namespace mpi = kiln::mpi;
using namespace kiln_test;

namespace {

/// One folder for all ranks.
struct shared_folder {
    shared_folder() {
        std::string name(4096, '\0');
        if (rank() == 0) {
            owned.emplace().path().string().copy(name.data(), name.size());
        }
        MPI_Bcast(name.data(), static_cast<int>(name.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
        folder = name.substr(0, name.find('\0'));
    }
    shared_folder(const shared_folder&) = delete;
    shared_folder& operator=(const shared_folder&) = delete;
    ~shared_folder() { mpi::world().barrier(); }

    /// A .npy file of version 1.0 with this header and these bytes after it.
    [[nodiscard]] fs::path written(std::string header, const std::string& elements) const {
        mpi::world().barrier();
        header.resize(117, ' ');
        if (rank() == 0) {
            std::ofstream{folder / "made.npy", std::ios::binary}
                << std::string{"\x93NUMPY\x01\x00\x76\x00", 10} << header << '\n'
                << elements;
        }
        mpi::world().barrier();
        return folder / "made.npy";
    }

    std::optional<scratch_folder> owned;
    fs::path folder;
};

std::string bytes_of(const fs::path& path) {
    std::ifstream file{path, std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
}

} // namespace

BOOST_FIXTURE_TEST_CASE(a_file_is_that_of_one_device_and_needs_no_program, shared_folder) {
    const fs::path together = folder / "at 12:30.npy";
    const fs::path alone = folder / ("rank " + std::to_string(rank()) + ".npy");
    const kiln::compile_counter counter;
    // The last is several blocks long.
    for (const kiln::shape& extents : {kiln::shape{11, 2, 3}, {2}, {0, 3}, {3, 0}, {5, 450000}}) {
        const kiln::array<float> plain =
            extents[-1] < 100 ? scrambled<float>(extents) : kiln::full<float>(extents, 0.1);
        mpi::save(together, mpi::scatter(plain));
        kiln::save(alone, plain);
        BOOST_TEST((bytes_of(together) == bytes_of(alone)));
        BOOST_TEST(matches(mpi::load<float>(together), plain));
    }
    BOOST_TEST(counter.shapes() == 0U);
}

BOOST_FIXTURE_TEST_CASE(views_and_single_elements_are_saved, shared_folder) {
    const kiln::array<int> plain = scrambled<int>({9, 4});
    const mpi::array<int> u = mpi::scatter(plain);
    const fs::path path = folder / "part.npy";
    mpi::save(path, u["::-2, 1:"]);
    BOOST_TEST(matches(mpi::load<int>(path), plain["::-2, 1:"]));
    mpi::save(path, u(7, 1));
    BOOST_TEST(matches(mpi::load<int>(path), plain(7, 1)));
}

BOOST_FIXTURE_TEST_CASE(fortran_order_big_endian_and_narrower_types_load, shared_folder) {
    std::string elements;
    for (char i = 0; i < 30; ++i) {
        elements += {'\1', i};
    }
    const fs::path path =
        written("{'descr': '>i2', 'fortran_order': True, 'shape': (5, 3, 2), }", elements);
    std::vector<int> in_file(30);
    std::iota(in_file.begin(), in_file.end(), 256);
    BOOST_TEST(matches(mpi::load<int>(path), kiln::transpose(kiln::asarray(in_file, {2, 3, 5}))));
}

BOOST_FIXTURE_TEST_CASE(a_failure_on_any_rank_throws_on_all, shared_folder) {
    using kiln::io_error;
    const std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (4,), }";
    const fs::path path = written(header, std::string(16, '\0'));
    const fs::path for_last = rank() + 1 == ranks() ? folder / "missing.npy" : path;
    BOOST_TEST(throws<io_error>([&] { return mpi::load<int>(for_last); }, "missing.npy"));
    BOOST_TEST(throws<io_error>([&] { return mpi::load<float>(path); }, "int32"));

    const mpi::array<int> u = mpi::ones<int>({4});
    BOOST_TEST(throws<io_error>([&] { mpi::save(folder / "no" / "a.npy", u); }, "No such file"));
    if (rank() == 0) {
        mkfifo((folder / "pipe").c_str(), 0600);
    }
    BOOST_TEST(throws<io_error>([&] { mpi::save(folder / "pipe", u); }, "cannot share a pipe"));

    // The last rank works elsewhere, as on a machine that lacks the folder.
    const fs::path before = fs::current_path();
    const scratch_folder elsewhere;
    fs::current_path(rank() + 1 == ranks() && rank() > 0 ? elsewhere.path() : folder);
    if (ranks() > 1) {
        BOOST_TEST(throws<io_error>([&] { mpi::save("made.npy", u); },
                                    "(on rank " + std::to_string(ranks() - 1) + ")"));
        BOOST_TEST(holds(kiln::load<int>(path), {0, 0, 0, 0}));
    }
    fs::current_path(before);

    const fs::path cut = written(header, std::string(15, '\0'));
    BOOST_TEST(throws<io_error>([&] { return mpi::load<int>(cut); }, "made.npy"));
    BOOST_TEST(std::distance(fs::directory_iterator{folder}, {}) == 2);
}
