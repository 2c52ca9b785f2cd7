// The code of doc/files.md.
#include <filesystem>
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

} // namespace

int main() {
    const kiln_test::scratch_folder folder;
    std::filesystem::current_path(folder.path());
    one_array();
    archives();
}
