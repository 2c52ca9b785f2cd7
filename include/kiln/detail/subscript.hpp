// One entry of a basic index, and the compile-time parser of literals such as "1:-1, ::2".
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <kiln/shape.hpp>
#include <kiln/slice.hpp>

namespace kiln::detail {

struct subscript {
    enum class form : std::uint8_t { range, position, new_axis, ellipsis };

    constexpr subscript(omitted_t /*unused*/ = {}) noexcept {}
    constexpr subscript(newaxis_t /*unused*/) noexcept : kind{form::new_axis} {}
    constexpr subscript(ellipsis_t /*unused*/) noexcept : kind{form::ellipsis} {}

    template <integer T>
    constexpr subscript(T position) noexcept
        : start{is_past_int64(position) ? INT64_MAX : static_cast<std::int64_t>(position)},
          kind{form::position} {}

    constexpr subscript(const slice& range) noexcept
        : start{range.start_.value}, stop{range.stop_.value},
          step{range.step_.given ? range.step_.value : 1}, has_start{range.start_.given},
          has_stop{range.stop_.given} {}

    std::int64_t start = 0;
    std::int64_t stop = 0;
    std::int64_t step = 1;
    bool has_start = false;
    bool has_stop = false;
    form kind = form::range;
};

/// Whether every entry is an integer, so that an index which leaves no axis selects an element.
constexpr bool are_positions(std::span<const subscript> index) noexcept {
    bool all = true;
    for (const subscript& entry : index) {
        all = all && entry.kind == subscript::form::position;
    }
    return all;
}

template <class T>
concept basic_index = std::convertible_to<const T&, subscript>;

/// Not constexpr: reaching it stops the compile, and the diagnostic quotes `reason`.
void invalid_index_literal(const char* reason);

/// Parses an index in NumPy's syntax: integers, slices, `...` and `None`, between commas.
class index_parser {
public:
    constexpr explicit index_parser(std::string_view text) : rest_{text} {
        do {
            if (count_ == entries_.size()) {
                invalid_index_literal("too many indices");
            }
            entries_[count_++] = parse_entry();
        } while (accept(",") && !at_end());
        if (!at_end()) {
            invalid_index_literal("expected a comma");
        }
    }

    [[nodiscard]] constexpr std::span<const subscript> entries() const noexcept {
        return {entries_.data(), count_};
    }

private:
    constexpr bool at_end() {
        while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with('\n')) {
            rest_.remove_prefix(1);
        }
        return rest_.empty();
    }

    constexpr bool accept(std::string_view word) {
        const bool found = !at_end() && rest_.starts_with(word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }

    [[nodiscard]] constexpr bool at_digit() const {
        return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9';
    }

    constexpr slice_bound parse_bound() {
        const bool negative = accept("-");
        const bool has_sign = negative || accept("+");
        if (at_end() || !at_digit()) {
            if (has_sign) {
                invalid_index_literal("expected digits after the sign");
            }
            return {};
        }
        std::int64_t value = 0;
        for (; at_digit(); rest_.remove_prefix(1)) {
            const int digit = rest_.front() - '0';
            value = value > (INT64_MAX - digit) / 10 ? INT64_MAX : value * 10 + digit;
        }
        return negative ? -value : value;
    }

    constexpr subscript parse_entry() {
        if (accept("...")) {
            return ellipsis;
        }
        if (accept("None") || accept("newaxis") || accept("np.newaxis")) {
            return newaxis;
        }
        const slice_bound start = parse_bound();
        if (!accept(":")) {
            if (!start.given) {
                invalid_index_literal("expected an integer, a slice, ... or None");
            }
            return start.value;
        }
        const slice_bound stop = parse_bound();
        const slice_bound step = accept(":") ? parse_bound() : slice_bound{};
        if (step.given && step.value == 0) {
            invalid_index_literal("a slice's step cannot be zero");
        }
        return slice{start, stop, step};
    }

    std::string_view rest_;
    std::array<subscript, max_ndim + 4> entries_{};
    std::size_t count_ = 0;
};

index_parser parse_index(std::string_view valid_text);

/// An index that is checked at compile time. Each use copies it, so it keeps only a few entries,
/// and a longer one is parsed again.
class index_literal {
public:
    template <std::size_t Size>
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a pointer parameter would also match `m[0]`.
    consteval index_literal(const char (&text)[Size]) : text_{text, Size - 1} {
        const index_parser parsed{text_};
        count_ = parsed.entries().size();
        for (std::size_t i = 0; i < count_ && i < first_.size(); ++i) {
            first_[i] = parsed.entries()[i];
        }
    }

    /// Calls `use` on a span of the entries.
    template <class Use>
    auto with_entries(const Use& use) const {
        if (count_ > first_.size()) {
            return use(parse_index(text_).entries());
        }
        return use(std::span<const subscript>{first_.data(), count_});
    }

private:
    std::string_view text_;
    std::array<subscript, 3> first_{};
    std::size_t count_ = 0;
};

} // namespace kiln::detail
