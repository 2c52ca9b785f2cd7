// Loading and saving float32 files that the system has cached, beside NumPy.
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/harness.hpp"
#include "support/numpy.hpp"
#include "support/scratch_folder.hpp"

namespace {

void measure(perf::bench& bench) {
    const kiln_test::scratch_folder folder;
    std::filesystem::current_path(folder.path());
    const std::size_t count = std::size_t{1} << bench.log2_size(26, 26);
    const std::vector<float> values = perf::random_floats(count, 1);
    const kiln::array<float> original = kiln::asarray(values);
    kiln::save("a.npy", original);

    const perf::table table{{"work", 24}, {"GB/s"}, {"NumPy"}, {"time"}, {"result"}};
    // The job's result is dropped within its time, as NumPy's is.
    const auto row = [&](const std::string& name, const std::function<kiln::array<float>()>& job,
                         const std::string& statement, bool reuses_memory = true) {
        if (!bench.wants(name)) {
            return;
        }
        const double seconds = bench.time({perf::kiln_contender([&] {
            job();
            if (!reuses_memory) {
                kiln::current_context().release_unused_memory();
            }
        })})[0];
        const std::optional<double> peer =
            perf::numpy_seconds("import os; a = np.load('a.npy')", statement);
        const std::size_t bytes = count * sizeof(float);
        table.print({name, perf::rate(bytes, seconds), peer ? perf::rate(bytes, *peer) : "",
                     peer ? perf::percent(seconds / *peer) : "",
                     bench.verdict(kiln::to_vector(job()) == values)});
    };

    const auto load = [] { return kiln::load<float>("a.npy"); };
    row("load", load, "np.load('a.npy')");
    row("load, into new memory", load, "np.load('a.npy')", false);
    row(
        "save, then load",
        [&] {
            std::filesystem::remove("b.npy");
            kiln::save("b.npy", original);
            return kiln::load<float>("b.npy");
        },
        "np.save('c.npy', a); np.load('c.npy'); os.remove('c.npy')");
#if KILN_HAS_LIBZIP
    kiln::savez("a.npz", {{"a", original}});
    row(
        "load, from a .npz", [] { return kiln::npz_file{"a.npz"}.load<float>("a"); },
        "np.load('a.npz')['a']");
#endif
}

} // namespace

int main(int argc, char** argv) { return perf::run(argc, argv, measure); }
