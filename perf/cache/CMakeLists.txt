kiln_add_perf(cache main.cpp)
kiln_add_perf(first_result first_result.cpp)
target_include_directories(perf_first_result PRIVATE ${PROJECT_SOURCE_DIR}/doc/examples)
