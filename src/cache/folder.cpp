#include "cache/folder.hpp"

#include <algorithm>
#include <cerrno>
#include <functional>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kiln/error.hpp>

#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

constexpr std::string_view extension = ".kiln";
constexpr std::string_view temporary_extension = ".tmp";
constexpr std::size_t id_size = 16;
constexpr off_t largest_entry = off_t{1} << 30;

[[noreturn]] void fail_to(const char* action, const std::filesystem::path& location,
                          int reason = errno) {
    fail<io_error>("cannot ", action, ' ', location.native(), ": ",
                   std::generic_category().message(reason));
}

bool is_private(const struct stat& status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Like `mkdir -p`, with each new level for this user alone. Returns 0 or the reason.
int make_private_folders(const std::filesystem::path& location) {
    if (mkdir(location.c_str(), S_IRWXU) == 0 || errno == EEXIST) {
        return 0;
    }
    if (errno != ENOENT || !location.has_relative_path()) {
        return errno;
    }
    if (const int reason = make_private_folders(location.parent_path()); reason != 0) {
        return reason;
    }
    return mkdir(location.c_str(), S_IRWXU) == 0 || errno == EEXIST ? 0 : errno;
}

int open_folder(const std::filesystem::path& location, folder::use purpose) {
    const auto attempt = [&] { return open(location.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); };
    int number = attempt();
    if (number < 0 && errno == ENOENT && purpose == folder::use::own) {
        if (const int reason = make_private_folders(location); reason != 0) {
            fail_to("make the folder", location, reason);
        }
        number = attempt();
    }
    if (number < 0) {
        fail_to("open the folder", location);
    }
    return number;
}

/// Calls `move` with the count done so far, until it has done `size` bytes. False if it fails.
template <class Move>
bool move_all(std::size_t size, const Move& move) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t moved = move(done);
        if (moved == 0 || (moved < 0 && errno != EINTR)) {
            return false;
        }
        done += static_cast<std::size_t>(std::max<ssize_t>(moved, 0));
    }
    return true;
}

bool is_cache_name(std::string_view name) {
    if (name.find_first_not_of("0123456789abcdef") != id_size) {
        return false;
    }
    name.remove_prefix(id_size);
    return name == extension ||
           (name.starts_with(extension) && name.ends_with(temporary_extension));
}

} // namespace

descriptor::~descriptor() {
    if (number_ >= 0) {
        close(number_);
    }
}

folder::folder(std::filesystem::path location, use purpose)
    : location_{std::move(location)}, purpose_{purpose}, handle_{open_folder(location_, purpose)} {
    struct stat status {};
    if (purpose == use::own && (fstat(handle_.get(), &status) != 0 || !is_private(status))) {
        fail<io_error>(location_.native(),
                       status.st_uid != geteuid()
                           ? " belongs to another user (KILN_CACHE_SHIPPED names a cache to trust)"
                           : " can be written by other users (chmod go-w stops that)");
    }
}

void folder::check_writable() const {
    // The mode counts for root too, so that `chmod a-w` freezes a cache for everyone.
    struct stat status {};
    if (fstat(handle_.get(), &status) != 0 ||
        faccessat(handle_.get(), ".", W_OK, AT_EACCESS) != 0) {
        fail_to("write to", location_);
    }
    if ((status.st_mode & S_IWUSR) == 0) {
        fail_to("write to", location_, EACCES);
    }
}

std::optional<std::string> folder::read(std::string_view id) const {
    const bool is_own = purpose_ == use::own;
    // Opening a pipe would otherwise wait for a writer.
    const descriptor file{openat(handle_.get(), concat(id, extension).c_str(),
                                 O_RDONLY | O_CLOEXEC | O_NONBLOCK | (is_own ? O_NOFOLLOW : 0))};
    if (file.get() < 0 && errno == EACCES && !is_own) {
        fail_to("read", location_ / concat(id, extension), EACCES);
    }
    struct stat status {};
    if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > largest_entry || (is_own && !is_private(status))) {
        return std::nullopt;
    }
    std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
    if (!move_all(bytes.size(), [&](std::size_t done) {
            return ::read(file.get(), &bytes[done], bytes.size() - done);
        })) {
        return std::nullopt;
    }
    if (is_own) {
        futimens(file.get(), nullptr);
    }
    return bytes;
}

void folder::write(std::string_view id, std::string_view bytes) const {
    // A process's number is not unique among the machines that share a home folder.
    const std::string name = concat(id, extension);
    const std::string temporary =
        concat(name, '.', getpid(), '-', std::random_device{}(), temporary_extension);
    const descriptor file{openat(handle_.get(), temporary.c_str(),
                                 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
    if (file.get() < 0) {
        fail_to("write to", location_);
    }
    const on_exit clean_up{[&] { unlinkat(handle_.get(), temporary.c_str(), 0); }};
    // There is no fsync, since a file that a power cut leaves incomplete fails its checksum.
    if (!move_all(bytes.size(), [&](std::size_t done) {
            return ::write(file.get(), &bytes[done], bytes.size() - done);
        })) {
        fail_to("write to", location_);
    }
    // The temporary is gone if another process has just cleared the cache.
    if (renameat(handle_.get(), temporary.c_str(), handle_.get(), name.c_str()) != 0 &&
        errno != ENOENT) {
        fail_to("write to", location_);
    }
}

std::vector<cached_file> folder::list() const {
    std::vector<cached_file> files;
    std::error_code failure;
    for (std::filesystem::directory_iterator next{location_, failure}, end; !failure && next != end;
         next.increment(failure)) {
        const std::string name = next->path().filename();
        struct stat status {};
        if (is_cache_name(name) && fstatat(handle_.get(), name.c_str(), &status, 0) == 0 &&
            S_ISREG(status.st_mode)) {
            files.push_back({name, static_cast<std::uint64_t>(status.st_size),
                             std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                                 std::chrono::microseconds{status.st_mtim.tv_nsec / 1000},
                             name.ends_with(temporary_extension)});
        }
    }
    if (failure) {
        fail_to("list", location_, failure.value());
    }
    std::ranges::sort(files, std::greater{}, &cached_file::last_use);
    return files;
}

void folder::remove(const cached_file& file) const { unlink(file.name); }
void folder::remove(std::string_view id) const { unlink(concat(id, extension)); }

void folder::unlink(const std::string& name) const {
    if (unlinkat(handle_.get(), name.c_str(), 0) != 0 && errno != ENOENT) {
        fail_to("remove files from", location_);
    }
}

std::uint64_t folder::shrink_to(std::uint64_t limit) const {
    const auto abandoned_before = std::chrono::system_clock::now() - std::chrono::hours{1};
    std::uint64_t seen = 0;
    std::uint64_t kept = 0;
    for (const cached_file& file : list()) {
        seen += file.is_temporary ? 0 : file.bytes;
        if (file.is_temporary ? file.last_use < abandoned_before : seen > limit) {
            remove(file);
        } else if (!file.is_temporary) {
            kept = seen;
        }
    }
    return kept;
}

std::uint64_t total_size(const std::vector<cached_file>& files) {
    std::uint64_t total = 0;
    for (const cached_file& file : files) {
        total += file.bytes;
    }
    return total;
}

} // namespace kiln::detail::cache
