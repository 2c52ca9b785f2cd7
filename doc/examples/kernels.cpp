// The code of doc/kernels.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::context context{"", {.form = kiln::kernel_form::gpu}};
    const kiln::scope on{context};
    const auto a = kiln::ones<float>({4, 8});
    const auto t = kiln::exp(kiln::tag<"signal">(a) * kiln::tag<"gain">(0.5));
    const auto e = t * t + a(0);
    std::cout << kiln::source(e) << kiln::explain(e);
}
