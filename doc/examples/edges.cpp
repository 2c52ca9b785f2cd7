// edges PICTURE.png EDGES.png: how steeply the brightness changes, with the steepest place white.
#include <cstdint>
#include <iostream>

#include <kiln/kiln.hpp>

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: edges PICTURE.png EDGES.png\n";
        return 2;
    }
    kiln::array<float> grey = kiln::load_png<float>(argv[1]);
    if (grey.ndim() == 3) {
        const int colours = grey.shape()[2] < 3 ? 1 : 3; // Alpha is left out.
        grey = kiln::mean(grey(kiln::ellipsis, kiln::slice(colours)), -1);
    }
    const auto slope = kiln::hypot(kiln::ndimage::sobel(grey, 0), kiln::ndimage::sobel(grey, 1));
    const auto white = kiln::maximum(kiln::max(slope), 1);
    kiln::save_png(argv[2], kiln::astype<std::uint8_t>(kiln::round(255 * slope / white)));
} catch (const kiln::error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
