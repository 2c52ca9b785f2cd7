cmake_minimum_required(VERSION 3.22)
include(cmake/version.cmake)
project(kiln VERSION ${kiln_version} LANGUAGES CXX
        DESCRIPTION "NumPy-style arrays for C++20 on any OpenCL device")

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests and the manual's examples" ON)
    option(BUILD_SHARED_LIBS "Build kiln as a shared library" OFF)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
    endif()
endif()
option(KILN_BUILD_PERF "Build the benchmarks in perf/" OFF)
option(KILN_INSTALL "Add kiln's install rules" ${PROJECT_IS_TOP_LEVEL})
option(KILN_FAIL_SKIPPED_TESTS "Treat a skipped test as a failed one" OFF)
option(KILN_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME kiln)

include(GNUInstallDirs)
include(cmake/unity.cmake)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_path(KILN_BOOST_INCLUDE_DIR boost/compute/core.hpp REQUIRED DOC "Boost's headers")

# The project's own warnings, for a target that it builds.
function(kiln_set_warnings target)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-overlength-strings
        $<$<BOOL:${KILN_WERROR}>:-Werror>)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
        target_compile_options(${target} PRIVATE -Wno-c2y-extensions) # Boost.Test's __COUNTER__.
    endif()
endfunction()

add_subdirectory(src)
# Each of these adds what a static kiln must be linked with to `kiln_optional_libraries`.
include(cmake/backtrace.cmake)
include(cmake/dlpack.cmake)
include(cmake/libpng.cmake)
include(cmake/libzip.cmake)
include(cmake/lapack.cmake)
include(cmake/vkfft.cmake)

include(cmake/mpi.cmake)

if(KILN_INSTALL)
    include(cmake/install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/package.cmake)
    endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
    if(BUILD_TESTING)
        enable_testing()
        add_subdirectory(test)
    endif()
    add_subdirectory(doc/examples)
endif()
if(KILN_BUILD_PERF)
    add_subdirectory(perf)
endif()
