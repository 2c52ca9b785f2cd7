// From a program's text to its kernels: from disk if it is there, and otherwise from source.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cache/program_cache.hpp"

namespace kiln::detail::cache {

class archive;

/// Any thread may use a builder.
class builder {
public:
    explicit builder(runtime::context& owner);
    builder(const builder&) = delete;
    builder& operator=(const builder&) = delete;
    ~builder();

    struct outcome {
        bool is_from_source;
        std::string id; ///< Of its entry on disk, and of its dump.
    };

    /// Sets the binary and the kernels of `program`, from its text.
    outcome build(compiled& program);

    enum class occasion : std::uint8_t {
        wait,     ///< Saves what has run, if it can be saved again after later launches.
        eviction, ///< Saves all that needs no waiting.
        end,      ///< Waits, and saves everything.
    };

    /// Saves the programs whose binaries depend on their launches. At a wait with none of them, it
    /// only reads one flag.
    void save(occasion now) noexcept;

private:
    runtime::context& owner_;
    std::filesystem::path dump_folder_;
    std::shared_ptr<archive> archive_;
};

} // namespace kiln::detail::cache
