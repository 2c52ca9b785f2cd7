// Runs the differential tester's programs with kiln. oracle.py says what each function means.
#pragma once

#include <deque>
#include <string_view>

#include "codegen/untyped.hpp"

namespace kiln_test {

struct checked_array {
    kiln::shape extents;
    host_array elements;
};

/// Runs `text`, whose `data` and `upload` calls take their elements from `inputs` in turn. Gives
/// what its `check` and `download` calls read.
std::deque<checked_array> interpret(std::string_view text, std::string_view inputs);

/// The same for a program about names, whose functions are those of named_oracle.py.
std::deque<checked_array> interpret_names(std::string_view text, std::string_view inputs);

} // namespace kiln_test
