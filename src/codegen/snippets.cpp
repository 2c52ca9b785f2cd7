#include "codegen/snippets.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

using snippet_table = std::map<std::string_view, std::string_view>;

/// The text of each snippet, by its heading.
snippet_table read_snippets() {
    constexpr std::string_view marker = "\n//@ ";
    const std::string_view all{
#include "kiln_snippets.inc" // The .cl files, as the build joins them.
    };
    snippet_table table;
    for (std::size_t start = all.find(marker); start != std::string_view::npos;) {
        const std::size_t heading = start + marker.size();
        const std::size_t body = all.find('\n', heading);
        start = all.find(marker, body);
        const std::string_view name = all.substr(heading, body - heading);
        const std::string_view text = all.substr(body + 1, start - std::min(start, body + 1));
        if (!table.emplace(name, text.substr(0, text.find_last_not_of('\n') + 1)).second &&
            name != "-") {
            fail<std::logic_error>("kiln has two kernel snippets named ", name);
        }
    }
    return table;
}

const char* exact_kind_of(dtype type) {
    switch (kind_of(type)) {
    case kind::complex:
        return " complex";
    case kind::floating:
        return type == dtype::float16 ? " half" : " floating";
    case kind::signed_integer:
        return " signed";
    default:
        return " unsigned";
    }
}

std::optional<std::string_view> find_snippet(std::string_view name, dtype type) {
    // It is never destroyed, since a static object's destructor may still compile.
    static const snippet_table& table = *new snippet_table{read_snippets()};
    for (const char* const kind : {exact_kind_of(type), is_inexact(type) ? "" : " integer", ""}) {
        if (const auto found = table.find(concat(name, kind)); found != table.end()) {
            return found->second;
        }
    }
    return std::nullopt;
}

} // namespace

std::string_view snippet(std::string_view name, dtype type) {
    if (const std::optional<std::string_view> text = find_snippet(name, type)) {
        return *text;
    }
    fail<std::logic_error>("kiln has no kernel snippet ", name, " for ", type);
}

bool has_snippet(std::string_view name, dtype type) { return find_snippet(name, type).has_value(); }

} // namespace kiln::detail::codegen
