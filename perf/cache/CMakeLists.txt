kiln_add_perf(cache main.cpp)
