// The code of doc/indexing.md.
#include <iostream>
#include <tuple>

#include <kiln/kiln.hpp>

namespace {

using kiln::_;

void choosing() {
    kiln::array<int> m{{1, -2, 3}, {-4, 5, -6}};
    const kiln::array<int> rows{1, 0};
    const kiln::array<int> columns{-1, 0};
    std::cout << m(rows, columns) << '\n' << m[m > 0] << '\n';
    m[m < 0] = 0;
    m(_, columns) += 10;
    std::cout << m << '\n';
}

void accumulating() {
    const kiln::array<int> labels{1, 0, 1};
    const kiln::array<int> points{{1, 2}, {3, 4}, {5, 6}};
    auto sums = kiln::zeros<int>({2, 2});
    kiln::add_at(sums, labels, points);
    kiln::add_at(sums, std::tie(labels, labels), 100);
    std::cout << sums << '\n';
}

void out_of_range() {
    const kiln::array<int> a{1, 2, 3};
    const kiln::array<int> b = a[kiln::array<int>{0, 7}]; // only enqueues
    try {
        kiln::finish();
    } catch (const kiln::index_error& mistake) {
        std::cout << mistake.what() << '\n';
    }
}

} // namespace

int main() {
    choosing();
    accumulating();
    out_of_range();
}
