// Code for doc/values.md.
#include <iostream>
#include <tuple>

#include <kiln/kiln.hpp>

namespace {

void expressions() {
    kiln::array<float> x{-2, -1, 1, 2};
    auto squares = kiln::where(x > 0, x * x, 0); // nothing has run
    x = -x;                                      // squares keeps its value
    std::cout << squares << '\n';
    squares += x; // from here on, squares is an array
    std::cout << squares << '\n';
}

void formulas() {
    kiln::array<float> x{1, 2};
    const auto energy = [&] { return kiln::sum(x * x); };
    const auto before = energy();
    x *= 2;
    std::cout << before << ' ' << energy() << '\n';
}

void loops() {
    const kiln::array<float> x{0, 1, 2};
    kiln::expr<float> polynomial = 0;
    for (const float coefficient : {2.0F, -3.0F, 1.0F}) {
        polynomial = polynomial * x + coefficient;
    }
    std::cout << polynomial << '\n';
}

void elements() {
    kiln::array<int> a{1, 2, 3};
    const auto first = a[0];   // a value
    const auto tail = a["1:"]; // a view
    a[0] = a[2];
    a[2] = first;
    std::cout << a << ' ' << tail << '\n';
    kiln::swap(a[0], a[1]);
    std::cout << a << '\n';
}

void overlap() {
    kiln::array<int> p{1, 2, 3, 4};
    p["1:"] += p[":-1"];
    std::cout << p << '\n';

    kiln::array<int> q{1, 1, 1, 1};
    kiln::assign(std::tie(p, q), p + q, p - q);
    std::cout << p << ' ' << q << '\n';
}

void masks() {
    kiln::array<float> z{1, 5, 2};
    const kiln::array<float> c{10, 20, 30};
    const kiln::array<bool> small = z < 3;
    z[small] = z[small] * z[small] + c[small];
    std::cout << z << '\n';
}

} // namespace

int main() {
    expressions();
    formulas();
    loops();
    elements();
    overlap();
    masks();
}
