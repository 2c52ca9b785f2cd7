// kiln's side of factorizations.py. It prints its device. Then for each line "FUNCTION TYPE COUNT
// FOLDER" it repeats the matrices of a.npy and b.npy to COUNT, saves the last of each result, and
// prints how many there are and the seconds that a call takes.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

namespace linalg = kiln::linalg;

template <class T>
using arrays = std::vector<kiln::array<T>>;

template <class T, class... More>
arrays<T> listed(kiln::array<T>&& first, More&&... more) {
    arrays<T> all;
    all.push_back(std::move(first));
    (all.push_back(std::forward<More>(more)), ...);
    return all;
}

template <class T>
arrays<T> factor(const std::string& name, const kiln::array<T>& a, const kiln::array<T>& b) {
    if (name == "eigh") {
        auto [w, v] = linalg::eigh(a);
        return listed(std::move(w), std::move(v));
    }
    if (name == "svd") {
        auto [u, s, vh] = linalg::svd(a);
        return listed(std::move(u), std::move(s), std::move(vh));
    }
    if (name == "qr") {
        auto [q, r] = linalg::qr(a);
        return listed(std::move(q), std::move(r));
    }
    return listed(name == "solve" ? linalg::solve(a, b)
                  : name == "inv" ? linalg::inv(a)
                                  : linalg::cholesky(a));
}

template <class T>
arrays<T> call(const std::string& name, const kiln::array<T>& a, const kiln::array<T>& b) {
    if (name == "matmul") {
        return listed(kiln::eval(kiln::matmul(a, b)));
    }
    if (name == "layer") {
        return listed(kiln::eval(kiln::maximum(kiln::matmul(a, b) + b(0), 0)));
    }
    if constexpr (std::is_floating_point_v<T>) {
        return factor(name, a, b);
    }
    throw std::invalid_argument{name + " takes no halves"};
}

template <class T>
void measure(const std::string& name, std::int64_t count, const std::filesystem::path& folder) {
    const auto load = [&](const char* file) {
        const kiln::array<T> some = kiln::load<T>(folder / file);
        return some.ndim() == 2 ? some
                                : kiln::array<T>(kiln::tile(some, {count / some.shape()[0], 1, 1}));
    };
    const kiln::array<T> a = load("a.npy");
    const kiln::array<T> b = load("b.npy");
    arrays<T> results = call(name, a, b);
    kiln::finish();
    std::vector<double> times;
    for (double spent = 0; times.size() < 15 && (spent < 0.1 || times.size() < 3);) {
        results.clear();
        const auto start = std::chrono::steady_clock::now();
        results = call(name, a, b);
        kiln::finish();
        times.push_back(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        spent += times.back();
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
        const kiln::array<T> last = a.ndim() == 2 ? results[i] : kiln::array<T>(results[i](-1));
        kiln::save(folder / (std::to_string(i) + ".npy"), last);
    }
    std::ranges::sort(times);
    std::cout << results.size() << ' ' << times[times.size() / 2] << std::endl;
}

} // namespace

int main() {
    const kiln::device_info device = kiln::current_context().device();
    std::cout << (device.is_gpu ? "gpu " : "cpu ") << device.name << std::endl;
    std::string name;
    std::string type;
    std::int64_t count = 0;
    for (std::string folder; std::getline(std::cin >> name >> type >> count >> std::ws, folder);) {
        (type == "float32"   ? measure<float>
         : type == "float64" ? measure<double>
                             : measure<kiln::half>)(name, count, folder);
    }
}
