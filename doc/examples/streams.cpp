// Code for doc/batches.md.
#include <iostream>
#include <numeric>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

void two_streams() {
    kiln::array<float> a{1, 2, 3};
    kiln::array<float> b;
    const kiln::stream first;
    const kiln::stream second;
    {
        const kiln::scope on{first};
        b = a * 3;
    }
    {
        const kiln::scope on{second};
        a = 1; // waits until the first stream has read a
    }
    std::cout << a + b << '\n'; // waits for both
}

void transfers() {
    kiln::array<float> x = kiln::zeros<float>({2, 2});
    kiln::pinned_buffer<float> in(2);
    std::vector<float> out(4);

    const kiln::user_event filled;
    kiln::current_stream().wait(filled);
    kiln::upload(x[":, 1"], in);
    const kiln::event printed = kiln::download(out, x * 3).then([&] {
        std::cout << "total " << std::accumulate(out.begin(), out.end(), 0.0F) << '\n';
    });

    in[0] = in[1] = 5; // nothing has read it yet
    filled.set();
    printed.wait();
}

} // namespace

int main() {
    two_streams();
    transfers();
}
