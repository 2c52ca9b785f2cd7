// Writes numbers as NumPy's `savetxt` does, whatever the locale.
#include <kiln/text_files.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include <kiln/error.hpp>

#include "device/deferral.hpp"
#include "io/in_quotes.hpp"
#include "io/npy.hpp"
#include "ir/scalar.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

/// One conversion of `printf`.
class number_format {
public:
    explicit number_format(std::string_view text) {
        std::string_view rest = text.substr(text.starts_with('%') ? 1 : text.size());
        const auto take_count = [&](unsigned& count) {
            const char* const end = std::from_chars(rest.begin(), rest.end(), count).ptr;
            rest = {end, rest.end()};
        };
        const bool pads_with_zeros = rest.starts_with('0') && !rest.starts_with("0.");
        take_count(width_);
        if (rest.starts_with('.')) {
            rest.remove_prefix(1);
            precision_ = 0;
            take_count(precision_);
        }
        if (rest.size() != 1 || rest.find_first_of("diefgs") != 0 || pads_with_zeros ||
            width_ > most_digits || precision_ > most_digits) {
            fail<value_error>("savetxt: the format ", in_quotes(text, 40),
                              " must be %, an optional width and precision of at most ",
                              most_digits, ", and one of d, i, e, f, g and s");
        }
        letter_ = rest[0] == 'i' ? 'd' : rest[0];
    }

    template <class T>
    void append(std::string& text, T value) const {
        if constexpr (complex_number<T>) {
            text += " (";
            append(text, value.real());
            text += std::signbit(value.imag()) && !std::isnan(value.imag()) ? "" : "+";
            append(text, value.imag());
            text += "j)";
        } else {
            // The largest double has 309 digits before its point.
            std::array<char, 320 + most_digits> digits; // NOLINT(*-member-init): it is written.
            const std::string_view written{digits.data(), write(digits, value)};
            text.append(width_ - std::min<std::size_t>(width_, written.size()), ' ');
            text += written;
        }
    }

private:
    static constexpr unsigned most_digits = 100;

    /// Returns the end of what it wrote.
    template <class T>
    char* write(std::span<char> room, T value) const {
        const auto spell = [&](auto... how) {
            return std::to_chars(room.data(), room.data() + room.size(), how...).ptr;
        };
        const std::chars_format style = letter_ == 'e'   ? std::chars_format::scientific
                                        : letter_ == 'f' ? std::chars_format::fixed
                                                         : std::chars_format::general;
        const auto digits = static_cast<int>(precision_);
        if constexpr (std::is_integral_v<T>) {
            using exact = std::conditional_t<sizeof(T) == 8, long double, double>;
            // The default format is one digit short for the largest integers.
            const bool needs_more = letter_ == 'e' && digits == 18 && exact(value) >= 1e19;
            return letter_ == 'd' || letter_ == 's'
                       ? spell(+value)
                       : spell(exact(value), style, digits + (needs_more ? 1 : 0));
        } else {
            const double wide = value != value ? NAN : static_cast<double>(value);
            if (letter_ == 'd' && !std::isfinite(wide)) {
                fail<value_error>("savetxt: the format %d cannot write ", wide);
            }
            if (letter_ == 'd') {
                return spell(std::trunc(wide) + 0.0, std::chars_format::fixed, 0);
            }
            if (letter_ == 's') {
                return sizeof(T) == 8 ? spell(wide) : spell(static_cast<float>(wide));
            }
            return spell(wide, style, digits);
        }
    }

    unsigned width_ = 0;
    unsigned precision_ = 6;
    char letter_ = 'e';
};

std::string commented(std::string_view text, std::string_view mark) {
    std::string lines;
    for (const std::string_view line : split(text, '\n')) {
        lines += concat(mark, line, '\n');
    }
    return text.empty() ? "" : lines;
}

} // namespace

} // namespace kiln::detail::io

namespace kiln::detail {

void save_text(file_path path, const operand& value, const savetxt_options& options) {
    const shape extents = shape_of(value);
    if (extents.empty() || extents.size() > 2) {
        fail<shape_error>("savetxt: shape ", extents, " must have one or two axes");
    }
    const io::number_format format{options.fmt};
    runtime::settle_deferred("savetxt");
    io::npy_encoder encoder{convert("savetxt", value, value.type.type)};
    io::output_file file{"savetxt", path.text};
    const auto write = [&](std::string_view text) { file.write(std::as_bytes(std::span{text})); };

    write(io::commented(options.header, options.comments));
    encoder.next(); // The elements follow the header of a .npy file.
    const std::int64_t columns = extents.size() == 2 ? extents[1] : 1;
    std::int64_t written = 0;
    std::string text;
    for (auto bytes = encoder.next(); !bytes.empty(); bytes = encoder.next()) {
        ir::visit_type(value.type.type, [&](auto element) {
            for (; !bytes.empty(); bytes = bytes.subspan(sizeof element)) {
                std::memcpy(static_cast<void*>(&element), bytes.data(), sizeof element);
                format.append(text, element);
                text += ++written % columns == 0 ? '\n' : options.delimiter;
                if (text.size() >= io::block_bytes) {
                    write(text);
                    text.clear();
                }
            }
        });
    }
    write(text + io::commented(options.footer, options.comments));
    file.commit();
}

} // namespace kiln::detail
