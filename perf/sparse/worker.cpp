// kiln's side of compare.py: `sparse_worker [FOLDER WORK...]`. It prints its device, and then the
// seconds of each work on the folder's arrays. Each result is saved there as WORK.npy.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

/// As in compare.py: the median of five rounds, each of enough jobs to last 50 ms.
double seconds_for(const std::function<void()>& job) {
    const auto time = [&](int count) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < count; ++i) {
            job();
        }
        kiln::finish();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               count;
    };
    time(1);
    const int count = 1 + static_cast<int>(0.05 / time(1));
    std::vector<double> rounds(5);
    std::ranges::generate(rounds, [&] { return time(count); });
    std::ranges::sort(rounds);
    return rounds[2];
}

template <class T>
void measure(const std::vector<std::string>& works) {
    const auto m = kiln::sparse::load_npz<T>("m.npz");
    const auto x = kiln::load<T>("x.npy");
    const auto b = kiln::load<T>("b.npy");
    const auto block = kiln::load<T>("block.npy");
    kiln::array<T> y;
    const std::map<std::string, std::function<void()>> jobs{
        {"m @ x", [&] { y = kiln::matmul(m, x); }},
        {"m @ x + b", [&] { y = kiln::matmul(m, x) + b; }},
        {"m @ block", [&] { y = kiln::matmul(m, block); }},
        {"cg", [&] { y = kiln::sparse::cg(m, b, {.rtol = 0, .maxiter = 40, .jacobi = false}).x; }},
    };
    for (const std::string& work : works) {
        std::cout << seconds_for(jobs.at(work)) << '\n';
        kiln::save(work + ".npy", y);
    }
}

} // namespace

int main(int argc, char** argv) try {
    const kiln::device_info device = kiln::current_context().device();
    std::cout << (device.is_gpu ? "gpu " : "cpu ") << device.name << '\n';
    if (argc > 1) {
        std::filesystem::current_path(argv[1]);
        (kiln::load_info("x.npy").holds<float>() ? measure<float>
                                                 : measure<double>)({argv + 2, argv + argc});
    }
} catch (const kiln::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
