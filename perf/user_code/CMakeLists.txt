kiln_add_perf(user_code main.cpp)
kiln_add_perf(compute compute.cpp)
target_include_directories(perf_compute SYSTEM PRIVATE ${KILN_BOOST_INCLUDE_DIR})
