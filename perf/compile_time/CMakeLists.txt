# A launcher beside the other benchmarks, which hands the script this build's compiler and Eigen.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_compile_time
     CONTENT "#!/bin/sh
CXX='${CMAKE_CXX_COMPILER}' EIGEN_INCLUDE_DIR='${KILN_EIGEN_INCLUDE_DIR}' \\
    exec '${CMAKE_CURRENT_SOURCE_DIR}/measure.sh'
"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                      WORLD_READ WORLD_EXECUTE)
add_custom_target(perf_compile_time)

# Not built by default: it gives the two programs compile commands, for editors and linters.
if(KILN_EIGEN_INCLUDE_DIR)
    add_library(kiln_perf_twins OBJECT EXCLUDE_FROM_ALL with_kiln.cpp with_eigen.cpp)
    target_include_directories(kiln_perf_twins SYSTEM PRIVATE ${KILN_EIGEN_INCLUDE_DIR})
    target_link_libraries(kiln_perf_twins PRIVATE kiln::kiln)
endif()
