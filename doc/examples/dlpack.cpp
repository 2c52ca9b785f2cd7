// Code for doc/user-code.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    DLManagedTensor* shared = kiln::to_dlpack(m(1));
    DLManagedTensor* copied = kiln::to_dlpack(m(1), kiln::dlpack_memory::host);

    kiln::from_dlpack<int>(shared) *= 10;
    std::cout << m << '\n' << kiln::from_dlpack<int>(copied) << '\n';
}
