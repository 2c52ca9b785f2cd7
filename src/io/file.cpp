#include "io/file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <kiln/error.hpp>

#include "io/in_quotes.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

namespace fs = std::filesystem;
using file_status = struct stat;

[[noreturn]] void fail_to(const std::string& where, const char* action, int code = errno) {
    fail<io_error>(where, ": cannot ", action, ": ", std::generic_category().message(code));
}

std::string describe(const char* operation, std::string_view path) {
    std::string where = concat(operation, ": ", in_quotes(path));
    if (path.empty() || path.find('\0') != std::string_view::npos) {
        fail<io_error>(where, ": a path cannot be empty or hold a null character");
    }
    return where;
}

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

/// Where the links from `path` lead, even if no file is there yet. The result is empty if one of
/// them is in /proc, where a link stands for an open file and its text is only a description.
std::string link_target(fs::path path) {
    constexpr int most_links = 64;
    for (int links = 0; links < most_links; ++links) {
        std::error_code is_no_link;
        const fs::path next = fs::read_symlink(path, is_no_link);
        if (is_no_link) {
            break;
        }
        struct statfs system {};
        if (statfs((path.parent_path() / ".").c_str(), &system) == 0 &&
            system.f_type == PROC_SUPER_MAGIC) {
            return {};
        }
        path = path.parent_path() / next;
    }
    return path;
}

} // namespace

descriptor::~descriptor() {
    if (number_ >= 0) {
        close(number_);
    }
}

bool descriptor::adopt(int number) noexcept {
    number_ = number;
    return number >= 0;
}

int descriptor::release() noexcept { return std::exchange(number_, -1); }

input_file::input_file(const char* operation, std::string_view path)
    : where_{describe(operation, path)} {
    const std::string name{path};
    file_status status{};
    // Without O_NONBLOCK, opening a pipe waits for a writer.
    if (!handle_.adopt(open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) ||
        fstat(handle_.get(), &status) != 0) {
        fail_to(where_, "open it");
    }
    if (!S_ISREG(status.st_mode)) {
        fail<io_error>(where_, ": this is ",
                       S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device",
                       ", not a regular file");
    }
    size_ = static_cast<std::uint64_t>(status.st_size);
}

std::size_t input_file::read(std::span<std::byte> bytes) {
    std::span<std::byte> rest = bytes;
    for (ssize_t count = 1; count > 0 && !rest.empty(); rest = rest.subspan(count)) {
        count = uninterrupted([&] { return ::read(handle_.get(), rest.data(), rest.size()); });
        if (count < 0) {
            fail_to(where_, "read it");
        }
    }
    return bytes.size() - rest.size();
}

bool is_written_in_place(std::string_view path) {
    std::error_code is_missing;
    const fs::file_status status = fs::status(path, is_missing);
    return exists(status) && (is_other(status) || link_target(path).empty());
}

output_file::output_file(const char* operation, std::string_view path)
    : where_{describe(operation, path)}, target_{path} {
    file_status old{};
    replaces_ = stat(target_.c_str(), &old) == 0;
    if (!replaces_ && errno != ENOENT) {
        fail_to(where_, "create it");
    }
    if (S_ISDIR(old.st_mode) || is_written_in_place(path)) {
        replaces_ = false;
        if (!handle_.adopt(uninterrupted(
                [&] { return open(target_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC); }))) {
            fail_to(where_, "open it");
        }
        return;
    }
    // A rename would replace even a file that is protected from writing.
    if (replaces_ && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) {
        fail_to(where_, "replace it");
    }
    target_ = link_target(target_);
    create_temporary(replaces_ ? 0600 : 0666);
}

output_file::~output_file() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void output_file::create_temporary(unsigned permissions) {
    std::random_device random;
    std::string name =
        fs::path{target_}.replace_filename(concat(".kiln-", random(), '-', random(), ".tmp"));
    if (!handle_.adopt(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions))) {
        fail_to(where_, "create a file in its directory");
    }
    temporary_ = std::move(name);
}

/// Gives the new file the old one's owner, group and permissions. Only root can keep the owner, and
/// only a member can keep the group. If the group changes, it gets the rights that everybody has.
/// Some file systems have no permissions, so those failures are ignored.
void output_file::inherit_access() {
    file_status old{};
    if (stat(target_.c_str(), &old) != 0) {
        return;
    }
    const int file = handle_.get();
    const bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                            fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
    inherit_attributes();
    fchmod(file, old.st_mode & (same_group ? 0777 : 0707 | (old.st_mode & 07) << 3));
}

/// Access lists are the attributes named "system.*". Without its list, a file's mode would grant
/// other rights than before, so only a failure to copy one of those is an error.
void output_file::inherit_attributes() {
    fremovexattr(handle_.get(), "system.posix_acl_access"); // It came from the directory.
    std::string names(XATTR_LIST_MAX, '\0');
    names.resize(std::max<ssize_t>(listxattr(target_.c_str(), names.data(), names.size()), 0));
    std::string value(XATTR_SIZE_MAX, '\0');
    for (const std::string_view listed : split(names, '\0')) {
        const std::string name{listed};
        const bool is_access_list = name.starts_with("system.");
        // The others, such as capabilities and signatures, vouch for the old contents.
        if (is_access_list || name.starts_with("user.") || name == "security.selinux") {
            const ssize_t size =
                getxattr(target_.c_str(), name.c_str(), value.data(), value.size());
            if ((size < 0 || fsetxattr(handle_.get(), name.c_str(), value.data(), size, 0) != 0) &&
                is_access_list) {
                fail_to(where_, "keep its access list");
            }
        }
    }
}

void output_file::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count =
            uninterrupted([&] { return ::write(handle_.get(), bytes.data(), bytes.size()); });
        if (count < 0) {
            fail_to(where_, "write it");
        }
        bytes = bytes.subspan(count);
    }
}

std::int64_t output_file::seek(std::int64_t offset, int whence) {
    const std::int64_t position = lseek(handle_.get(), offset, whence);
    if (position < 0) {
        fail_to(where_, "seek in it");
    }
    return position;
}

void output_file::commit() {
    if (replaces_) {
        inherit_access();
    }
    // The new bytes must be on the disk before the old ones go, or a power cut could lose both.
    if ((replaces_ && fsync(handle_.get()) != 0 && errno != EINVAL) ||
        close(handle_.release()) != 0) {
        fail_to(where_, "write it");
    }
    if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) {
        fail_to(where_, "replace it");
    }
    temporary_.clear();
}

} // namespace kiln::detail::io
