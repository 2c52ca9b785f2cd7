// What kernels print.
#pragma once

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <sstream>
#include <vector>

#include <kiln/kiln.hpp>

#include "support/captured_output.hpp"

namespace kiln_test {

/// The integers that the kernels of `action` print, sorted.
template <class Action>
std::vector<int> printed_by(const Action& action) {
    std::istringstream lines{written_to(stdout, [&] {
        action();
        kiln::finish();
    })};
    std::vector<int> numbers;
    for (int number = 0; lines >> number;) {
        numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    return numbers;
}

inline std::vector<int> first_numbers(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

} // namespace kiln_test
