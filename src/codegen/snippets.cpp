#include "codegen/snippets.hpp"

#include <optional>
#include <stdexcept>
#include <string>

#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

constexpr std::string_view library{
#include "kiln_snippets.inc" // The files of cl/, as the build joins them.
};

constexpr std::string_view marker = "\n//@ ";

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
    for (const char* const kind : {exact_kind_of(type), is_inexact(type) ? "" : " integer", ""}) {
        const std::string heading = concat(marker, name, kind, '\n');
        if (const std::size_t found = library.find(heading); found != std::string_view::npos) {
            std::string_view text = library.substr(found + heading.size());
            text = text.substr(0, text.find(marker));
            return text.substr(0, text.find_last_not_of('\n') + 1);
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
