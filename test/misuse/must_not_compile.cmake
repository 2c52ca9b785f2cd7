# Compiles mistakes.cpp with STATEMENT in it. The errors must take fewer than MOST_LINES lines, and
# the first must match REASON, or with ANYWHERE some line must.
set(ENV{LC_ALL} C)
file(READ ${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp setting)
string(REPLACE "// The mistake goes here." "${STATEMENT};" code "${setting}")
file(WRITE ${SOURCE} "${code}")
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${INCLUDE_DIR} ${SOURCE}
                RESULT_VARIABLE status ERROR_VARIABLE errors)
string(REGEX REPLACE "[^\n]" "" newlines "${errors}")
string(LENGTH "${newlines}" lines)
string(REGEX MATCH "error: [^\n]*" searched "${errors}")
if(ANYWHERE)
    set(searched "${errors}")
endif()

if(status EQUAL 0)
    message(FATAL_ERROR "`${STATEMENT}` compiles")
elseif(NOT searched MATCHES "${REASON}")
    message(FATAL_ERROR "The errors for `${STATEMENT}` do not say `${REASON}`:\n${errors}")
elseif(lines GREATER_EQUAL MOST_LINES)
    message(FATAL_ERROR "`${STATEMENT}` gives ${lines} lines of errors:\n${errors}")
endif()
message(STATUS "`${STATEMENT}` gives ${lines} lines of errors")
