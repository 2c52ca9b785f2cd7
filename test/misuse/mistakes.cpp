// The setting for a statement that must not compile. The build compiles it without one.
#include <complex>
#include <iostream>
#include <string>

#include <kiln/kiln.hpp>

void takes_array(kiln::array<float>& x);
void takes_view(kiln::view<float> x);

struct setting {
    kiln::array<float> a;
    const kiln::array<float> fixed;
    kiln::array<int> counts;
    kiln::array<std::complex<float>> z;
    kiln::view<float> row;
    kiln::view<float> other;
    std::string text;

    void make_mistake();
};

void setting::make_mistake() {
    [[maybe_unused]] auto sums = counts + 1;
    [[maybe_unused]] auto picked = a[counts];
    // The mistake goes here.
}
