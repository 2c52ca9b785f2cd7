#include "cache/entry.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

constexpr std::string_view magic = "kiln cache ";
constexpr std::size_t digest_size = 16;

/// 64-bit FNV-1a. Each step is a bijection, so a change in any one byte changes the result.
std::string digest(std::string_view bytes) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
    std::string digits(digest_size, '0');
    for (std::size_t i = digest_size; i-- > 0; hash >>= 4) {
        digits[i] = "0123456789abcdef"[hash & 15];
    }
    return digits;
}

std::string first_line() { return concat(magic, format_version, '\n'); }

template <class Key>
auto key_fields(Key& key) {
    return std::array{std::pair{"device ", &key.device}, std::pair{"driver ", &key.driver},
                      std::pair{"options ", &key.options}, std::pair{"source ", &key.source}};
}

template <class Entry>
auto other_fields(Entry& contents) {
    return std::array{std::pair{"shape ", &contents.description},
                      std::pair{"variants ", &contents.variants},
                      std::pair{"binary ", &contents.binary}};
}

template <class Fields>
std::string write_fields(const Fields& fields) {
    std::string bytes;
    for (const auto& [name, value] : fields) {
        bytes += concat(name, value->size(), '\n', *value, '\n');
    }
    return bytes;
}

bool skip(std::string_view& rest, std::string_view expected) {
    const bool is_there = rest.starts_with(expected);
    rest.remove_prefix(is_there ? expected.size() : 0);
    return is_there;
}

template <class Fields>
bool read_fields(std::string_view& rest, const Fields& fields) {
    for (const auto& [name, value] : fields) {
        if (!skip(rest, name)) {
            return false;
        }
        std::size_t size = rest.size();
        const char* const end = std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr;
        rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
        if (!skip(rest, "\n") || size >= rest.size()) {
            return false;
        }
        value->assign(rest.substr(0, size));
        rest.remove_prefix(size + 1);
    }
    return true;
}

/// The bytes before the checksum, or none if the checksum is wrong.
std::string_view checked(std::string_view bytes) {
    const std::string_view body = bytes.substr(0, bytes.size() - digest_size);
    return bytes.size() > digest_size && bytes.ends_with(digest(body)) ? body : std::string_view{};
}

} // namespace

std::string entry_key::id() const { return digest(first_line() + write_fields(key_fields(*this))); }

std::string encode(const entry& contents) {
    const std::string body = first_line() + write_fields(key_fields(contents.key)) +
                             write_fields(other_fields(contents));
    return body + digest(body);
}

std::optional<entry> decode(std::string_view bytes) {
    std::string_view rest = checked(bytes);
    entry contents;
    if (skip(rest, first_line()) && read_fields(rest, key_fields(contents.key)) &&
        read_fields(rest, other_fields(contents)) && rest.empty() && !contents.binary.empty()) {
        return contents;
    }
    return std::nullopt;
}

bool is_of_other_format(std::string_view bytes) {
    return checked(bytes).starts_with(magic) && !bytes.starts_with(first_line());
}

} // namespace kiln::detail::cache
