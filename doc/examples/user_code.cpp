// Code for doc/user-code.md.
#include <iostream>

#include <kiln/kiln.hpp>

namespace {

using kiln::_;

void functions() {
    const kiln::function<float(float, float)> mix{"mix2", "return 0.25f * x0 + 0.75f * x1;"};
    const kiln::function<int(int)> steps{"steps", R"(
        int n = 0;
        for (; x0 > 1; ++n) x0 = next(x0);
        return n;)",
                                         "int next(int x) { return x % 2 ? 3 * x + 1 : x / 2; }"};

    const kiln::array<int> a{4, 8, 27};
    std::cout << mix(a, 4) + 1 << ' ' << kiln::max(steps(a)) << '\n';
}

void kernels() {
    const kiln::kernel ramp{"ramp", R"(
        kernel void ramp(global float* out, global const float* start, float slope) {
            const size_t i = get_global_id(0);
            out[i] = start[i] + slope * i;
        })"};

    kiln::array<float> m{{1, 2}, {3, 4}, {5, 6}};
    ramp.launch({3}, m(_, 1), 10 * m(_, 0), 0.5);
    std::cout << m << '\n';
}

void mistakes() {
    const kiln::function<float(float)> wrong{"wrong", "float y = x0;\nreturn y + z;"};
    try {
        (void)kiln::eval(wrong(kiln::ones<float>({3})));
    } catch (const kiln::build_error& mistake) {
        std::cout << mistake.what();
    }
}

} // namespace

int main() {
    functions();
    kernels();
    mistakes();
}
