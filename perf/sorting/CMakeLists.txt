kiln_add_perf(sorting sorting.cpp)
