# libbacktrace, which comes with g++, finds the user's file and line for messages about compiles.
option(KILN_WITH_BACKTRACE "Use libbacktrace, if it is installed" ON)
set(kiln_has_backtrace FALSE)
if(NOT KILN_WITH_BACKTRACE)
    return()
endif()

find_library(KILN_BACKTRACE_LIBRARY backtrace HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
             DOC "The libbacktrace library")
find_file(KILN_BACKTRACE_HEADER backtrace.h HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
          PATH_SUFFIXES include DOC "libbacktrace's header")
if(NOT KILN_BACKTRACE_LIBRARY OR NOT KILN_BACKTRACE_HEADER)
    message(STATUS "kiln: no libbacktrace, so messages about compiles name no file and line")
    return()
endif()

set(kiln_has_backtrace TRUE)
# Its folder also has g++'s own headers, which another compiler must not see.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/support/call_site.cpp TARGET_DIRECTORY kiln
             APPEND PROPERTY COMPILE_DEFINITIONS KILN_BACKTRACE_HEADER="${KILN_BACKTRACE_HEADER}")
target_link_libraries(kiln PRIVATE ${KILN_BACKTRACE_LIBRARY})
list(APPEND kiln_optional_libraries ${KILN_BACKTRACE_LIBRARY})
