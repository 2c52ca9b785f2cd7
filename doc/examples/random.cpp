// Code for doc/numerics.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    kiln::random::generator rng{42};
    const kiln::array<int> dice = rng.integers<int>(1, 7, {2, 5});
    std::cout << dice << '\n' << rng.permutation(8) << '\n';

    // One statement, and no sample is stored.
    const auto x = rng.uniform<float>({1'000'000});
    const auto y = rng.uniform<float>({1'000'000});
    std::cout << 4 * kiln::mean(kiln::astype<float>(x * x + y * y < 1)) << '\n';

    // Only these three values are computed.
    std::cout << rng.normal<float>({1'000'000, 1'000'000})["-1, :3"] << '\n';
}
