// Reporting what another library compiles for itself.
#pragma once

#include <memory>
#include <string>

#include "cache/tally.hpp"

namespace kiln::detail::cache {

/// Stands for a foreign program in `count_use`.
using foreign_program = std::shared_ptr<const codegen::program_text>;

/// Calls `compile`, unless compiles are forbidden, and counts it as one build from source.
template <class Compile>
foreign_program compile_foreign(const std::string& description, const Compile& compile) {
    auto text = std::make_shared<codegen::program_text>();
    text->description = description;
    text->source = "// " + description + '\n';
    check_compile_allowed(*text);
    compile();
    count_compile();
    return text;
}

} // namespace kiln::detail::cache
