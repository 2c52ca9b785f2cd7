// Code for doc/batches.md.
#include <iostream>
#include <utility>

#include <kiln/kiln.hpp>

namespace {

void fusing() {
    auto v = kiln::ones<float>({10000});
    const kiln::compile_counter counter;
    kiln::batch([&] {
        for (int i = 0; i < 1000; ++i) {
            v += 0.5 * i;
        }
    });
    std::cout << counter.launches() << " launch, v[0] = " << v(0) << '\n';
}

void residing() {
    auto u = kiln::linspace<float>(0, 1, 1024);
    auto next = u;
    auto heard = kiln::zeros<float>({500});
    const kiln::compile_counter counter;
    kiln::batch([&] {
        for (int t = 0; t < 500; ++t) {
            next["1:-1"] = 0.5 * (u[":-2"] + u["2:"]);
            std::swap(u, next);
            heard(t) = u(70) - kiln::mean(u);
        }
    });
    std::cout << counter.launches() << " launch for 1000 statements\n";
}

void replaying() {
    const auto a = kiln::ones<float>({5'000'000});
    auto c = kiln::zeros<float>({5'000'000});
    auto peak = kiln::zeros<float>({});
    kiln::param<float> gain{1.0F};
    const kiln::graph g = kiln::record([&] {
        const kiln::array<float> scaled = a * gain;
        c += scaled;
        peak = kiln::max(c);
    });
    g.prepare();
    gain = 0.5F;
    g.run(8);
    std::cout << "peak: " << peak << '\n' << kiln::explain(g);
}

} // namespace

int main() {
    fusing();
    residing();
    replaying();
}
