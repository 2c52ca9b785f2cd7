// Zip archives, through libzip. In a build without it, both functions throw `io_error`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file.hpp"

namespace kiln::detail::io {

/// One thread at a time may use an archive and its members.
class zip_reader {
public:
    zip_reader() = default;
    zip_reader(const zip_reader&) = delete;
    zip_reader& operator=(const zip_reader&) = delete;
    virtual ~zip_reader() = default;

    /// The members' names, in UTF-8.
    [[nodiscard]] virtual std::vector<std::string> names() const = 0;
    /// Opens the member at this position. Its messages start with `where`.
    virtual std::unique_ptr<byte_source> open(std::size_t position, std::string where) = 0;
};

std::unique_ptr<zip_reader> open_zip(const char* operation, std::string_view path);

struct zip_member {
    std::string name;
    std::uint64_t size;
    std::function<std::span<const std::byte>()> next_bytes; ///< Gives none at the end.
};

/// Writes an archive as an `output_file`, and drops each member's function once it is done. A name
/// that is repeated or not UTF-8 is a `value_error`.
void write_zip(const char* operation, std::string_view path, std::vector<zip_member> members,
               bool deflate);

} // namespace kiln::detail::io
