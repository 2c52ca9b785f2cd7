kiln_add_perf(streams main.cpp)
target_include_directories(perf_streams PRIVATE ${PROJECT_SOURCE_DIR}/doc/examples)
