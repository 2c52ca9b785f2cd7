add_custom_target(kiln_perf)

add_library(kiln_perf_support STATIC support/harness.cpp support/raw_device.cpp)
target_include_directories(kiln_perf_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(kiln_perf_support PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(kiln_perf_support PUBLIC kiln::kiln OpenCL::OpenCL)
kiln_set_warnings(kiln_perf_support)

find_path(KILN_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 DOC "Eigen's headers")

# Builds the benchmark perf_<name> from the sources that follow, as a part of kiln_perf.
function(kiln_add_perf name)
    add_executable(perf_${name} ${ARGN})
    target_link_libraries(perf_${name} PRIVATE kiln_perf_support)
    set_target_properties(perf_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/perf)
    kiln_set_warnings(perf_${name})
    add_dependencies(kiln_perf perf_${name})
endfunction()

# Makes perf_<name> a launcher of the Python `script`, whose first argument is the program `worker`.
function(kiln_add_perf_script name script worker)
    kiln_set_warnings(${worker})
    file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_${name}
         CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/${script}' '$<TARGET_FILE:${worker}>' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    add_custom_target(perf_${name} DEPENDS ${worker})
    add_dependencies(kiln_perf perf_${name})
endfunction()

# Each folder measures one area.
file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
    cmake_path(GET area PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
