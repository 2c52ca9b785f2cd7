// Running programs with a cache of their own, and looking at their files.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <sys/wait.h>

#include "support/scratch_folder.hpp"

namespace kiln_test {

/// Leaves it private, whatever the umask.
inline void write_file(const std::filesystem::path& name, std::string_view bytes) {
    std::ofstream{name, std::ios::binary} << bytes;
    permissions(name, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
}

/// At any depth, in order. None if the folder is missing.
inline std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder,
                                                   std::string_view extension) {
    std::vector<std::filesystem::path> found;
    std::error_code ignored;
    for (const auto& one : std::filesystem::recursive_directory_iterator{folder, ignored}) {
        if (one.path().extension() == extension) {
            found.push_back(one.path());
        }
    }
    std::sort(found.begin(), found.end());
    return found;
}

inline bool has(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline int occurrences(std::string_view text, std::string_view part) {
    int count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos;
         at = text.find(part, at + 1)) {
        ++count;
    }
    return count;
}

/// As one word for the shell.
inline std::string word(const std::string& text) {
    std::string result = "'";
    for (const char c : text) {
        result += c == '\'' ? std::string{"'\\''"} : std::string{c};
    }
    return result + '\'';
}

struct outcome {
    int status; ///< -1 if it was killed.
    std::string out;
    std::string errors;
};

/// Runs `command` with `settings` for `env`, and with none of the cache's variables but those.
inline outcome run(const std::string& settings, const std::string& command) {
    const scratch_folder streams;
    const std::string line = "unset KILN_CACHE KILN_CACHE_DIR KILN_CACHE_LIMIT KILN_CACHE_SHIPPED "
                             "KILN_LOG KILN_DUMP_DIR;"
                             " exec env " +
                             settings + ' ' + command + " >" + word(streams.path() / "out") +
                             " 2>" + word(streams.path() / "errors");
    const int status = std::system(line.c_str()); // NOLINT(concurrency-mt-unsafe): glibc's is safe.
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(streams.path() / "out"),
            contents_of(streams.path() / "errors")};
}

} // namespace kiln_test
