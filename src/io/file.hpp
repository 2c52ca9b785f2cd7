// Files of the operating system. Each failure is an `io_error` that starts with `where()`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kiln::detail::io {

/// The bytes of one .npy file, from its start on.
class byte_source {
public:
    byte_source() = default;
    byte_source(const byte_source&) = delete;
    byte_source& operator=(const byte_source&) = delete;
    virtual ~byte_source() = default;

    /// The operation and the file, to start a message.
    [[nodiscard]] virtual const std::string& where() const noexcept = 0;
    /// The size that the file claims to have.
    [[nodiscard]] virtual std::uint64_t size() const noexcept = 0;
    /// The size, checked well enough that it is safe to allocate that much.
    virtual std::uint64_t trusted_size() { return size(); }
    /// Returns how many of `bytes` it filled, which is all of them except at the end of the file.
    virtual std::size_t read(std::span<std::byte> bytes) = 0;
    /// Throws if a checksum shows that what was read is damaged.
    virtual void verify() {}
};

/// Owns a file descriptor.
class descriptor {
public:
    descriptor() = default;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor();

    /// Takes over the result of `open`, and returns whether that succeeded.
    bool adopt(int number) noexcept;
    [[nodiscard]] int get() const noexcept { return number_; }
    /// Leaves it to the caller to close.
    int release() noexcept;

private:
    int number_ = -1;
};

/// A regular file that is open for reading.
class input_file final : public byte_source {
public:
    input_file(const char* operation, std::string_view path);

    [[nodiscard]] const std::string& where() const noexcept override { return where_; }
    [[nodiscard]] std::uint64_t size() const noexcept override { return size_; }
    std::size_t read(std::span<std::byte> bytes) override;

    descriptor& handle() noexcept { return handle_; }

private:
    std::string where_;
    descriptor handle_;
    std::uint64_t size_ = 0;
};

/// Whether `path` leads to something that no new file can stand in for: a pipe, a device, or an
/// open descriptor such as /dev/stdout, whose owner would go on seeing the old file.
bool is_written_in_place(std::string_view path);

/// A new file that takes the place of `path` at `commit`, and is otherwise removed. It follows
/// symbolic links, and keeps the old file's permissions and attributes. Every file that the user
/// names is written through this class, directly if `is_written_in_place`.
class output_file {
public:
    output_file(const char* operation, std::string_view path);
    output_file(const output_file&) = delete;
    output_file& operator=(const output_file&) = delete;
    ~output_file();

    [[nodiscard]] const std::string& where() const noexcept { return where_; }
    /// Where the new file is until `commit`; empty if it is written in place.
    [[nodiscard]] const std::string& temporary_path() const noexcept { return temporary_; }
    void write(std::span<const std::byte> bytes);
    /// As `lseek`.
    std::int64_t seek(std::int64_t offset, int whence);
    void commit();

private:
    void create_temporary(unsigned permissions);
    void inherit_access();
    void inherit_attributes();

    std::string where_;
    std::string target_;
    std::string temporary_; ///< Empty if there is none to remove.
    descriptor handle_;
    bool replaces_ = false;
};

} // namespace kiln::detail::io
