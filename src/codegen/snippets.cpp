#include "codegen/snippets.hpp"

#include <stdexcept>
#include <string>

#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

constexpr std::string_view library{
#include "kiln_snippets.inc" // The files of cl/, as the build joins them.
};

constexpr std::string_view marker = "\n//@ ";

} // namespace

std::string_view snippet(std::string_view name, dtype type) {
    const char* const exact_kind = is_floating(type)         ? " floating"
                                   : is_signed_integer(type) ? " signed"
                                                             : " unsigned";
    for (const char* const kind : {exact_kind, is_floating(type) ? "" : " integer", ""}) {
        const std::string heading = concat(marker, name, kind, '\n');
        if (const std::size_t found = library.find(heading); found != std::string_view::npos) {
            std::string_view text = library.substr(found + heading.size());
            text = text.substr(0, text.find(marker));
            return text.substr(0, text.find_last_not_of('\n') + 1);
        }
    }
    fail<std::logic_error>("kiln has no kernel snippet ", name, " for ", type);
}

} // namespace kiln::detail::codegen
