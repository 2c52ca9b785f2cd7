// Loading and saving files that the system has cached, beside NumPy.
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

/// A table of eight columns, at two sizes so that the rates show whether the time is linear.
void measure_text(perf::bench& bench, const perf::table& table, std::size_t rows) {
    const std::vector<float> values = perf::random_floats(8 * rows, 2);
    const kiln::array<float> original = kiln::asarray(values, {rows, 8});
    const auto row = [&](const std::string& name, const char* format, bool loads) {
        if (!bench.wants(name)) {
            return;
        }
        const auto save = [&] {
            std::filesystem::remove("a.csv");
            kiln::savetxt("a.csv", original, {.fmt = format, .delimiter = ','});
        };
        const auto load = [] { return kiln::loadtxt<float>("a.csv"); };
        save();
        const double seconds =
            bench.time({loads ? perf::kiln_contender(load) : perf::kiln_contender(save)})[0];
        const std::string read = "a = np.loadtxt('a.csv', np.float32, delimiter=',')";
        const std::optional<double> peer =
            loads ? perf::numpy_seconds("pass", read)
                  : perf::numpy_seconds(read, "np.savetxt('b.csv', a, delimiter=',')");
        const std::size_t bytes = std::filesystem::file_size("a.csv");
        const auto rate = [&](double time) {
            return perf::fixed(static_cast<double>(bytes) / time * 1e-9, 3);
        };
        table.print({name, rate(seconds), peer ? rate(*peer) : "",
                     peer ? perf::fixed(*peer / seconds, 2) : "",
                     bench.verdict(kiln::to_vector(load()) == values)});
    };
    const std::string size = ", " + std::to_string(rows) + " rows";
    row("loadtxt, 9 digits" + size, "%.9g", true);
    row("loadtxt, 19 digits" + size, "%.18e", true);
    row("savetxt" + size, "%.18e", false);
}

void measure(perf::bench& bench) {
    const kiln_test::scratch_folder folder;
    std::filesystem::current_path(folder.path());
    const std::size_t count = std::size_t{1} << bench.log2_size(26, 26);
    const std::vector<float> values = perf::random_floats(count, 1);
    const kiln::array<float> original = kiln::asarray(values);
    kiln::save("a.npy", original);

    const perf::table table{{"work", 32}, {"GB/s"}, {"NumPy"}, {"lead over NumPy"}, {"result"}};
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
                     peer ? perf::fixed(*peer / seconds, 2) : "",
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
    measure_text(bench, table, 20000);
    measure_text(bench, table, 200000);
}

} // namespace

int main(int argc, char** argv) { return perf::run(argc, argv, measure); }
