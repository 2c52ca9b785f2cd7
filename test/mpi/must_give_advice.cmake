# Compiles mistakes.cpp with its mistakes in. The errors must hold each line's `// says:` text.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/command_line.cmake)

set(source ${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp)
execute_process(COMMAND ${command} -fsyntax-only -DMISTAKES ${source} ERROR_VARIABLE errors)
file(READ ${source} code)
string(REGEX MATCHALL "// says: [^\n]*" notes "${code}")
if(NOT notes)
    message(FATAL_ERROR "${source} has no mistakes")
endif()
foreach(note IN LISTS notes)
    string(REPLACE "// says: " "" advice "${note}")
    # The compiler also quotes the source's own lines, which must not count.
    if(NOT errors MATCHES "error: [^\n]*${advice}")
        message(SEND_ERROR "No error says `${advice}`:\n${errors}")
    endif()
endforeach()
