#include "io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>
#include <tuple>

#include <kiln/error.hpp>

#include "io/in_quotes.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;
constexpr char own_order = std::endian::native == std::endian::little ? '<' : '>';

/// The bytes of the field that gives the length of the text.
std::size_t length_bytes(std::string_view start) { return start[magic.size()] == 1 ? 2 : 4; }

/// NumPy's code for the type, such as "f4".
std::string code_of(dtype type) {
    return concat("buifc"[static_cast<int>(kind_of(type))], size_of(type));
}

/// The size of an element, or of each part of a complex one.
int part_bytes(dtype type) { return size_of(real_type(type)); }

/// NumPy writes codes, but also reads names and some single letters, which other writers use.
std::optional<dtype> type_spelled(std::string_view text) {
    constexpr std::string_view letters = "?BHIQbhiqefdFD"; // In the order of `dtype`.
    static_assert(letters.size() == std::tuple_size_v<element_types>);
    for (std::size_t i = 0; i < std::tuple_size_v<element_types>; ++i) {
        const auto type = static_cast<dtype>(i);
        if (text == code_of(type) || text == name_of(type) || text == letters.substr(i, 1)) {
            return type;
        }
    }
    return std::nullopt;
}

/// Reads the Python dictionary that a header holds.
class dictionary_parser {
public:
    dictionary_parser(std::string_view where, std::string_view text) : where_{where}, rest_{text} {}

    npy_header parse() {
        expect('{');
        while (!accept('}')) {
            parse_entry();
            if (!accept(',')) {
                expect('}');
                break;
            }
        }
        skip_space();
        if (!rest_.empty()) {
            reject("its end");
        }
        for (std::size_t key = 0; key < keys.size(); ++key) {
            if (!seen_[key]) {
                fail<io_error>(where_, ": the header is damaged: it has no '", keys[key], "'");
            }
        }
        return header_;
    }

private:
    static constexpr std::array<std::string_view, 3> keys{"descr", "fortran_order", "shape"};

    void parse_entry() {
        const std::string_view name = parse_string();
        const auto key = static_cast<std::size_t>(std::ranges::find(keys, name) - keys.begin());
        if (key == keys.size() || seen_[key]) {
            fail<io_error>(where_, ": the header is damaged: the key ", in_quotes(name, 40),
                           key == keys.size() ? " is unknown" : " is repeated");
        }
        seen_[key] = true;
        expect(':');
        if (name == "descr") {
            parse_type();
        } else if (name == "shape") {
            parse_shape();
        } else {
            header_.fortran_order = accept("True");
            if (!header_.fortran_order && !accept("False")) {
                reject("True or False");
            }
        }
    }

    void parse_type() {
        if (accept('[') || accept('(') || accept('{')) {
            fail<io_error>(where_, ": structured types are not supported; save each field as an "
                                   "array of its own");
        }
        const std::string_view given = parse_string();
        const bool has_order = given.find_first_of("<>|=") == 0;
        const std::string_view code = given.substr(has_order ? 1 : 0);
        const std::optional<dtype> type = type_spelled(code);
        if (!type) {
            fail<io_error>(where_, ": the type ", in_quotes(given, 40), " is not supported",
                           code.starts_with('O') ? ": it holds pickled Python objects" : "");
        }
        header_.type = *type;
        header_.is_swapped = given.front() == (own_order == '<' ? '>' : '<');
    }

    void parse_shape() {
        expect('(');
        while (!accept(')')) {
            if (header_.extents.size() == max_ndim) {
                fail<io_error>(where_, ": the array has more than ", max_ndim, " axes");
            }
            header_.extents.push_back(parse_extent());
            if (!accept(',')) {
                expect(')');
                break;
            }
        }
    }

    std::int64_t parse_extent() {
        std::int64_t extent = 0;
        const auto [end, problem] =
            std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
        if (problem != std::errc{} || extent < 0) {
            reject("an extent from 0 to 2^63");
        }
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        accept('L'); // Python 2's long integers.
        return extent;
    }

    std::string_view parse_string() {
        accept('u'); // Python 2's Unicode strings.
        const bool is_quoted = rest_.find_first_of("'\"") == 0;
        const std::size_t end = is_quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
        if (end == std::string_view::npos) {
            reject("a string");
        }
        const std::string_view text = rest_.substr(1, end - 1);
        rest_.remove_prefix(end + 1);
        return text;
    }

    void skip_space() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    }

    bool accept(std::string_view text) {
        skip_space();
        const bool found = rest_.starts_with(text);
        rest_.remove_prefix(found ? text.size() : 0);
        return found;
    }

    bool accept(char symbol) { return accept({&symbol, 1}); }

    void expect(char symbol) {
        if (!accept(symbol)) {
            reject(concat('\'', symbol, '\''));
        }
    }

    [[noreturn]] void reject(std::string_view expected) const {
        fail<io_error>(where_, ": the header is damaged: expected ", expected, " and found ",
                       rest_.empty() ? "its end" : in_quotes(rest_, 24));
    }

    std::string_view where_;
    std::string_view rest_;
    npy_header header_;
    std::array<bool, keys.size()> seen_{};
};

/// The binary digits that the type, or each of its parts, holds.
int digits_of(dtype type) {
    if (is_inexact(type)) {
        return part_bytes(type) == 2 ? 11 : part_bytes(type) == 4 ? 24 : 53;
    }
    return type == dtype::boolean ? 1 : 8 * size_of(type) - (is_signed_integer(type) ? 1 : 0);
}

template <std::size_t Size>
void reverse_each(std::span<std::byte> bytes) {
    for (std::size_t first = 0; first < bytes.size(); first += Size) {
        std::reverse(bytes.data() + first, bytes.data() + first + Size);
    }
}

} // namespace

std::size_t npy_header_size(std::string_view where, std::string_view start) {
    if (start.starts_with("PK")) {
        fail<io_error>(where, ": this is a zip archive, not a .npy file; open it with npz_file");
    }
    if (!magic.starts_with(start.substr(0, magic.size()))) {
        fail<io_error>(where, ": this is not a .npy file: it starts with ", in_quotes(start, 8));
    }
    if (start.size() < npy_prefix_bytes) {
        fail<io_error>(where, ": the file is ",
                       start.empty() ? "empty"
                                     : concat("cut short: it has only ", start.size(), " bytes"));
    }
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(start[i]); };
    const int major = byte(magic.size());
    const int minor = byte(magic.size() + 1);
    if (major < 1 || major > 3 || minor != 0) {
        fail<io_error>(where, ": version ", major, '.', minor,
                       " of the .npy format is not supported, only 1.0, 2.0 and 3.0");
    }
    std::uint64_t size = length_offset + length_bytes(start);
    for (std::size_t i = 0; i < length_bytes(start); ++i) {
        size += std::uint64_t{byte(length_offset + i)} << 8 * i;
    }
    if (size < npy_prefix_bytes || size > largest_npy_header) {
        fail<io_error>(where, ": the header claims ", size, " bytes, and must have from ",
                       npy_prefix_bytes, " to ", largest_npy_header);
    }
    return static_cast<std::size_t>(size);
}

npy_header parse_npy_header(std::string_view where, std::string_view start) {
    const std::size_t size = npy_header_size(where, start);
    if (start.size() < size) {
        fail<io_error>(where, ": the file is cut short: ", size, " bytes of header promised, ",
                       start.size(), " present");
    }
    const std::string_view text = start.substr(0, size).substr(length_offset + length_bytes(start));
    npy_header header = dictionary_parser{where, text}.parse();
    const std::int64_t count = ir::checked_count("load", header.extents);
    if (count < 0) {
        fail<io_error>(where, ": the shape ", header.extents, " is too large for any array");
    }
    header.data_offset = size;
    header.data_bytes = static_cast<std::uint64_t>(count) * size_of(header.type);
    return header;
}

void check_npy_size(std::string_view where, const npy_header& header, std::uint64_t file_bytes) {
    const std::uint64_t present = file_bytes - std::min(file_bytes, header.data_offset);
    if (present < header.data_bytes) {
        fail<io_error>(where, ": the file is cut short: ", header.data_bytes,
                       " bytes of data promised, ", present, " present");
    }
}

std::string format_npy_header(dtype type, const shape& extents) {
    std::string text = concat("{'descr': '", size_of(type) == 1 ? '|' : own_order, code_of(type),
                              "', 'fortran_order': False, 'shape': ", extents, ", }");
    // The data start at a multiple of 64 bytes, so that they can be mapped into memory.
    text.append(63 - (length_offset + 2 + text.size()) % 64, ' ') += '\n';
    return concat(magic, '\1', '\0', static_cast<char>(text.size() % 256),
                  static_cast<char>(text.size() / 256), text);
}

bool is_lossless(dtype from, dtype to) {
    return kind_of(from) <= kind_of(to) && digits_of(from) <= digits_of(to);
}

void check_lossless(std::string_view where, dtype from, dtype to) {
    if (!is_lossless(from, to)) {
        fail<io_error>(where, ": the array holds ", from, ", and ", to,
                       " cannot hold all such values; load it as ", from, " and use astype");
    }
}

void make_native(const npy_header& header, std::span<std::byte> elements) {
    if (header.type == dtype::boolean) {
        for (std::byte& element : elements) {
            element = element != std::byte{0} ? std::byte{1} : std::byte{0};
        }
    }
    switch (header.is_swapped ? part_bytes(header.type) : 1) {
    case 2:
        return reverse_each<2>(elements);
    case 4:
        return reverse_each<4>(elements);
    case 8:
        return reverse_each<8>(elements);
    default:
        break;
    }
}

} // namespace kiln::detail::io
