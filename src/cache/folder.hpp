// The files of a cache folder. Other files in it are never read, counted or removed.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail::cache {

/// Owns a file descriptor, and closes it.
class descriptor {
public:
    explicit descriptor(int number) noexcept : number_{number} {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor();

    [[nodiscard]] int get() const noexcept { return number_; }

private:
    int number_;
};

struct cached_file {
    std::string name;
    std::uint64_t bytes;
    std::chrono::system_clock::time_point last_use;
    bool is_temporary; ///< Still being written, or left by a process that died.

    [[nodiscard]] std::string id() const { return name.substr(0, name.find('.')); }
};

/// A folder that is held open, so that the one whose owner was checked is the one that gets used.
/// Failures throw `io_error`.
class folder {
public:
    enum class use : std::uint8_t {
        /// This user's own cache. It is made if it is missing, and refused if anyone else could
        /// have written to it, because entries hold native code.
        own,
        /// A folder that the user named on purpose. Reading it changes nothing.
        trusted,
    };

    folder(std::filesystem::path location, use purpose);

    /// Throws if it cannot be written to.
    void check_writable() const;

    /// Nothing if there is no such entry. In one's own cache, this counts as a use.
    [[nodiscard]] std::optional<std::string> read(std::string_view id) const;
    /// Readers find the old file or the new one, whole.
    void write(std::string_view id, std::string_view bytes) const;

    /// The most recently used first.
    [[nodiscard]] std::vector<cached_file> list() const;
    void remove(const cached_file& file) const;
    void remove(std::string_view id) const;
    /// Removes abandoned temporaries. Then it removes the entries that were used longest ago, until
    /// the rest fit in `limit` bytes. Returns the size of the rest.
    [[nodiscard]] std::uint64_t shrink_to(std::uint64_t limit) const;

private:
    void unlink(const std::string& name) const;

    std::filesystem::path location_;
    use purpose_;
    descriptor handle_;
};

/// The bytes of all the files.
std::uint64_t total_size(const std::vector<cached_file>& files);

} // namespace kiln::detail::cache
