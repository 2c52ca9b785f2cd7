// Laying out an array's elements in brackets and lines, as NumPy's `str` does.
#include <kiln/print.hpp>

#include <ostream>
#include <string_view>
#include <utility>

#include "array/assign.hpp"
#include "io/print_edges.hpp"
#include "io/print_numbers.hpp"

namespace kiln::detail {

namespace {

constexpr std::size_t line_width = 75;

class typesetter {
public:
    /// `words` are the shown elements of an array of these extents, in C order.
    typesetter(const shape& extents, std::vector<std::string> words)
        : extents_{extents}, words_{std::move(words)} {}

    std::string text() && {
        write_axis(0);
        return std::move(text_);
    }

private:
    void write_axis(int axis) {
        const bool is_row = axis + 1 == ndim_of(extents_);
        const bool abridged = io::is_abridged(extents_, axis);
        const std::int64_t entries = abridged ? 2 * io::edge_items + 1 : extents_[axis];
        text_ += '[';
        for (std::int64_t i = 0; i < entries; ++i) {
            const bool is_gap = abridged && i == io::edge_items;
            if (is_row) {
                write_word(is_gap ? std::string_view{"..."} : words_[next_word_++], i == 0);
                continue;
            }
            if (i > 0) {
                start_line(ndim_of(extents_) - axis - 1, axis + 1);
            }
            if (is_gap) {
                text_ += "...";
            } else {
                write_axis(axis + 1);
            }
        }
        text_ += ']';
    }

    /// Every line keeps room for all the closing brackets.
    void write_word(std::string_view word, bool is_first) {
        if (!is_first) {
            text_ += ' ';
            if (text_.size() - line_start_ + word.size() + extents_.size() > line_width) {
                text_.erase(text_.find_last_not_of(' ') + 1);
                start_line(1, extents_.size());
            }
        }
        text_ += word;
    }

    void start_line(std::size_t newlines, std::size_t indent) {
        text_.append(newlines, '\n');
        line_start_ = text_.size();
        text_.append(indent, ' ');
    }

    shape extents_;
    std::vector<std::string> words_;
    std::size_t next_word_ = 0;
    std::string text_;
    std::size_t line_start_ = 0;
};

} // namespace

std::string format(const operand& value) {
    const shape& extents = shape_of(value);
    if (element_count(extents) == 0) {
        prepare_to_read(value);
        return "[]";
    }
    const std::vector<std::byte> elements = io::download_edges(value);
    if (extents.empty()) {
        return io::spell_alone(value.type.type, elements);
    }
    return typesetter{extents, io::spell_aligned(value.type.type, elements)}.text();
}

std::ostream& print(std::ostream& out, const operand& value) { return out << format(value); }

} // namespace kiln::detail
