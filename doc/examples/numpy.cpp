// Code for doc/numpy.md.
#include <cmath>
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    using kiln::_, kiln::newaxis;
    const auto points = kiln::array<double>{{0, 0}, {3, 4}, {6, 8}};
    const auto gaps = points(_, newaxis) - points;
    auto distances = kiln::sqrt(kiln::sum(gaps * gaps, -1));
    distances[distances == 0] = NAN;
    const auto nearest = kiln::nanmin(distances, 1);
    std::cout << kiln::column_stack({nearest, kiln::nanmean(distances, 1)}) << '\n';
}
