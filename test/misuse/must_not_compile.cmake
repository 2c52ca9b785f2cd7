# Compiles mistakes.cpp with STATEMENT in it, and expects a short error that matches REASON.
set(ENV{LC_ALL} C)
execute_process(
    COMMAND ${COMPILER} -std=c++20 -fsyntax-only -I${INCLUDE_DIR} "-DMISTAKE=${STATEMENT}"
            ${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp
    RESULT_VARIABLE status ERROR_VARIABLE errors)
string(REGEX REPLACE "[^\n]" "" newlines "${errors}")
string(LENGTH "${newlines}" lines)

if(status EQUAL 0)
    message(FATAL_ERROR "`${STATEMENT}` compiles")
elseif(NOT errors MATCHES "${REASON}")
    message(FATAL_ERROR "The errors for `${STATEMENT}` do not match `${REASON}`:\n${errors}")
elseif(lines GREATER_EQUAL 40)
    message(FATAL_ERROR "`${STATEMENT}` gives ${lines} lines of errors:\n${errors}")
endif()
message(STATUS "`${STATEMENT}` gives ${lines} lines of errors")
