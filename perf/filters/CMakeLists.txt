add_executable(filters_worker worker.cpp)
target_link_libraries(filters_worker PRIVATE kiln::kiln)
kiln_set_warnings(filters_worker)

# The benchmark is compare.py, so perf_filters only tells it where kiln's side is.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_filters
     CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/compare.py' --worker '$<TARGET_FILE:filters_worker>' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(perf_filters DEPENDS filters_worker)
add_dependencies(kiln_perf perf_filters)
