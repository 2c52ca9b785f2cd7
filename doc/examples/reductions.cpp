// The code of doc/reductions.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<float> m{{1, 2, 3}, {4, 6, 8}};
    std::cout << kiln::sum(m) << '\n' << kiln::argmax(m, 1) << '\n';
    std::cout << m - kiln::mean(m, -1, kiln::keepdims) << '\n';

    kiln::array<float> low;
    kiln::array<float> high;
    kiln::assign(std::tie(low, high), kiln::min(m, 0), kiln::max(m, 0));
}
