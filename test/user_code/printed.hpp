// What kernels print.
#pragma once

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include <kiln/kiln.hpp>

#include "support/scratch_folder.hpp"

namespace kiln_test {

/// Sends the process's standard output to a file while it lives.
class redirected_output {
public:
    explicit redirected_output(const std::filesystem::path& file) {
        std::fflush(stdout);
        const int opened = creat(file.c_str(), 0600);
        dup2(opened, STDOUT_FILENO);
        close(opened);
    }
    redirected_output(const redirected_output&) = delete;
    redirected_output& operator=(const redirected_output&) = delete;
    ~redirected_output() {
        std::fflush(stdout);
        dup2(original_, STDOUT_FILENO);
        close(original_);
    }

private:
    int original_ = dup(STDOUT_FILENO);
};

/// The integers that the kernels of `action` print, sorted.
template <class Action>
std::vector<int> printed_by(const Action& action) {
    const scratch_folder folder;
    const std::filesystem::path file = folder.path() / "output";
    {
        const redirected_output to_file{file};
        action();
        kiln::finish();
    }
    std::vector<int> numbers;
    std::ifstream lines{file};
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
