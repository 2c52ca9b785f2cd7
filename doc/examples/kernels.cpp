// Code for doc/kernels.md.
#include <iostream>

#include <kiln/kiln.hpp>

namespace {

void one_expression() {
    const kiln::context context{"", {.form = kiln::kernel_form::gpu}};
    const kiln::scope on{context};
    const auto a = kiln::ones<float>({4, 8});
    const auto t = kiln::exp(kiln::tag<"signal">(a) * kiln::tag<"gain">(0.5));
    const auto e = t * t + a(0);
    std::cout << kiln::source(e) << kiln::explain(e);
}

void statements() {
    auto v = kiln::ones<float>({1000});
    std::cout << kiln::source([&] { v += 0.5; });
}

void profile() {
    kiln::array<float> x = kiln::ones<float>({1000});
    const kiln::profiler profile;
    for (int i = 0; i < 10; ++i) {
        x = x * 3;
    }
    std::cout << profile.table();
}

} // namespace

int main() {
    one_expression();
    statements();
    profile();
}
