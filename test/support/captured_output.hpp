// What kiln or a driver writes to standard output or standard error.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include "support/scratch_folder.hpp"

namespace kiln_test {

/// Sends one of the process's streams to a file while it lives.
class redirected_output {
public:
    redirected_output(std::FILE* stream, const std::filesystem::path& file)
        : stream_{stream}, original_{dup(fileno(stream))} {
        std::fflush(stream_);
        const int opened = creat(file.c_str(), 0600);
        dup2(opened, fileno(stream_));
        close(opened);
    }
    redirected_output(const redirected_output&) = delete;
    redirected_output& operator=(const redirected_output&) = delete;
    ~redirected_output() {
        std::fflush(stream_);
        dup2(original_, fileno(stream_));
        close(original_);
    }

private:
    std::FILE* stream_;
    int original_;
};

template <class Action>
std::string written_to(std::FILE* stream, const Action& action) {
    const scratch_folder folder;
    const std::filesystem::path file = folder.path() / "output";
    {
        const redirected_output to_file{stream, file};
        action();
    }
    return contents_of(file);
}

/// What `action` writes to standard error.
template <class Action>
std::string log_of(const Action& action) {
    return written_to(stderr, action);
}

} // namespace kiln_test
