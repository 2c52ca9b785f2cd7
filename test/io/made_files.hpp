// Making and inspecting files without kiln's help.
#pragma once

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <sys/resource.h>

#include "support/scratch_folder.hpp"

namespace kiln_test {

/// The start of a .npy file whose header holds `text`.
inline std::string npy_start(std::string_view text, char version = 1) {
    std::string bytes = std::string{"\x93NUMPY"} + version + '\0';
    for (int i = 0; i < (version == 1 ? 2 : 4); ++i) {
        bytes += static_cast<char>(text.size() >> 8 * i);
    }
    return bytes.append(text);
}

inline std::string npy_start(const std::string& type, const std::string& shape,
                             bool fortran_order = false) {
    return npy_start("{'descr': '" + type + "', 'fortran_order': " +
                     (fortran_order ? "True" : "False") + ", 'shape': " + shape + ", }\n");
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A fixture: an empty folder, and the path of a file in it.
struct with_file {
    scratch_folder folder;
    std::filesystem::path file = folder.path() / "größe 1.data";

    /// Gives the file these bytes, and returns its path.
    const std::filesystem::path& holding(std::string_view bytes) const {
        std::filesystem::remove(file);
        std::ofstream{file, std::ios::binary} << bytes;
        return file;
    }

    [[nodiscard]] auto files_in_folder() const {
        return std::distance(std::filesystem::directory_iterator{folder.path()}, {});
    }
};

/// While it lives, writing past 10 MB fails as on a full disk.
class small_disk {
public:
    small_disk() : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{10'000'000, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    small_disk(const small_disk&) = delete;
    small_disk& operator=(const small_disk&) = delete;
    ~small_disk() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    void (*handler_)(int);
    rlimit before_{};
};

} // namespace kiln_test
