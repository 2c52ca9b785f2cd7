add_executable(peers_worker worker.cpp jobs.cpp everyday.cpp)
target_include_directories(peers_worker PRIVATE ${PROJECT_SOURCE_DIR}/doc/examples)
target_link_libraries(peers_worker PRIVATE kiln::kiln)
kiln_set_warnings(peers_worker)

# The benchmark is compare.py, so perf_peers only tells it where kiln's side is.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_peers
     CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/compare.py' --worker '$<TARGET_FILE:peers_worker>' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(perf_peers DEPENDS peers_worker)
add_dependencies(kiln_perf perf_peers)
