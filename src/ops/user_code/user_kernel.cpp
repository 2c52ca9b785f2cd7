#include "ops/user_code/user_kernel.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <span>

#include <kiln/detail/identifier.hpp>
#include <kiln/error.hpp>

#include "codegen/meta_kernel.hpp"
#include "codegen/snippets.hpp"
#include "support/c_text.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail::codegen {

namespace {

using tokens = std::span<const c_token>;
using words = std::vector<std::string_view>;

/// `__global` as `global`.
std::string_view plain(std::string_view word) {
    return word.starts_with("__") ? word.substr(2) : word;
}

/// Where the bracket at `open` closes, or else the end.
std::size_t closing(tokens code, std::size_t open) {
    const std::string_view closer = code[open].text == "(" ? ")" : "}";
    int depth = 0;
    for (std::size_t i = open; i < code.size(); ++i) {
        depth += code[i].text == code[open].text ? 1 : code[i].text == closer ? -1 : 0;
        if (depth == 0) {
            return i;
        }
    }
    return code.size();
}

/// The macros without parameters and the simple typedefs of a source.
class aliases {
public:
    explicit aliases(tokens all) {
        for (std::size_t i = 0; i + 2 < all.size(); ++i) {
            const tokens rest = all.subspan(i + 1);
            if (all[i].text == "#" && rest[0].text == "define") {
                const tokens line{rest.begin(), std::ranges::find_if(rest, [&](const c_token& one) {
                                      return one.directive != all[i].directive;
                                  })};
                add(rest[1].text, line.subspan(std::min<std::size_t>(2, line.size())));
            } else if (all[i].text == "typedef") {
                const tokens line{rest.begin(), std::ranges::find(rest, ";", &c_token::text)};
                if (line.size() >= 2) {
                    add(line.back().text, line.first(line.size() - 1));
                }
            }
        }
    }

    [[nodiscard]] words expand(tokens code) const {
        words result;
        for (const c_token& one : code) {
            append(result, one.text, 0);
        }
        return result;
    }

private:
    void add(std::string_view name, tokens meaning) {
        constexpr std::size_t longest = 6;
        words text(meaning.size());
        std::ranges::transform(meaning, text.begin(), &c_token::text);
        const auto [known, is_new] = meanings_.emplace(name, text);
        // A name stays unexpanded if its meaning is not a few plain words, or if it has two
        // meanings, between which only the compiler can choose.
        if (known->second != text || text.size() > longest || mentions(meaning, "{") ||
            mentions(meaning, "(")) {
            known->second = {name};
        }
    }

    void append(words& result, std::string_view word, int depth) const {
        constexpr int deepest = 4;
        const auto found = depth < deepest ? meanings_.find(word) : meanings_.end();
        if (found == meanings_.end()) {
            result.push_back(plain(word));
            return;
        }
        for (const std::string_view inner : found->second) {
            append(result, inner, depth + 1);
        }
    }

    std::map<std::string_view, words> meanings_;
};

/// Where the parts of a kernel's definition are, among the tokens outside directives.
struct definition {
    std::size_t first;
    std::size_t open; ///< The bracket after the name.
    std::size_t close;
    std::size_t body; ///< The opening brace.
    std::size_t last;
};

std::vector<definition> kernels_in(tokens code, const aliases& known) {
    const auto skip_to = [&](std::size_t i, std::string_view wanted) {
        while (i < code.size() && code[i].text != wanted && code[i].text != ";") {
            const bool has_brackets =
                code[i].text == "__attribute__" && i + 1 < code.size() && code[i + 1].text == "(";
            i = (has_brackets ? closing(code, i + 1) : i) + 1;
        }
        return i < code.size() && code[i].text == wanted ? i : code.size();
    };
    std::vector<definition> found;
    std::size_t first = 0;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (std::ranges::count(known.expand(code.subspan(i, 1)), "kernel") != 0) {
            const std::size_t open = skip_to(i, "(");
            const std::size_t close = open < code.size() ? closing(code, open) : open;
            if (const std::size_t body = skip_to(close, "{"); body < code.size()) {
                i = std::min(closing(code, body), code.size() - 1);
                found.push_back({first, open, close, body, i});
            }
        }
        first = code[i].text == ";" || code[i].text == "}" ? i + 1 : first;
    }
    return found;
}

/// Sets the element and the lanes from the words of a type, if it is one of OpenCL's own.
void read_type(user_parameter& parameter, const words& all) {
    words type;
    std::ranges::copy_if(all, std::back_inserter(type), [](std::string_view word) {
        return !is_among(word, " global constant local private const volatile restrict * [ ] ");
    });
    const bool is_unsigned = std::erase(type, "unsigned") != 0;
    if ((std::erase(type, "signed") != 0 || is_unsigned) && type.empty()) {
        type = {"int"};
    } else if (type.size() == 2) {
        std::erase(type, "int");
    }
    if (type.size() != 1) {
        return;
    }
    const std::string_view stem = type[0].substr(0, type[0].find_first_of("0123456789"));
    const std::string_view digits = type[0].substr(stem.size());
    if (is_among(stem, " bool char uchar short ushort int uint long ulong half float double ") &&
        (digits.empty() || is_among(digits, " 2 3 4 8 16 "))) {
        parameter.element = concat(is_unsigned ? "u" : "", stem);
        std::from_chars(digits.data(), digits.data() + digits.size(), parameter.lanes);
        parameter.lanes = parameter.lanes == 3 ? 4 : parameter.lanes;
    }
}

class kernel_reader {
public:
    kernel_reader(std::string_view name, std::string_view source)
        : source_{source}, all_{tokens_of(source)}, aliases_{all_} {
        std::ranges::copy_if(all_, std::back_inserter(code_),
                             [](const c_token& one) { return one.directive == 0; });
        result_.name = name;
        result_.title = concat("kernel ", name);
        result_.key = concat(result_.title, '\n', source);
        find_kernels();
    }

    user_kernel read() {
        const tokens list = tokens{code_}.subspan(own_.open + 1, own_.close - own_.open - 1);
        const bool has_parameters = !list.empty() && (list.size() > 1 || list[0].text != "void");
        for (auto first = list.begin(); has_parameters && first < list.end();) {
            const auto end = std::ranges::find(first, list.end(), ",", &c_token::text);
            read_parameter({first, end});
            first = end == list.end() ? end : end + 1;
        }
        if (!has_parameters && !list.empty()) {
            replace(list[0], "");
        }
        find_group_features();
        add_launch_parameters();
        const char* from = source_.data();
        for (const auto& [at, edit] : edits_) {
            result_.edited_source.append(from, at).append(edit.text);
            from = at + edit.length;
        }
        result_.edited_source.append(from, source_.data() + source_.size());
        return std::move(result_);
    }

private:
    struct replacement {
        std::size_t length;
        std::string text;
    };

    void replace(const c_token& old, std::string text) {
        edits_[old.text.data()] = {old.text.size(), std::move(text)};
    }

    [[nodiscard]] bool is_within(const c_token& one, std::size_t first, std::size_t last) const {
        return one.text.data() >= code_[first].text.data() &&
               one.text.data() <= code_[last].text.data();
    }

    void find_kernels() {
        words names;
        for (const definition& one : kernels_in(code_, aliases_)) {
            names.push_back(code_[one.open - 1].text);
            if (names.back() == result_.name) {
                own_ = one;
            } else {
                others_.push_back(one);
            }
        }
        if (const auto count = names.size() - others_.size(); count != 1) {
            fail<value_error>(result_.title, ": the source must define it once, as `kernel void ",
                              result_.name, "(...) {...}`, and it defines ",
                              names.empty() ? "no kernel" : join(names, ", "));
        }
        for (const c_token& one : all_) {
            if (one.directive != 0 && is_within(one, own_.open, own_.close)) {
                fail<value_error>(result_.title, ", line ", one.line,
                                  ": the parameters cannot depend on a preprocessor directive");
            }
        }
    }

    void read_parameter(tokens text) {
        const tokens before_brackets{text.begin(), std::ranges::find(text, "[", &c_token::text)};
        if (before_brackets.size() < 2 || !is_identifier(before_brackets.back().text)) {
            fail<value_error>(result_.title, ", line ", code_[own_.open].line, ": parameter ",
                              result_.parameters.size() + 1, " needs a type and a name");
        }
        user_parameter& next = result_.parameters.emplace_back();
        next.name = before_brackets.back().text;
        next.declaration = {text.front().text.data(),
                            text.back().text.data() + text.back().text.size()};
        const words type = aliases_.expand(before_brackets.first(before_brackets.size() - 1));
        read_type(next, type);

        const auto star = std::ranges::find(type, "*");
        const auto says = [&](const char* word) {
            return std::find(type.begin(), star, word) != star;
        };
        if (star != type.end() || before_brackets.size() < text.size()) {
            next.what = says("local")                       ? user_parameter::kind::local
                        : says("const") || says("constant") ? user_parameter::kind::input
                                                            : user_parameter::kind::output;
        } else if (next.element.empty() || is_among(next.element, " bool half ") ||
                   next.lanes > (is_among(next.element, " float double ") ? 2 : 1)) {
            fail<value_error>(
                result_.title, ", line ", text.front().line, ": kiln cannot pass `",
                next.declaration,
                "`; a parameter is a pointer, a real number or a complex one (float2, double2)");
        }
        // The prologue adds an offset to the pointer, so the pointer itself cannot be const.
        for (const c_token& one :
             tokens{std::ranges::find(text, "*", &c_token::text), text.end()}) {
            if (one.text == "const") {
                replace(one, "");
            }
        }
    }

    void find_group_features() {
        for (const c_token& one : all_) {
            const auto holds_it = [&](const definition& other) {
                return one.directive == 0 && is_within(one, other.first, other.last);
            };
            const std::string_view word = plain(one.text);
            if (word == "get_global_size" && one.directive == 0 &&
                is_within(one, own_.body, own_.last)) {
                replace(one, "kiln_global_size");
            } else if (result_.group_feature.empty() &&
                       (word.starts_with("async_work_group") ||
                        is_among(word, " barrier local get_local_id get_local_size get_group_id"
                                       " get_num_groups get_global_size reqd_work_group_size ")) &&
                       std::ranges::none_of(others_, holds_it)) {
                result_.group_feature = word;
            }
        }
    }

    void add_launch_parameters() {
        std::string added = result_.parameters.empty() ? "" : ", ";
        // A kernel that needs whole groups gets no early return, for the sake of its barriers.
        std::string prologue = result_.group_feature.empty() ? "{ if (kiln_is_spare) return;" : "{";
        for (const user_parameter& one : result_.parameters) {
            if (one.has_offset()) {
                added += concat("long kiln_offset_", one.name, ", ");
                prologue += concat(' ', one.name, " += kiln_offset_", one.name, ';');
            }
        }
        replace(code_[own_.open - 1], "user_" + result_.name);
        replace(code_[own_.close],
                added +
                    "ulong kiln_items0, ulong kiln_items1, ulong kiln_items2, int kiln_rounded)");
        replace(code_[own_.body], prologue);
    }

    std::string_view source_;
    std::vector<c_token> all_;
    std::vector<c_token> code_; ///< Those outside directives.
    aliases aliases_;
    definition own_{};
    std::vector<definition> others_;
    std::map<const char*, replacement> edits_;
    user_kernel result_;
};

} // namespace

user_kernel read_kernel(std::string_view name, std::string_view source) {
    check_user_code("kernel", name, source);
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    source.remove_prefix(source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    return kernel_reader{name, source}.read();
}

program_text generate(const user_kernel& code) {
    meta_kernel writer{1};
    const std::string own = writer.expand(snippet("user_kernel", dtype::int64), {dtype::int64, {}});
    program_text program;
    program.description = code.title;
    program.source = concat("// ", code.title, "\n\n", writer.helpers(), own, "\n\n",
                            user_lines(code.title, code.edited_source));
    program.entries = {{ir::entry::strided, "user_" + code.name, {}},
                       {ir::entry::strided, "kiln_move", {}}};
    return program;
}

} // namespace kiln::detail::codegen
