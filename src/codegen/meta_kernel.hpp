// Expands the placeholders in the table of operations and in the snippets.
//
//   $T  $S  $B  $U     the value's type; its scalar type; the type of a bool; the unsigned type
//   $R  ${FLT}_MAX     the scalar type of a complex value's parts; FLT_MAX or DBL_MAX for that type
//   M_PI$F             M_PI_F or M_PI, likewise
//   $width  $bits      elements in a value; bits in an element
//   $N                 what makes any type as wide as the value: uint$N
//   $unsigned(x)       x as $U, in which arithmetic wraps; $wrap(x) takes it back to $T
//   $truth(x < y)      a comparison as a bool; $mask(b) makes a bool fit to choose between $T's
//   $spread(x)         a scalar in every lane
//   $part_mask         what comparing two $R$N gives; $pair_mask has twice the lanes
//   $any(x < y)        whether a comparison holds in any lane
//   $least_sign        -1, or 0 if $T is unsigned
//   x$reversed         x with its lanes in reverse order
//   $prefetch(at)      asks a CPU for the cache line at `at`, which need not exist
//   $pack_bits         one type as large as $pack elements
//   @name              the snippet `name` for this type, which is added to the program once
//   @@name             the same for the type of a complex value's parts
//   $name              any other name is a snippet, which is written in its place
//
// A caller adds more, such as $0 and $1 for the operands. ${name} ends a name early. A line that
// starts with `$list:` is written once for each item of that list.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/detail/dtype.hpp>

namespace kiln::detail::codegen {

/// The OpenCL C type of `width` elements. A bool is a uchar, and a half the ushort of its bits. A
/// complex number is a float2 or a double2, and a vector of them has twice as many parts.
std::string type_name(dtype type, int width = 1);

/// What placeholders stand for, beyond those that follow from `type`.
struct bindings {
    dtype type = dtype::boolean;
    std::map<std::string, std::string, std::less<>> words;
};

class meta_kernel {
public:
    /// Values have `width` elements. `prefetches` says whether the compiler has
    /// `__builtin_prefetch`.
    explicit meta_kernel(int width, bool prefetches = false)
        : width_{width}, words_{{"prefetch", prefetches ? "__builtin_prefetch" : "(void)"}} {}

    /// Defines a placeholder for all later text.
    void define(const std::string& word, std::string text) { words_[word] = std::move(text); }
    void define_list(const std::string& name, std::vector<bindings> items) {
        lists_[name] = std::move(items);
    }
    /// Defines a list whose lines are written once, for `type`, if `holds` is true, and otherwise
    /// left out.
    void define_condition(const std::string& name, bool holds, dtype type = dtype::boolean) {
        define_list(name, std::vector<bindings>(holds ? 1 : 0, {type, {}}));
    }

    std::string expand(std::string_view text, const bindings& local = {});

    /// Adds a snippet to the helpers, unless it is there.
    void require(std::string_view name, dtype type = dtype::boolean);

    /// Adds finished text to the helpers.
    void add_helper(std::string_view text) { helpers_ += text; }

    /// True the first time that it is asked about `key`.
    bool is_first(const std::string& key) { return required_.insert(key).second; }

    /// `wanted`, with a number after it if another key has that name. A key keeps its name.
    const std::string& unique_name(const std::string& key, const std::string& wanted);

    /// The snippets required so far, each after those that it uses.
    [[nodiscard]] const std::string& helpers() const noexcept { return helpers_; }

    [[nodiscard]] int width() const noexcept { return width_; }

private:
    std::string expand_line(std::string_view line, const bindings& local);
    std::string meaning_of(std::string_view word, const bindings& local);

    int width_;
    std::map<std::string, std::string, std::less<>> words_;
    std::map<std::string, std::vector<bindings>, std::less<>> lists_;
    std::map<dtype, std::map<std::string_view, std::string>> type_words_;
    std::set<std::string> required_;
    std::map<std::string, std::string> names_;
    std::string helpers_;
};

} // namespace kiln::detail::codegen
