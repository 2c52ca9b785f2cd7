# Writes each piece of code in the right column of PAGE's side-by-side table to SOURCE, as a
# statement of its own, and compiles that.
file(READ ${PAGE} page)
string(REGEX REPLACE ".*\n## Side by side(.*)\n## Differences.*" "\\1" table "${page}")
string(REGEX MATCHALL " \\| `[^|\n]*\\|\n" right_column "${table}")
string(REGEX MATCHALL "`[^`]*`" pieces "${right_column}")
string(REGEX REPLACE "`([^`]*)`;?" "    { \\1; }\n" statements "${pieces}")
if(statements STREQUAL "")
    message(FATAL_ERROR "${PAGE} has no side-by-side table")
endif()

file(WRITE ${SOURCE} "#include <cmath>
#include <iostream>
#include <numbers>
#include <kiln/kiln.hpp>
using namespace kiln;
void port(array<float> a, array<float> b, array<int> i, array<int> j, array<bool> mask,
          array<std::complex<float>> z, std::vector<float> values, int n, random::generator rng) {
${statements}}
")
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -w -I${INCLUDE_DIR} ${SOURCE}
                COMMAND_ERROR_IS_FATAL ANY)
