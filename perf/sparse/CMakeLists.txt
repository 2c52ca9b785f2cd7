# The matrices reach kiln as SciPy's archives.
if(NOT kiln_has_libzip)
    return()
endif()

add_executable(sparse_worker worker.cpp)
target_link_libraries(sparse_worker PRIVATE kiln::kiln)
kiln_set_warnings(sparse_worker)

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_sparse
     CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/compare.py' '$<TARGET_FILE:sparse_worker>' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(perf_sparse DEPENDS sparse_worker)
add_dependencies(kiln_perf perf_sparse)
