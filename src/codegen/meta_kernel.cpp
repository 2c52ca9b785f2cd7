#include "codegen/meta_kernel.hpp"

#include <algorithm>
#include <array>

#include <kiln/detail/identifier.hpp>

#include "codegen/snippets.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

/// Removes and returns the name at the front of `text`, which may be in braces.
std::string_view take_word(std::string_view& text) {
    const bool braced = text.starts_with('{');
    text.remove_prefix(braced ? 1 : 0);
    const auto length = std::ranges::find_if_not(text, is_identifier_character) - text.begin();
    const std::string_view word = text.substr(0, length);
    text.remove_prefix(word.size() + (braced ? 1 : 0));
    return word;
}

std::map<std::string_view, std::string> words_for(dtype type, int width) {
    const bool is_vector = width > 1;
    const int bytes = size_of(real_type(type));
    const std::string own = type_name(type, width);
    // C promotes a narrow scalar to int, where a product can overflow. Vectors keep their width.
    const std::string modular =
        type_name(integer_type(is_vector ? bytes : std::max(bytes, 4), false), width);
    const auto reinterpreted = [&](const std::string& as) {
        return is_vector ? "as_" + as : '(' + as + ')';
    };
    const std::string lanes =
        is_complex(type) ? "efcdab8967452301" : std::string{"fedcba9876543210"}.substr(16 - width);
    const dtype signed_bits = integer_type(bytes, true);
    return {
        {"T", own},
        {"S", type_name(type)},
        {"R", type_name(real_type(type))},
        {"FLT", needs_double(type) ? "DBL" : "FLT"},
        {"F", needs_double(type) ? "" : "_F"},
        {"B", type_name(dtype::boolean, width)},
        {"U", modular},
        {"width", concat(width)},
        {"bits", concat(8 * bytes)},
        {"N", is_vector ? concat(width) : ""},
        {"unsigned", reinterpreted(modular)},
        {"wrap", reinterpreted(own)},
        {"truth", is_vector ? "truth" : ""},
        {"mask", is_vector ? "-convert_" + type_name(signed_bits, width) : ""},
        {"part_mask", type_name(signed_bits, width)},
        {"pair_mask", type_name(signed_bits, 2 * width)},
        {"spread", '(' + own + ')'},
        {"any", is_vector ? "any_lane" : ""},
        {"least_sign", concat('(', own, is_signed_integer(type) ? ")(-1)" : ")(0)")},
        {"reversed", is_vector ? ".s" + lanes : ""},
    };
}

/// The name of a snippet's version for `type`. A half is held as a ushort, so it needs a name of
/// its own.
std::string helper_name(std::string_view name, dtype type) {
    return concat(name, '_', type == dtype::float16 ? "half" : type_name(type));
}

} // namespace

std::string type_name(dtype type, int width) {
    static constexpr std::array names{"uchar", "uchar",  "ushort", "uint",   "ulong",
                                      "char",  "short",  "int",    "long",   "ushort",
                                      "float", "double", "float2", "double2"};
    static_assert(names.size() == std::tuple_size_v<element_types>);
    const auto name_of = [](dtype one) { return names[static_cast<std::size_t>(one)]; };
    return width > 1 ? concat(name_of(real_type(type)), is_complex(type) ? 2 * width : width)
                     : name_of(type);
}

std::string meta_kernel::expand(std::string_view text, const bindings& local) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view indent = line.substr(0, line.find_first_not_of(' '));
        std::string_view body = line.substr(indent.size());
        const auto add = [&](const std::string& expanded) {
            for (const std::string_view one : split(expanded, '\n')) {
                lines.push_back(concat(one.empty() ? "" : indent, one));
            }
        };
        const std::size_t colon = body.find(": ");
        const auto list =
            body.starts_with('$') ? lists_.find(body.substr(1, colon - 1)) : lists_.end();
        if (list == lists_.end()) {
            add(expand_line(body, local));
            continue;
        }
        body.remove_prefix(colon + 2);
        for (const bindings& item : list->second) {
            add(expand_line(body, item));
        }
    }
    return join(lines, "\n");
}

void meta_kernel::require(std::string_view name, dtype type) {
    if (required_.insert(helper_name(name, type)).second) {
        const std::string text = expand(snippet(name, type), {type, {}});
        helpers_ += text + (text.ends_with('}') ? "\n\n" : "\n");
    }
}

const std::string& meta_kernel::unique_name(const std::string& key, const std::string& wanted) {
    std::string& name = names_[key];
    for (int attempt = 1; name.empty(); ++attempt) {
        const std::string tried = attempt == 1 ? wanted : concat(wanted, '_', attempt);
        name = is_first("name " + tried) ? tried : "";
    }
    return name;
}

std::string meta_kernel::expand_line(std::string_view line, const bindings& local) {
    std::string result;
    for (std::size_t mark = line.find_first_of("$@"); mark != std::string_view::npos;
         mark = line.find_first_of("$@")) {
        const bool is_snippet = line[mark] == '@';
        result += line.substr(0, mark);
        const bool is_for_parts = line.substr(mark).starts_with("@@");
        const dtype type = is_for_parts ? real_type(local.type) : local.type;
        line.remove_prefix(mark + (is_for_parts ? 2 : 1));
        const std::string_view word = take_word(line);
        if (is_snippet) {
            require(word, type);
            result += helper_name(word, type);
        } else {
            result += meaning_of(word, local);
        }
    }
    return result.append(line);
}

std::string meta_kernel::meaning_of(std::string_view word, const bindings& local) {
    if (const auto found = local.words.find(word); found != local.words.end()) {
        return found->second;
    }
    if (const auto found = words_.find(word); found != words_.end()) {
        return expand(found->second, local);
    }
    if ((word == "truth" || word == "any") && width_ > 1) {
        require(word == "any" ? "any_lane" : word);
    }
    if ((word == "mask" || word == "spread") && is_complex(local.type) && width_ > 1) {
        require(word, local.type);
        return helper_name(word, local.type);
    }
    if (word == "pack_bits") {
        // A pack moves as a vector of words, since some compilers split a uchar16 access into four.
        const int bytes = size_of(local.type) * std::stoi(words_.at("pack"));
        const int part = bytes > 64 ? 8 : std::min(bytes, 4);
        return type_name(integer_type(part, false), bytes / part);
    }
    auto& words = type_words_[local.type];
    if (words.empty()) {
        words = words_for(local.type, width_);
    }
    if (const auto found = words.find(word); found != words.end()) {
        return found->second;
    }
    return expand(snippet(word, local.type), local);
}

} // namespace kiln::detail::codegen
