// The program that the test of the gdb printers stops in. The comments are what gdb must print.
#include <kiln/kiln.hpp>

namespace {

void stop_here() {}

} // namespace

int main() {
    // m = kiln::array<float> shape (2, 3), strides (3, 1), offset 0
    kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    // same = kiln::array<float> shape (2, 3), strides (3, 1), offset 0
    [[maybe_unused]] const kiln::array<float>& same = m;
    // blank = kiln::array<int> shape (0,)
    const kiln::array<int> blank;
    // turned = kiln::view<float> shape (3, 2), strides (-1, 3), offset 2
    const auto turned = kiln::transpose(m)["::-1"];
    // row = kiln::view<float> shape (3,), strides (1,), offset 3
    const auto row = m(1);
    // element = kiln::view<float> shape (), strides (), offset 5
    const auto element = m(1, 2);
    // typed = kiln::expr<bool> shape (3, 3), lazy
    const auto typed = turned[":, :1"] * 2 > row;
    // sums = kiln::expr<float> shape (3,), lazy
    const auto sums = kiln::sum(m, 0);
    // sliced = kiln::expr<float> shape (2, 3), lazy
    auto sliced = m + 1;
    // part = kiln::view<float> shape (2, 2), lazy
    const kiln::view<float> part = sliced[":, 1:"];
    // written = kiln::expr<float> shape (3,), strides (1,), offset 0
    auto written = row * 2;
    written += 1;
    // extents = kiln::shape (2, 3)
    [[maybe_unused]] const kiln::shape extents = m.shape();
    stop_here();
}
