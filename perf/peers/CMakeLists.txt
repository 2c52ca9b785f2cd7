add_executable(peers_worker worker.cpp jobs.cpp everyday.cpp)
target_include_directories(peers_worker PRIVATE ${PROJECT_SOURCE_DIR}/doc/examples)
target_link_libraries(peers_worker PRIVATE kiln::kiln)
kiln_add_perf_script(peers compare.py peers_worker)
