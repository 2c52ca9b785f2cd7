// Code for doc/numerics.md.
#include <iostream>

#include <kiln/kiln.hpp>

namespace {

void windows() {
    const kiln::array<double> x{1, 4, 9, 16, 25};
    std::cout << kiln::convolve(x, {0.25, 0.5, 0.25}, kiln::convolve_mode::valid) << '\n';
    std::cout << kiln::max(kiln::sliding_window_view(x, 3), -1) << '\n';
    std::cout << kiln::gradient(x) << '\n' << kiln::trapezoid(x, 0.5) << '\n';
}

void recursive_filters() {
    const kiln::array<double> step = kiln::ones({3});
    auto state = kiln::zeros({1});
    std::cout << kiln::signal::lfilter({0.5}, {1, -0.5}, step, state) << '\n';
    std::cout << kiln::signal::lfilter({0.5}, {1, -0.5}, step, state) << '\n';
}

void images() {
    namespace ndimage = kiln::ndimage;
    const kiln::array<float> image{{1, 1, 5, 5}, {1, 99, 5, 5}, {1, 1, 5, 5}};
    const auto clean = ndimage::median_filter(image, {3, 1}, ndimage::mode::nearest);
    std::cout << ndimage::sobel(clean, 1) << '\n';
    const kiln::array<float> points{{0, 1.5}, {1.25, 3}};
    std::cout << ndimage::map_coordinates(clean, points, 1) << '\n';
}

} // namespace

int main() {
    windows();
    recursive_filters();
    images();
}
