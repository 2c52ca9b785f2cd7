// Code for doc/numerics.md.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <kiln/kiln.hpp>

#include "../../test/support/scratch_folder.hpp"

namespace {

void one_array() {
    const kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    kiln::save("m.npy", kiln::transpose(m) * 2);
    const kiln::npy_info info = kiln::load_info("m.npy");
    std::cout << info.dtype << ' ' << info.shape << '\n' << kiln::load<double>("m.npy") << '\n';
    try {
        const kiln::array<int> whole = kiln::load<int>("m.npy");
    } catch (const kiln::io_error& mistake) {
        std::cout << mistake.what() << '\n';
    }
}

void archives() {
    const kiln::array<float> weights{0.5, 0.25};
    kiln::savez("model.npz", {{"weights", weights}, {"active", weights > 0.3}});
    const kiln::npz_file model{"model.npz"};
    for (const std::string& name : model.names()) {
        std::cout << name << ": " << model.load<float>(name) << '\n';
    }
}

void text() {
    std::ofstream{"rain.csv"} << "Rain in 2024\nday;mm\n1;0,5\n2;12,25\n";
    const kiln::array<double> rain = kiln::loadtxt("rain.csv");
    kiln::savetxt("rain.txt", rain, {.fmt = "%g", .header = "day mm"});
    std::cout << std::ifstream{"rain.txt"}.rdbuf();
}

void pictures() {
    kiln::save_png("in.png", kiln::full<std::uint8_t>({480, 640, 3}, 200));
    const kiln::array<std::uint8_t> picture = kiln::load_png("in.png");
    kiln::save_png("out.png", 255 - picture[":, ::-1"]);
    std::cout << picture.shape() << '\n';
}

} // namespace

int main() {
    const kiln_test::scratch_folder folder;
    std::filesystem::current_path(folder.path());
    one_array();
    archives();
    text();
    pictures();
}
