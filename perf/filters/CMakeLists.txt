add_executable(filters_worker worker.cpp)
target_link_libraries(filters_worker PRIVATE kiln::kiln)
kiln_add_perf_script(filters compare.py filters_worker)
